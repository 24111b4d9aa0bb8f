"""The corpora that can be searched: those in the output folder, and those that a store holds."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path

from docsrag.core.errors import UsageProblem
from docsrag.core.versions import (
    corpus_meant,
    highest_match,
    highest_of_each,
    in_order,
    library_of,
    version_of,
)
from docsrag.corpus.files.layout import CHUNKS_FILE, has_own_rows, pages_in
from docsrag.corpus.files.runs import summaries_in
from docsrag.search.indexed import IndexedCorpus


class Library:
    def __init__(self, output_dir: Path, store_url: str = "", *, read_only: bool = False) -> None:
        self._is_read_only = read_only
        self._output_dir, self._store_url = output_dir, store_url
        self._corpora: dict[str, IndexedCorpus] = {}
        self._opening = threading.Lock()

    def local_names(self) -> list[str]:
        files = self._output_dir.glob(f"*/{CHUNKS_FILE}")
        return sorted(
            file.parent.name for file in files if has_own_rows(file.parent) or _is_empty(file)
        )

    def names(self) -> list[str]:
        from docsrag.search.vectors.collection import stored_corpora

        return sorted(
            {*self.local_names(), *(stored_corpora(self._store_url) if self._store_url else ())}
        )

    def visible(self, only: Sequence[str] = ()) -> list[str]:
        """`only` are the corpora, or the libraries, that may be seen; none for all."""
        return _within(self.names(), only)

    def choose(
        self,
        names: list[str],
        version: str = "",
        only: Sequence[str] = (),
        *,
        everything: bool = False,
    ) -> list[IndexedCorpus]:
        """The corpora named, or the only library. Several are never mixed unasked.

        A library stands for its highest version, or its highest that begins as `version` does.
        """
        local = self.local_names()
        is_local = (names and set(names) <= set(local) and not version) or not self._store_url
        known = self._some(_within(local if is_local else self.names(), only))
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
        chosen = dict.fromkeys(corpus_meant(name, known) for name in names)
        with self._opening:
            return [self._indexed(name, name in local) for name in chosen]

    def every_version(self, only: Sequence[str] = ()) -> list[IndexedCorpus]:
        return self.choose(self._some(self.visible(only)))

    def version_of(self, name: str) -> str:
        """The one in a corpus's name or, for a package, the one that its rows are of."""
        folder = self._output_dir / name
        if "@" in name or not next(summaries_in(folder), {}).get("options", {}).get("package"):
            return version_of(name)
        return next(
            (str(json.loads(rows[0])["docsVersion"]) for _, rows in pages_in(folder / CHUNKS_FILE)),
            "",
        )

    def _of_version(self, names: list[str], version: str, known: list[str]) -> list[str]:
        labelled = {
            f"{library_of(name)}@{self.version_of(name)}".rstrip("@"): name for name in known
        }
        wanted = [
            f"{library}@{version}" for library in dict.fromkeys(map(library_of, names or known))
        ]
        if not names and not (wanted := [name for name in wanted if highest_match(name, labelled)]):
            raise UsageProblem(f"No corpus has the version {version!r}; list_corpora gives them.")
        return [labelled[corpus_meant(name, list(labelled))] for name in wanted]

    def _some(self, names: list[str]) -> list[str]:
        if not names:
            raise UsageProblem(
                f"There is no corpus in {self._output_dir}; run docsrag crawl URL first."
            )
        return in_order(names)

    def _indexed(self, name: str, is_local: bool) -> IndexedCorpus:
        indexed = self._corpora.get(name)
        if not indexed or indexed.is_local != is_local:
            indexed = IndexedCorpus(
                self._output_dir, name, self._store_url, read_only=self._is_read_only
            )
            self._corpora[name] = indexed
        return indexed


def _within(names: list[str], only: Sequence[str]) -> list[str]:
    return in_order(
        name
        for name in names
        if not only or any(highest_match(allowed, [name]) for allowed in only)
    )


def _is_empty(file: Path) -> bool:
    return not file.stat().st_size
