"""The corpora that can be searched: those in the output folder, and those that a store holds."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from docsrag.core.errors import NO_CORPUS, StorageProblem, UsageProblem, did_you_mean
from docsrag.core.versions import (
    corpus_meant,
    highest_match,
    highest_of_each,
    in_order,
    library_of,
    version_of,
)
from docsrag.corpus.files.layout import CHUNKS_FILE, has_own_rows, pages_in
from docsrag.corpus.files.project_mark import is_dropped
from docsrag.corpus.files.runs import summaries_in
from docsrag.search.indexed import IndexedCorpus
from docsrag.search.where import NO_FILTER, Where


@dataclass(frozen=True)
class Visibility:
    """All that a server's clients may see."""

    corpora: Sequence[str] = ()  # or libraries; none for all
    where: Where = NO_FILTER

    def has(self, name: str) -> bool:
        return not self.corpora or any(highest_match(allowed, [name]) for allowed in self.corpora)


EVERYTHING = Visibility()


class Library:
    def __init__(self, output_dir: Path, store_url: str = "", *, read_only: bool = False) -> None:
        self._is_read_only = read_only
        self._output_dir, self._store_url = output_dir, store_url
        self._corpora: dict[str, IndexedCorpus] = {}
        self._opening = threading.Lock()

    def local_names(self) -> list[str]:
        names = []
        for file in self._output_dir.glob(f"*/{CHUNKS_FILE}"):
            with suppress(OSError):  # it is being removed
                if has_own_rows(file.parent) or _is_empty(file):
                    names.append(file.parent.name)
        with self._opening:  # a corpus closes its files when nothing refers to it
            kept = self._corpora.items()
            self._corpora = {name: c for name, c in kept if name in names or not c.is_local}
        return sorted(names)

    def names(self) -> list[str]:
        from docsrag.search.vectors.collection import stored_corpora

        return sorted(
            {*self.local_names(), *(stored_corpora(self._store_url) if self._store_url else ())}
        )

    def visible(self, scope: Visibility = EVERYTHING) -> list[str]:
        return self._known(self.names(), scope, [])

    def choose(
        self,
        names: list[str],
        version: str = "",
        scope: Visibility = EVERYTHING,
        *,
        everything: bool = False,
    ) -> list[IndexedCorpus]:
        """The corpora named, or the only library. Several are never mixed unasked.

        A library stands for its highest version, or its highest that begins as `version` does.
        """
        local = self.local_names()
        is_local = (names and set(names) <= set(local) and not version) or not self._store_url
        exact = [*names, *(f"{name}@{version}" for name in names)]
        known = self._some(self._known(local if is_local else self.names(), scope, exact))
        if version and version.lower() != "latest":
            names = self._of_version(names, version, known)
        elif not names:
            empty = [name for name in local if _is_empty(self._output_dir / name / CHUNKS_FILE)]
            names = highest_of_each([name for name in known if name not in empty] or known)
            if not everything and len(names) > 1:
                raise UsageProblem(
                    f"Name a corpus: {', '.join(names)}.",
                    for_commands=f"Give --all, or --name with one of: {', '.join(names)}.",
                )
        return self._opened(list(dict.fromkeys(corpus_meant(name, known) for name in names)), local)

    def every_version(self, scope: Visibility = EVERYTHING) -> list[IndexedCorpus]:
        return self._opened(self._some(self.visible(scope)), self.local_names())

    def version_of(self, name: str) -> str:
        """The one in a corpus's name or, for a package, the one that its rows are of."""
        folder = self._output_dir / name
        if "@" in name or not next(summaries_in(folder), {}).get("options", {}).get("package"):
            return version_of(name)
        with suppress(OSError, StopIteration):
            return str(json.loads(next(pages_in(folder / CHUNKS_FILE))[1][0])["docsVersion"])
        return ""

    def checked_filter(
        self, asked: Where, corpora: list[IndexedCorpus], scope: Visibility
    ) -> Where:
        """The caller's filter with the scope's. Raises `UsageProblem` if either cannot apply."""
        for corpus in corpora if asked or scope.where else ():
            # A damaged index is told of when it is searched.
            with suppress(StorageProblem), corpus.keywords() as index:
                if not index.has_metadata():
                    raise UsageProblem(
                        f"{corpus.name} has no metadata to filter by until it is refreshed."
                    )
        if scope.where:
            _check_keys(scope.where, self.every_version(scope), NO_FILTER)
        _check_keys(asked, corpora, scope.where)
        return scope.where & asked

    def _known(self, names: list[str], scope: Visibility, exact: list[str]) -> list[str]:
        """A corpus that its project file has dropped is known only by its exact name."""
        return in_order(
            name
            for name in filter(scope.has, names)
            if name in (*exact, *scope.corpora) or not is_dropped(self._output_dir / name)
        )

    def _of_version(self, names: list[str], version: str, known: list[str]) -> list[str]:
        labelled = {
            f"{library_of(name)}@{self.version_of(name)}".rstrip("@"): name for name in known
        }
        libraries = dict.fromkeys(map(library_of, names or known))
        wanted = [f"{library}@{version}" for library in libraries]
        if not names and not (wanted := [name for name in wanted if highest_match(name, labelled)]):
            raise UsageProblem(f"No corpus has the version {version!r}; list_corpora gives them.")
        return [labelled[corpus_meant(name, list(labelled))] for name in wanted]

    def _some(self, names: list[str]) -> list[str]:
        if not names:
            raise UsageProblem(NO_CORPUS.format(self._output_dir))
        return names

    def _opened(self, names: list[str], local: list[str]) -> list[IndexedCorpus]:
        with self._opening:
            for name in names:
                indexed = self._corpora.get(name)
                if not indexed or indexed.is_local != (name in local):
                    self._corpora[name] = IndexedCorpus(
                        self._output_dir, name, self._store_url, read_only=self._is_read_only
                    )
            return [self._corpora[name] for name in names]


def _check_keys(where: Where, corpora: list[IndexedCorpus], within: Where) -> None:
    """A mistyped key after `!=` would let every page pass."""
    missing, known = {condition.key for condition in where.conditions}, set[str]()
    for corpus in corpora:
        if missing <= known:
            return
        with suppress(StorageProblem), corpus.keywords(within) as index:
            known |= index.metadata_keys()
    for key in sorted(missing - known):
        raise UsageProblem(f"No page has the metadata {key!r}{did_you_mean(key, sorted(known))}")


def _is_empty(file: Path) -> bool:
    return file.exists() and not file.stat().st_size
