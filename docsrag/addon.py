"""The add-on that wires docsrag's components into a crawler, in this project or in any other."""

import sys
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.python import global_object_name

from docsrag import settings as project
from docsrag.spiders.base import CorpusSpider

_OF_PROJECT_ONLY = ("BOT_NAME", "SPIDER_MODULES", "COMMANDS_MODULE", "ADDONS", "LOG_LEVEL")

# Defaults, which a project's settings and `-s` override.
_DEFAULTS = {
    "CONCURRENT_ITEMS": 1,  # a page's rows reach the feeds in order
    "REFERRER_POLICY": "no-referrer",
    "LOGSTATS_INTERVAL": 0,  # the progress extension logs instead
    "LOG_FORMATTER": "docsrag.terminal.logs.QuietLogFormatter",
    # Pages are fetched in the order in which they are committed.
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
}

# A run cannot be right, or safe, with other values.
_REQUIRED = {
    "ITEM_PROCESSOR": "docsrag.pipelines.processor.PageProcessor",
    "SCHEDULER": "docsrag.run.engine.MemoryScheduler",
    "DOWNLOADER": "docsrag.run.engine.LocalFirstDownloader",
    "HTTPERROR_ALLOW_ALL": True,
    # Pages that wait for an earlier one must not stop its download. The spider limits them.
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": sys.maxsize,
}
_HANDLERS = {
    **dict.fromkeys(["http", "https"], "docsrag.middlewares.handler.PinningHandler"),
    **dict.fromkeys(["data", "file", "ftp", "s3"]),
}

# Each is added unless the settings already name it. None turns one of Scrapy's off.
_COMPONENTS: dict[str, dict[str, int | None]] = {
    "ITEM_PIPELINES": dict(project.ITEM_PIPELINES),
    "DOWNLOADER_MIDDLEWARES": {
        "docsrag.middlewares.redirects.RedirectScopeMiddleware": 10,
        **project.DOWNLOADER_MIDDLEWARES,
        "docsrag.middlewares.robots.RobotsMiddleware": 100,
        "docsrag.middlewares.conditional.ConditionalGetMiddleware": 530,
        "docsrag.middlewares.salvage.SalvageMiddleware": 540,
        "docsrag.middlewares.backoff.BackoffMiddleware": 550,
        "docsrag.middlewares.proxies.ProxyFallbackMiddleware": 560,
        "docsrag.middlewares.redirects.MetaRefreshMiddleware": 580,
        "docsrag.middlewares.redirects.RedirectMiddleware": 600,
        # Each of these is replaced above, or is the download handler's work.
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
        "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": None,
    },
    "SPIDER_MIDDLEWARES": {
        # Nearest to the engine, so that it sees what the others let through.
        "docsrag.middlewares.rows.RowsMiddleware": -100,
        # Every status reaches the spider anyway, so two middlewares would cost time for nothing.
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
        # The frontier limits the length and the depth of links, and counts those that it refuses.
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    },
    "EXTENSIONS": {
        # The feeds are checked before the corpus is touched.
        "docsrag.extensions.feeds.FeedsExtension": 0,
        "docsrag.extensions.run.RunExtension": 10,
        "docsrag.extensions.progress.ProgressExtension": 30,
        "scrapy.extensions.feedexport.FeedExporter": None,
    },
}


class Addon:
    """docsrag's spiders enable it themselves, so a project need not list it."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, CorpusSpider):
            raise NotConfigured
        return cls(crawler.spider.run.config.contact)

    def __init__(self, contact: str) -> None:
        self._contact = contact

    def update_settings(self, settings: BaseSettings) -> None:
        for name, value in vars(project).items():
            if name.isupper() and name not in (*_OF_PROJECT_ONLY, *_COMPONENTS, "FEED_EXPORTERS"):
                settings.set(name, value, "addon")
        settings.setdict(_DEFAULTS, "addon")
        if settings["USER_AGENT"] == project.USER_AGENT:
            # Or a group for "crawler", a word in the user agent, would beat the one for docsrag.
            settings.set("ROBOTSTXT_USER_AGENT", project.BOT_NAME, "addon")
        if self._contact:
            _require(settings, "USER_AGENT", f"{settings['USER_AGENT']} (+{self._contact})")
        for name, components in _COMPONENTS.items():
            named = settings.getdict(name)
            paths = {key if isinstance(key, str) else global_object_name(key) for key in named}
            added = {path: place for path, place in components.items() if path not in paths}
            _require(settings, name, added | named)
        _require(
            settings, "FEED_EXPORTERS", project.FEED_EXPORTERS | settings.getdict("FEED_EXPORTERS")
        )
        _require(settings, "DOWNLOAD_HANDLERS", settings.getdict("DOWNLOAD_HANDLERS") | _HANDLERS)
        for name, value in _REQUIRED.items():
            _require(settings, name, value)


def _require(settings: BaseSettings, name: str, value: Any) -> None:
    """Set it, whoever else has."""
    settings.set(name, value, max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["addon"]))
