"""Bringing a store to what a corpus holds, by comparing each page with what the store has."""

import json
import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from docsrag.core.errors import UsageProblem
from docsrag.search.keywords.writer import row_digest, short_digest
from docsrag.search.stores.base import Record, batched
from docsrag.search.text import passages
from docsrag.search.vectors.collection import Collection, Manifest, record_id
from docsrag.search.vectors.embedders import (
    Vector,
    is_misused,
    make_embedder,
    makers_usage,
    model_name,
)
from docsrag.search.vectors.embedding_cache import CachedEmbedder
from docsrag.search.vectors.usage import Usage

logger = logging.getLogger(__name__)

_AT_ONCE = 1024


class Passage(NamedTuple):
    id: str
    url: str
    digest: str  # of its text, a colon, and of its row
    row: str
    text: str


class Sync:
    def __init__(
        self, collection: Collection, model: str, output_dir: Path, *, rebuild: bool = False
    ) -> None:
        self._collection = collection
        self.manifest = collection.manifest()
        model = model_name(model or (self.manifest.model if self.manifest else ""))
        kept = self.manifest if self.manifest and not rebuild else None
        if kept and kept.model != model:
            raise self._other_model(model, model)
        usage = kept.usage if kept else makers_usage(model)
        self.embedder = CachedEmbedder(make_embedder(model, usage), output_dir)
        if kept and usage == Usage() and is_misused(model):
            logger.warning(
                "The vectors of %s were made without the prefixes or the pooling that %s needs. "
                "For better ones: docsrag index %s --rebuild",
                *(kept.corpus, model, kept.corpus),
            )
        if rebuild:
            self.embedder.embed(
                ["Whether the new model works is best known before the old vectors go."]
            )
            collection.drop()
            self.manifest = None
        self.held = collection.holdings() if self.manifest else {}
        self.written = self.deleted = 0
        self._surplus: dict[str, set[str]] = {}

    def stale(self, url: str, lines: list[str]) -> list[Passage]:
        """What the store lacks of a page, or has otherwise."""
        wanted = []
        for line in lines:
            row = json.loads(line)
            for number, text in enumerate(passages(row)):
                payload = "" if number else line
                digest = f"{row_digest(text)}:{short_digest(payload)}"
                wanted.append(
                    Passage(record_id(row["chunkId"], number), url, digest, payload, text)
                )
        held = self.held.get(url, {})
        self._surplus[url] = held.keys() - {passage.id for passage in wanted}
        return [passage for passage in wanted if held.get(passage.id) != passage.digest]

    def write(self, stale: Iterable[Passage], progress: Callable[[int], object] = int) -> None:
        """Write, and only then delete what the pages seen so far no longer have."""
        for batch in batched(stale, _AT_ONCE):
            vectors = self._held_vectors(batch)
            texts = [passage.text for passage in batch if passage.text not in vectors]
            vectors.update(zip(texts, self.embedder.embed(texts, progress), strict=True))
            self._prepare({len(vector) for vector in vectors.values()})
            self._collection.upsert(
                Record(*passage[:-1], vectors[passage.text]) for passage in batch
            )
            for passage in batch:
                self.held.setdefault(passage.url, {})[passage.id] = passage.digest
            self.written += len(batch)
        self._delete_surplus()

    def finish(self, removed: Iterable[str]) -> None:
        """A page that the corpus merely lacks stays: only those that it removed are deleted."""
        self._surplus = {url: set(self.held[url]) for url in removed if url in self.held}
        self._delete_surplus()
        digests = sorted(
            f"{id} {digest}" for page in self.held.values() for id, digest in page.items()
        )
        stamp = row_digest("\n".join(digests))
        if self.manifest and not self.manifest.stamp:
            self._collection.tidy()  # while the missing stamp still keeps readers away
        if self.manifest and self.manifest.stamp != stamp:
            self.manifest = replace(self.manifest, stamp=stamp)
            self._collection.put_manifest(self.manifest)
        if self.manifest:
            self._collection.tidy()

    def totals(self) -> dict[str, int]:
        return {
            "embedded": self.embedder.embedded,
            "stored": self.written,
            "unstored": self.deleted,
        }

    def _delete_surplus(self) -> None:
        surplus = [(url, id) for url, ids in self._surplus.items() for id in ids]
        self._collection.delete(id for _, id in surplus)
        for url, id in surplus:
            del self.held[url][id]
        self.deleted += len(surplus)
        self._surplus = {}

    def _held_vectors(self, batch: list[Passage]) -> dict[str, Vector]:
        """Where only a row's other fields changed, a machine with no cache need not embed."""
        same = {
            passage.id: passage.text
            for passage in batch
            if self.held.get(passage.url, {})
            .get(passage.id, "")
            .startswith(row_digest(passage.text))
        }
        return {same[record.id]: record.vector for record in self._collection.fetch(same)}

    def _prepare(self, sizes: set[int]) -> None:
        if not self.manifest:
            self.manifest = Manifest(
                self._collection.corpus, self.embedder.name, min(sizes), usage=self.embedder.usage
            )
            self._collection.create(self.manifest)
        if sizes != {self.manifest.dimensions}:
            raise self._other_model(
                f"vectors of {max(sizes - {self.manifest.dimensions})} dimensions",
                self.embedder.name,
            )

    def _other_model(self, other: str, model: str) -> UsageProblem:
        assert self.manifest
        name = self._collection.corpus
        cause = (
            f"{self._collection} holds {name} as embedded by {self.manifest.model}, which cannot "
            f"be mixed with {other}."
        )
        return UsageProblem(
            f"{cause} To embed it all again, index it with rebuild.",
            for_commands=f"{cause} To embed it all again: "
            f"docsrag index {name} --embedder {model} --rebuild",
        )
