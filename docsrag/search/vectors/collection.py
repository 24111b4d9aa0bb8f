"""One corpus in a store: a record for each passage of each chunk, and a manifest."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from hashlib import sha256

from docsrag.core.errors import StorageProblem
from docsrag.corpus.files.layout import COLLECTION_PREFIX
from docsrag.search.stores import open_store, reporting, without_secrets
from docsrag.search.stores.base import Record, Store, batched
from docsrag.search.vectors.embedders import Vector
from docsrag.search.vectors.usage import Usage

FORMAT_VERSION = 2  # 1 has no `usage`, and is still written where the usage is the default

_MANIFEST = "manifest"
_BATCH = 256
_URLS_IN_A_FILTER = 2000


@dataclass(frozen=True)
class Manifest:
    corpus: str
    model: str
    dimensions: int
    stamp: str = ""  # changes with the content; empty until the first sync is whole
    usage: Usage = field(default_factory=Usage)

    def as_json(self) -> str:
        fields = asdict(self) | {"format": FORMAT_VERSION}
        if self.usage == Usage():
            del fields["usage"]
            fields["format"] = 1
        return json.dumps(fields)


def record_id(chunk_id: str, passage: int) -> str:
    """A chunk's first record has its id and its row."""
    return f"{chunk_id}.{passage}" if passage else chunk_id


def stored_corpora(url: str) -> list[str]:
    store = open_store(url)
    with reporting(url):
        found = (
            _manifest(store, name)
            for name in store.collections()
            if name.startswith(COLLECTION_PREFIX)
        )
        return sorted(manifest.corpus for manifest in found if manifest)


def _manifest(store: Store, collection: str) -> Manifest | None:
    records = store.fetch(collection, [_MANIFEST])
    if not records:
        return None
    fields = json.loads(records[0].row)
    if fields.pop("format") > FORMAT_VERSION:
        raise StorageProblem("The store has a newer format; upgrade docsrag to open it.")
    return Manifest(**fields | {"usage": Usage(**fields.get("usage", {}))})


class Collection:
    def __init__(self, url: str, corpus: str) -> None:
        self.url, self.corpus = url, corpus
        self._store = open_store(url)
        self._known: tuple[str, Manifest | None] = ("", None)  # by the store's version
        self.floors: dict[str, float] = {}  # the cosine of unrelated passages, by the stamp
        # Stores differ in the names that they take, and none may confuse two corpora.
        readable = re.sub("[^a-z0-9]+", "_", corpus.lower())[:32]
        self._name = f"{COLLECTION_PREFIX}{readable}_{sha256(corpus.encode()).hexdigest()[:12]}"

    def __str__(self) -> str:
        return without_secrets(self.url)

    def manifest(self) -> Manifest | None:
        with reporting(self.url):
            version, (known_at, manifest) = self._store.version(self._name), self._known
            if not version or version != known_at:
                is_there = self._name in self._store.collections()
                manifest = _manifest(self._store, self._name) if is_there else None
                self._known = version, manifest
            return manifest

    def check(self) -> None:
        """Read every column, so that damage shows as a `ServiceProblem`."""
        if manifest := self.manifest():
            ids = [id for page in self.holdings().values() for id in page]
            self.nearest([1.0] * manifest.dimensions, 1, None)
            list(self.rows(ids[:1] + ids[-1:]))

    def create(self, manifest: Manifest) -> None:
        with reporting(self.url):
            if self._name not in self._store.collections():
                self._store.create(self._name, manifest.dimensions)
        self.put_manifest(manifest)

    def put_manifest(self, manifest: Manifest) -> None:
        anywhere = [1.0] + [0.0] * (manifest.dimensions - 1)
        self.upsert([Record(_MANIFEST, _MANIFEST, "", manifest.as_json(), anywhere)])

    def drop(self) -> None:
        with reporting(self.url):
            if self._name in self._store.collections():
                self._store.drop(self._name)

    def holdings(self) -> dict[str, dict[str, str]]:
        """For each page's URL, the digest of each of its records."""
        held: dict[str, dict[str, str]] = defaultdict(dict)
        with reporting(self.url):
            for entry in self._store.scan(self._name):
                if entry.id != _MANIFEST:
                    held[entry.url][entry.id] = entry.digest
        return held

    def row_digests(self) -> dict[str, str]:
        """For each chunk's id, the short digest of the row that its vectors were made for."""
        records = (record for page in self.holdings().values() for record in page.items())
        return {id: digest.partition(":")[2] for id, digest in records if "." not in id}

    def fetch(self, ids: Iterable[str]) -> Iterator[Record]:
        with reporting(self.url):
            for batch in batched(ids, _BATCH):
                yield from self._store.fetch(self._name, batch)

    def rows(self, ids: Iterable[str]) -> Iterator[str]:
        """The rows that these records hold, as JSON."""
        return (record.row for record in self.fetch(id for id in ids if "." not in id))

    def upsert(self, records: Iterable[Record]) -> None:
        with reporting(self.url):
            for batch in batched(records, _BATCH):
                self._store.upsert(self._name, batch)

    def delete(self, ids: Iterable[str]) -> None:
        with reporting(self.url):
            for batch in batched(ids, _BATCH):
                self._store.delete(self._name, batch)

    def tidy(self) -> None:
        with reporting(self.url):
            self._store.tidy(self._name)

    def nearest(
        self, vector: Vector, limit: int, urls: Sequence[str] | None
    ) -> dict[str, dict[int, float]]:
        """Chunks' ids, best first, each with the cosines of its nearest passages, by number."""
        found: dict[str, float] = {}
        with reporting(self.url):
            for batch in [None] if urls is None else batched(urls, _URLS_IN_A_FILTER):
                found |= self._store.nearest(self._name, vector, 2 * limit + 1, batch)
        chunks: dict[str, dict[int, float]] = defaultdict(dict)
        for id in sorted(found.keys() - {_MANIFEST}, key=lambda id: (-round(found[id], 5), id)):
            chunk, _, passage = id.partition(".")
            chunks[chunk][int(passage or 0)] = found[id]
        return dict(list(chunks.items())[:limit])
