"""Markdown, MDX, and the dialects of the documentation platforms."""
