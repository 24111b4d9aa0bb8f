"""llms-full.txt, split into the pages that it marks with a URL."""

import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlsplit

from docsrag.convert.markdown.front_matter import split_front_matter
from docsrag.core.bodies import Body
from docsrag.core.syntax import FenceTracker
from docsrag.core.urls import resolve, web_url

# An entry is kept as a body of its own, under its page's URL with this added.
ENTRY = "#llms-full"
ENTRY_TYPE = "text/markdown; charset=utf-8"

_LLMS_PATH = re.compile(r"(?i)/llms([-_.][\w.-]*)?\.txt$|/llms/[^/]+\.txt$|/_llms/.+\.(md|txt)$")
_URL = r"(?:https?://|/)[^\s<>()]*(?:\([^\s<>()]*\)[^\s<>()]*)*"
# A line that names the page, alone or under its title.
_MARKER = re.compile(
    rf"\**(?:Source(?: URL)?|URL)\**:\**[ \t]*(?:\[[^\]]*\]\(|<)?({_URL})[)>]?[ \t]*", re.I
)
# A title that is the page's address, or ends in it.
_TITLE_MARKER = re.compile(r"# (?:(https?://\S+)|(.+) \((/[^\s()]*)\))[ \t]*")
_URL_FIELDS = ("source_url.html", "url", "source_url", "canonical_url", "canonical", "source")
_SEPARATOR = re.compile(r"\s*+(-{3,}+|={3,}+|\*{3,}+|</?page>)?\s*+")
_HEADER_FIELD = re.compile(r"Last update:.*|Content:\s*")
_FRONT_MATTER_LINES = 60


@dataclass
class FullFilePage:
    url: str
    markdown: str


@dataclass
class _Boundary:
    start: int  # the page's first line
    body: int  # the number of the first line after the marker
    head: list[str]  # what of the lines between belongs to the page
    url: str
    shape: str


def is_llms_file(url: str) -> bool:
    return bool(_LLMS_PATH.search(urlsplit(url).path))


def is_full_file(url: str) -> bool:
    """Mintlify keeps the parts of a long index under `/_llms/`."""
    path = urlsplit(url).path.lower()
    return is_llms_file(url) and not path.endswith("/llms.txt") and "/_llms/" not in path


def other_versions(text: str) -> list[str]:
    """Fern's first index lists one for each version, and marks the default. Gives the others."""
    listed = re.findall(r"^- \[[^\]\n]+\]\((\S+/llms\.txt)\)( \(default\))?[ \r]*$", text, re.M)
    has_default = any(mark for _, mark in listed)
    return [url for url, mark in listed if has_default and not mark]


def split_pages(text: str, url: str) -> list[FullFilePage]:
    lines = re.split(r"\r\n?|\n", text)
    boundaries = _of_one_shape(_boundaries(lines), lines)
    entries = []
    for boundary, following in zip(boundaries, [*boundaries[1:], None], strict=False):
        end = following.start if following else len(lines)
        while end > boundary.body and _SEPARATOR.fullmatch(lines[end - 1]):
            end -= 1
        markdown = "\n".join(boundary.head + lines[boundary.body : end]).strip("\n")
        if address := web_url(resolve(url, boundary.url)):
            entries.append(FullFilePage(address, markdown + "\n"))
    return entries


def add_entry(bodies: dict[str, Body], key: str, url: str, markdown: str) -> None:
    """A file may have several entries for one page, which then follow each other in its body."""
    body = bodies.setdefault(key, Body(url + ENTRY, ENTRY_TYPE, b""))
    body.data += (b"\n" if body.data else b"") + markdown.encode()


def _boundaries(lines: list[str]) -> list[_Boundary]:
    code = _code_lines(lines)
    found: list[_Boundary] = []
    for number, line in enumerate(lines):
        if code[number] or (found and number < found[-1].body):
            continue
        if boundary := _boundary(lines, number, line):
            found.append(boundary)
    return found


def _boundary(lines: list[str], number: int, line: str) -> _Boundary | None:
    if marker := _MARKER.fullmatch(line):
        above = next((n for n in (number - 1, number - 2) if n >= 0 and lines[n].strip()), number)
        body = number + 1
        while body < len(lines) and _HEADER_FIELD.fullmatch(lines[body]):
            body += 1
        if lines[above].startswith("# "):
            return _Boundary(above, body, [lines[above], ""], marker[1], "titled")
        opens = above == number or bool(_SEPARATOR.fullmatch(lines[above]))
        return _Boundary(number, body, [], marker[1], "opening" if opens else "bare")
    if marker := _TITLE_MARKER.fullmatch(line):
        head = [f"# {marker[2]}"] if marker[2] else []
        return _Boundary(number, number + 1, head, marker[1] or marker[3], "in title")
    if line.rstrip() == "---" and lines[number + 1 : number + 2] not in ([], [""]):
        block = "\n".join(lines[number : number + _FRONT_MATTER_LINES]) + "\n"
        fields, rest = split_front_matter(block)
        address = next(filter(None, map(fields.get, _URL_FIELDS)), "").strip()
        if re.fullmatch(_URL, address):
            body = number + block.count("\n") - rest.count("\n")
            return _Boundary(number, body, lines[number:body], address, "front matter")
    return None


def _of_one_shape(boundaries: list[_Boundary], lines: list[str]) -> list[_Boundary]:
    """A marker unlike the file's others is a page's own words: a citation, or an endpoint."""
    if not boundaries:
        return []
    formal = [b for b in boundaries if b.shape != "bare"] or boundaries
    host = Counter(urlsplit(b.url).netloc for b in formal).most_common(1)[0][0]
    at_home = [b for b in boundaries if urlsplit(b.url).netloc == host]
    shape = _usual_shape(at_home, lines)
    pages = {b.url for b in at_home if b.shape == shape}
    opening = [b for b in at_home if b.shape == shape and _opens_a_page(b, lines)]
    needs_opening = 2 * len(opening) > len(pages)

    def is_page(boundary: _Boundary) -> bool:
        own = urlsplit(boundary.url).netloc
        if boundary.shape == "front matter" or (boundary.shape == "titled" and own):
            return True
        if boundary.shape == shape and (shape != "bare" or not needs_opening):
            return own == host
        is_new = bool(own) and (boundary.shape == shape or boundary.url not in pages)
        may_be_page = own == host and is_new and boundary.shape != "in title"
        return may_be_page and _opens_a_page(boundary, lines)

    return list(filter(is_page, boundaries))


def _usual_shape(boundaries: list[_Boundary], lines: list[str]) -> str:
    """However many sources a page cites, those lines open no page."""
    likely = [b for b in boundaries if b.shape != "bare" or _opens_a_page(b, lines)]
    return Counter(b.shape for b in (likely if likely[1:] else boundaries)).most_common(1)[0][0]


def _opens_a_page(boundary: _Boundary, lines: list[str]) -> bool:
    """Whether a title, front matter or an import comes next, or a wide gap comes before."""
    following = "\n".join(lines[boundary.body : boundary.body + 8]).lstrip()
    has_gap = not "".join(lines[max(boundary.start - 2, 0) : boundary.start]).strip()
    return has_gap or bool(re.match(r"# |import .* from |---\n[\w-]+:", following))


def _code_lines(lines: list[str]) -> list[bool]:
    """Which lines are code. A fence that its page leaves open must not swallow the next pages."""
    code = [False] * len(lines)
    fences, opened, number = FenceTracker(), 0, 0
    unclosed: tuple[str, ...] = ()  # fences that nothing closes, from here to the file's end
    while number < len(lines):
        line = lines[number]
        if fences.fence.startswith(unclosed) and _boundary(lines, number, line):
            fences = FenceTracker()
        was_open = fences.fence
        code[number] = fences.is_code(line)
        opened = opened if was_open else number
        number += 1
        # A fence cannot open within one of its own length, so the first was never closed.
        reopens = was_open and re.match(rf"{was_open}\w", line)
        if reopens or (fences.fence and number == len(lines)):
            unclosed += () if reopens else (fences.fence,)
            within = range(opened + 1, number)
            page = next((n for n in within if _boundary(lines, n, lines[n])), None)
            shows_markup = reopens and re.match(r"\W*(md|markdown|te?xt)", lines[opened])
            if page is not None and not shows_markup:
                fences, number = FenceTracker(), page
            opened = number - 1
    return code
