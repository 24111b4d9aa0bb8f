"""The spider of a git repository.

It fetches one commit into an empty bare repository, and reads the files from there. With no
checkout, no hook, filter or submodule can run.
"""

import asyncio
import os
import re
import signal
import subprocess
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory
from typing import ClassVar
from urllib.parse import quote

from scrapy import signals

from docsrag.core.addresses import Addresses
from docsrag.core.errors import StorageProblem
from docsrag.core.urls import host_of
from docsrag.options.file_arguments import GitArguments
from docsrag.spiders.files.base import Tree, TreeSpider, is_passed_over

_GIT = (
    "git",
    "-c",
    f"core.hooksPath={os.devnull}",
    "-c",
    "gc.auto=0",
    "-c",
    "maintenance.auto=false",
)
# In a git hook these are set, and would have the fetch write to the user's own repository.
_OF_ANOTHER_REPOSITORY = re.compile(
    "GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|.*OBJECT_DIR.*)"
)
_LINK_MODE = "120000"


class GitSpider(TreeSpider):
    name = "git"
    model = GitArguments
    metadata: ClassVar = {
        "title": "docsrag git",
        "description": "The documents in a git repository to Markdown chunks.",
    }
    args: GitArguments

    async def open_tree(self) -> Tree:
        options = self.run.options
        self._repository = repository = Repository(self.args)
        self.crawler.signals.connect(repository.close, signals.spider_closed)
        await repository.fetch(options.login_url, options.config.git_timeout)
        addresses = repository.addresses
        if not (
            self.args.base_url or addresses.is_on_git_host or self.args.repo.startswith("file:")
        ):
            self.run.counts.warn(
                f"The pages' addresses begin with {addresses.root}, which may not open; base_url "
                "gives them others."
            )
        return repository


class Repository:
    def __init__(self, arguments: GitArguments) -> None:
        self._arguments, self.addresses = arguments, _addresses(arguments)
        self.paths: list[str] = []
        self.links: list[str] = []
        self.unreadable: list[str] = []
        self._blobs: dict[str, str] = {}  # git's ids, by path
        self._resources = ExitStack()
        self._environment = {
            **{k: v for k, v in os.environ.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(k)},
            "GIT_DIR": self._resources.enter_context(TemporaryDirectory(prefix="docsrag-")),
            "GIT_ALLOW_PROTOCOL": "https:ssh:file",
            "GIT_TERMINAL_PROMPT": "0",
        }

    def close(self) -> None:
        self._resources.close()

    async def fetch(self, url: str, seconds: float) -> None:
        ref = self._arguments.ref or "HEAD"
        options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
        try:
            async with asyncio.timeout(seconds):
                await self._run("init", "--quiet", "--bare", "--template=")
                await self._run("fetch", *options, "--", url, ref)
                listing = await self._run("ls-tree", "-r", "-z", "FETCH_HEAD")
        except TimeoutError:
            raise self._problem(f"it took over {seconds:g} s; raise DOCSRAG_GIT_TIMEOUT") from None
        self._take_listing(os.fsdecode(listing))
        self._start_reader()

    def _take_listing(self, listing: str) -> None:
        folder = self._arguments.folder
        prefix = folder and f"{folder}/"
        for line in filter(None, listing.split("\0")):
            mode, kind, blob, whole_path = re.split("[ \t]", line, maxsplit=3)
            path = whole_path.removeprefix(prefix)
            if kind != "blob" or not whole_path.startswith(prefix):
                continue
            if mode == _LINK_MODE:
                self.links.append(path)
            elif not any(map(is_passed_over, path.split("/"))):
                self._blobs[path] = blob
        if folder and not self._blobs:
            raise self._problem(f"it has no folder {folder!r}")
        self.paths = list(self._blobs)

    def _start_reader(self) -> None:
        """One process gives the contents of all the files."""
        pipe = subprocess.PIPE
        reader = subprocess.Popen(
            [*_GIT, "cat-file", "--batch"],
            stdin=pipe,
            stdout=pipe,
            env=self._environment,
            start_new_session=True,
        )
        self._reader = self._resources.enter_context(reader)

    def has(self, path: str) -> bool:
        return path in self._blobs

    def read(self, path: str, most_bytes: int) -> bytes:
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

    async def _run(self, *words: str) -> bytes:
        try:
            # With no terminal, ssh cannot stop to ask anything.
            process = await asyncio.create_subprocess_exec(
                *_GIT,
                *words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise self._problem("git is not installed") from None
        try:
            output, errors = await process.communicate()
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            await process.wait()
            raise
        if process.returncode:
            lines = errors.decode(errors="replace").strip().splitlines() or ["git failed"]
            said = (
                line for line in lines if not line.startswith(("warning:", "hint:", "Warning:"))
            )
            cause = re.sub(r"^fatal: |(?<=://)[^/\s]*@", "", next(said, lines[0]))
            raise self._problem(cause[:300].rstrip("."))
        return output

    def _problem(self, cause: str) -> StorageProblem:
        ref = self._arguments.ref
        advice = " A commit needs its whole hash." if re.fullmatch(r"[\da-f]{7,39}", ref) else ""
        place = self._arguments.place + (ref and f" at {ref}")
        return StorageProblem(f"Cannot fetch {place}: {cause}. Nothing was changed.{advice}")


def _addresses(arguments: GitArguments) -> Addresses:
    """On GitHub and GitLab, by default each file's own page."""
    if arguments.base_url:
        return Addresses(arguments.base_url, arguments.clean_urls)
    top, host = f"{arguments.home_page}/", host_of(arguments.home_page)
    blob = {"github": "blob", "gitlab": "-/blob"}.get(host.removeprefix("www.").partition(".")[0])
    if blob:
        top += f"{blob}/{quote(re.sub('^refs/(heads|tags)/', '', arguments.ref) or 'HEAD')}/"
    root = top + (arguments.folder and quote(arguments.folder) + "/")
    return Addresses(root, arguments.clean_urls and not blob, top=top, is_on_git_host=bool(blob))
