"""One commit of a git repository as a tree.

The commit is fetched into an empty bare repository, and its files only as they are needed. With no
checkout, no hook, filter or submodule can run.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote, urlsplit

from docsrag.core.errors import StorageProblem
from docsrag.core.urls import origin, web_url
from docsrag.sources.files import Entry
from docsrag.sources.git import Git, GitError

_LINK_MODE = "120000"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
_WITHOUT_FILES = "--filter=blob:none"
_SHORTEST_TOKEN = 20  # a shorter name with no password is a user's, whose helper knows the rest
_LONGEST_LINK = 4096


class Repository:
    def __init__(self, url: str, scratch: Path, seconds: float) -> None:
        """`url` may have a login. `scratch` is an empty folder."""
        self._ref, self._resources = "", ExitStack()
        self.git = git = Git(scratch, seconds, transports="https:ssh:file")
        self._url = re.sub(r"^https://[^/]*@", "https://", url)
        if self._url != url:
            parts = urlsplit(url)
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            if password or len(user) >= _SHORTEST_TOKEN:
                git.log_in(origin(web_url(url)), user, password)
            else:
                git.set("credential.username", user)
        git.set("remote.origin.url", self._url)
        self._full_ref = ""
        self._entries: dict[str, dict[str, Entry]] = defaultdict(dict)
        self._blobs: dict[str, str] = {}  # git's ids, by path
        self._missing: set[str] = set()  # the ids of the files that have not been fetched

    def tags(self) -> list[str]:
        with self._asking():
            return [
                name.removeprefix("refs/tags/") for name in self._refs("--tags", "--refs", "origin")
            ]

    def find_commit(self, ref: str) -> str:
        """The id that the ref has now, without fetching anything. `fetch` gets that commit."""
        self._ref, self._full_ref, ref = ref, ref, ref or "HEAD"
        with self._asking():
            self.git.run("init", "--quiet", "--bare", "--template=")
            if re.fullmatch(r"[\da-f]{40}|[\da-f]{64}", ref):
                return ref
            is_short = ref != "HEAD" and not ref.startswith("refs/")
            words = ("--heads", "--tags", "origin") if is_short else ("origin", ref)
            ids = self._refs(*words)
            for name in (ref, f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}"):
                if name in ids:
                    self._full_ref = name
                    return ids[name]
            if re.fullmatch(r"[\da-f]{7,39}", ref):
                raise GitError("a commit needs its whole hash")
            names = [name.split("/", 2)[-1] for name in ids if not name.endswith("^{}")]
            raise GitError(f"it has no such branch or tag{_nearest(ref, names)}")

    def fetch(self, folder: str) -> None:
        with self._asking():
            self.git.run(*_FETCH, "--depth=1", _WITHOUT_FILES, "origin", self._full_ref)
            self._take_listing(self.git.run("ls-tree", "-r", "-t", "-z", "FETCH_HEAD"))
            objects = self.git.run("rev-list", "--objects", "--missing=print", "FETCH_HEAD")
            self._missing = set(re.findall(r"(?m)^\?(\w+)$", objects))
            parent, _, name = folder.rpartition("/")
            if folder and folder not in self._entries and name not in self._entries.get(parent, ()):
                raise GitError(f"it has no folder {folder!r}{_nearest(folder, self._entries)}")
            # One process gives the contents of all the files.
            self._reader = self._resources.enter_context(self.git.start("cat-file", "--batch"))
        self.prefetch(
            f"{above}/{name}".lstrip("/")
            for above, entries in self._entries.items()
            for name, entry in entries.items()
            if entry.kind == "link"
        )

    def close(self) -> None:
        self.git.stop()
        self._resources.close()

    def entries(self, folder: str) -> Mapping[str, Entry]:
        return self._entries.get(folder, {})

    def link_target(self, path: str) -> str:
        return os.fsdecode(self.read(path, _LONGEST_LINK))

    def is_at_hand(self, path: str) -> bool:
        return self._blobs[path] not in self._missing

    def prefetch(self, paths: Iterable[str]) -> None:
        if not (ids := self._missing.intersection(map(self._blobs.get, paths))):
            return
        words = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--no-write-fetch-head")
        with self._asking():
            try:
                self.git.run(*words, _WITHOUT_FILES, "--stdin", "origin", lines="\n".join(ids))
                self._missing -= ids
            except GitError:  # the server gives no single files
                commit = self.git.run("rev-parse", "FETCH_HEAD").strip()
                self.git.run(*words, "--depth=1", "--refetch", "--no-filter", "origin", commit)
                self._missing.clear()

    def read(self, path: str, most_bytes: int) -> bytes:
        self.prefetch([path])
        orders, answers = self._reader.stdin, self._reader.stdout
        assert orders and answers
        orders.write(f"{self._blobs[path]}\n".encode())
        orders.flush()
        if not (size := answers.readline().split()[2:]):
            raise OSError(0, "git cannot read it")
        data = answers.read(min(int(size[0]), most_bytes))
        left = int(size[0]) - len(data) + 1  # with the line break that follows it
        while left and (skipped := answers.read(min(left, 1 << 20))):
            left -= len(skipped)
        return data

    def _refs(self, *words: str) -> dict[str, str]:
        lines = self.git.run("ls-remote", *words).splitlines()
        return {name: commit for commit, _, name in (line.partition("\t") for line in lines)}

    def _take_listing(self, listing: str) -> None:
        for line in filter(None, listing.split("\0")):
            mode, kind, blob, path = re.split("[ \t]", line, maxsplit=3)
            folder, _, name = path.rpartition("/")
            if name.lower() in (".", "..", ".git"):  # only a forged commit has such a name
                continue
            if kind == "tree":
                self._entries[folder][name] = Entry("folder", True)
            elif kind == "blob":
                self._entries[folder][name] = Entry("link" if mode == _LINK_MODE else "file", True)
                self._blobs[path] = blob

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            place = self._url + (self._ref and f" at {self._ref}")
            raise StorageProblem(f"Cannot fetch {place}: {error}. Nothing was changed.") from None


def _nearest(typed: str, names: Iterable[str]) -> str:
    """A name that ends as the typed one does, such as `v1.2` for `1.2`, or else the most alike."""
    ending = [name for name in names if name.lower().endswith(typed.lower().lstrip("v"))]
    found = sorted(ending, key=len) or get_close_matches(typed, list(names), 1, 0.4)
    return f"; the nearest is {found[0]!r}" if found else ""
