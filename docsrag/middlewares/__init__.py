"""Downloader middlewares, and the download handler that they rely on."""
