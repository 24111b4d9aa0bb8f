"""The spider for documentation sites."""

from docsrag.spiders.docs.spider import DocsSpider

__all__ = ["DocsSpider"]
