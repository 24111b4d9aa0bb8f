"""Docsify sites, whose `#/` routes are Markdown files that need no browser."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qs

from docsrag.convert.markdown.front_matter import split_front_matter
from docsrag.convert.platforms.known import DOCSIFY_MARK
from docsrag.core.syntax import CODE_SPAN, FenceTracker, fenced, prose_lines
from docsrag.core.urls import origin, resolve, web_url

_LINK = re.compile(
    rf"""{CODE_SPAN} | (?P<image>!?)\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*+)\]
        \(\s*(?P<href>[^\s()]+)(?:\s+["'](?P<options>[^"')]*)["'])?\s*\)""",
    re.X,
)


_LOADS = re.compile(r"""docsify[\w.@-]*(/|\.js|"|')""")
_ALIAS = re.compile(
    r"""(?:^|[{,])[ \t]*["']([^"'\n]{1,200})["']\s*+:\s*+["']([^"'\n]*+)["']""", re.M
)
_MOST_SCRIPTS, _MOST_ALIASES, _MOST_ALIASES_IN_A_ROW, _LONGEST_PATH = 8, 200, 5, 200


@dataclass(frozen=True)
class Docsify:
    app: str  # what comes before a route in a page's address
    files: str  # the folder of the Markdown files
    home: str
    sidebar: str
    navbar: str
    relative_links: bool
    aliases: tuple[tuple[re.Pattern[str], str], ...]  # for paths, what to read in their place

    @staticmethod
    def configuration_files(html: str, url: str) -> list[str]:
        """The site's own scripts, if the page loads Docsify and does not configure it."""
        sources = re.findall(r"""<script\b[^<>]{0,500}?\bsrc=["']?([^\s"'<>]+)""", html, re.I)
        if re.search(r"\$docsify\s*+=", html) or not any(_LOADS.search(f'{s}"') for s in sources):
            return []
        files = (web_url(resolve(url, source)) for source in sources if ".min." not in source)
        return [file for file in files if file and origin(file) == origin(url)][:_MOST_SCRIPTS]

    @classmethod
    def detect(cls, html: str, url: str, configuration: str = "") -> Self | None:
        if "docsify" not in html:
            return None
        # What follows each start tag: its attributes, and then its text.
        tags = [part.partition(">") for part in re.split(r"<script\b", html, flags=re.I)[1:]]
        scripts = "\n".join(re.split("</script", text, flags=re.I)[0] for _, _, text in tags)
        scripts += f"\n{configuration}"
        loaded = any(_LOADS.search(attributes[:1000]) for attributes, _, _ in tags)
        if not loaded and not re.search(r"\$docsify\s*+=", scripts):
            return None

        def option(name: str, default: str = "") -> str:
            found = re.search(
                rf"""^[^/\n]*?\b{name}["']?\s*+:\s*+(?:["']([^"']*+)["']|(true))""", scripts, re.M
            )
            return (found[1] or default or found[2]) if found else default

        folder = resolve(url, "./")
        files = resolve(folder, option("basePath", ".").rstrip("/") + "/")
        if origin(files) != origin(folder):
            return None  # the site's files are out of the scope, and only a browser may fetch them
        app = folder if option("routerMode") == "history" else folder + "#/"
        menus = option("loadSidebar", "_sidebar.md"), option("loadNavbar", "_navbar.md")
        home, relative_links = option("homepage", "README.md"), bool(option("relativePath"))
        return cls(app, files, home, *menus, relative_links, _aliases_in(scripts))

    def file_of(self, route: str) -> str:
        """The address of a route's Markdown, or of a menu that is named with its `.md`."""
        path = self._aliased(f"/{route}")
        if path.endswith("/"):
            path += "README.md"
        elif not path.endswith((".md", ".html")):
            path += ".md"
        return web_url(resolve(self.files, self.home if path == "/README.md" else path.lstrip("/")))

    def _aliased(self, path: str) -> str:
        for _ in range(_MOST_ALIASES_IN_A_ROW):
            matches = (
                (pattern.fullmatch(path[:_LONGEST_PATH]), to) for pattern, to in self.aliases
            )
            if not (first := next(((found, to) for found, to in matches if found), None)):
                break
            path = _with_groups(first[1], first[0])
        return path

    def routes_in(self, text: str, route: str) -> list[str]:
        targets = (self._route(link, route) for link in _links_in(text))
        return [target[0] for target in targets if target is not None]

    def embeds_in(self, text: str, route: str) -> list[str]:
        found = dict.fromkeys(self._embed(link, route) for link in _links_in(text))
        return [url for url in found if url and origin(url) == origin(self.files)]

    def as_page(self, text: str, route: str, embeds: Mapping[str, str]) -> str:
        """The file with its embeds in place, and links that a person can open."""

        def rewrite(link: re.Match[str]) -> str:
            if (url := self._embed(link, route)) in embeds:
                return _embedded(embeds[url], url, link["options"])
            if (target := self._route(link, route)) is not None:
                address = self.app + target[0] + (f"?id={target[1]}" if target[1] else "")
            else:
                address = resolve(self.file_of(route), link["href"])
            return f"{link['image']}[{link['text']}]({address})"

        return f"{_rewrite_links(text, rewrite)}\n\n{DOCSIFY_MARK}\n"

    def _route(self, link: re.Match[str], route: str) -> tuple[str, str] | None:
        """The route and the heading that a link leads to, if it is to a page of the site."""
        href = link["href"].removeprefix("/#") if link["href"].startswith("/#/") else link["href"]
        href = href.removeprefix("#") if href.startswith("#/") else href
        is_no_route = link["image"] or re.search(":(ignore|include)", link["options"] or "")
        if is_no_route or re.match(r"\w+:|//", href):
            return None
        path, _, anchor = href.partition("#")
        path, _, query = path.partition("?")
        if re.search(r"\.(?!md$)[a-z]{2,4}$", path):
            return None
        base = f"https://route/{route if self.relative_links or not path else ''}"
        target = resolve(base, path).removeprefix("https://route/").removesuffix(".md")
        heading = anchor or parse_qs(query).get("id", [""])[0]
        return re.sub(r"(^|(?<=/))README$", "", target), heading

    def _embed(self, link: re.Match[str], route: str) -> str:
        options = link["options"] or ""
        is_media = re.search(r"\.(html?|mp[34]|ogg|webm)$", link["href"])
        framed = is_media or re.search("type=(iframe|video|audio)", options)
        if ":include" not in options or (framed and "type=code" not in options):
            return ""
        return web_url(resolve(self.file_of(route), link["href"]))


def _aliases_in(scripts: str) -> tuple[tuple[re.Pattern[str], str], ...]:
    block = re.search(
        r"""\balias["']?\s*+:\s*+\{((?:[^{}"']|"[^"\n]*+"|'[^'\n]*+')*+)\}""", scripts
    )
    aliases = []
    for key, target in _ALIAS.findall(block[1] if block else "")[:_MOST_ALIASES]:
        pattern = key.replace("\\\\", "\\")
        # A site's pattern must not be one that takes for ever to match.
        if len(re.findall("[*+?|]", pattern)) <= 3 and not re.search(r"\)[*+]|\{", pattern):
            with suppress(re.error):
                aliases.append((re.compile(pattern), target))
    return tuple(aliases)


def _with_groups(target: str, found: re.Match[str]) -> str:
    groups = dict(enumerate(found.groups(""), 1))
    return re.sub(r"\$(\d)", lambda number: groups.get(int(number[1]), ""), target)


def _links_in(text: str) -> list[re.Match[str]]:
    prose = prose_lines(text.replace("\r\n", "\n"))
    return [link for line in prose for link in _LINK.finditer(line) if link["href"]]


def _rewrite_links(text: str, rewrite: Callable[[re.Match[str]], str]) -> str:
    fences = FenceTracker()
    lines = (
        line
        if fences.is_code(line)
        else _LINK.sub(lambda found: rewrite(found) if found["href"] else found[0], line)
        for line in text.replace("\r\n", "\n").split("\n")
    )
    return "\n".join(lines)


def _embedded(text: str, url: str, options: str) -> str:
    if part := re.search(r":fragment=(\S+)", options):
        pieces = re.split(rf"(?m)^.*(?:###|///)\s*\[{re.escape(part[1])}\].*\n?", text)
        text = pieces[1] if len(pieces) > 1 else text
    extension = url.rpartition(".")[2]
    if extension in ("md", "markdown") and "type=code" not in options:
        return split_front_matter(text)[1]
    return fenced(text.rstrip(), extension if extension.isalnum() else "")
