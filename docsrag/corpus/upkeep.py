"""What is done to a corpus as a whole, around runs and between them."""

import json
import shutil
from typing import Any

from sqlalchemy import update

from docsrag.convert.untrusted import redact
from docsrag.corpus import files
from docsrag.corpus.history import History
from docsrag.corpus.schema import bodies, changes, outcomes
from docsrag.corpus.state import Corpus
from docsrag.pages import Record
from docsrag.rows import json_line, rehashed


def begin_run(
    corpus: Corpus, run: str, summary: dict[str, Any], definition: dict[str, Any], keep_bodies: bool
) -> None:
    history = History(corpus)
    earlier = history.run_ids()
    newly_redacted = set(definition["redact"]) - set(corpus.definition().get("redact", ()))
    scrubs = bool(newly_redacted and earlier)
    with corpus.transaction():
        history.put_summary(run, summary)
        if not keep_bodies:
            kept = (bodies.c.corpus == corpus.name) & (bodies.c.size > 0)
            corpus.connection.execute(update(bodies).where(kept).values(data=b"", size=0))
        if scrubs:
            _scrub(corpus, run, earlier, tuple(definition["redact"]))
        corpus.define(definition)
    if scrubs:
        corpus.erase_leftovers()
    # A run that was killed left its changes in the state alone.
    for other in earlier:
        if scrubs or not (files.run_folder(corpus, other) / "run.json").exists():
            files.write_run(corpus, other)


def end_run(corpus: Corpus, run: str, summary: dict[str, Any], keep_runs: int = 0) -> None:
    history = History(corpus)
    expired = history.run_ids()[:-keep_runs] if keep_runs else []
    with corpus.transaction():
        history.put_summary(run, summary)
        for other in expired:
            history.forget(other)
    for other in expired:
        shutil.rmtree(files.run_folder(corpus, other), ignore_errors=True)
    files.write_run(corpus, run)


def _scrub(corpus: Corpus, run: str, earlier: list[str], kinds: tuple[str, ...]) -> None:
    """Redact what earlier runs stored, since this run may not reach every page."""

    def clean(lines: bytes) -> bytes:
        return b"".join(
            json_line(_redacted_row(json.loads(line), kinds)) for line in lines.splitlines()
        )

    for page in corpus.listing("key"):
        old = corpus.record(page.key)
        assert old
        texts = {name: redact(getattr(old, name), kinds) for name in ("title", "markdown")}
        corpus.save(run, Record(**vars(old) | texts | {"rows": clean(old.rows)}), old)
    for other in [*earlier, run]:
        for entry in History(corpus).changes(other):
            cleaned = {"lines": clean(entry.lines), "before": clean(entry.before)}
            corpus.connection.execute(
                update(changes).where(changes.c.id == entry.id).values(cleaned)
            )
    corpus.connection.execute(
        update(outcomes).where(outcomes.c.corpus == corpus.name).values(quarantined="")
    )


def _redacted_row(row: dict[str, Any], kinds: tuple[str, ...]) -> dict[str, Any]:
    texts = ("pageTitle", "sectionBreadcrumb", "sectionPath", "markdownChunk")
    cleaned = row | {name: redact(row[name], kinds) for name in texts if name in row}
    return row if cleaned == row else cleaned | rehashed(cleaned["markdownChunk"], row["flags"])
