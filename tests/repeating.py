"""Texts that repeat one small unit, and every function that a site's text goes through."""

from contextlib import suppress

from docsrag import api
from docsrag.chunking import prose
from docsrag.convert.markdown.completeness import is_stub
from docsrag.convert.untrusted import addresses_a_model, redact
from docsrag.core.bodies import Body, is_binary, kind_of
from docsrag.core.errors import PageError
from docsrag.discovery import links, llms, sitemaps
from docsrag.discovery.docsify import Docsify
from docsrag.search.text import plain

URL = "https://docs.example.org/a/page"
MARKDOWN = [
    *" \t\n`*_~$[](){}<>!#|:-=+.\\\"'/%&@;,a1é語",
    *("\n\n", "```", "~~~\n", "```a\n", "---\n", "> ", "- ", "1. ", "# ", "![", "](", "[^", "]: "),
    *("!!! ", "=== ", "::: ", "/// a\n", "{%", "%}", "{/*", "{:", "<!--", "-->", "<!-- a -->\n"),
    *("<A ", "<A>", "</A>", "<div>", "<pre>", "a=", "import ", "export const ", "$$", "<Code>{`"),
    *("Source: ", "URL: /", "https://a.example/", "url: /a\n", "<SYSTEM>", "a@", "+1 ", "ignore "),
]
HTML = [
    *" \n\"'=(){};:.-%\\a1語",
    *("<p>", "<b>", "<br>", "<a href=#a>", "</a>", "<a name=a></a>", "<code>a</code>", "<img>"),
    *("<div id=a>", "</div>", "<h1>a</h1>", "<h2 id=a>a(b)</h2>", "<li>", "<dt id=a>-a<dd>b"),
    *("<pre>", "<pre>a</pre>", "<tr><td>", "<table>", "</table>", "<s>a</s>", "<input>", "<svg>"),
    *("<span class=k>(</span>", "<a rel=next href=a>a</a>", "<button>a</button>", "<script>"),
    *("<p hidden>It is a long enough sentence.</p>", "<p>It is a long enough sentence.</p>"),
    *(
        "<div class=toc>",
        "<div class=note>",
        "<div role=tab>a</div>",
        "<sup><a href=#fn>1</a></sup>",
    ),
    *("<title>", "<html lang=", "<div class=", "<h1>", "<!--", "&#", "\\(", "<style>", "docsify"),
]
SITEMAP = [*' <>/"=a:]', "<loc>", "<url>", "</url>", "<link ", "<![CDATA[", "<!--", "<?", "&#"]


def _converted(text, content_type):
    with suppress(PageError):
        api.chunk(api.convert(text, URL, content_type=content_type, redact="email,phone"))


def _as_docsify(text):
    site = Docsify("https://a.example/#/", "https://a.example/", "README.md", "", "", False, ())
    site.as_page(text, "a", {})


def _as_sitemap(text):
    for start in ("", "<urlset>"):
        with suppress(PageError):
            sitemaps.read_sitemap((start + text).encode(), URL, 10**8)


def _sniffed(text):
    body = Body(URL, "", text.encode())
    return kind_of(body), is_binary(body)


# Each with the units that mean something to it.
READERS = {
    "sniffing": (_sniffed, MARKDOWN + HTML),
    "llms pages": (lambda text: llms.split_pages(text, URL), MARKDOWN),
    "llms links": (lambda text: links.in_markdown(text, URL), MARKDOWN),
    "stubs": (is_stub, MARKDOWN),
    "docsify app": (lambda text: Docsify.detect("<script>$docsify=" + text, URL), HTML),
    "docsify page": (_as_docsify, MARKDOWN),
    "sitemap": (_as_sitemap, SITEMAP),
    "robots": (lambda text: sitemaps.in_robots(text.encode(), URL), [*" \n:#a", "Sitemap:"]),
    "flags": (lambda text: (redact(text, ("email", "phone")), addresses_a_model(text)), MARKDOWN),
    "chunking": (lambda text: list(prose.words(text, 2000)), MARKDOWN),
    "search": (plain, MARKDOWN),
    "markdown": (lambda text: _converted(text, "text/markdown"), MARKDOWN),
    "html": (lambda text: _converted(text, "text/html"), HTML),
}


def repeated(start, unit, end, size):
    return start + unit * (size // len(unit)) + end
