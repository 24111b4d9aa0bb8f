"""Documentation sites to Markdown chunks for retrieval."""

__version__ = "0.2.0"
