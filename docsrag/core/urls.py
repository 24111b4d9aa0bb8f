"""URL arithmetic: resolving links, and telling when two spellings are one page."""

import re
from base64 import b64encode
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin, urlsplit

from w3lib.url import safe_url_string

DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(
    r"(utm_\w+|[gfd]b?clid|msclkid|yclid|mc_[ce]id|_ga|_gl|_hs\w+|igshid|ref_src|highlight"
    r"|phpsessid|jsessionid)(=|$)",
    re.I,
)
# Most URLs need no normalising, and this pattern finds those far more quickly than w3lib does.
_PLAIN = re.compile(
    r"https?://([a-z0-9.-]+\.[a-z]+|([1-9]?\d\.|1\d\d\.){3}[1-9]?\d)(:([1-9]\d{0,3}|[1-5]\d{4}))?"
    r"(?=/)(/[\w~-][\w.~-]*+)*+/?",
    re.A,
)
_INDEX = re.compile(r"/(index(\.html?|\.php)?|[Dd]efault\.(htm|aspx))$")  # not Index.html, a class
_SESSION = re.compile(r";jsessionid=[^/?#;]*", re.I)
_ROUTE = re.compile(r"/?#!?/")
_TWIN = re.compile(r"((?<=/)(index|readme))?\.mdx?$", re.I)


def resolve(base: str, href: str) -> str:
    """The absolute URL of a link, or nothing if it cannot be read."""
    target, mark, fragment = href.strip().partition("#")
    if not target:
        return base + mark + fragment
    if not target.startswith("?") and base.count("/") > 2:
        # With only its folder as the base, pages that share a menu share the cached result.
        base = base.partition("?")[0].rpartition("/")[0] + "/"
    joined = _join(base, target)
    return joined and joined + mark + fragment


@lru_cache(maxsize=4096)
def _join(base: str, target: str) -> str:
    if _PLAIN.fullmatch(target):
        return target
    if (
        base.endswith("/")
        and ":" not in target
        and target[0] != "/"
        and _PLAIN.fullmatch(base + target)
    ):
        return base + target
    try:
        return _SESSION.sub("", urljoin(base, target))
    except ValueError:
        return ""


@lru_cache(maxsize=4096)
def web_url(url: str) -> str:
    """The URL as it is requested, without fragment or credentials; nothing if it is not HTTP(S)."""
    if _PLAIN.fullmatch(url):
        return url
    try:
        parts = urlsplit(safe_url_string(_SESSION.sub("", url.partition("#")[0])))
        if parts.scheme not in DEFAULT_PORTS or not parts.hostname or parts.port == 0:
            return ""
    except ValueError:
        return ""
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], path=parts.path or "/").geturl()


def origin(url: str) -> str:
    return _origin("/".join(url.split("/", 3)[:3]))  # cached for all the pages of a site


@lru_cache(maxsize=1024)
def _origin(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{host.removesuffix(f':{DEFAULT_PORTS.get(parts.scheme)}')}"


def authorization_of(url: str) -> str:
    """The value of an `Authorization` header for the login in a URL, or nothing."""
    parts = urlsplit(url)
    login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return f"Basic {b64encode(login.encode()).decode()}" if parts.username else ""


def bracketed(host: str) -> str:
    """As it stands before a port, where an IPv6 address needs brackets."""
    return f"[{host}]" if ":" in host else host


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def path_of(url: str) -> str:
    return unquote(urlsplit(url).path) or "/"


def route_of(url: str) -> str:
    """The `#/guide` or `#!/guide` by which an application in the browser names a page."""
    fragment = url.partition("#")[2]
    return f"#{fragment}" if fragment.startswith(("/", "!/")) else ""


def without_ref(url: str) -> str:
    """`?ref=` names a branch on some sites, and where a visitor came from on others."""
    place, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and not pair.lower().startswith("ref=")]
    return f"{place}?{'&'.join(kept)}".removesuffix("?")


def is_markdown_url(url: str) -> bool:
    return bool(_TWIN.search(urlsplit(url).path))


def page_of_twin(url: str) -> str:
    """`/a.md` is the twin of `/a`, `/a.html.md` of `/a.html`, and `/a/index.md` of `/a/`."""
    parts = urlsplit(url)
    return parts._replace(path=_TWIN.sub("", parts.path)).geturl()


@lru_cache(maxsize=4096)
def page_key(url: str) -> str:
    """What the spellings of one page, and its Markdown twin, have in common. Never requested."""
    if _PLAIN.fullmatch(url) and not _TWIN.search(url):
        home = origin(url)
        return home + _INDEX.sub("", url[url.index("/", len(home)) :]).rstrip("/")
    parts = urlsplit(page_of_twin(_ROUTE.sub("/", _SESSION.sub("", url), count=1)))
    path = re.sub(r"%[0-9A-Fa-f]{2}", _plain_escape, parts.path)
    path = _INDEX.sub("", re.sub("//+", "/", path)).rstrip("/")
    query = sorted(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair))
    return origin(url) + path + ("?" + "&".join(query) if query else "")


def _plain_escape(escape: re.Match[str]) -> str:
    char = unquote(escape[0])
    return char if re.fullmatch(r"[A-Za-z0-9._~:@+,-]", char) else escape[0].upper()


def twin_of_page(url: str) -> str:
    parts = urlsplit(url)
    path = parts.path + "index" if parts.path.endswith("/") else re.sub(r"\.html?$", "", parts.path)
    return parts._replace(path=f"{path}.md").geturl()


def at_anchor(url: str, anchor: str) -> str:
    fragment = quote(anchor, safe="!$&'*+,;=:@/?%")
    return url + ("?id=" if route_of(url) else "#") + fragment if fragment else url
