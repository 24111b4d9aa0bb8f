"""The corpora that can be searched: those in the output folder, and those that a store holds."""

import logging
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from docsrag.core.errors import DamagedFile, ServiceProblem, UsageProblem, did_you_mean
from docsrag.corpus.layout import CHUNKS_FILE, INDEX_FILE, VECTORS_FOLDER, has_own_rows
from docsrag.search.keywords import KeywordIndex

if TYPE_CHECKING:
    from docsrag.search.collection import Collection, Manifest
    from docsrag.search.embedders import Embedder
    from docsrag.search.usage import Usage

logger = logging.getLogger(__name__)


class IndexedCorpus:
    """One corpus, with its keyword index and its vectors."""

    def __init__(self, output_dir: Path, name: str, store_url: str) -> None:
        self.name, self.folder = name, output_dir / name
        self.is_local = (self.folder / CHUNKS_FILE).is_file()
        # A store keeps no keyword index, so one is made here from its rows.
        mirror = (
            output_dir
            / ".stores"
            / f"{sha256(f'{store_url} {name}'.encode()).hexdigest()[:24]}.sqlite"
        )
        self._index_file = self.folder / INDEX_FILE if self.is_local else mirror
        self._store_url = store_url
        self._opened: Collection | None = None
        self._embedders: dict[tuple[str, Usage], Embedder] = {}

    @cached_property
    def keywords(self) -> KeywordIndex:
        return KeywordIndex(self._index_file)

    def mend_keywords(self) -> None:
        """Throw the keyword index away if it is damaged, for `catch_up` to make it again."""
        from docsrag.corpus.files import remove_keyword_index

        try:
            self.keywords.check()
        except DamagedFile:
            logger.warning("The keyword index of %s is damaged, and is made again.", self.name)
            if opened := vars(self).pop("keywords", None):
                opened.close()
            remove_keyword_index(self._index_file)

    def mend_vectors(self) -> str:
        """Throw the vectors in the corpus's own folder away if they are damaged.

        Gives the name of the model that made them, if that is known.
        """
        from docsrag.corpus.files import remove_vectors

        if self.store_url != self.default_store or not (self.folder / VECTORS_FOLDER).exists():
            return ""
        try:
            self._opened = None  # an open table would answer from its cache
            self.collection.check()
        except ServiceProblem:
            logger.warning("The vectors of %s are damaged, and are made again.", self.name)
            self._opened = None
            remove_vectors(self.folder)
            return self.keywords.fact("model")
        return ""

    @property
    def default_store(self) -> str:
        return f"lancedb://{(self.folder / VECTORS_FOLDER).resolve()}"

    @property
    def store_url(self) -> str:
        """The store that was named, else the last one indexed into, else the default."""
        return self._store_url or self.keywords.fact("store") or self.default_store

    @property
    def collection(self) -> "Collection":
        from docsrag.search.collection import Collection

        if not self._opened or self._opened.url != self.store_url:
            self._opened = Collection(self.store_url, self.name)
        return self._opened

    def manifest(self) -> "Manifest | None":
        """That of the vectors, once they are all there."""
        unindexed = (
            self.store_url == self.default_store and not (self.folder / VECTORS_FOLDER).exists()
        )
        manifest = None if unindexed else self.collection.manifest()
        return manifest if manifest and manifest.stamp else None

    def full_prefix(self, prefix: str) -> str:
        """A prefix that is only a path is on the corpus's first origin."""
        if not prefix or "://" in prefix:
            return prefix
        home = "".join("/".join(url.split("/")[:3]) for url in self.keywords.urls()[:1])
        return f"{home}/{prefix.removeprefix(home.partition('://')[2]).lstrip('/')}"

    def embedder(self, manifest: "Manifest") -> "Embedder":
        from docsrag.search.embedders import make_embedder

        if (model := (manifest.model, manifest.usage)) not in self._embedders:
            self._embedders = {model: make_embedder(*model)}
        return self._embedders[model]

    def catch_up(self) -> int:
        """Bring the keyword index up to date, which costs next to nothing if it is."""
        if self.is_local:
            status = (self.folder / CHUNKS_FILE).stat()
            stamp = f"{status.st_size} {status.st_mtime_ns}"
        else:
            stamp = manifest.stamp if (manifest := self.manifest()) else ""
        fresh = stamp and stamp == self.keywords.fact("stamp")
        return 0 if fresh else self.keywords.update(self._lines(), stamp)

    def _lines(self) -> Iterator[str]:
        if not self.is_local:
            yield from self.collection.rows(
                id for page in self.collection.holdings().values() for id in page
            )
            return
        with (self.folder / CHUNKS_FILE).open(encoding="utf-8", newline="\n") as file:
            yield from (line.rstrip("\n") for line in file)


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
        replaced = is_local and not (self._output_dir / name / INDEX_FILE).exists()
        if not indexed or indexed.is_local != is_local or replaced:
            indexed = self._corpora[name] = IndexedCorpus(self._output_dir, name, self._store_url)
        return indexed


def _is_empty(file: Path) -> bool:
    return not file.stat().st_size
