"""The options of a run: what was typed, what the corpus remembers, and the settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.python import global_object_name

from docsrag.convert import CONVERSION_VERSION
from docsrag.convert.options import ConvertOptions
from docsrag.core.errors import UsageProblem
from docsrag.core.urls import authorization_of, origin, web_url
from docsrag.core.versions import version_of
from docsrag.corpus.definitions import check_pipelines, stored_definition
from docsrag.corpus.state.database import StateLocation
from docsrag.discovery.scope import site_of
from docsrag.options.apify import ApifyInput, proxies_of
from docsrag.options.arguments import Arguments
from docsrag.options.config import Config
from docsrag.options.file_arguments import (
    FolderArguments,
    GitArguments,
    PackageArguments,
    model_for,
    place_in,
)
from docsrag.options.reading import read_arguments
from docsrag.options.validation import validated
from docsrag.packages.installed import find_installed

# In a corpus's definition: where each start URL last redirected to.
START_REDIRECTS = "leads"
_INSTALLED_VERSION = "installed version"  # likewise, for `reprocess`, which asks no source
_EXPORT_PLACE = 500


@dataclass(frozen=True)
class RunOptions:
    """A spider's arguments, completed by what the corpus remembers, with the settings."""

    arguments: Arguments
    config: Config
    earlier: Mapping[str, Any]  # the corpus's definition before this run; empty if it is new
    pipelines: list[str]  # the user's own that get pages
    login_url: str = field(default="", repr=False)  # a repository's, with any password
    installed_version: str = ""  # a package's

    @cached_property
    def convert_options(self) -> ConvertOptions:
        return self.config.convert_options(self.arguments)

    @cached_property
    def settings_hash(self) -> str:
        """The hash changes when the same bodies would give other rows."""
        arguments = self.arguments
        rest = arguments.max_tokens, arguments.overlap_tokens, arguments.source, self.version
        return sha256(repr((CONVERSION_VERSION, self.convert_options, rest)).encode()).hexdigest()

    @property
    def version(self) -> str:
        """For the pages that declare none."""
        return self.installed_version or version_of(self.arguments.name)

    @property
    def keeps_bodies(self) -> bool:
        return self.config.keep_bodies and not (self.arguments.redact or self.arguments.dry_run)

    def definition(self, stored_keys: Iterable[str]) -> dict[str, Any]:
        """What to remember. A run on other pages, or with a lower cap, does not shrink it."""
        arguments = self.arguments
        definition = arguments.model_dump(include={*arguments.defining, *arguments.remembered})
        definition[START_REDIRECTS] = redirects = self.earlier.get(START_REDIRECTS, {})
        definition["pipelines"] = self.pipelines
        if self.installed_version:
            definition[_INSTALLED_VERSION] = self.installed_version
        definition["include"] = (
            arguments.include if arguments.redefine else self.earlier.get("include", [])
        )
        if arguments.redefine or not (earlier := self.earlier):
            return definition
        definition["max_pages"] = max(definition["max_pages"], earlier["max_pages"])
        if "urls" not in definition:
            return definition
        if arguments.mode == "single" and earlier["mode"] != "single":
            definition |= {"urls": earlier["urls"], "mode": earlier["mode"]}
        elif earlier["mode"] != "single" or arguments.mode == "single":
            sites = set(map(site_of, stored_keys))
            kept = (url for url in earlier["urls"] if site_of(redirects.get(url, url)) in sites)
            definition["urls"] = list(dict.fromkeys([*kept, *definition["urls"]]))
        return definition


def read_options(
    given: Mapping[str, Any], settings: BaseSettings, model: type[Arguments] | None
) -> RunOptions:
    """Check every argument and setting; raises `UsageProblem` for the first that is wrong.

    With no `model`, they are those of the spider that made the corpus.
    """
    config = Config.read(settings)
    location = StateLocation(config.output_dir, config.state_url)
    asks_its_source = bool(model)
    if not model:
        name = given.get("name") or given.get("corpus") or ""
        model = model_for(stored_definition(location, name))
    typed, apify = read_arguments(given, model)
    if apify:
        _apply_apify_input(apify, config, settings)
    is_named, typed.name = bool(typed.name), typed.name or typed.default_name()
    earlier = stored_definition(location, typed.name)
    _check_is_its_source(typed, earlier, is_named=is_named)
    names = (*typed.remembered, "include", *(() if typed.place else typed.defining))
    if typed.place == place_in(earlier) and isinstance(typed, GitArguments):
        names += ("repo", "ref", "folder")
    remembered = {k: v for k, v in earlier.items() if k in names and not typed.redefine}
    values = typed.model_dump() | remembered | typed.model_dump(exclude_unset=True)
    _move_passwords_to_headers(typed.urls, config)
    values["urls"] = list(dict.fromkeys(map(web_url, values["urls"])))
    arguments, login_url = validated(model, values, "argument"), ""
    if isinstance(arguments, GitArguments):
        login_url, arguments.repo = arguments.repo, arguments.public_repo
    version = "" if asks_its_source else earlier.get(_INSTALLED_VERSION, "")
    if isinstance(arguments, PackageArguments) and asks_its_source:
        version = find_installed(arguments.package, arguments.installed_in).version
    pipelines = _own_page_pipelines(settings)
    if not (arguments.redefine or arguments.dry_run):
        check_pipelines(arguments.name, earlier, pipelines)
    return RunOptions(arguments, config, earlier, pipelines, login_url, version)


def _check_is_its_source(typed: Arguments, earlier: Mapping[str, Any], *, is_named: bool) -> None:
    """One corpus's pages must not be replaced by another source's by mistake."""
    if not typed.place and (not earlier or typed.redefine):
        raise UsageProblem(typed.nothing_given)
    if isinstance(typed, FolderArguments) and not earlier and not Path(typed.path).exists():
        raise UsageProblem(f"There is no folder or file {typed.path}.")
    if not earlier or typed.redefine:
        return
    made_by, place = model_for(earlier).spider, place_in(earlier)
    if made_by != typed.spider and not typed.place:
        raise UsageProblem(f"The corpus {typed.name} is refreshed by the spider {made_by!r}.")
    is_namesake = not is_named and made_by != "docs" and place != typed.place
    if made_by != typed.spider or is_namesake:
        raise UsageProblem(
            f"The corpus {typed.name} is made from {place}. Choose another name, or replace its "
            "pages with redefine=true."
        )


def _own_page_pipelines(settings: BaseSettings) -> list[str]:
    places = settings.getdict("ITEM_PIPELINES").items()
    paths = (
        key if isinstance(key, str) else global_object_name(key)
        for key, at in places
        if at is not None and at < _EXPORT_PLACE
    )
    return sorted(path for path in paths if not path.startswith("docsrag.pipelines."))


def _move_passwords_to_headers(urls: list[str], config: Config) -> None:
    for url in urls:
        if login := authorization_of(url):
            config.headers.setdefault(origin(web_url(url)), {}).setdefault("Authorization", login)


def _apply_apify_input(given: ApifyInput, config: Config, settings: BaseSettings) -> None:
    # At this priority they replace the project's settings, and give way to `-s`.
    settings.set("DOWNLOAD_TIMEOUT", given.timeout_secs, "spider")
    settings.set("CONCURRENT_REQUESTS", given.max_concurrency, "spider")
    if (wanted := given.proxy_configuration) and wanted.model_fields_set:
        config.proxies = proxies_of(wanted)
