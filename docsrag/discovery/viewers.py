"""Pages that have Swagger UI, Redoc or Scalar show an API description, and where that is."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from parsel import Selector

from docsrag.convert.openapi.anchors import REDOC, SCALAR, SWAGGER_UI
from docsrag.core.bodies import Body, kind_of, text_of
from docsrag.core.urls import origin, resolve, web_url

# Every page is searched for these, so they are few: of swagger-ui or SwaggerUI, of spec-url, of
# Redoc.init, and of Scalar's api-reference or createApiReference.
_MARKS = (b"wagger", b"spec-url", b"Redoc.", b"api-reference", b"ApiReference")
_TAG_OR_CALL = re.compile(
    rb"""id=["']?(swagger-ui|api-reference)\b|spec-url|SwaggerUI|Redoc\.init|createApiReference"""
)
_CALLS = {
    SWAGGER_UI: re.compile(r"\bSwaggerUI(Bundle)?\s*\("),
    REDOC: re.compile(r"\bRedoc\.init\s*\("),
    SCALAR: re.compile(r"\bcreateApiReference\s*\("),
}
_STRING = r"""\s*+(?:[\w.]++\s*+[+(]\s*+)?["'`]([^"'`\s$]++)["'`]"""
_URL = re.compile(rf"""(?:\burl["']?\s*+[:=]|\bRedoc\.init\s*+\(){_STRING}""")
_CONFIGURATION = re.compile(rf"""\bconfigUrl["']?\s*+:{_STRING}""")
_INLINE = re.compile(r"""(?:\b(?:spec|swaggerDoc|content)["']?\s*+[:=]|\.init\s*+\()\s*+(?=[{"])""")
_LIBRARY = re.compile(r"bundle|preset|standalone|\.min\.js|swagger-ui\.js")
_MOST_SCRIPTS, _MOST_DESCRIPTIONS = 3, 20


@dataclass
class Viewer:
    name: str
    base: str  # the page's address
    urls: list[str] = field(default_factory=list)  # of its descriptions
    inline: str = ""  # a description that is in the page or in its script
    unread: list[str] = field(default_factory=list)  # the files that may say where they are

    @property
    def knows_description(self) -> bool:
        return bool(self.urls or self.inline)

    def read_configuration(self, text: str) -> None:
        """A script, or the JSON that a script names."""
        text = re.sub(r"(?m)^\s*//.*", "", text)
        for start in list(_INLINE.finditer(text))[:_MOST_DESCRIPTIONS]:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, start.end())
                inline = value if isinstance(value, str) else text[start.end() : end]
                if kind_of(Body("", "", inline.encode())) == "openapi":
                    self.inline = inline
                    return
        # Where a script names one, its own URL is only the example that it came with.
        configuration = None if text.lstrip().startswith("{") else _CONFIGURATION.search(text)
        if configuration:
            self.unread[:0] = self.absolute([configuration[1]])
        else:
            self.urls = self.absolute(_URL.findall(text))[:_MOST_DESCRIPTIONS]

    def absolute(self, hrefs: list[str]) -> list[str]:
        urls = (web_url(resolve(self.base, _unescaped(href))) for href in hrefs if href)
        return list(dict.fromkeys(filter(None, urls)))


def find_viewer(body: Body) -> Viewer | None:
    """Only real tags and scripts count, and not a page's examples of them."""
    if not any(mark in body.data for mark in _MARKS):
        return None
    if not _TAG_OR_CALL.search(body.data):
        return None
    page = Selector(text_of(body), type="html")
    base = resolve(body.url, page.xpath("//base/@href").get(""))
    if address := page.xpath("//@spec-url").get():
        viewer = Viewer(REDOC, base)
        viewer.urls = viewer.absolute([address])
        return viewer
    if tag := page.xpath("//script[@id = 'api-reference']"):
        viewer = Viewer(SCALAR, base, inline=tag.xpath("text()").get("").strip())
        viewer.urls = viewer.absolute([tag.attrib.get("data-url", "")])
        if not viewer.knows_description:
            viewer.read_configuration(tag.attrib.get("data-configuration", ""))
        return viewer
    scripts = page.xpath("//script/text()").getall()
    for name, call in _CALLS.items():
        if script := next(filter(call.search, scripts), ""):
            viewer = Viewer(name, base)
            viewer.read_configuration(script)
            return viewer
    if not page.xpath("//*[@id = 'swagger-ui']"):
        return None
    viewer = Viewer(SWAGGER_UI, base)
    if page.xpath("//script[@id = 'swagger-settings']"):  # Django's drf-yasg
        viewer.urls = viewer.absolute(["?format=openapi"])
        return viewer
    sources = viewer.absolute(page.xpath("//script/@src").getall())
    own = [url for url in sources if origin(url) == origin(base) and not _LIBRARY.search(url)]
    viewer.unread = own[-_MOST_SCRIPTS:]
    return viewer


def _unescaped(in_script: str) -> str:
    text = re.sub(r"\\u(00[2-7][\da-fA-F])", lambda code: chr(int(code[1], 16)), in_script)
    return text.replace("\\/", "/")
