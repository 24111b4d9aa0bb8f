"""The input JSON of Apify's chunker, as arguments and settings."""

import json
import os
from typing import Any
from urllib.parse import quote

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    field_validator,
)
from pydantic.alias_generators import to_camel

from docsrag.core.errors import UsageProblem
from docsrag.options.arguments import StartUrl
from docsrag.options.config import Config
from docsrag.options.saved_text import read_text
from docsrag.options.validation import validated


class _ApifyModel(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel)


class ProxyConfiguration(_ApifyModel):
    proxy_urls: list[str] | None = None
    use_apify_proxy: bool = False
    apify_proxy_groups: list[str] | None = None
    apify_proxy_country: str | None = None


class ApifyInput(_ApifyModel):
    docs_urls: list[StartUrl] = Field([], min_length=1, max_length=2000)
    crawl_via_sitemap: bool = False
    max_pages: int = Field(2, ge=1)
    max_items: int | None = Field(None, ge=1)
    max_tokens_per_chunk: int = Field(500, ge=100, le=4000)
    overlap_tokens: int = Field(50, ge=0, le=500)
    timeout_secs: int = Field(15, ge=3, le=60)
    max_concurrency: int = Field(25, ge=1, le=100)
    proxy_configuration: ProxyConfiguration | None = None

    @field_validator("docs_urls", mode="before")
    @classmethod
    def _request_objects(cls, value: object) -> object:
        if not isinstance(value, list):
            return value
        return [item.get("url") if isinstance(item, dict) else item for item in value if item]

    def arguments(self) -> dict[str, Any]:
        remembered = {"max_tokens": "max_tokens_per_chunk", "overlap_tokens": "overlap_tokens"}
        return {
            "urls": self.docs_urls,
            "mode": "auto" if self.crawl_via_sitemap else "single",
            "max_pages": self.max_pages,
            "max_items": self.max_items,
        } | {
            ours: getattr(self, own)
            for ours, own in remembered.items()
            if own in self.model_fields_set
        }


def read_input(source: str) -> ApifyInput:
    text = source if source.lstrip().startswith(("{", "[")) else read_text(source, "input")
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageProblem(f"Bad input: not JSON at line {error.lineno} ({error.msg}).") from None
    if not isinstance(values, dict):
        raise UsageProblem("Bad input: it should be a JSON object with 'docsUrls'.")
    return validated(ApifyInput, {k: v for k, v in values.items() if v is not None}, "input field")


def proxies_of(wanted: ProxyConfiguration) -> list[str]:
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
