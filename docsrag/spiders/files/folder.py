"""The spider of a folder, or of one file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from docsrag.core.addresses import Addresses
from docsrag.core.errors import StorageProblem
from docsrag.corpus.files.layout import has_own_rows
from docsrag.corpus.state.database import STATE_FILE
from docsrag.options.file_arguments import FolderArguments
from docsrag.sources.disk import DiskTree
from docsrag.sources.files import Files, Listing, inside, joined
from docsrag.sources.site import find_site, has_configuration
from docsrag.spiders.files.base import TreeSpider
from docsrag.spiders.files.tree import Opened

_LEVELS_UP = 4  # how far above a folder in no repository its generator's configuration may be


class FilesSpider(TreeSpider):
    name = "files"
    model = FolderArguments
    metadata: ClassVar = {
        "title": "docsrag files",
        "description": "The documents in a folder to Markdown chunks.",
    }
    args: FolderArguments

    def open_tree(self) -> Opened:
        named = Path(self.args.path)
        root, file = (named.parent, named.name) if named.is_file() else (named, "")
        files, folder = next(self._within_reach(root, file), None) or self._open(root, root, file)
        listing = Listing({file: joined(folder, file)}) if file else files.under(folder)
        address = self.args.base_url or root.as_uri().rstrip("/") + "/"
        top = "" if self.args.base_url else address
        return Opened(files, folder, listing, Addresses(address, self.args.clean_urls, top=top))

    def _within_reach(self, root: Path, file: str) -> Iterator[tuple[Files, str]]:
        """The folder's repository, or else the project whose generator makes a site of it.

        Neither counts if it ignores the folder, as it does a built site.
        """
        repository = next((p for p in (root, *root.parents) if (p / ".git").exists()), None)
        tops = [repository] if repository else filter(has_configuration, root.parents[:_LEVELS_UP])
        for top in tops:
            files, folder = self._open(top, root, file)
            if repository:
                _check_ignores_are_readable(files, folder)
            if files.find(folder, "folder") == folder:
                site = None if repository else find_site(files, folder)
                if repository or (site and inside(site.content, folder) is not None):
                    yield files, folder

    def _open(self, top: Path, root: Path, file: str) -> tuple[Files, str]:
        folder = joined("", root.relative_to(top).as_posix())
        tree = DiskTree(top, _is_corpus, file and joined(folder, file))
        return Files(tree, self.run.config.max_data_bytes), folder


def _check_ignores_are_readable(files: Files, folder: str) -> None:
    try:
        files.tree.entries(folder)
    except OSError as error:
        raise StorageProblem(
            f"Cannot read {error.filename} ({error.strerror}), so nothing was changed."
        ) from None


def _is_corpus(folder: Path) -> bool:
    """The output may well lie within the folder, and has Markdown files too."""
    with suppress(OSError):
        return (folder / STATE_FILE).exists() or has_own_rows(folder)
    return False
