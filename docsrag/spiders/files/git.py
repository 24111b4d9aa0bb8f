"""The spider of a git repository."""

from typing import ClassVar

from docsrag.core.addresses import Addresses
from docsrag.options.file_arguments import GitArguments
from docsrag.sources import hosts
from docsrag.sources.files import Files
from docsrag.spiders.files.revisions import RevisionSpider
from docsrag.spiders.files.tree import Opened


class GitSpider(RevisionSpider):
    name = "git"
    model = GitArguments
    metadata: ClassVar = {
        "title": "docsrag git",
        "description": "The documents in a git repository to Markdown chunks.",
    }
    args: GitArguments

    def revision(self) -> str:
        self._source = self.open_repository(self.run.options.login_url)
        return self._source.find_commit(self.args.ref)

    def open_tree(self) -> Opened:
        folder = self.args.folder
        self._source.fetch(folder)
        files = Files(self._source, self.run.config.max_data_bytes)
        return Opened(files, folder, files.under(folder), self._addresses())

    def _addresses(self) -> Addresses:
        args = self.args
        if args.base_url:
            return Addresses(args.base_url, args.clean_urls)
        home = hosts.real_home_page(args.repo, self._source.git)
        addresses = hosts.addresses_on_host(home, args.ref, args.folder, is_clean=args.clean_urls)
        if not (addresses.is_on_git_host or home.startswith("file:")):
            self.run.counts.warn(
                f"The pages' addresses begin with {addresses.root}, which may not open; base_url "
                "gives them others."
            )
        return addresses
