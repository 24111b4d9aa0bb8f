"""Judges extracted Markdown against the Markdown that a page was built from.

A fact of the source counts only if the page's HTML shows it too, so includes,
macros and components that a generator rewrites are not held against anyone.

    code      blocks that come back fenced and identical, indentation included
    lang      blocks whose language label comes back (where the HTML has one)
    heading   headings that come back as headings, free of permalink marks
    row       table rows that come back as rows with the same cells
    item      list items that come back as list items
    prose     paragraphs that come back whole
    inline    code spans that come back as code spans, and outside links as links
    title     tab labels and titles of code, callouts and folds that come back as a line
    shape     pages whose headings keep their order and nesting, with no code block doubled
    clean     pages with none of the usual page furniture
    perfect   pages that miss nothing above
    noise     output words that the source does not have (lower is better)
"""

import re
import textwrap
import unicodedata
from collections import Counter, defaultdict
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import lxml.html
from markdown_it import MarkdownIt

KINDS = (
    "code",
    "lang",
    "heading",
    "row",
    "item",
    "prose",
    "inline",
    "title",
    "shape",
    "clean",
    "perfect",
)
# Footnotes and definitions indent their bodies too.
GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
# Sources indent the bodies of callouts and tabs, and wrap Markdown in components.
SOURCE = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["code", "html_block"])
PERMALINK_MARKS = re.compile("[¶#§🔗\u200b\ue000-\uf8ff]")
CONTAINER_MARK = re.compile(r"(?m)^[ \t]*(:{3,}|!!!|\?\?\?|=== |\[!\w+\]).*$")
HEADING_ATTRIBUTES = re.compile(r"\s*\{[^{}]*\}\s*$")
FILE_COMMENT = re.compile(r"\A(//|#|/\*|<!--) *[\w./@~-]+\.\w+ *(\*/|-->)?\n+")
LINE_NUMBERS = "//pre//*[@class='linenos' or @class='lineno' or @class='ln' or @class='gutter']"
TITLES = """//*[@role='tab'] | //div[@class='tabbed-labels' or @class='tabs']/label
    | //summary[not(ancestor::nav)]
    | //*[contains(@class, 'admonition-title') or contains(@class, 'custom-block-title')]
    | //*[contains(@class, 'codeBlockTitle')] | //span[@class='filename']
    | //figcaption/span[@class='title']"""
FURNITURE = (
    "edit this page", "edit page", "edit on github", "on this page", "skip to content",
    "skip to main content", "was this page helpful", "last updated", "copy page",
    "copy to clipboard", "table of contents", "back to top", "powered by", "built with sphinx",
    "made with material", "section titled", "terminal window", "view page source",
    "previous page", "next page", "keyboard shortcuts", "no results matching",
)  # fmt: skip
ALIASES = {
    "js": "javascript", "ts": "typescript", "py": "python", "python3": "python", "yml": "yaml",
    "sh": "bash", "shell": "bash", "zsh": "bash", "shellscript": "bash", "md": "markdown",
    "rs": "rust", "txt": "", "text": "", "plain": "", "plaintext": "", "none": "", "default": "",
}  # fmt: skip

Facts = dict[str, list]


def letters(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKC", text) if c.isalnum()).lower()


def words(text: str) -> Counter:
    return Counter(re.findall(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+", text.lower()))


def plain(inline) -> str:
    shown = {"softbreak": " ", "hardbreak": " ", "html_inline": " ", "image": ""}
    return "".join(shown.get(t.type, t.content) for t in inline.children or [])


def tidy_code(code: str, tab: int = 4) -> str:
    lines = (line.rstrip().expandtabs(tab) for line in code.split("\n"))
    return textwrap.dedent("\n".join(lines)).strip("\n")


def label(info: str) -> str:
    return re.match(r"[\w+#-]*", info.strip())[0].lower()


def read_facts(markdown: str, parser: MarkdownIt) -> Facts:
    facts: Facts = defaultdict(list)
    tokens = parser.parse(markdown, env := {})
    for i, token in enumerate(tokens):
        if token.type == "fence":
            facts["fence"].append((token.content, label(token.info)))
            facts["info"].append(letters(token.info))
        if token.type in ("fence", "code_block"):
            facts["text"].append(token.content)
        elif token.type == "html_block":
            facts["text"].append(re.sub(r"<[^>]*>", " ", token.content))
            facts["prose"].append(letters(facts["text"][-1]))
        elif token.type == "tr_open":
            facts["row"].append([])
        elif token.type == "inline":
            text, parent = plain(token), tokens[i - 1].type
            facts["text"].append(text)
            for child in token.children:
                if child.type == "code_inline":
                    facts["inline"].append(" ".join(child.content.split()))
                elif child.type == "link_open" and child.attrs["href"].startswith("http"):
                    facts["inline"].append(unquote(child.attrs["href"]).rstrip("/"))
            if parser is SOURCE and "<tr" in token.content:
                continue  # a raw HTML table is no paragraph
            if parser is SOURCE and parent == "paragraph_open":
                text = plain(parser.parseInline(CONTAINER_MARK.sub("", token.content), env)[0])
            if parent == "heading_open":
                facts["heading"].append(HEADING_ATTRIBUTES.sub("", text))
                facts["level"].append(tokens[i - 1].tag)
            elif parent in ("td_open", "th_open"):
                facts["row"][-1].append(letters(text))
            elif i > 1 and tokens[i - 2].type == "list_item_open":
                facts["item"].append(letters(text))
            else:
                facts["prose"].append(letters(text))
    return facts


def expected(source: str, html: str) -> Facts:
    """The facts of the source that the built page really shows."""
    body = re.sub(r"\A---\n.*?\n---\n", "", source, flags=re.S)
    facts = read_facts(body, SOURCE)
    tree = lxml.html.document_fromstring(html.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    for node in tree.xpath(f"//script|//style|//template|{LINE_NUMBERS}"):
        node.drop_tree()

    def shown(xpath: str) -> list[str]:
        return [node.text_content() for node in tree.xpath(xpath)]

    code = {"".join(text.split()) for text in shown("//pre|//pre//code|//div[@class='fragment']")}
    headings = set(map(letters, shown("//h1|//h2|//h3|//h4|//h5|//h6")))
    rows = [[letters(c.text_content()) for c in tr.xpath("td|th")] for tr in tree.xpath("//tr")]
    items = list(map(letters, shown("//li")))
    page = letters("".join(tree.xpath("//text()[not(ancestor::button)]")))
    labels = set(re.findall(r'(?:language-|highlight-|lang-|data-language="?)([\w+#-]+)', html))
    fences = []
    for text, name in facts["fence"]:  # some themes move a first-line file name into a title
        forms = [
            t
            for t in (text, FILE_COMMENT.sub("", text))
            if t.strip() and "".join(t.split()) in code
        ]
        fences += [(t, name) for t in forms[:1]]
    written = re.findall(r'"(.+?)"|\[(.+?)\]|<summary>(.+?)</', body)
    quoted = {letters("".join(groups)) for groups in written} - {"", "note", "tip", "warning"}
    spans = {
        " ".join(text.split()) for text in shown("//code[not(ancestor::pre or ancestor::button)]")
    }
    spans |= {unquote(href).rstrip("/") for href in tree.xpath("//a[normalize-space()]/@href")}
    return {
        "code": [text for text, _ in fences],
        "lang": [(t, ALIASES.get(n, n)) for t, n in fences if n in labels and ALIASES.get(n, n)],
        "heading": [h for h in facts["heading"] if letters(h) and letters(h) in headings],
        "row": [r for r in facts["row"] if any(r) and r in rows],
        "item": [t for t in facts["item"] if len(t) > 3 and any(i.startswith(t) for i in items)],
        "prose": [t for t in facts["prose"] if len(t) > 20 and t in page],
        "title": [t for t in map(letters, shown(TITLES)) if t in quoted],
        "inline": [t for t in facts["inline"] if t and t in spans],
    }


def misshapen(source: Facts, got: Facts) -> list[str]:
    """Headings out of order or nested otherwise, and code that comes more often than written."""

    def places(facts: Facts) -> dict[str, tuple[int, str]]:
        names = list(map(letters, facts["heading"]))
        return {n: (i, facts["level"][i]) for i, n in enumerate(names) if n and names.count(n) == 1}

    was, now = places(source), places(got)
    common = [name for name in was if name in now]
    faults = [
        b
        for a, b in pairwise(common)
        if now[a][0] > now[b][0] or (was[a][1] < was[b][1] and now[a][1] >= now[b][1])
    ]
    written, came = (Counter(letters(t) for t, _ in f["fence"]) for f in (source, got))
    doubled = [letters(a[0]) for a, b in pairwise(got["fence"]) if a == b]
    return faults + [t for t in doubled if 0 < written[t] < came[t]]


def judge(source: str, html: str, output: str) -> tuple[Counter, list[tuple[str, object]]]:
    """Counts of facts and words for one page, and what the output missed."""
    got = read_facts(output, GFM)
    text = " ".join(got["text"])
    flat = letters(text)
    labelled = {(letters(t), ALIASES.get(n, n)) for t, n in got["fence"]}
    headings = {(letters(h), len(PERMALINK_MARKS.findall(h))) for h in got["heading"]}
    blocks = {tidy_code(t) for t, _ in got["fence"]}
    lines = got["prose"] + got["item"] + got["info"] + list(map(letters, got["heading"]))
    found = {
        "code": lambda t: any(tidy_code(t, tab) in blocks for tab in (2, 4, 8)),
        "lang": lambda f: (letters(f[0]), f[1]) in labelled,
        "heading": lambda h: any(
            (letters(h), n) in headings for n in range(len(PERMALINK_MARKS.findall(h)) + 1)
        ),
        "row": lambda r: r in got["row"],
        "item": lambda t: any(item.startswith(t) for item in got["item"]),
        "prose": lambda t: t in flat,
        "title": lambda t: any(t in other and len(other) <= len(t) + 20 for other in lines),
        "inline": lambda t: t in got["inline"],
    }
    counts, misses = Counter(shape=1, clean=1, perfect=1), []
    for kind, facts in expected(source, html).items():
        counts[kind] = len(facts)
        misses += [(kind, fact) for fact in facts if not found[kind](fact)]
    written, spoken = letters(source), " ".join(text.lower().split())
    furniture = [p for p in FURNITURE if p in spoken and letters(p) not in written]
    if furniture:
        misses.append(("clean", furniture))
    if faults := misshapen(read_facts(source, SOURCE), got):
        misses.append(("shape", faults))
    if not output.strip():
        misses.append(("output", "none: an ERROR row, or no row"))
    counts.update(f"missed {kind}" for kind, _ in misses)
    counts["missed perfect"] = int(bool(misses))
    counts["words"] = words(text).total()
    counts["noise"] = (words(text) - words(source)).total()
    return counts, misses


def page_key(url: str) -> str:
    return re.sub(r"(/index)?(\.html)?/?$", "", unquote(urlsplit(url).path))


def shares(counts: Counter) -> dict[str, float]:
    kept = {k: 100 - 100 * counts[f"missed {k}"] / counts[k] for k in KINDS if counts[k]}
    return {**kept, "noise": 100 * counts["noise"] / max(counts["words"], 1)}
