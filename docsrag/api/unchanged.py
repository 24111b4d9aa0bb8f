"""A repository or a package that `sync` finds as it last read it needs no crawler.

This spares a process. A crawl that is started anyway has a check of its own, which spares reading
the files (`spiders/files/revisions.py`).
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from docsrag import __version__
from docsrag.convert import CONVERSION_VERSION
from docsrag.core.errors import StorageProblem, UsageProblem
from docsrag.core.extras import readers_installed
from docsrag.corpus import upkeep
from docsrag.corpus.files.layout import CHUNKS_FILE
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from docsrag.corpus.state.history import History
from docsrag.options.config import Config
from docsrag.options.file_arguments import GitArguments, PackageArguments, model_for
from docsrag.options.validation import validated
from docsrag.packages import forges
from docsrag.packages.installed import find_installed
from docsrag.sources.repository import Repository

# A fact of the corpus: the stamp of its source, its last run since, and the size of its rows.
_LAST_SYNC = "last sync"


def stamp_of(arguments: Mapping[str, Any], config: Config) -> str:
    """Of all that decides what a run would give. Nothing, if only a run can tell."""
    typed, revision = validated(model_for(arguments), arguments, "key"), ""
    with suppress(UsageProblem, StorageProblem):  # the run will tell of that
        if isinstance(typed, PackageArguments):
            if not typed.repo and not typed.ref:  # what the user names may move
                revision = find_installed(typed.package, typed.installed_in).stamp()
        elif isinstance(typed, GitArguments):
            with TemporaryDirectory() as scratch:
                repository = Repository(typed.repo, Path(scratch), config.git_timeout)
                revision = repository.find_commit(typed.ref)
    settings = sorted(item for item in os.environ.items() if item[0].startswith("DOCSRAG_"))
    program = __version__, CONVERSION_VERSION, readers_installed()
    return revision and sha256(repr((revision, arguments, settings, program)).encode()).hexdigest()


def repeat_last_run(
    name: str, arguments: Mapping[str, Any], stamp: str, config: Config
) -> dict[str, Any] | None:
    """The summary of a run in which nothing changed, if the corpus is known to be current."""
    location = StateLocation(config.output_dir, config.state_url)
    if not stamp or not (config.output_dir / name / CHUNKS_FILE).exists():
        return None
    with suppress(UsageProblem, StorageProblem), Corpus.open(location, name, write=True) as corpus:
        if corpus.fact(_LAST_SYNC) != _fact(corpus, stamp):
            return None
        if History(corpus).last_summary().get("awaits_tag") and _has_tag(arguments, config):
            return None
        summary = upkeep.repeat_last_run(corpus, config.keep_runs)
        corpus.put_fact(_LAST_SYNC, _fact(corpus, stamp))
        return summary
    return None


def _has_tag(arguments: Mapping[str, Any], config: Config) -> bool:
    """Whether a package's repository now has the tag of the installed version."""
    typed = validated(PackageArguments, arguments, "key")
    package = find_installed(typed.package, typed.installed_in)
    with TemporaryDirectory() as scratch:
        repository = Repository(package.repository, Path(scratch), config.git_timeout)
        repository.git.stay_anonymous()
        return bool(forges.tag_of(package.name, package.version, repository.tags()))


def note_run(name: str, stamp: str, summary: Mapping[str, Any], config: Config) -> None:
    if stamp and summary.get("settled") and summary["status"] == "complete":
        location = StateLocation(config.output_dir, config.state_url)
        with suppress(StorageProblem), Corpus.open(location, name, write=True) as corpus:
            if History(corpus).run_ids()[-1] == summary["id"]:
                corpus.put_fact(_LAST_SYNC, _fact(corpus, stamp))


def _fact(corpus: Corpus, stamp: str) -> list[object]:
    return [stamp, History(corpus).run_ids()[-1:], (corpus.folder / CHUNKS_FILE).stat().st_size]
