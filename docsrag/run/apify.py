"""The fields of Apify's input that are settings here."""

import os
from urllib.parse import quote

from scrapy.settings import BaseSettings

from docsrag.config import Config
from docsrag.errors import UsageProblem
from docsrag.options import ApifyInput, ProxyConfiguration


def apply_input(given: ApifyInput, config: Config, settings: BaseSettings) -> None:
    # At this priority they replace the project's settings, and give way to `-s`.
    settings.set("DOWNLOAD_TIMEOUT", given.timeout_secs, "spider")
    settings.set("CONCURRENT_REQUESTS", given.max_concurrency, "spider")
    if given.proxy_configuration:
        config.proxies = _proxies(given.proxy_configuration) or config.proxies


def _proxies(wanted: ProxyConfiguration) -> list[str]:
    if wanted.proxy_urls:
        try:
            return Config.check_proxies(wanted.proxy_urls)
        except ValueError as error:
            raise UsageProblem(f"Bad input field 'proxyUrls': {error}.") from None
    if not wanted.use_apify_proxy:
        return []
    if not (password := os.environ.get("APIFY_PROXY_PASSWORD")):
        raise UsageProblem("Bad input field 'useApifyProxy': APIFY_PROXY_PASSWORD is not set.")
    user = [f"groups-{'+'.join(wanted.apify_proxy_groups)}"] if wanted.apify_proxy_groups else []
    user += [f"country-{wanted.apify_proxy_country}"] if wanted.apify_proxy_country else []
    host = os.environ.get("APIFY_PROXY_HOSTNAME", "proxy.apify.com")
    port = os.environ.get("APIFY_PROXY_PORT", "8000")
    login = quote(",".join(user) or "auto", safe=",+") + ":" + quote(password, safe="")
    return [f"http://{login}@{host}:{port}"]
