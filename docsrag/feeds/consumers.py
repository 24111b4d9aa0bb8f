"""Whether anything in a crawl needs each row as an item of its own.

Scrapy's work on each item is most of a refresh's time. If the rows only go to a plain feed of JSON
lines, or nowhere, a page's lines travel as one item.
"""

from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.conf import feed_complete_default_values_from_settings
from scrapy.utils.python import global_object_name

from docsrag.settings import FEED_EXPORTERS

_COMPONENTS = (
    "ADDONS",
    "EXTENSIONS",
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
    "DOWNLOADER_MIDDLEWARES",
)
_CAPS_ON_ITEMS = (
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_TIMEOUT_NO_ITEM",
    "CLOSESPIDER_PAGECOUNT_NO_ITEM",
)
# The options of a feed that leave its lines as they are.
_PLAIN_OPTIONS = {"format", "overwrite", "store_empty", "encoding"}


def needs_row_items(crawler: Crawler) -> bool:
    settings = crawler.settings
    feeds = settings.getdict("FEEDS").values()
    return (
        any(map(settings.get, _CAPS_ON_ITEMS))
        or not all(_is_plain_json_lines(feed, settings) for feed in feeds)
        or _has_users_code(crawler)
    )


def _is_plain_json_lines(feed: dict[str, Any], settings: BaseSettings) -> bool:
    options = feed_complete_default_values_from_settings(feed, settings)
    exporter = settings.getdict("FEED_EXPORTERS").get(options.get("format"))
    return (
        exporter == FEED_EXPORTERS["jsonl"]
        and options["encoding"] == "utf-8"
        and _PLAIN_OPTIONS.issuperset(name for name in options if options[name])
    )


def _has_users_code(crawler: Crawler) -> bool:
    settings = crawler.settings
    components = [
        type(crawler.spider),
        settings["LOG_FORMATTER"],
        settings["STATS_CLASS"],
        *(path for name in _COMPONENTS for path in settings.getwithbase(name)),
    ]
    paths = (path if isinstance(path, str) else global_object_name(path) for path in components)
    return not all(path.startswith(("docsrag.", "scrapy.")) for path in paths)
