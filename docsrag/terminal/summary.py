"""The few lines that end a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from docsrag.core.counts import RunCounts, counted
from docsrag.core.errors import Code
from docsrag.core.urls import page_key
from docsrag.corpus.files.layout import CHUNKS_FILE
from docsrag.discovery.scope import Scope
from docsrag.terminal import printable

_SOURCES = {
    "llms-full": "llms-full.txt",
    "llms": "llms.txt",
    "known": "earlier runs",
    "start": "start URLs",
}
_CHANGES = ("new", "changed", "unchanged", "duplicate", "moved", "removed")


def describe(summary: dict[str, Any], counts: RunCounts, folder: Path | None) -> str:
    """`folder` is the corpus's, if its files were written."""
    dry = summary["options"]["dry_run"]
    status = f"dry run, {summary['status']}" if dry else summary["status"]
    lines = [f"{summary['name']}: {status} in {summary['seconds']:.1f} s"]
    facts = _dry_facts(counts) if dry else _facts(summary, folder)
    lines += (f"  {label:<10}{text}" for label, text in facts if text)
    notes = summary["problems"] + summary["warnings"]
    return printable("\n".join([*lines, "", *notes]).rstrip())


def _facts(summary: dict[str, Any], folder: Path | None) -> Iterator[tuple[str, str]]:
    counts = summary["counts"]
    yield "Package", summary.get("found", "")
    yield "Platform", summary["platform"]
    yield "Found by", _listed(summary["sources"])
    changes = ", ".join(f"{counts[name]:,} {name}" for name in _CHANGES if counts[name])
    yield "Pages", f"{counts['pages']:,}" + (f" ({changes})" if changes else "")
    delta = f" ({counted(counts['upserts'], 'upsert')}, {counted(counts['deletes'], 'delete')})"
    yield "Chunks", f"{counts['chunks']:,}{delta}"
    if counts.get("corpus_pages", counts["pages"]) != counts["pages"]:
        pages, chunks = counts["corpus_pages"], counts["corpus_chunks"]
        yield "In all", f"{counted(pages, 'page')} and {counted(chunks, 'chunk')}"
    if "embedded" in counts:
        written = "{stored:,} written, {unstored:,} deleted".format_map(counts)
        yield "Store", f"{counted(counts['embedded'], 'passage')} embedded, {written}"
    yield from _failures(summary["errors"])
    yield "Left out", _listed(summary["left_out"])
    if folder:
        rows = "chunks.jsonl, pages/, " if (folder / CHUNKS_FILE).exists() else ""
        yield "Files", f"{folder}: {rows}report.html, runs/{summary['id']}/"


def _dry_facts(counts: RunCounts) -> Iterator[tuple[str, str]]:
    folders: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for url, source in sorted(counts.planned):
        folders[str(Scope.of_folder(page_key(url)))].append((url, source))
    yield "Pages", f"{len(counts.planned):,} would be crawled"
    for folder, pages in sorted(folders.items()):
        yield "Folder", f"{folder}: {_listed(Counter(source for _, source in pages))}"
        yield from (("", f"  {url}") for url, _ in pages)
    yield from _failures(dict(counts.errors.most_common()))
    for why, urls in counts.left_out.urls().items():
        yield "Left out", f"{len(urls):,} {why}"
        yield from (("", f"  {url}") for url in urls[:10])
        if len(urls) > 10:
            yield "", f"  and {len(urls) - 10:,} more"


def _failures(errors: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    for number, (error, count) in enumerate(errors.items()):
        code = Code[error.partition(" ")[0]]
        advice = "" if code is Code.HTTP_ERROR else f": {code.value}"
        yield "" if number else "Failed", f"{count:,} {error}{advice}"


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{_SOURCES.get(name, name)} {count:,}" for name, count in counts.items())
