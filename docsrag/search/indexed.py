"""One corpus as search sees it: its keyword index, and its vectors."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from hashlib import file_digest, sha256
from pathlib import Path
from typing import TYPE_CHECKING

from docsrag.core.errors import DamagedFile, ServiceProblem
from docsrag.corpus.files.layout import CHUNKS_FILE, INDEX_FILE, VECTORS_FOLDER, store_folder
from docsrag.search.keywords.file import CONTENTS, KeywordFile
from docsrag.search.keywords.reader import KeywordIndex, using
from docsrag.search.where import NO_FILTER, Where

if TYPE_CHECKING:
    from docsrag.corpus.state.corpus import Corpus
    from docsrag.search.vectors.collection import Collection, Manifest

logger = logging.getLogger(__name__)

_IN_STEP = "in step"  # a fact: the stamps of the vectors and the rows, when they last agreed


class IndexedCorpus:
    """Threads may share one."""

    def __init__(
        self, output_dir: Path, name: str, store_url: str, *, read_only: bool = False
    ) -> None:
        self.name, self.folder = name, output_dir / name
        self.is_local = (self.folder / CHUNKS_FILE).is_file()
        # A store keeps no keyword index, so one is made here from its rows.
        mirror = f".stores/{sha256(f'{store_url} {name}'.encode()).hexdigest()[:24]}.sqlite"
        self.index_file = KeywordFile(
            self.folder / INDEX_FILE if self.is_local else output_dir / mirror, read_only=read_only
        )
        self._store_url = store_url
        self._opened: Collection | None = None
        self._digest: tuple[tuple[int, ...], str] = ((), "")  # of the rows, by their file's status
        self._unembedded: tuple[str, frozenset[str]] = ("", frozenset())  # by the stamps

    def keywords(self, where: Where = NO_FILTER) -> AbstractContextManager[KeywordIndex]:
        """The keyword index, up to date."""
        self.catch_up(wait=False)
        return self.index_file.open(where)

    def state(self) -> AbstractContextManager["Corpus"]:
        """To read. A corpus that only a store holds has none."""
        from docsrag.corpus.state.corpus import Corpus
        from docsrag.corpus.state.database import StateLocation

        return Corpus.open(StateLocation(self.folder.parent), self.name)

    def catch_up(self, *, wait: bool = True) -> int:
        """Bring the keyword index up to date, which costs next to nothing if it is."""
        with using(self.index_file.path):
            return self.index_file.update(self._contents(), self._lines, wait=wait)

    def mend_keywords(self) -> None:
        """Throw the keyword index away if it is damaged, for `catch_up` to make it again."""
        from docsrag.corpus.files.writing import remove_keyword_index

        try:
            if self.index_file.path.exists():
                with self.index_file.open() as index:
                    index.check()
        except DamagedFile:
            logger.warning("The keyword index of %s is damaged, and is made again.", self.name)
            remove_keyword_index(self.index_file.path)

    def mend_vectors(self) -> str:
        """Throw the vectors in the corpus's own folder away if they are damaged.

        Gives the name of the model that made them, if that is known.
        """
        from docsrag.corpus.files.writing import remove_vectors

        if not self.has_own_vectors:
            return ""
        try:
            self._opened = None  # an open table would answer from its cache
            self.collection.check()
        except ServiceProblem:
            logger.warning("The vectors of %s are damaged, and are made again.", self.name)
            self._opened = None
            remove_vectors(self.folder)
            return self.index_file.facts().get("model", "")
        return ""

    @property
    def default_store(self) -> str:
        return f"lancedb://{(self.folder / VECTORS_FOLDER).resolve()}"

    @property
    def store_url(self) -> str:
        """The store that was named, else the last one indexed into, else the default."""
        return self._store_url or self.index_file.facts().get("store") or self.default_store

    @property
    def has_own_vectors(self) -> bool:
        return self.store_url == self.default_store and (self.folder / VECTORS_FOLDER).exists()

    @property
    def collection(self) -> "Collection":
        from docsrag.search.vectors.collection import Collection

        url, opened = self.store_url, self._opened
        if not opened or opened.url != url:
            opened = self._opened = Collection(url, self.name)
        return opened

    def manifest(self) -> "Manifest | None":
        """The manifest of the vectors, once they are all there."""
        folder = store_folder(self.store_url)
        manifest = None if folder and not folder.exists() else self.collection.manifest()
        return manifest if manifest and manifest.stamp else None

    def unembedded(self, manifest: "Manifest", index: KeywordIndex) -> frozenset[str]:
        """The ids of the chunks that the vectors lack, or have in an older version."""
        facts = index.facts()
        stamps = f"{manifest.stamp} {facts[CONTENTS]}"
        if not self.is_local or facts.get(_IN_STEP) == stamps:
            return frozenset()
        known_at, ids = self._unembedded
        if known_at != stamps:
            held = self.collection.row_digests()
            ids = frozenset(id for id, digest in index.digests().items() if held.get(id) != digest)
            self._unembedded = stamps, ids
            if not ids:
                self.index_file.put_facts({_IN_STEP: stamps})
        return ids

    def note_vectors(self, manifest: "Manifest | None", store: str) -> None:
        """After a sync, and with the corpus locked: where the vectors are, and that they agree."""
        self.catch_up()
        stamps = f"{manifest.stamp} {self._contents()}" if manifest else ""
        self.index_file.put_facts({"store": store, _IN_STEP: stamps})

    def is_noted_as_in_step(self) -> bool:
        return self.index_file.facts().get(_IN_STEP, "").endswith(self._contents())

    def _contents(self) -> str:
        if not self.is_local:
            return manifest.stamp if (manifest := self.manifest()) else "none"
        with (self.folder / CHUNKS_FILE).open("rb") as file:
            status = os.fstat(file.fileno())
            version, digest = self._digest
            if version != (now := (status.st_ino, status.st_size, status.st_mtime_ns)):
                digest = file_digest(file, "sha256").hexdigest()
                self._digest = now, digest
        return digest

    def _lines(self) -> Iterator[str]:
        if not self.is_local:
            pages = self.collection.holdings().values()
            yield from self.collection.rows(id for page in pages for id in page)
            return
        with (self.folder / CHUNKS_FILE).open(encoding="utf-8", newline="\n") as file:
            yield from (line.rstrip("\n") for line in file)
