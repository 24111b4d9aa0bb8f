"""The many ways in which a Markdown page includes a file, or a part of one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from posixpath import dirname
from textwrap import dedent

from docsrag.convert.markdown.front_matter import split_front_matter
from docsrag.convert.platforms import slugs
from docsrag.core.formats import extension_of
from docsrag.core.syntax import fenced
from docsrag.sources.expansion import Expansion, lines_in, region_in, without_lines
from docsrag.sources.files import joined

_SECTION_MARK = re.compile(r"-8<-+ +\[ *(start|end) *:")
_ANCHOR_MARK = re.compile(r"ANCHOR(_END)?: *[\w-]")
_REGION_MARK = re.compile(r"^\W*(?:pragma )?(?:end ?)?region\b(?<!^region)", re.I)
_OMITTED = "\n\n# Code here omitted\n\n"
_LANGUAGES = {"py": "python", "rs": "rust", "rb": "ruby", "yml": "yaml", "txt": "text"}

# The path and the text of what is included; nothing if that cannot be had.
Found = tuple[str, str] | None


@dataclass(frozen=True)
class Syntax:
    kind: str  # as `Generator.includes` names it
    pattern: re.Pattern[str]  # its group 1 is the argument
    read: Callable[[Expansion, str], Found]
    is_code: bool = False  # the result is a fence, and includes nothing itself


def _snippet(page: Expansion, argument: str) -> Found:
    """MkDocs: `file`, `file:2:5,8:9` or `file:section`."""
    name, _, part = argument.partition(":")
    bases = page.settings.texts("markdown_extensions.pymdownx.snippets.base_path")
    folders = [joined(page.project, re.sub(r"\$\w+_dir/?", "", base)) for base in bases]
    if not (found := page.read(name, *folders, page.project, page.content, page.here, "")):
        return None
    path, text = found
    if re.fullmatch(r"[-\d:,]+", part):
        ranges = (span if ":" in span else f"{span}:" for span in part.split(","))
        text = lines_in(text, ",".join(ranges), between=":")
    elif part:
        start, end = (rf"-8<-+ +\[ *{mark} *: *{re.escape(part)} *\]" for mark in ("start", "end"))
        if (section := region_in(text, start, end)) is None:
            return None
        text = section
    return path, without_lines(text, _SECTION_MARK)


def _exclamation(page: Expansion, argument: str) -> Found:
    """mdx_include and markdown-include: `file [ln:2-5]` or `file!lines=2-5`."""
    name, *rest = re.split(r"\s*(?:\[ln:|!lines=|\|)", argument, maxsplit=1)
    extensions = ("mdx_include", "markdown_include.include")
    bases = (page.settings.text(f"markdown_extensions.{name}.base_path") for name in extensions)
    folders = (joined(page.project, base) for base in bases)
    found = page.read(name, *folders, page.here, page.content, "")
    has_ranges = rest and rest[0][:1] in "-0123456789"
    return (found[0], lines_in(found[1], rest[0].rstrip("] "))) if found and has_ranges else found


def _variants(page: Expansion, argument: str) -> Found:
    """markdown-include-variants: `file ln[2:5,9] hl[3] title["a.py"]`."""
    if not (found := page.read(argument.split()[0], page.project, page.here, page.content, "")):
        return None
    path, text = found
    if ranges := re.search(r"\bln\[([\d:, ]+)\]", argument):
        text = _OMITTED.join(lines_in(text, span, between=":") for span in ranges[1].split(","))
    title = re.search(r'\btitle\["([^"]*)"\]', argument)
    return path, as_fence(text, language_of(path), title[1] if title else "")


def _template(page: Expansion, argument: str) -> Found:
    """Jekyll's `include`, and MkDocs' include-markdown with its `start` and `end`."""
    name = argument.split()[0].strip("\"'")
    folders = (page.here, joined(page.project, "_includes"), page.content)
    if not (found := page.read(name, *folders)):
        return None
    path, text = found
    marks = {key: value for key, _, value in re.findall(r"""(\w+)=(["'])(.+?)\2""", argument)}
    if "start" in marks:
        if marks["start"] not in text:
            return None
        text = text.partition(marks["start"])[2]
    text = text.partition(marks["end"])[0] if "end" in marks else text
    text = re.sub(r"\{\{ *include\.(\w+) *\}\}", lambda used: marks.get(used[1], used[0]), text)
    return path, split_front_matter(text)[1]


def _shortcode(page: Expansion, argument: str) -> Found:
    """Hugo has no include of its own, but many of its sites define one."""
    name = re.sub(r"^\w+=", "", argument.split()[0]).strip("\"'")
    found = page.read(name, page.here, page.content, joined(page.content, "includes"), page.project)
    return found and (found[0], split_front_matter(found[1])[1])


def _vitepress_file(page: Expansion, target: str) -> Found:
    """`@/file`, `./file`, or either with `#region`."""
    name, _, region = target.strip().partition("#")
    folders = (page.content, page.project) if name.startswith("@") else (page.here, page.content)
    found = page.read(name.removeprefix("@"), *folders)
    if not found or not region:
        return found
    path, text = found
    start, end = (
        rf"(?i:\b{mark}) +{re.escape(region)}(?![\w-])" for mark in ("region", "end ?region")
    )
    part = region_in(text, start, end if re.search(end, text) else r"(?i:\bend ?region\b)")
    part = (
        _under_heading(text, region) if part is None else dedent(without_lines(part, _REGION_MARK))
    )
    return None if part is None else (path, part)


def _under_heading(text: str, anchor: str) -> str | None:
    for heading in re.finditer(r"(?m)^(#{1,6}) +(.*)", text):
        if anchor == slugs.vitepress(heading[2]) or f"{{#{anchor}}}" in heading[2]:
            return re.split(rf"(?m)^#{{1,{len(heading[1])}}} ", text[heading.end() :])[0]
    return None


def _arrows(page: Expansion, argument: str) -> Found:
    """VitePress: `file#region{1,2 language} [title]`."""
    target, *options = re.split(r" *(?=[{\[])", argument, maxsplit=1)
    if not (found := _vitepress_file(page, target)):
        return None
    language = re.match(r"\{[\d, -]*([a-z][\w#+-]*)", "".join(options))
    title = re.search(r"\[(.+)\]", "".join(options))
    label = language[1] if language else language_of(found[0])
    return found[0], as_fence(found[1], label, title[1] if title else "")


def _comment(page: Expansion, argument: str) -> Found:
    """VitePress: `file#region{3,10}`."""
    target, _, ranges = argument.partition("{")
    if not (found := _vitepress_file(page, target)):
        return None
    path, text = found
    if ranges:
        return path, lines_in(text, ranges.strip("} ").replace(",", ":"), between=":")
    return path, split_front_matter(text)[1]


def _book(page: Expansion, argument: str) -> Found:
    """mdBook: `file:2`, `file:2:10` or `file:anchor`."""
    name, _, part = argument.split()[0].partition(":")
    if not (found := page.read(name, page.here, dirname(page.path))):
        return None
    path, text = found
    if re.fullmatch(r"[\d:]+", part):
        text = lines_in(text, part, between=":")
    elif part:
        start, end = (rf"{mark}: *{re.escape(part)}(?![\w-])" for mark in ("ANCHOR", "ANCHOR_END"))
        if (section := region_in(text, start, end)) is None:
            return None
        text = section
    return path, without_lines(text, _ANCHOR_MARK)


def _playground(page: Expansion, argument: str) -> Found:
    found = _book(page, argument)
    return found and (found[0], as_fence(found[1], "rust"))


def language_of(path: str) -> str:
    extension = re.sub(r"\W", "", extension_of(path))
    return _LANGUAGES.get(extension, extension)


def as_fence(code: str, language: str, title: str = "") -> str:
    title = re.sub('["`]', "", title)
    return fenced(code.strip("\n"), f'{language or "text"} title="{title}"' if title else language)


_ARGUMENT = r"(\S[^\n]{0,500}?)"
TEMPLATE = re.compile(rf"(?<!\{{)\{{%-? *include(?:-markdown|_relative)? +{_ARGUMENT} *-?%\}}")
SYNTAXES = (
    Syntax("snippet", re.compile(rf"""^-+8<-+[ \t]+["']{_ARGUMENT}["']$"""), _snippet),
    Syntax(
        "exclamation", re.compile(r"(?<!\\)\{![-+>]? *([\w./][^\n{}]{0,500}?) *!\}"), _exclamation
    ),
    Syntax("variants", re.compile(rf"^\{{\* +{_ARGUMENT} *\*\}}$"), _variants, is_code=True),
    Syntax("template", TEMPLATE, _template),
    Syntax("shortcode", re.compile(rf"\{{\{{[%<] *include +{_ARGUMENT} *[%>]\}}\}}"), _shortcode),
    Syntax("arrows", re.compile(r"^<<< +([\w@.].{0,500})$"), _arrows, is_code=True),
    Syntax("comment", re.compile(rf"<!-- *@include: *{_ARGUMENT} *-->"), _comment),
    Syntax("book", re.compile(rf"(?<!\\)\{{\{{ *#(?:rustdoc_)?include +{_ARGUMENT}\}}\}}"), _book),
    Syntax(
        "playground",
        re.compile(rf"(?<!\\)\{{\{{ *#playground +{_ARGUMENT}\}}\}}"),
        _playground,
        is_code=True,
    ),
)
