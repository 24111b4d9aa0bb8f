"""The fields of Apify's input that are settings here."""

from scrapy.settings import BaseSettings

from docsrag.options.apify import ApifyInput, proxies_of
from docsrag.options.config import Config


def apply_input(given: ApifyInput, config: Config, settings: BaseSettings) -> None:
    # At this priority they replace the project's settings, and give way to `-s`.
    settings.set("DOWNLOAD_TIMEOUT", given.timeout_secs, "spider")
    settings.set("CONCURRENT_REQUESTS", given.max_concurrency, "spider")
    if given.proxy_configuration:
        config.proxies = proxies_of(given.proxy_configuration) or config.proxies
