"""The arguments of the spiders that read files: from a folder, and from a git repository."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from docsrag.core.repositories import home_page, is_path
from docsrag.core.urls import web_url
from docsrag.options.arguments import REMEMBERED, Arguments, slug, start_url

_HOST = r"(?:\w[\w.-]*|\[[\da-fA-F:]+\])"
_REPOSITORY = re.compile(
    rf"""(?:https://(?:[^\s/]+@)? | ssh://(?:\w[\w.-]*@)?) {_HOST} (?::\d+)? /[^\s?\#]+
       | (?:\w[\w.-]*@|(?=[\w.-]{{2}})) {_HOST} : (?!//) [\w/~][^\s?\#]*
       | file:///.+""",
    re.X,
)


def _base_url(typed: str) -> str:
    url = typed and web_url(start_url(typed))
    if "?" in url:
        raise ValueError("it should have no query, as each file's path is put after it")
    return url and url.rstrip("/") + "/"


def _with_slashes(typed: str) -> str:
    return typed.replace("\\", "/") if re.match(r"\.\.?\\", typed) else typed


def _absolute(typed: str) -> str:
    if "\0" in typed:
        raise ValueError("it is not a path")
    return typed and str(Path(_with_slashes(typed)).expanduser().resolve())


def _repository(typed: str) -> str:
    url = typed.strip().removeprefix("git+")
    url = Path(_absolute(url)).as_uri() if is_path(url) or url.startswith("~/") else url
    if url and not (_REPOSITORY.fullmatch(url) and url.isprintable()):
        raise ValueError("it should begin with https://, ssh://, host: or file://")
    return url.rstrip("/")


def _ref(typed: str) -> str:
    """Nothing that git would read as an option, a pattern or a pair of refs."""
    if typed and not re.fullmatch(r"[\w@][\w./+@#=,-]*", typed.strip()):
        raise ValueError(f"{typed!r} is not the name of a branch, a tag or a commit")
    return typed.strip()


def _inner_folder(typed: str) -> str:
    parts = PurePosixPath(typed.strip().replace("\\", "/").strip("/")).parts
    if ".." in parts:
        raise ValueError(f"{typed!r} leads out of the repository")
    return "/".join(parts)


class FileArguments(Arguments):
    remembered: ClassVar = (*REMEMBERED, "base_url", "clean_urls", "drafts")
    not_taken: ClassVar = ("urls", "urls_file", "input", "mode", "render", "source")

    base_url: Annotated[str, AfterValidator(_base_url)] = Field(
        "", description="The address under which the files are published."
    )
    clean_urls: bool = Field(False, description="Leave extensions and index out of addresses.")
    drafts: bool = Field(False, description="Take the pages that are marked as drafts too.")


class FolderArguments(FileArguments):
    spider: ClassVar = "files"
    defining: ClassVar = ("path", "max_pages")
    nothing_given: ClassVar = "Give a folder or a file with the argument 'path'."

    path: Annotated[str, AfterValidator(_absolute)] = Field("", description="A folder, or a file.")

    @property
    def place(self) -> str:
        return self.path

    def default_name(self) -> str:
        return _as_name(Path(self.path).name)


class GitArguments(FileArguments):
    spider: ClassVar = "git"
    defining: ClassVar = ("repo", "ref", "folder", "max_pages")
    nothing_given: ClassVar = "Give a repository with the argument 'repo'."

    repo: Annotated[str, AfterValidator(_repository)] = Field(
        "", description="A git repository, over https, ssh or file://."
    )
    ref: Annotated[str, AfterValidator(_ref)] = Field(
        "", description="A branch, a tag or a commit. By default the repository's own branch."
    )
    folder: Annotated[str, AfterValidator(_inner_folder)] = Field(
        "", description="The folder to read within the repository."
    )

    @property
    def place(self) -> str:
        """Without a password or a token, which are never stored or shown."""
        return re.sub(r"^https://[^/]*@", "https://", self.repo)

    def default_name(self) -> str:
        if self.repo.startswith("file:"):
            return _as_name(self.repo.rpartition("/")[2].removesuffix(".git"))
        return slug(home_page(self.place))


MODELS = {model.spider: model for model in (Arguments, FolderArguments, GitArguments)}


def model_for(arguments: Mapping[str, Any]) -> type[Arguments]:
    """By the place that these arguments, or a corpus's stored ones, name."""
    if arguments.get("repo"):
        return GitArguments
    return FolderArguments if arguments.get("path") else Arguments


def place_in(definition: Mapping[str, Any]) -> str:
    urls = definition.get("urls") or [""]
    return str(definition.get("repo") or definition.get("path") or urls[0])


def _as_name(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[:100].strip("-") or "files"
