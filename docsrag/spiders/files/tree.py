"""The pages among a tree's files, and the bodies that each page is converted from."""

from dataclasses import dataclass, replace
from posixpath import basename, relpath

from docsrag.convert.openapi.bundle import Bundle, refers_to_files
from docsrag.core.addresses import Addresses
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.errors import Code, PageError
from docsrag.core.formats import (
    MARKDOWN,
    OFFICE,
    RST,
    content_type_of,
    extension_of,
    media_type_of,
    name_of_type,
)
from docsrag.core.outcomes import EMPTY_FILE, EXCLUDED, Failed, Outcome, Skipped, Unchanged
from docsrag.core.pages import LARGE_SHEET
from docsrag.discovery import generated, llms
from docsrag.discovery.rules import Rules
from docsrag.items import Page
from docsrag.options.file_arguments import FileArguments
from docsrag.run import Run
from docsrag.sources.files import Files, Listing, joined
from docsrag.sources.project import Choices, Project

_IN_LFS = "file in Git LFS"
_BROKEN_LINK = "symbolic link that leads out of reach"
_LONGEST_BLANK_FILE = 1000


@dataclass(frozen=True)
class Opened:
    """The files to read."""

    files: Files
    folder: str  # the crawled one, within the tree
    listing: Listing
    addresses: Addresses  # before any generator's are known


class TreePages:
    def __init__(self, opened: Opened, run: Run, args: FileArguments, rules: Rules) -> None:
        self.opened, self._run, self._args, self._rules = opened, run, args, rules
        rules.addresses, opened.files.is_excluded = opened.addresses, self._is_excluded
        all_variants, most_bytes = args.variants == "all", run.config.max_data_bytes
        choices = Choices(args.drafts, all_variants, bool(args.base_url), most_bytes)
        self.project = Project(opened.files, opened.folder, opened.addresses, choices)
        # For each file, why it is no page; nothing if it is one.
        self.reasons = dict.fromkeys(opened.listing.broken_links, _BROKEN_LINK)
        self.reasons |= {path: self._why_no_document(path) for path in opened.listing.files}
        self.paths: dict[str, str] = {}  # of the pages, by address
        self.entries: dict[str, Body] = {}  # the pages in a saved llms-full.txt, by address

    def choose(self, stored_keys: set[str]) -> None:
        project, reasons = self.project, self.reasons
        documents = sorted(path for path, reason in reasons.items() if not reason)
        reasons |= {path: EXCLUDED for path in documents if self._by_globs(path) == EXCLUDED}
        reasons |= project.choose([path for path in documents if not reasons[path]])
        self._rules.addresses = project.addresses
        reasons |= {path: self._by_globs(path) for path in documents if not reasons[path]}
        wanted = [path for path in documents if not reasons[path]]
        self.opened.files.tree.prefetch(self.opened.listing.files[path] for path in wanted)
        new = (path for path in wanted if project.addresses.of_page(path) not in stored_keys)
        reasons |= {path: name_of_type(path) for path in new if self._is_other_data(path)}
        for path in filter(reasons.get, reasons):
            self._rules.leave_out(project.addresses.of_file(path), reasons[path])
        pages = [path for path in wanted if not reasons[path] and not self._take_entries(path)]
        self.paths = {project.addresses.of_page(path): path for path in pages}

    def named_by_include(self) -> set[str]:
        """The Office files that are taken whole, however large their sheets."""
        names = {glob.removeprefix(".").strip("/") for glob in self._args.include}
        office = (path for path in self.paths.values() if media_type_of(path) == OFFICE)
        return {path for path in office if path in names or f"*/{basename(path)}" in names}

    def paths_by_file_address(self) -> dict[str, str]:
        """Also by the addresses that the files had with no generator."""
        return {
            addresses.of_file(path): path
            for path in self.reasons
            for addresses in (self.opened.addresses, self.project.addresses)
        }

    def load(self, page: Page, named: set[str]) -> Outcome | None:
        """Gives the page its bodies, or else gives the reason why it needs none."""
        path = self.paths[page.url]
        media, body = self.project.media_type_of(path), self._read(path)
        page.addresses = self.project.addresses
        page.is_taken_whole = media not in ("text/html", OFFICE) or path in named
        if body.cut:
            is_data = extension_of(path) == ".csv" and not page.is_taken_whole
            return Skipped(LARGE_SHEET) if is_data else Failed(body.cut)
        if len(body.data) < _LONGEST_BLANK_FILE and not text_of(body).strip():
            return Skipped(EMPTY_FILE)
        if body.data.startswith(b"version https://git-lfs."):
            return Skipped(_IN_LFS)
        page.body = body
        if kind_of(body) not in ("pdf", "office") and not body.is_decodable:
            return Failed(PageError(Code.NOT_UTF8))
        if media in (MARKDOWN, RST):
            source = text_of(body).replace("\r\n", "\n")
            text, facts = self.project.expanded(path, source)
            page.body = body if text == source else replace(body, data=text.encode())
            page.companion = facts.as_body(body.url)
        elif kind_of(body) == "openapi" and refers_to_files(body):
            page.body = self._with_its_parts(body, path)
        if page.stored and page.is_as_stored(self._run.options.settings_hash):
            page.body = page.companion = None  # or they would be stored again
            return Unchanged(page.stored)
        return None

    def _by_globs(self, path: str) -> str:
        assert self._rules.addresses
        return self._rules.by_globs(self._rules.addresses.of_file(path))

    def _is_excluded(self, whole_path: str) -> bool:
        """By the path from the crawled folder or, for a file outside, also from the top."""
        path = relpath(whole_path, self.opened.folder or ".")
        spellings = [path, whole_path] if path.startswith("../") else [path]
        return bool(self._args.exclude) and EXCLUDED in map(self._by_globs, spellings)

    def _why_no_document(self, path: str) -> str:
        if not media_type_of(path):
            return name_of_type(path)
        others = self.opened.listing.files
        if llms.is_full_file(f"/{path}") and not any(other.endswith(".html") for other in others):
            return ""
        # A built site has indexes and copies of its sources, which no author wrote.
        is_judged = extension_of(path) in (".html", ".txt", ".pdf") or media_type_of(path) == OFFICE
        return generated.by_url(Addresses("file:///").of_file(path)) if is_judged else ""

    def _is_other_data(self, path: str) -> bool:
        """JSON or YAML that is no API description."""
        if media_type_of(path) not in ("application/json", "application/yaml"):
            return False
        try:
            return kind_of(self._read(path)) != "openapi"
        except PageError:
            return True

    def _take_entries(self, path: str) -> bool:
        """Whether the file is an llms-full.txt that names its pages."""
        if not llms.is_full_file(f"/{path}"):
            return False
        try:
            body = self._read(path)
        except PageError:
            return False
        found = [] if body.cut else llms.split_pages(text_of(body), body.url)
        for entry in (entry for entry in found if self._rules.by_globs(entry.url) != EXCLUDED):
            llms.add_entry(self.entries, entry.url, entry.url, entry.markdown)
        return bool(found)

    def _read(self, path: str) -> Body:
        limit, too_large = self._run.config.size_limit(path)
        if llms.is_full_file(f"/{path}"):
            limit, too_large = self._run.config.max_llms_bytes, Code.LLMS_TOO_LARGE
        try:
            data = self.opened.files.tree.read(self.opened.listing.files[path], limit + 1)
        except OSError as error:
            raise PageError(Code.FILE_UNREADABLE, error.strerror or "") from None
        cut = PageError(too_large, f"over {limit} bytes") if len(data) > limit else None
        content_type = content_type_of(
            "page.rst" if self.project.media_type_of(path) == RST else path
        )
        return Body(self.project.addresses.of_file(path), content_type, data, cut=cut)

    def _with_its_parts(self, description: Body, path: str) -> Body:
        """Only files in the tree are read, and nothing is fetched."""
        bundle = Bundle.of(description)
        folder = joined(self.opened.folder, path).rpartition("/")[0]
        while url := bundle.next_missing(self._run.config.max_data_bytes):
            way = bundle.ways.get(url, "")
            text = self.opened.files.text(joined(folder, way)) if way else None
            bundle.texts[url] = text or ""
            if text is None:
                self._run.counts.warn(
                    f"{description.url} lacks what is in {url}, which is missing, left out "
                    "or out of reach."
                )
        return bundle.as_body(description.url)
