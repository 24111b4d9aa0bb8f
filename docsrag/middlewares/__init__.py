"""Downloader middlewares with their download handler, and one spider middleware, `rows`."""
