"""The arguments of the spiders that read files: of a folder, a git repository or a package."""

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


def _package(typed: str) -> str:
    registry, _, name = (part.strip() for part in typed.partition(":"))
    if registry.lower() == "pypi" and re.fullmatch(r"[A-Za-z\d][\w.-]*", name, re.A):
        return f"pypi:{re.sub(r'[-_.]+', '-', name).lower()}"
    if registry.lower() == "npm" and re.fullmatch(r"(@\w[\w.-]*/)?\w[\w.-]*", name, re.A):
        return f"npm:{name}"
    if typed:
        raise ValueError(
            "it should be pypi:NAME or npm:NAME, with no version, as the installed one is taken"
        )
    return ""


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
    defining: ClassVar[tuple[str, ...]] = ("repo", "ref", "folder", "max_pages")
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
        return self.public_repo

    @property
    def public_repo(self) -> str:
        """Without a password or a token, which are never stored or shown."""
        return re.sub(r"^https://[^/]*@", "https://", self.repo)

    def default_name(self) -> str:
        if self.repo.startswith("file:"):
            return _as_name(self.repo.rpartition("/")[2].removesuffix(".git"))
        return slug(home_page(self.place))


class PackageArguments(GitArguments):
    """`repo`, `ref` and `folder` replace what would be found."""

    spider: ClassVar = "package"
    defining: ClassVar = ("package", "installed_in", *GitArguments.defining)
    nothing_given: ClassVar = "Give pypi:NAME or npm:NAME with the argument 'package'."

    package: Annotated[str, AfterValidator(_package)] = Field(
        "", description="An installed package, as pypi:NAME or npm:NAME."
    )
    installed_in: Annotated[str, AfterValidator(lambda typed: _absolute(typed or "."))] = Field(
        "",
        validate_default=True,
        description="The project that has the package. By default the current folder.",
    )

    @property
    def place(self) -> str:
        return self.package

    def default_name(self) -> str:
        return self.package.partition(":")[2].lstrip("@._-").replace("/", "-")[:90].rstrip(".")


MODELS = {
    model.spider: model for model in (Arguments, FolderArguments, GitArguments, PackageArguments)
}


def model_for(arguments: Mapping[str, Any]) -> type[Arguments]:
    """By the place that these arguments, or a corpus's stored ones, name."""
    if arguments.get("package"):
        return PackageArguments
    if arguments.get("repo"):
        return GitArguments
    return FolderArguments if arguments.get("path") else Arguments


def place_in(definition: Mapping[str, Any]) -> str:
    urls = definition.get("urls") or [""]
    return str(next(filter(None, map(definition.get, ("package", "repo", "path"))), urls[0]))


def _as_name(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[:100].strip("-") or "files"
