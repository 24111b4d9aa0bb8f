"""Scrapy extensions: they open and close what a run needs, and tell how it goes."""
