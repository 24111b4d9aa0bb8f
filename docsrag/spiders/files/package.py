"""The spider of an installed package: its docs at that version, its README and its API."""

from contextlib import suppress
from typing import ClassVar

from docsrag.core.addresses import Addresses
from docsrag.core.bodies import Body
from docsrag.core.counts import counted
from docsrag.core.errors import StorageProblem
from docsrag.options.file_arguments import PackageArguments
from docsrag.packages import api_pages, forges
from docsrag.packages.docs_folder import docs_folder
from docsrag.packages.installed import Installed, find_installed
from docsrag.sources import hosts
from docsrag.sources.files import Files
from docsrag.sources.repository import Repository
from docsrag.spiders.files.revisions import RevisionSpider
from docsrag.spiders.files.tree import Opened, TreePages


class NoDocs(Exception):
    """Says why, and names the keys that would mend that."""


class PackageSpider(RevisionSpider):
    name = "package"
    model = PackageArguments
    metadata: ClassVar = {
        "title": "docsrag package",
        "description": "The docs and the API of an installed package to Markdown chunks.",
    }
    args: PackageArguments
    may_lose_any_page = True
    _source: Repository | None = None

    async def discover(self) -> None:
        self._had_docs = self.run.corpus.addresses() is not None
        await super().discover()

    def revision(self) -> str:
        """A release's tag does not move, so only what the user has named is asked about."""
        self._package, commit = find_installed(self.args.package, self.args.installed_in), ""
        if self.args.repo or self.args.ref:
            # Where that is no failure, the reason is told when the pages are looked for.
            tolerated = (NoDocs,) if self._had_docs else (NoDocs, StorageProblem)
            with suppress(*tolerated):
                commit = self._find_commit()
        return f"{self._package.stamp()} {commit}"

    def find_pages(self) -> tuple[TreePages | None, dict[str, Body]]:
        counts, tree = self.run.counts, self._docs_or_why_not()
        described = tree.project.described if tree else set()
        api = api_pages.of_package(self._package, described)
        for note in api.notes:
            counts.warn(note)
        bodies = [*filter(None, [self._package.readme]), *api.bodies]
        entries = tree.entries if tree else {}
        parts = [
            self._about_docs(len(tree.paths) + len(entries)) if tree else "",
            "its README" if self._package.readme else "",
            f"the API of {counted(len(api.bodies), 'module')}" if api.bodies else "",
        ]
        if not any(parts):
            raise StorageProblem(f"{self._package} has no docs, README or API that can be read.")
        counts.found = f"version {self._package.version}, with {'; '.join(filter(None, parts))}"
        wanted = (body for body in bodies if not self.rules.by_globs(body.url))
        return tree, entries | {body.url: body for body in wanted}

    def _docs_or_why_not(self) -> TreePages | None:
        try:
            tree = TreePages(self.open_tree(), self.run, self.args, self.rules)
            tree.choose(set(self.stored))
            return tree
        except NoDocs as lack:
            why, keys = lack.args
            self.run.counts.warn(f"No docs: {why}. To name them, give {keys} in docsrag.toml.")
        except StorageProblem as problem:
            if self._had_docs:
                raise
            self.is_final = False
            why = str(problem).removesuffix(" Nothing was changed.")
            self.run.counts.warn(
                f"No docs yet. {why} The next sync tries again; repo, ref and folder in "
                "docsrag.toml name other docs."
            )
        self.rules.addresses = None
        return None

    def open_tree(self) -> Opened:
        args, source = self.args, self._open_source()
        self._find_commit()
        if self._ref == "HEAD" and not args.ref:
            self.run.counts.warn(
                f"{self._home} has no releases, so the docs are those of its main branch, and may "
                f"be of another version than {self._package.version}."
            )
        source.fetch(args.folder)
        files = Files(source, self.run.config.max_data_bytes)
        folder = args.folder or docs_folder(files, self._package)
        if folder is None:
            raise NoDocs(f"{self._home} has no folder of docs at {self._ref}", "repo or folder")
        self._folder = folder
        on_host = hosts.addresses_on_host(self._home, self._ref, folder, is_clean=args.clean_urls)
        addresses = Addresses(args.base_url, args.clean_urls) if args.base_url else on_host
        return Opened(files, folder, files.under(folder), addresses)

    def _find_commit(self) -> str:
        source = self._open_source()
        self._ref = self.args.ref or self._ref_of_version(source)
        return source.find_commit(self._ref)

    def _open_source(self) -> Repository:
        if self._source:
            return self._source
        url = self.run.options.login_url or _repository_of(self._package)
        self._source = self.open_repository(url)
        if not self.args.repo:
            self._source.git.stay_anonymous()
        self._home = hosts.real_home_page(self.args.repo or url, self._source.git)
        return self._source

    def _ref_of_version(self, source: Repository) -> str:
        package, tags = self._package, source.tags()
        if tag := forges.tag_of(package.name, package.version, tags):
            return tag
        if not self.args.repo or any(map(forges.is_release_tag, tags)):
            self.run.counts.awaits_tag = True  # some projects push the tag after they publish
            raise NoDocs(
                f"{self._home} has no tag of version {package.version} of {package.name}", "ref"
            )
        return "HEAD"

    def _about_docs(self, pages: int) -> str:
        place = f"{self._home.removeprefix('https://')} at {self._ref}"
        return f"{counted(pages, 'page')} from {self._folder or 'the top'} in {place}"


def _repository_of(package: Installed) -> str:
    if not package.repository:
        hosts_named = ", ".join(forges.HOSTS)
        raise NoDocs(f"its metadata names no repository on {hosts_named}", "repo")
    return package.repository
