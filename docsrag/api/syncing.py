"""Making the output match a project file."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import chain
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docsrag.api.crawling import Summary, crawl
from docsrag.api.indexing import ShowProgress, index
from docsrag.api.places import Folder, folder_of
from docsrag.core.errors import StorageProblem, UsageProblem, did_you_mean
from docsrag.core.extras import install_command
from docsrag.core.urls import web_url
from docsrag.corpus.files.project_mark import marked_in, note_project
from docsrag.corpus.files.runs import note_sync_failure
from docsrag.options.output_folder import HIDDEN_OUTPUT, PROJECT_FILE, default_output
from docsrag.search.indexed import IndexedCorpus

if TYPE_CHECKING:
    from docsrag.options.config import Config

UNLISTED = "not in the file"


@dataclass
class SyncResult:
    name: str
    status: str  # the run's, or "not in the file" for a corpus that was left as it is
    counts: dict[str, int] = field(default_factory=dict)  # the run's, with `embedded`
    seconds: float = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    found: str = ""  # of a package: its version, and where its pages are from
    was_current: bool = False  # that was known without a crawl

    @property
    def has_failed(self) -> bool:
        return self.status not in ("complete", "capped", UNLISTED)

    @property
    def has_lost_its_docs(self) -> bool:
        """A package was upgraded to a version whose docs were not found."""
        has_none = any(warning.startswith("No docs") for warning in self.warnings)
        return has_none and bool(self.counts.get("removed"))


def sync(
    project: str | os.PathLike[str] = PROJECT_FILE,
    *,
    only: list[str] | None = None,
    jobs: int = 4,
    vectors: bool = True,
    allow_shrink: bool = False,
    output_dir: Folder = None,
    on_crawled: Callable[[SyncResult], object] | None = None,
    show_progress: ShowProgress | None = None,
) -> list[SyncResult]:
    """Crawl or refresh each corpus of a project file, `jobs` at once, and then index it.

    A mistake in the file raises `UsageProblem` before anything is done. A corpus that fails has
    that as its status, and does not stop the others.
    """
    from docsrag.corpus.state.database import StateLocation
    from docsrag.options.config import Config
    from docsrag.options.project import read_project

    corpora, output_dir = read_project(Path(project)), output_for(Path(project), output_dir)
    config = Config.read({"DOCSRAG_OUTPUT_DIR": output_dir})
    for name in set(only or ()) - corpora.keys():
        raise UsageProblem(f"{project} has no corpus {name!r}{did_you_mean(name, corpora)}")
    chosen = [name for name in corpora if not only or name in only]
    shrinking = {"allow_shrink": True} if allow_shrink else {}

    def crawl_in_turn(names: list[str]) -> list[SyncResult]:
        results = []
        for name in names:
            results.append(_crawled(name, corpora[name] | shrinking, config))
            if on_crawled:
                on_crawled(results[-1])
        return results

    # Unlike an executor's, these threads do not keep an interrupted program, or its crawls, alive.
    with ThreadPool(jobs) as pool:
        groups = pool.map(crawl_in_turn, _by_host({name: corpora[name] for name in chosen}), 1)
    results = sorted(chain(*groups), key=lambda result: chosen.index(result.name))
    with_failed_runs = {result.name for result in results if result.has_failed and result.counts}
    can_embed = bool(config.store or find_spec("lancedb"))
    for result in results:
        if _is_indexed(result, vectors and can_embed, config):
            result.counts.setdefault("embedded", 0)
        elif result.counts.get("corpus_pages"):
            _index(result, vectors and can_embed, output_dir, show_progress)
        if vectors and not can_embed and result is results[-1]:
            result.warnings.append(
                f"Only keywords are indexed. For vectors, {install_command('vectors')}"
            )
    others = StateLocation(output_dir).names()
    with suppress(OSError):  # the corpora that cannot be written have failed above
        for result in results:
            is_told = result.name in with_failed_runs
            note_sync_failure(output_dir / result.name, [] if is_told else result.problems)
        for name in {*others, *corpora, *marked_in(output_dir)}:
            note_project(output_dir / name, Path(project), is_named=name in corpora)
    return results + [SyncResult(name, UNLISTED) for name in others if name not in corpora]


def output_for(project: Path, given: Folder) -> Path:
    """Where a project's corpora are, also if its file is yet to be made."""
    if given or project.exists() or os.environ.get("DOCSRAG_OUTPUT_DIR"):
        return folder_of(given or default_output(project))
    return project.parent / HIDDEN_OUTPUT


def _by_host(corpora: dict[str, dict[str, Any]]) -> list[list[str]]:
    """Corpora that share a host take turns, since their paces would add up."""
    from docsrag.discovery.scope import site_of
    from docsrag.options.file_arguments import model_for
    from docsrag.options.reading import read_arguments

    groups: list[tuple[set[str], list[str]]] = []  # the hosts, and the corpora
    for name, arguments in corpora.items():
        hosts = {
            site_of(web_url(url)) for url in read_arguments(arguments, model_for(arguments))[0].urls
        }
        names = [other for known, others in groups if known & hosts for other in others]
        hosts = hosts.union(*(known for known, _ in groups if known & hosts))
        groups = [*(group for group in groups if not group[0] & hosts), (hosts, [*names, name])]
    return [names for _, names in groups]


def _crawled(name: str, arguments: dict[str, Any], config: "Config") -> SyncResult:
    started = time.monotonic()
    try:
        run = _run_of(name, arguments, config)
        errors = [f"{count:,} {error}" for error, count in run.errors.items()]
        warnings = run.warnings + ([f"Failed: {', '.join(errors)}."] if errors else [])
        passed_over = [f"{count:,} {reason}" for reason, count in run["left_out"].items()]
        if passed_over and arguments.keys() & {"path", "repo"} and "package" not in arguments:
            warnings.append(f"Left out: {', '.join(passed_over)}.")
        problems = [text.replace("allow_shrink=true", "--allow-shrink") for text in run.problems]
        result = SyncResult(
            name, run.status, run.counts, 0, problems, warnings, run.get("found", "")
        )
        result.was_current = bool(run.get("source_unchanged"))
    except (UsageProblem, StorageProblem) as problem:
        result = SyncResult(name, "failed", problems=[str(problem)])
    result.seconds = round(time.monotonic() - started, 2)
    return result


def _run_of(name: str, arguments: dict[str, Any], config: "Config") -> Summary:
    from docsrag.api import unchanged
    from docsrag.corpus.definitions import check_pipelines, stored_definition
    from docsrag.corpus.state.database import StateLocation

    stamp = unchanged.stamp_of(arguments, config)
    if repeated := unchanged.repeat_last_run(name, arguments, stamp, config):
        return Summary(repeated)
    # The `redefine` below is not the user's, and so must not do away with a pipeline.
    check_pipelines(name, stored_definition(StateLocation(config.output_dir), name), [])
    run = crawl(name=name, redefine=True, output_dir=config.output_dir, **arguments)
    unchanged.note_run(name, stamp, run, config)
    return run


def _is_indexed(result: SyncResult, vectors: bool, config: "Config") -> bool:
    """Whether a corpus that did not change has its indexes, which is quick to see."""
    if not result.was_current or config.store or config.embedder:
        return False
    with suppress(StorageProblem):
        indexed = IndexedCorpus(config.output_dir, result.name, "")
        has_vectors = indexed.has_own_vectors and indexed.is_noted_as_in_step()
        return not indexed.catch_up() and (has_vectors or not vectors)
    return False


def _index(
    result: SyncResult, vectors: bool, output_dir: Folder, show_progress: ShowProgress | None
) -> None:
    """One corpus after another, so that text which two of them share is embedded once."""
    started = time.monotonic()
    try:
        (indexed,) = index(
            result.name, vectors=vectors, output_dir=output_dir, show_progress=show_progress
        )
        result.counts["embedded"] = result.counts.get("embedded", 0) + (indexed.embedded or 0)
    except (UsageProblem, StorageProblem) as problem:
        result.status = "failed"
        result.problems.append(str(problem))
    result.seconds = round(result.seconds + time.monotonic() - started, 2)
