"""Our settings, from `-s NAME=VALUE` or else from an environment variable of the same name."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from docsrag.convert.options import ConvertOptions
from docsrag.core.errors import Code
from docsrag.core.formats import extension_of, is_data, is_office
from docsrag.core.urls import origin, web_url
from docsrag.options.arguments import Arguments, Words
from docsrag.options.machine import default_workers
from docsrag.options.output_folder import default_output
from docsrag.options.validation import validated

MEGABYTE = 1024 * 1024
Share = Annotated[float, Field(ge=0, le=1)]


def _host_entries(entries: list[str]) -> list[str]:
    hosts = [re.sub(r"^\w+://|/.*", "", entry).lower() for entry in entries]
    for host in hosts:
        if not re.fullmatch(r"((\*\.)?[\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?|[\da-f:]+", host):
            raise ValueError("each entry should be 'host' or 'host:port'")
    return hosts


Hosts = Annotated[Words, AfterValidator(_host_entries)]


class Config(BaseModel):
    model_config = ConfigDict(
        extra="forbid", alias_generator=lambda name: f"DOCSRAG_{name.upper()}"
    )

    output_dir: Path = Path("output")
    state_url: str = Field("", repr=False)
    store: str = Field("", repr=False)
    embedder: str = ""
    workers: int = Field(default_factory=default_workers, ge=0, le=64)

    private_hosts: Hosts = []
    allow_hosts: Hosts = []
    deny_hosts: Hosts = []
    proxies: Words = Field([], repr=False)
    trust_proxy: bool = False
    contact: str = ""
    headers: dict[str, dict[str, str]] = Field({}, repr=False)

    max_page_bytes: int = Field(4 * MEGABYTE, ge=1)
    max_xml_bytes: int = Field(15 * MEGABYTE, ge=1)
    max_llms_bytes: int = Field(64 * MEGABYTE, ge=1)
    max_data_bytes: int = Field(20 * MEGABYTE, ge=1)
    max_pdf_bytes: int = Field(50 * MEGABYTE, ge=1)
    max_pdf_pages: int = Field(ConvertOptions.max_pdf_pages, ge=1)
    max_html_depth: int = Field(ConvertOptions.max_html_depth, ge=3, le=2000)
    max_html_elements: int = Field(ConvertOptions.max_html_elements, ge=1)
    convert_timeout: float = Field(30, gt=0)

    git_timeout: float = Field(600, gt=0)

    browser: str = ""
    render_timeout: float = Field(30, gt=0)
    render_pages: int = Field(4, ge=1)

    min_content_ratio: Share = ConvertOptions.min_content_ratio
    max_boilerplate_ratio: Share = ConvertOptions.max_boilerplate_ratio
    min_heading_continuity: Share = ConvertOptions.min_heading_continuity
    min_evidence_coverage: Share = ConvertOptions.min_evidence_coverage

    keep_bodies: bool = True
    keep_runs: int = Field(0, ge=0)
    hold_hours: float = Field(20, ge=0, le=1_000_000)
    stale_days: float = Field(30, ge=0)

    @classmethod
    def read(cls, settings: Mapping[Any, Any]) -> Self:
        known = {field.alias for field in cls.model_fields.values()}
        values = {name: value for name, value in os.environ.items() if name in known}
        values |= {name: settings[name] for name in settings if str(name).startswith("DOCSRAG_")}
        values = {name: value for name, value in values.items() if value not in ("", None)}
        if "DOCSRAG_OUTPUT_DIR" not in values:
            values["DOCSRAG_OUTPUT_DIR"] = str(default_output())
        return validated(cls, values, "setting")

    @classmethod
    def for_converting(cls) -> Self:
        """Only what conversion uses, so that a mistake in another setting does no harm."""
        names = {*ConvertOptions.__dataclass_fields__}
        names |= {"max_page_bytes", "max_data_bytes", "max_pdf_bytes"}
        aliases = (field.alias or "" for name, field in cls.model_fields.items() if name in names)
        values = {alias: os.environ[alias] for alias in aliases if os.environ.get(alias)}
        return validated(cls, values, "setting")

    def size_limit(self, path: str, content_type: str = "") -> tuple[int, Code]:
        """The most bytes that a page of this name and type may have, and the error for more."""
        if "pdf" in content_type or extension_of(path) == ".pdf":
            return self.max_pdf_bytes, Code.PDF_TOO_LARGE
        if is_data(path, content_type) or is_office(path, content_type):
            return self.max_data_bytes, Code.DATA_TOO_LARGE
        return self.max_page_bytes, Code.PAGE_TOO_LARGE

    def convert_options(self, arguments: Arguments) -> ConvertOptions:
        names = set(ConvertOptions.__dataclass_fields__)
        values = self.model_dump(include=names) | arguments.model_dump(include=names)
        values["redact"] = tuple(sorted(set(arguments.redact)))
        return ConvertOptions(**values)

    @field_validator("output_dir")
    @classmethod
    def _home(cls, folder: Path) -> Path:
        return folder.expanduser()

    @field_validator("contact")
    @classmethod
    def _fits_a_header(cls, contact: str) -> str:
        if not (contact.isascii() and contact.strip().isprintable()):
            raise ValueError("it should be an e-mail address or a URL, in ASCII")
        return contact.strip()

    @field_validator("store")
    @classmethod
    def _known_store(cls, url: str) -> str:
        from docsrag.search.stores import check_store_url

        check_store_url(url)
        return url

    @field_validator("proxies")
    @classmethod
    def check_proxies(cls, proxies: list[str]) -> list[str]:
        urls = [proxy if "://" in proxy else f"http://{proxy}" for proxy in proxies]
        if not all(web_url(url) and not urlsplit(url).path.strip("/") for url in urls):
            raise ValueError("each proxy should be like http://user:password@host:port")
        return urls

    @field_validator("headers", mode="before")
    @classmethod
    def _by_origin(cls, value: object) -> object:
        try:
            headers = json.loads(value) if isinstance(value, str) else value
            assert isinstance(headers, dict)
            by_origin = {
                web_url(o if "://" in o else f"https://{o}"): h for o, h in headers.items()
            }
            for url, pairs in by_origin.items():
                assert url and all(re.fullmatch(r"[\w-]+", name) for name in pairs)
                assert all(text.isprintable() for text in pairs.values())
        except (ValueError, AssertionError, AttributeError, TypeError):
            example = '{"https://docs.example.org": {"Authorization": "Bearer ..."}}'
            raise ValueError(f"it should be JSON like {example}") from None
        return {origin(url): pairs for url, pairs in by_origin.items()}
