"""The corpora that can be searched: those in the output folder, and those that a store holds."""

from pathlib import Path

from docsrag.core.errors import UsageProblem, did_you_mean
from docsrag.core.versions import highest_match, highest_of_each, in_order, library_of
from docsrag.corpus.layout import CHUNKS_FILE, has_own_rows
from docsrag.search.indexed import IndexedCorpus


class Library:
    def __init__(self, output_dir: Path, store_url: str = "") -> None:
        self._output_dir, self._store_url = output_dir, store_url
        self._corpora: dict[str, IndexedCorpus] = {}

    def local_names(self) -> list[str]:
        files = self._output_dir.glob(f"*/{CHUNKS_FILE}")
        return sorted(
            file.parent.name for file in files if has_own_rows(file.parent) or _is_empty(file)
        )

    def names(self) -> list[str]:
        from docsrag.search.collection import stored_corpora

        return sorted(
            {*self.local_names(), *(stored_corpora(self._store_url) if self._store_url else ())}
        )

    def choose(self, names: list[str], *, everything: bool = False) -> list[IndexedCorpus]:
        """The corpora named, or the only library. Several are never mixed unasked.

        A library stands for its highest version.
        """
        local = self.local_names()
        is_local = (names and set(names) <= set(local)) or not self._store_url
        known = self._some(local if is_local else self.names())
        if not names:
            empty = [name for name in local if _is_empty(self._output_dir / name / CHUNKS_FILE)]
            names = highest_of_each([name for name in known if name not in empty] or known)
            if not everything and len(names) > 1:
                raise UsageProblem(
                    f"Name a corpus: {', '.join(names)}.",
                    for_commands=f"Choose a corpus with --name, or give --all: {', '.join(names)}.",
                )
        chosen = dict.fromkeys(_meant(name, known) for name in names)
        return [self._indexed(name, name in local) for name in chosen]

    def every_version(self) -> list[IndexedCorpus]:
        return self.choose(self._some(self.names()))

    def _some(self, names: list[str]) -> list[str]:
        if not names:
            raise UsageProblem(
                f"There is no corpus in {self._output_dir}; run docsrag crawl URL first."
            )
        return in_order(names)

    def _indexed(self, name: str, is_local: bool) -> IndexedCorpus:
        indexed = self._corpora.get(name)
        if not indexed or indexed.is_local != is_local:
            indexed = self._corpora[name] = IndexedCorpus(self._output_dir, name, self._store_url)
        return indexed


def _meant(name: str, known: list[str]) -> str:
    if found := highest_match(name, known):
        return found
    if versions := [other for other in known if library_of(other) == library_of(name)]:
        raise UsageProblem(f"There is no corpus {name!r}; there is {', '.join(versions)}.")
    raise UsageProblem(f"There is no corpus {name!r}{did_you_mean(name, known)}")


def _is_empty(file: Path) -> bool:
    return not file.stat().st_size
