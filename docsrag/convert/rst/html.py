"""docutils' tree as plain HTML. docutils' own writers may read the files that a document names."""

import re
from html import escape

from docutils import nodes
from lxml import etree

from docsrag.convert.checking.account import Account
from docsrag.convert.html.parsing import parse
from docsrag.convert.markdown import parser
from docsrag.convert.options import ConvertOptions
from docsrag.convert.rst.directives import api_object, setting
from docsrag.convert.rules.api_objects.objects import DOCSTRING, OBJECT
from docsrag.convert.sphinx_roles import Roles
from docsrag.convert.writing.render import SCOPE
from docsrag.core.project import Link
from docsrag.core.syntax import KEPT_TAB

_TAGS = {
    "paragraph": "p", "emphasis": "em", "strong": "strong", "literal": "code",
    "subscript": "sub", "superscript": "sup", "abbreviation": "span",
    "acronym": "span", "bullet_list": "ul", "list_item": "li", "block_quote": "blockquote",
    "definition_list": "dl", "definition": "dd", "field_list": "ul", "table": "table",
    "thead": "thead", "tbody": "tbody", "row": "tr", "option_list": "dl", "description": "dd",
    "caption": "p", "attribution": "p", "line": "div", "footnote": "div", "citation": "div",
    "container": "div", "compound": "div", "figure": "div", "line_block": "div",
}  # fmt: skip
_UNSEEN = (nodes.comment, nodes.substitution_definition, nodes.pending, nodes.decoration)
_LANGUAGES = {"py": "python", "c": "c", "cpp": "cpp", "js": "javascript"}
_OF_PYTHON = re.compile(r"class|function|\w*method|attribute|property|data|exception|decorator")
_ROLE = re.compile(r":([\w:.+-]+):`(.*)`|`(.*)`:([\w:.+-]+):", re.S)
_HEADING = re.compile(r"(?:[^\w\s]{3,}\n)? *(.*\w.*)\n([^\w\s])\2{2,}")
_OBJECT_NAME = re.compile(r"([\w.]++(?:::[\w.]++)*+)\s*(?:[(\[=:]|$)")


class HtmlWriter:
    def __init__(self, document: nodes.document, options: ConvertOptions) -> None:
        self._options, self._roles = options, Roles(options, _labels_in(document))
        self._language = self._module = ""
        self._classes: list[str] = []  # the classes around the object being written
        self._level = 0

    def write(self, node: nodes.Node) -> str:
        if not isinstance(node, nodes.Element):
            return escape(node.astext())
        if isinstance(node, _UNSEEN):
            return ""
        if special := getattr(self, f"_write_{node.tagname}", None):
            return str(special(node))
        if isinstance(node, nodes.Admonition | nodes.topic | nodes.sidebar):
            is_titled = bool(node.children) and isinstance(node[0], nodes.title)
            label = "" if is_titled else f"<p><strong>{node.tagname.title()}</strong></p>"
            return f"<blockquote>{label}{self._inside(node)}</blockquote>"
        tag = _TAGS.get(node.tagname)
        return f"<{tag}>{self._inside(node)}</{tag}>" if tag else self._inside(node)

    def _inside(self, node: nodes.Element) -> str:
        return "".join(map(self.write, node.children))

    def _write_section(self, node: nodes.section) -> str:
        self._level += 1
        html = self._inside(node)
        self._level -= 1
        return html

    def _write_title(self, node: nodes.title) -> str:
        if not isinstance(section := node.parent, nodes.section):
            tag = "caption" if isinstance(section, nodes.table) else "p"
            return f"<{tag}><strong>{self._inside(node)}</strong></{tag}>"
        level = min(self._level, 6)
        names = list(section["ids"])
        if nodes.make_id(node.astext()) in names[1:]:  # a label has taken the heading's own id
            names.insert(0, names.pop(names.index(nodes.make_id(node.astext()))))
        labels = "".join(f'<a id="{escape(name)}"></a>' for name in names[1:])
        return f'{labels}<h{level} id="{escape(names[0])}">{self._inside(node)}</h{level}>'

    def _write_rubric(self, node: nodes.Element) -> str:
        return f"<p><strong>{self._inside(node)}</strong></p>"

    _write_subtitle = _write_rubric

    def _write_setting(self, node: setting) -> str:
        self._language = node.get("language", self._language)
        self._module = node.get("module", self._module).removeprefix("None")
        return f'<a id="{escape(self._module)}"></a>' if node.get("is_target") else ""

    def _write_literal_block(self, node: nodes.Element) -> str:
        return _code(node.astext().replace(KEPT_TAB, "\t"), node.get("language") or self._language)

    def _write_doctest_block(self, node: nodes.Element) -> str:
        return _code(node.astext(), "pycon")

    def _write_math(self, node: nodes.Element) -> str:
        return f'<span class="math">${escape(node.astext())}$</span>'

    def _write_math_block(self, node: nodes.Element) -> str:
        return f'<div class="math">$${escape(node.astext())}$$</div>'

    def _write_system_message(self, node: nodes.system_message) -> str:
        """The message quotes any block that docutils could not read."""
        blocks = node.findall(nodes.literal_block) if node["level"] > 1 else ()
        is_repeat = "underline too short" in node.astext() or "overline too short" in node.astext()
        return "" if is_repeat else "".join(self._unread(block.astext()) for block in blocks)

    def _unread(self, source: str) -> str:
        """A docstring's headings have an order of their own, which docutils does not allow."""
        if not (heading := _HEADING.fullmatch(source)):
            return _code(source, "rst")
        tag, words = f"h{min(self._level + 1, 6)}", heading[1].replace("``", "")
        return f'<{tag} id="{nodes.make_id(words)}">{escape(words)}</{tag}>'

    def _write_problematic(self, node: nodes.Element) -> str:
        """A role that docutils does not know. Other markup stays as it was typed."""
        source = node.astext()
        if role := _ROLE.fullmatch(source):
            return self._roles.as_html(role[1] or role[4], role[2] or role[3] or "")
        link = re.fullmatch(r"`([^`]+)`__?", source)  # perhaps to a label in another file
        return escape(link[1] if link else source)

    _write_role = _write_problematic

    def _write_title_reference(self, node: nodes.Element) -> str:
        role = self._options.project.default_role or "code"
        return self._roles.as_html(role, node.astext())

    def _write_markdown(self, node: nodes.Element) -> str:
        return parser.to_html(node["text"], Account(), self._options)

    def _write_raw(self, node: nodes.Element) -> str:
        """Parsed by itself, so that a tag which it leaves open cannot swallow the text after it."""
        body = parse(f"<body>{node.astext()}", self._options).findall("body")[0]
        body.tag = "div"
        return etree.tostring(body, encoding="unicode", method="html")

    def _write_reference(self, node: nodes.Element) -> str:
        target = node.get("refuri") or f"#{node.get('refid', '')}"
        return f'<a href="{escape(target)}">{self._inside(node)}</a>'

    def _write_target(self, node: nodes.Element) -> str:
        return self._inside(node)

    def _write_image(self, node: nodes.Element) -> str:
        return f'<img src="{escape(node["uri"])}" alt="{escape(node.get("alt", ""))}">'

    def _write_inline(self, node: nodes.Element) -> str:
        return "<br>" if node.get("is_break") else self._inside(node)

    def _write_transition(self, node: nodes.Element) -> str:
        return "<hr>"

    def _write_enumerated_list(self, node: nodes.Element) -> str:
        return f'<ol start="{node.get("start", 1)}">{self._inside(node)}</ol>'

    def _write_entry(self, node: nodes.Element) -> str:
        tag = "th" if isinstance(node.parent.parent, nodes.thead) else "td"
        spans = f'colspan="{node.get("morecols", 0) + 1}" rowspan="{node.get("morerows", 0) + 1}"'
        return f"<{tag} {spans}>{self._inside(node)}</{tag}>"

    def _write_definition_list_item(self, node: nodes.Element) -> str:
        *terms, definition = map(self.write, node.children)
        return f"<dt>{' : '.join(terms)}</dt>{definition}"

    def _write_option_group(self, node: nodes.Element) -> str:
        return f"<dt><code>{escape(node.astext())}</code></dt>"

    def _write_field(self, node: nodes.Element) -> str:
        name, body = map(self.write, node.children)
        label = f"<strong>{name}</strong>: "
        return f"<li>{_opened_with(label, body)}</li>" if body else ""

    def _write_footnote_reference(self, node: nodes.Element) -> str:
        return f"<verbatim>[^{escape(node.astext())}]</verbatim>"

    _write_citation_reference = _write_footnote_reference

    def _write_footnote(self, node: nodes.Element) -> str:
        label, *body = node.children
        mark = f"<verbatim>[^{escape(label.astext())}]:</verbatim> "
        return _opened_with(mark, "".join(map(self.write, body)))

    _write_citation = _write_footnote

    def _write_api_object(self, node: api_object) -> str:
        """A heading with its name, its signatures as code, and then its text."""
        signatures, kind = node["signatures"] or [node["kind"]], node["kind"]
        outer_module, self._module = self._module, node.get("module") or self._module
        domain = node["domain"] or ("py" if _OF_PYTHON.fullmatch(kind) else "")
        named = _OBJECT_NAME.search(signatures[0]) if domain in _LANGUAGES else None
        name = named[1] if named else signatures[0]
        if domain == "http":
            name = f"{kind.upper()} {name}"
        elif domain == "py" and "." not in name:
            name = ".".join([*self._classes, name])
        is_in_module = domain == "py" and self._module and not name.startswith(f"{self._module}.")
        full_name = f"{self._module}.{name}" if is_in_module else name
        anchor = full_name if named else nodes.make_id(f"{kind} {name}")
        keyword = f"{kind} " if domain == "py" and kind in ("class", "exception") else ""
        lead = "".join(f"{mark} " for mark in node["marks"]) + keyword
        is_only_a_name = not lead and signatures in ([name.rpartition(".")[2]], [name])
        code = "\n".join(lead + signature for signature in signatures)
        shown = (
            "" if is_only_a_name or domain == "http" else _code(code, _LANGUAGES.get(domain, ""))
        )
        outer, self._classes = self._classes, [name] if keyword else self._classes
        inside = self._inside(node)
        self._classes, self._module = outer, outer_module
        heading = f'<h6 id="{escape(anchor)}">{escape(full_name)}</h6>'
        from_code = f'{DOCSTRING}="true"' if node.get("module") else ""
        return f'<div {OBJECT}="true" {from_code} {SCOPE}="nested">{heading}{shown}{inside}</div>'


def _labels_in(document: nodes.document) -> dict[str, Link]:
    labels = {}
    for name, anchor in document.nameids.items():
        place = document.ids.get(anchor or "")
        title = place[0].astext() if isinstance(place, nodes.section) else ""
        if anchor and document.nametypes.get(name):
            labels[name] = Link(f"#{anchor}", "" if "`" in title else title)
    return labels


def _code(text: str, language: str) -> str:
    return f'<pre data-language="{escape(language)}">{escape(text)}</pre>'


def _opened_with(label: str, html: str) -> str:
    return f"<p>{label}{html[3:]}" if html.startswith("<p>") else f"<p>{label}</p>{html}"
