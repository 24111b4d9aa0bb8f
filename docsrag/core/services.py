"""The HTTP client for the services that a user has configured. Sites go through Scrapy."""

import logging
from typing import Any

import httpx

from docsrag.core.tls import tls_context

# httpx would log each request's URL.
logging.getLogger("httpx").setLevel(logging.WARNING)


def service_client(timeout: float, **options: Any) -> httpx.Client:
    """The client takes the machine's proxy, and trusts the authorities that a crawl does."""
    client = httpx.Client(verify=tls_context(), timeout=timeout, follow_redirects=True, **options)
    client.headers["User-Agent"] = "docsrag"
    return client
