"""Scrapy's settings for this project. Our own, the DOCSRAG_ ones, are in `options/config.py`."""

from docsrag import __version__

BOT_NAME = "docsrag"
SPIDER_MODULES = ["docsrag.spiders"]
COMMANDS_MODULE = "docsrag.commands"
# The add-on adds the components that docsrag's spiders need, and leaves other spiders alone.
ADDONS = {"docsrag.addon.Addon": 0}

USER_AGENT = f"docsrag/{__version__} (documentation crawler, built on Scrapy)"
ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS = 25
CONCURRENT_REQUESTS_PER_DOMAIN = 10
DOWNLOAD_DELAY = 0
DOWNLOAD_TIMEOUT = 15
DOWNLOAD_VERIFY_CERTIFICATES = True
REDIRECT_MAX_TIMES = 10
METAREFRESH_MAXDELAY = 10
# Without a language, a site serves the one that its URL names.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

# Here it also checks `scrapy fetch`, `scrapy shell` and the project's other spiders.
DOWNLOADER_MIDDLEWARES = {"docsrag.middlewares.guard.AddressGuardMiddleware": 20}

# A pipeline of yours from 200 to 499 may edit a page's chunks. One after 500 gets rows.
ITEM_PIPELINES = {
    "docsrag.pipelines.convert.ConvertPipeline": 100,
    "docsrag.pipelines.chunks.ChunkPipeline": 200,
    "docsrag.pipelines.chunks.HashPipeline": 300,
    "docsrag.pipelines.turn.FollowPipeline": 340,
    "docsrag.pipelines.turn.HoldPipeline": 350,
    "docsrag.pipelines.dedupe.DedupePipeline": 400,
    "docsrag.pipelines.export.ExportPipeline": 500,
}

# Both would open a port.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    **dict.fromkeys(["jl", "jsonl", "jsonlines"], "docsrag.feeds.exporters.JsonLinesExporter"),
    "csv": "docsrag.feeds.exporters.CsvExporter",
    "xlsx": "docsrag.feeds.exporters.ExcelExporter",
}

LOG_LEVEL = "INFO"
