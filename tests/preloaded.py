"""What the process that `processes.py` forks from has imported."""

import gc
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import scrapy.cmdline

import docsrag
import tests.sandbox.sitecustomize  # noqa: F401
from docsrag.cli import app

COMMANDS = {"docsrag": app, "scrapy": scrapy.cmdline.execute}
OWN_PATH = [entry for entry in sys.path if Path(entry) != Path(__file__).parent.parent]

_ONLY_WITH_AN_EXTRA = ("docsrag.server", "docsrag.convert.pdf", "docsrag.search.stores.")
_OF_SCRAPY = ("commands", "core", "extensions", "downloadermiddlewares", "spidermiddlewares")

for module in pkgutil.walk_packages(docsrag.__path__, "docsrag."):
    if not module.name.startswith(_ONLY_WITH_AN_EXTRA):
        import_module(module.name)
for name in _OF_SCRAPY:
    for module in pkgutil.iter_modules(import_module(f"scrapy.{name}").__path__, f"scrapy.{name}."):
        import_module(module.name)
for name in ("jinja2", "sqlalchemy.dialects.sqlite", "twisted.internet.asyncioreactor"):
    import_module(name)
gc.freeze()
