"""Scrapy's settings. Ours are in `config.py`."""

from docsrag import __version__

BOT_NAME = "docsrag"
SPIDER_MODULES = ["docsrag.spiders"]
COMMANDS_MODULE = "docsrag.commands"

USER_AGENT = f"docsrag/{__version__} (documentation crawler, built on Scrapy)"
ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS = 25
CONCURRENT_REQUESTS_PER_DOMAIN = 10
DOWNLOAD_DELAY = 0
DOWNLOAD_TIMEOUT = 15
REDIRECT_MAX_TIMES = 10
METAREFRESH_MAXDELAY = 10
# Without a language, a site serves the one that its URL names.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
HTTPERROR_ALLOW_ALL = True

# Pages are fetched in the order found, so that a cap cuts the same ones each time.
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
SCHEDULER_DISK_QUEUE = "scrapy.squeues.PickleFifoDiskQueue"
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 16_000_000
CONCURRENT_ITEMS = 1

DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_HANDLERS = {
    "http": "docsrag.middlewares.handler.PinningHandler",
    "https": "docsrag.middlewares.handler.PinningHandler",
    "data": None,
    "file": None,
    "ftp": None,
    "s3": None,
}

DOWNLOADER_MIDDLEWARES = {
    "docsrag.middlewares.redirects.RedirectScopeMiddleware": 10,
    "docsrag.middlewares.guard.AddressGuardMiddleware": 20,
    "docsrag.middlewares.robots.RobotsMiddleware": 100,
    "docsrag.middlewares.conditional.ConditionalGetMiddleware": 530,
    "docsrag.middlewares.salvage.SalvageMiddleware": 540,
    "docsrag.middlewares.backoff.BackoffMiddleware": 550,
    "docsrag.middlewares.proxies.ProxyFallbackMiddleware": 560,
    "docsrag.middlewares.redirects.MetaRefreshMiddleware": 580,
    # Each of these is replaced above, or is the download handler's work.
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": None,
}
# The frontier decides what is requested, and waits for each request's end: none may be dropped.
SPIDER_MIDDLEWARES = {
    "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
    "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
}
REFERRER_POLICY = "no-referrer"

ITEM_PIPELINES = {
    "docsrag.pipelines.convert.ConvertPipeline": 100,
    "docsrag.pipelines.chunks.ChunkPipeline": 200,
    "docsrag.pipelines.chunks.HashPipeline": 300,
    "docsrag.pipelines.dedupe.DedupePipeline": 400,
    "docsrag.pipelines.export.ExportPipeline": 500,
}
EXTENSIONS = {
    "docsrag.pipelines.feeds.Feeds": 0,
    "scrapy.extensions.feedexport.FeedExporter": None,
    "docsrag.terminal.progress.Progress": 0,
    "scrapy.extensions.logstats.LogStats": None,
    "scrapy.extensions.telnet.TelnetConsole": None,
    "scrapy.extensions.remote_control.RemoteControl": None,
}

FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    **dict.fromkeys(["jl", "jsonl", "jsonlines"], "docsrag.feeds.exporters.JsonLinesExporter"),
    "csv": "docsrag.feeds.exporters.CsvExporter",
    "xlsx": "docsrag.feeds.exporters.ExcelExporter",
}

LOG_LEVEL = "INFO"
LOG_FORMATTER = "docsrag.terminal.logs.QuietLogFormatter"
