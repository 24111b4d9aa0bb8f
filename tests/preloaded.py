"""What the process that `processes.py` forks from has imported."""

import gc
import pkgutil
import sys
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path

import scrapy.cmdline

import docsrag
import tests.sandbox.sitecustomize  # noqa: F401
from docsrag import api
from docsrag.cli import app
from docsrag.corpus.files import report
from tests.servers import page

COMMANDS = {"docsrag": app, "scrapy": scrapy.cmdline.execute}
OWN_PATH = [entry for entry in sys.path if Path(entry) != Path(__file__).parent.parent]

_ONLY_WITH_AN_EXTRA = ("docsrag.server", "docsrag.convert.pdf", "docsrag.search.stores.")
_OF_SCRAPY = ("commands", "core", "extensions", "downloadermiddlewares", "spidermiddlewares")
_IMPORTED_LATE = (
    "jinja2", "sqlalchemy.dialects.sqlite", "twisted.internet.asyncioreactor", "rich.syntax",
    "rich.progress", "httpx", "lancedb", "pyarrow.compute", "pyarrow.dataset", "fastembed",
    "qdrant_client", "scrapy.pqueues", "scrapy.squeues", "scrapy.statscollectors",
)  # fmt: skip

warnings.filterwarnings("ignore", "lancedb fork support")  # this process never uses it
warnings.filterwarnings("ignore", "The scrapy.(mail|extensions.statsmailer) module")
for module in pkgutil.walk_packages(docsrag.__path__, "docsrag."):
    if not module.name.startswith(_ONLY_WITH_AN_EXTRA):
        import_module(module.name)
for name in _OF_SCRAPY:
    for module in pkgutil.iter_modules(import_module(f"scrapy.{name}").__path__, f"scrapy.{name}."):
        import_module(module.name)
for name in _IMPORTED_LATE:
    import_module(name)
# What is compiled or looked up on first use.
report.templates()
for content_type in ("text/html", "text/markdown"):
    api.chunk(api.convert(page("A"), "https://a.test/", content_type=content_type))
scrapy.cmdline.entry_points = cache(scrapy.cmdline.entry_points)
scrapy.cmdline.entry_points(group="scrapy.commands")
gc.freeze()
