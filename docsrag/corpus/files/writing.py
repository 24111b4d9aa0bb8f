"""The corpus folder, written from the state."""

import json
import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from docsrag.core.addresses import Addresses
from docsrag.core.document import Document
from docsrag.core.errors import UsageProblem
from docsrag.core.pages import LIVE
from docsrag.core.urls import page_key, path_of
from docsrag.corpus.files.layout import (
    CHUNKS_FILE,
    COLLECTION_PREFIX,
    INDEX_FILE,
    REPORT_FILE,
    SCRATCH_FOLDER,
    VECTORS_FOLDER,
    has_own_rows,
    opening_of,
)
from docsrag.corpus.files.project_mark import MARK_FILE
from docsrag.corpus.files.runs import SYNC_FAILURE_FILE
from docsrag.corpus.rows import json_line
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import STATE_FILE, storing
from docsrag.corpus.state.history import RUN_ID, History

_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_OPENING = b'---\nsource: "'
_MAX_NAME = 60
_MAX_PATH = 140


def page_text(document: Document) -> str:
    """A page's file: front matter, then its Markdown."""
    about = document.about
    fields = {"source": document.url, "title": about.title, "author": about.author}
    fields |= {"published": about.published, "modified": about.modified}
    # A JSON string is a YAML string, whatever it holds.
    lines = (f"{name}: {json_line(value).decode()}" for name, value in fields.items() if value)
    return f"---\n{''.join(lines)}---\n\n{document.markdown}\n"


def file_names(urls: Iterable[str], addresses: Addresses | None = None) -> dict[str, str]:
    """A relative path for each URL that is safe, and its own, on any file system.

    Pages that are files keep their paths in their folder.
    """
    split = {url: urlsplit(url) for url in sorted(urls)}
    by_host = len({address.netloc for address in split.values()}) > 1
    names: dict[str, str] = {}
    taken: set[str] = set()
    for url, address in split.items():
        path = re.sub(r"\.html?$", "", path_of(page_key(url)))
        parts = list(filter(None, path.split("/"))) or ["index"]
        if by_host:
            parts.insert(0, address.netloc)
        if addresses and (in_folder := addresses.path_at(url)) is not None:
            parts = (in_folder.removesuffix(".md").strip("/") or "index").split("/")
        name = "/".join(map(_safe_name, parts))
        name = name if len(name.encode()) <= _MAX_PATH else _safe_name(parts[-1])
        if name in taken or address.query:
            name += "~" + sha256(url.encode()).hexdigest()[:16]
        taken.add(name)
        names[url] = name + ".md"
    return names


@lru_cache(maxsize=1024)  # folders come again and again
def _safe_name(part: str) -> str:
    """In one case and one Unicode form, as some file systems see no difference."""
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFKC", part).upper().casefold())
    name = name.encode()[:_MAX_NAME].decode(errors="ignore").strip(".-") or "_"
    # A folder called `a.md` would be in the way of the page `a`.
    return re.sub(r"\.md$", "_md", "_" + name if _DEVICES.match(name) else name)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the path's place once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_corpus(corpus: Corpus) -> None:
    if not corpus.has_had_pages():
        return
    names = file_names((page.url for page in corpus.page_columns(state=LIVE)), corpus.addresses())
    folder = corpus.folder / "pages"
    with storing(corpus.folder), replacing(corpus.folder / CHUNKS_FILE) as chunks:
        _sweep(folder, set(names.values()))
        for record in corpus.live_contents():
            chunks.write(record.rows)
            path, text = folder / names[record.url], record.markdown.encode()
            if not path.is_file() or path.read_bytes() != text:
                with replacing(path) as file:
                    file.write(text)
        chunks.flush()
        os.fsync(chunks.fileno())


def run_folder(corpus: Corpus, run: str) -> Path:
    return corpus.folder / "runs" / run


def quarantine_names(history: History, run: str) -> dict[str, str]:
    names = file_names(history.quarantined_urls(run))
    return {url: f"quarantine/{name}" for url, name in names.items()}


def write_run(corpus: Corpus, run: str) -> None:
    history, folder = History(corpus), run_folder(corpus, run)
    with storing(folder):
        with replacing(folder / "changes.jsonl") as file:
            file.writelines(entry.lines for entry in history.changes(run))
        write_outcomes(corpus, run)
        # Last, so that a folder with this file is whole.
        with replacing(folder / "run.json") as file:
            summary = json.dumps(history.summary(run), indent=2, ensure_ascii=False)
            file.write(summary.encode() + b"\n")


def write_outcomes(corpus: Corpus, run: str) -> None:
    history, folder = History(corpus), run_folder(corpus, run)
    with storing(folder):
        names = quarantine_names(history, run)
        shutil.rmtree(folder / "quarantine", ignore_errors=True)
        with replacing(folder / "pages.jsonl") as file:
            for line, markdown in history.outcomes(run):
                if markdown:
                    line["file"] = names[line["url"]]
                    with replacing(folder / line["file"]) as kept:
                        kept.write(markdown.encode() + b"\n")
                file.write(json_line(line))
        if left_out := history.left_out(run):
            with replacing(folder / "left_out.jsonl") as file:
                file.writelines(map(json_line, left_out))
        else:
            (folder / "left_out.jsonl").unlink(missing_ok=True)


def check_folder(folder: Path) -> None:
    """A corpus must not write over a user's own files."""
    if opening_of(folder / STATE_FILE) or has_own_rows(folder):
        return
    foreign = {
        f"a {CHUNKS_FILE}": opening_of(folder / CHUNKS_FILE),
        f"a {REPORT_FILE}": (folder / REPORT_FILE).exists() and not _has_own_report(folder),
        f"an {INDEX_FILE}": opening_of(folder / INDEX_FILE) and not _has_own_index(folder),
        "pages": not all(map(_is_page_file, (folder / "pages").rglob("*.md"))),
    }
    for what in filter(foreign.get, foreign):
        raise UsageProblem(f"{folder} has {what} that docsrag did not write; choose another name.")


def remove_keyword_index(path: Path) -> None:
    with storing(path):
        _remove_database(path)
        for ending in ("lock", "part"):
            path.with_name(f".{path.name}.{ending}").unlink(missing_ok=True)


def remove_vectors(folder: Path) -> None:
    """Only docsrag's tables in the corpus's own folder, where a user may keep others."""
    with storing(folder):
        for table in (folder / VECTORS_FOLDER).glob(f"{COLLECTION_PREFIX}*"):
            shutil.rmtree(table) if table.is_dir() else table.unlink()
    with suppress(OSError):
        (folder / VECTORS_FOLDER).rmdir()


def remove_indexes(folder: Path) -> None:
    """The indexes are made again from chunks.jsonl."""
    remove_keyword_index(folder / INDEX_FILE)
    remove_vectors(folder)


def remove_folder(folder: Path) -> None:
    """Whatever else a user keeps there stays."""
    with storing(folder):
        _sweep(folder / "pages", set())
        remove_indexes(folder)
        shutil.rmtree(folder / SCRATCH_FOLDER, ignore_errors=True)
        for run in folder.glob("runs/*"):
            if RUN_ID.fullmatch(run.name):
                shutil.rmtree(run)
        for name in (CHUNKS_FILE, REPORT_FILE, MARK_FILE, SYNC_FAILURE_FILE, ".lock"):
            (folder / name).unlink(missing_ok=True)
        _remove_database(folder / STATE_FILE)
        for own in (folder / "pages", folder / "runs", folder):
            with suppress(OSError):
                own.rmdir()


def _remove_database(path: Path) -> None:
    for ending in ("", "-wal", "-shm", "-journal"):
        path.with_name(path.name + ending).unlink(missing_ok=True)


def _has_own_report(folder: Path) -> bool:
    return b": docsrag report</title>" in opening_of(folder / REPORT_FILE)


def _has_own_index(folder: Path) -> bool:
    return b"CREATE TABLE facts" in opening_of(folder / INDEX_FILE)


def _is_page_file(path: Path) -> bool:
    return path.suffix == ".md" and opening_of(path).startswith(_OPENING)


def _sweep(folder: Path, names: set[str]) -> None:
    """Remove the files of pages that are gone, and the folders that this empties."""
    for path in sorted(folder.rglob("*"), reverse=True):
        name = unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
        if name not in names and _is_page_file(path):
            path.unlink()
        elif path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
            path.rmdir()
