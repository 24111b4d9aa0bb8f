"""The corpora that can be searched: those in the output folder, and those that a store holds."""

from pathlib import Path

from docsrag.core.errors import UsageProblem, did_you_mean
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
        """The corpora named, or the only one. Several are never mixed unasked."""
        local = self.local_names()
        known = (
            local if (names and set(names) <= set(local)) or not self._store_url else self.names()
        )
        if not known:
            raise UsageProblem(
                f"There is no corpus in {self._output_dir}; run docsrag crawl URL first."
            )
        for name in names:
            if name not in known:
                raise UsageProblem(f"There is no corpus {name!r}{did_you_mean(name, known)}")
        if not names:
            empty = [name for name in local if _is_empty(self._output_dir / name / CHUNKS_FILE)]
            known = [name for name in known if name not in empty] or known
        if not names and not everything and len(known) > 1:
            raise UsageProblem(
                f"Name a corpus: {', '.join(known)}.",
                for_commands=f"Choose a corpus with --name, or give --all: {', '.join(known)}.",
            )
        return [self._indexed(name, name in local) for name in dict.fromkeys(names or known)]

    def _indexed(self, name: str, is_local: bool) -> IndexedCorpus:
        indexed = self._corpora.get(name)
        if not indexed or indexed.is_local != is_local:
            indexed = self._corpora[name] = IndexedCorpus(self._output_dir, name, self._store_url)
        return indexed


def _is_empty(file: Path) -> bool:
    return not file.stat().st_size
