"""The spider's arguments."""

import json
import re
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import quote, unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from docsrag.core.errors import did_you_mean
from docsrag.core.urls import web_url

REMEMBERED = (
    "max_tokens", "overlap_tokens", "exclude", "variants", "dedupe", "source", "platform",
    "content_css", "remove_css", "links", "redact", "description",
)  # fmt: skip
# A comma separates URLs only where what follows it begins one.
_NEXT_URL = re.compile(
    r"[,;]*\s+[,;\s]*|[,;]+$|^[,;]+"
    r"|[,;]+(?=\w+://|localhost\b|\[|\d+(?:\.\d+){3}\b"
    r"|(?:[\w-]+\.)+(?!(?:html?|php|aspx?|mdx?|txt|xml|json|pdf)\b)[a-z]{2,}(?:[/:,;\s]|$))",
    re.I,
)
_CREDENTIALS = re.compile(
    r"(?P<scheme>\b[a-z]{2,10}://|^)(?P<user>[^\s/:\[]{1,200}+):(?!//)(?P<password>(?:(?!://).){0,200}?)@"
    r"(?=[\w.:\[\]-]+(?:[/?#,;\s]|$))",
    re.I,
)


def _split(value: object) -> object:
    return (
        [part.strip() for part in re.split("[,\n]", value) if part.strip()]
        if isinstance(value, str)
        else value
    )


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def split_urls(typed: str) -> list[str]:
    return list(filter(None, _NEXT_URL.split(_with_escaped_passwords(typed))))


def _with_escaped_passwords(typed: str) -> str:
    """So that no piece of one is taken for a port, a path or the next URL, and shown as that."""

    def escaped(found: re.Match[str]) -> str:
        user, password = found["user"], found["password"]
        if not re.match(r"\d+[/?#,;\s]", password):
            return f"{found['scheme']}{user}:{quote(unquote(password), safe='')}@"
        if "." in user or user == "localhost" or password.endswith("/") or " " in password:
            return found[0]  # a host, its port, and a path that has an @
        raise ValueError(
            "a URL could have a password or a port; write / in a password as %2F, or @ in a "
            "path as %40"
        )

    return _CREDENTIALS.sub(escaped, typed) if "@" in typed else typed


def start_url(typed: str) -> str:
    url = _with_escaped_passwords(typed.strip().strip("\"'<>"))
    if re.match(r"[^/?#]*@", url):
        # `gem:rails@7.1.3` would be a login to the address 7.1.0.3.
        raise ValueError(
            "an address with @ before its host needs a scheme, as in https://user:password@host"
        )
    url = url if re.match(r"[a-z][\w+.-]*:(?!\d)", url, re.I) else f"https://{url}"
    if not web_url(url) or not re.fullmatch(r"[\w.:%-]+", urlsplit(url).hostname or ""):
        shown = re.sub(r"^(\w+://)?.*@", r"\1", typed, flags=re.S)
        raise ValueError(f"{shown!r} is not an http or https URL")
    return url


def slug(url: str) -> str:
    parts = urlsplit(web_url(url))
    path = re.sub(r"/index\.html?$", "", parts.path)
    return re.sub(r"[^a-z0-9]+", "-", f"{parts.netloc}{path}".lower()).strip("-")[:100]


def _css(selector: str) -> str:
    from docsrag.convert.dom import compiled

    try:
        compiled(selector) if selector else None
    except Exception:
        raise ValueError(f"{selector!r} is not a CSS selector") from None
    return selector


# Scrapy Cloud's form should offer a text field for a list.
Typed = WithJsonSchema({"type": "string"})
Words = Annotated[list[str], BeforeValidator(_split), Typed]
StartUrl = Annotated[str, AfterValidator(start_url)]
Css = Annotated[str, AfterValidator(_css)]
AnyCase = BeforeValidator(_lower)


class Arguments(BaseModel):
    """The docs spider's arguments. The other spiders' are in `file_arguments.py`."""

    model_config = ConfigDict(extra="forbid")

    spider: ClassVar[str] = "docs"
    # What a corpus is crawled from, when only its name is given.
    defining: ClassVar[tuple[str, ...]] = ("urls", "mode", "max_pages", "render")
    remembered: ClassVar[tuple[str, ...]] = REMEMBERED
    not_taken: ClassVar[tuple[str, ...]] = ()
    nothing_given: ClassVar[str] = (
        "Give a start URL with the argument 'urls', 'urls_file' or 'input'."
    )

    urls: Annotated[list[StartUrl], Typed] = Field(
        [], description="Start URLs, separated by commas or white space."
    )
    urls_file: str = Field("", description="A file with a start URL on each line.")
    input: str = Field("", description="Input JSON of Apify's chunker, as a path or inline.")
    name: str = Field("", description="The corpus. By default the first URL's host and path.")
    mode: Annotated[Literal["auto", "llms", "sitemap", "links", "single"], AnyCase] = Field(
        "auto", description="Where pages are found; single takes exactly the given ones."
    )
    include: Words = Field([], description="Globs on the URL path that narrow this run.")
    max_pages: int = Field(10_000, ge=1, description="Unique pages attempted.")
    max_items: int | None = Field(None, ge=1, description="Rows saved in the feed.")
    dry_run: bool = Field(False, description="List what would be crawled, and store nothing.")
    render: Annotated[Literal["auto", "never", "always"], AnyCase] = Field(
        "auto", description="When to render a page in a browser."
    )
    refresh: Annotated[Literal["changed", "lastmod", "all"], AnyCase] = Field(
        "changed",
        description="changed asks about each page, lastmod trusts the sitemap's dates, and "
        "all fetches every page.",
    )
    allow_shrink: bool = Field(
        False,
        description="Let this run remove over half of the pages, or take the changes that are in "
        "doubt.",
    )
    redefine: bool = Field(
        False,
        description="Forget the corpus's earlier arguments, and remove the pages now left out.",
    )
    max_tokens: int = Field(500, ge=100, le=4000, description="A chunk's largest size, in tokens.")
    overlap_tokens: int = Field(50, ge=0, le=500, description="Prose repeated between chunks.")
    exclude: Words = Field([], description="Globs on the URL path to leave out and remove.")
    variants: Annotated[Literal["start", "all"], AnyCase] = Field(
        "start", description="Only the start page's language and version, or all."
    )
    dedupe: Annotated[Literal["pages", "chunks", "off"], AnyCase] = Field(
        "pages", description="Drop repeated pages, repeated chunks too, or nothing."
    )
    source: Annotated[Literal["auto", "html"], AnyCase] = Field(
        "auto", description="html ignores llms-full.txt and Markdown twins."
    )
    platform: Annotated[str, AnyCase] = Field("", description="A platform's name, or generic.")
    content_css: Css = Field("", description="A CSS selector for the content.")
    remove_css: Css = Field("", description="A CSS selector for what to leave out.")
    links: Annotated[Literal["keep", "text"], AnyCase] = Field(
        "keep", description="text drops link targets."
    )
    redact: Annotated[list[Literal["email", "phone"]], BeforeValidator(_split), AnyCase, Typed] = (
        Field([], description="What to remove from the text: email, phone.")
    )

    description: str = Field("", max_length=500, description="What the corpus is about.")

    @property
    def place(self) -> str:
        """Where the pages come from; nothing if only a name was given."""
        return "".join(self.urls[:1])

    def default_name(self) -> str:
        return slug(self.place)

    @field_validator("urls", mode="before")
    @classmethod
    def _split_urls(cls, value: object) -> object:
        if isinstance(value, str) and value.startswith(('["', "[]")):  # as `api.crawl` sends them
            return json.loads(value)
        return split_urls(value) if isinstance(value, str) else value

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        if name and (len(name) > 100 or not re.fullmatch(r"\w[\w.-]*(@\w[\w.+-]*)?(?<!\.)", name)):
            raise ValueError(
                f"{name!r} must be at most 100 letters, digits, '.', '-' or '_', with any version "
                "after '@'"
            )
        return name

    @field_validator("platform")
    @classmethod
    def _known_platform(cls, name: str) -> str:
        from docsrag.convert.platforms import PLATFORMS

        name = {"auto": "", "readthedocs": "sphinx", "mkdocs-material": "mkdocs"}.get(name, name)
        if name and name not in PLATFORMS:
            raise ValueError(f"{name!r} is not known{did_you_mean(name, PLATFORMS)}")
        return name

    @model_validator(mode="after")
    def _overlap_fits(self) -> Self:
        both = {"max_tokens", "overlap_tokens"} <= self.model_fields_set  # or one is remembered
        if both and self.overlap_tokens >= self.max_tokens:
            raise ValueError(f"overlap_tokens must be below max_tokens ({self.max_tokens})")
        return self
