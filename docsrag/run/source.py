"""What a corpus is made from."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any
from urllib.parse import unquote, urlsplit

from scrapy.settings import BaseSettings
from scrapy.utils.python import global_object_name

from docsrag.convert import CONVERSION_VERSION
from docsrag.convert.options import ConvertOptions
from docsrag.core.errors import UsageProblem
from docsrag.core.urls import origin, web_url
from docsrag.corpus import recovery
from docsrag.corpus.database import StateLocation
from docsrag.corpus.state import Corpus
from docsrag.discovery.scope import site_of
from docsrag.options.apify import ApifyInput, proxies_of
from docsrag.options.arguments import DEFINING, NO_URLS, REMEMBERED, Arguments
from docsrag.options.config import Config
from docsrag.options.reading import read_arguments
from docsrag.options.validation import validated

# In a corpus's definition: where each start URL last redirected to.
START_REDIRECTS = "leads"
_EXPORT_PLACE = 500


@dataclass(frozen=True)
class Source:
    """A spider's arguments, completed by what the corpus remembers, with the settings."""

    arguments: Arguments
    config: Config
    earlier: Mapping[str, Any]  # the corpus's definition before this run; empty if it is new
    pipelines: list[str]  # the user's own that get pages

    @cached_property
    def convert_options(self) -> ConvertOptions:
        return self.config.convert_options(self.arguments)

    @cached_property
    def settings_hash(self) -> str:
        """It changes when the same bodies would give other rows."""
        rest = self.arguments.max_tokens, self.arguments.overlap_tokens, self.arguments.source
        return sha256(repr((CONVERSION_VERSION, self.convert_options, rest)).encode()).hexdigest()

    @property
    def keeps_bodies(self) -> bool:
        return self.config.keep_bodies and not (self.arguments.redact or self.arguments.dry_run)

    def definition(self, stored_keys: Iterable[str]) -> dict[str, Any]:
        """What to remember. A run on other pages, or with a lower cap, does not shrink it."""
        definition = self.arguments.model_dump(include={*DEFINING, *REMEMBERED})
        definition[START_REDIRECTS] = redirects = self.earlier.get(START_REDIRECTS, {})
        definition["pipelines"] = self.pipelines
        if earlier := self.earlier:
            definition["max_pages"] = max(definition["max_pages"], earlier["max_pages"])
            if self.arguments.mode == "single" and earlier["mode"] != "single":
                definition |= {"urls": earlier["urls"], "mode": earlier["mode"]}
            elif earlier["mode"] != "single" or self.arguments.mode == "single":
                sites = set(map(site_of, stored_keys))
                kept = (url for url in earlier["urls"] if site_of(redirects.get(url, url)) in sites)
                definition["urls"] = list(dict.fromkeys([*kept, *definition["urls"]]))
        return definition


def read_source(given: Mapping[str, Any], settings: BaseSettings) -> Source:
    """Check every argument and setting; raises `UsageProblem` for the first that is wrong."""
    typed, apify = read_arguments(given)
    config = Config.read(settings)
    if apify:
        _apply_apify_input(apify, config, settings)
    earlier = _stored_definition(StateLocation(config.output_dir, config.state_url), typed.name)
    if not typed.urls and not earlier:
        raise UsageProblem(NO_URLS)
    names = REMEMBERED if typed.urls else (*REMEMBERED, *DEFINING)
    remembered = {name: value for name, value in earlier.items() if name in names}
    values = typed.model_dump() | remembered | typed.model_dump(exclude_unset=True)
    _move_passwords_to_headers(typed.urls, config)
    values["urls"] = list(dict.fromkeys(map(web_url, values["urls"])))
    return Source(
        validated(Arguments, values, "argument"), config, earlier, _own_page_pipelines(settings)
    )


def _own_page_pipelines(settings: BaseSettings) -> list[str]:
    places = settings.getdict("ITEM_PIPELINES").items()
    paths = (
        key if isinstance(key, str) else global_object_name(key)
        for key, at in places
        if at is not None and at < _EXPORT_PLACE
    )
    return sorted(path for path in paths if not path.startswith("docsrag.pipelines."))


def _stored_definition(location: StateLocation, name: str) -> dict[str, Any]:
    if name not in location.names():
        return {}
    folder = location.output_dir / name
    with location.connect(name, write=False) as connection:
        corpus = Corpus.at(connection, location, name)
        if not corpus.has_lost_state(location):
            return corpus.definition()
    options = recovery.last_options(folder)
    return {name: options[name] for name in (*DEFINING, *REMEMBERED) if name in options}


def _move_passwords_to_headers(urls: list[str], config: Config) -> None:
    for parts in filter(lambda parts: parts.username, map(urlsplit, urls)):
        secret = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        headers = config.headers.setdefault(origin(web_url(parts.geturl())), {})
        headers.setdefault("Authorization", f"Basic {b64encode(secret.encode()).decode()}")


def _apply_apify_input(given: ApifyInput, config: Config, settings: BaseSettings) -> None:
    # At this priority they replace the project's settings, and give way to `-s`.
    settings.set("DOWNLOAD_TIMEOUT", given.timeout_secs, "spider")
    settings.set("CONCURRENT_REQUESTS", given.max_concurrency, "spider")
    if (wanted := given.proxy_configuration) and wanted.model_fields_set:
        config.proxies = proxies_of(wanted)
