"""The spider's arguments."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel
from w3lib.encoding import html_to_unicode

from docsrag.errors import UsageProblem, did_you_mean
from docsrag.urls import web_url

Model = TypeVar("Model", bound=BaseModel)

NO_URLS = "Give a start URL with the argument 'urls', 'urls_file' or 'input'."
# What a corpus is crawled from, when only its name is given.
DEFINING = ("urls", "mode", "max_pages", "render")
REMEMBERED = (
    "max_tokens", "overlap_tokens", "exclude", "variants", "dedupe", "source", "platform",
    "content_css", "remove_css", "links", "redact",
)  # fmt: skip
# A comma separates URLs only where what follows it begins one.
_NEXT_URL = re.compile(
    r"[,;]*\s+[,;\s]*|[,;]+$|^[,;]+"
    r"|[,;]+(?=\w+://|localhost\b|\[|\d+(?:\.\d+){3}\b"
    r"|(?:[\w-]+\.)+(?!(?:html?|php|aspx?|mdx?|txt|xml|json|pdf)\b)[a-z]{2,}(?:[/:,;\s]|$))",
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


def start_url(typed: str) -> str:
    url = typed.strip().strip("\"'<>")
    url = url if re.match(r"[a-z][\w+.-]*:(?!\d|[^/]*@)", url, re.I) else f"https://{url}"
    if not web_url(url) or not re.fullmatch(r"[\w.:%-]+", urlsplit(url).hostname or ""):
        shown = re.sub(r"[^/]*@", "", typed)
        raise ValueError(f"{shown!r} is not an http or https URL")
    return url


def _css(selector: str) -> str:
    from docsrag.convert.dom import compiled

    try:
        compiled(selector) if selector else None
    except Exception:
        raise ValueError(f"{selector!r} is not a CSS selector") from None
    return selector


# A platform's form shows a list as what is typed for it.
Typed = WithJsonSchema({"type": "string"})
Words = Annotated[list[str], BeforeValidator(_split), Typed]
StartUrl = Annotated[str, AfterValidator(start_url)]
Css = Annotated[str, AfterValidator(_css)]
AnyCase = BeforeValidator(_lower)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    urls: Annotated[list[StartUrl], Typed] = Field(
        [], description="Start URLs, separated by commas or white space."
    )
    urls_file: str = Field("", description="A file of start URLs, one a line, # for comments.")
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
        "changed", description="Ask what changed, also trust sitemap dates, or fetch all."
    )
    allow_shrink: bool = Field(False, description="Let this run remove over half of the pages.")
    max_tokens: int = Field(500, ge=100, le=4000, description="Estimated tokens a chunk.")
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

    @field_validator("urls", mode="before")
    @classmethod
    def _split_urls(cls, value: object) -> object:
        return list(filter(None, _NEXT_URL.split(value))) if isinstance(value, str) else value

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        if name and not re.fullmatch(r"\w[\w.-]{0,99}(?<!\.)", name):
            raise ValueError(f"{name!r} must be at most 100 letters, digits, '.', '-' or '_'")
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


class _ApifyModel(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel)


class ProxyConfiguration(_ApifyModel):
    proxy_urls: list[str] | None = None
    use_apify_proxy: bool = False
    apify_proxy_groups: list[str] | None = None
    apify_proxy_country: str | None = None


class ApifyInput(_ApifyModel):
    docs_urls: list[StartUrl] = Field([], min_length=1, max_length=2000)
    crawl_via_sitemap: bool = False
    max_pages: int = Field(2, ge=1)
    max_items: int | None = Field(None, ge=1)
    max_tokens_per_chunk: int = Field(500, ge=100, le=4000)
    overlap_tokens: int = Field(50, ge=0, le=500)
    timeout_secs: int = Field(15, ge=3, le=60)
    max_concurrency: int = Field(25, ge=1, le=100)
    proxy_configuration: ProxyConfiguration | None = None

    @field_validator("docs_urls", mode="before")
    @classmethod
    def _request_objects(cls, value: object) -> object:
        if not isinstance(value, list):
            return value
        return [item.get("url") if isinstance(item, dict) else item for item in value if item]

    def arguments(self) -> dict[str, Any]:
        remembered = {"max_tokens": "max_tokens_per_chunk", "overlap_tokens": "overlap_tokens"}
        return {
            "urls": self.docs_urls,
            "mode": "auto" if self.crawl_via_sitemap else "single",
            "max_pages": self.max_pages,
            "max_items": self.max_items,
        } | {
            ours: getattr(self, own)
            for ours, own in remembered.items()
            if own in self.model_fields_set
        }


def read_arguments(given: Mapping[str, Any]) -> tuple[Arguments, ApifyInput | None]:
    """The arguments, with every start URL in `urls` and with a name."""
    # Scrapyd adds its own, and forms send a field that was left empty.
    given = {
        key: value
        for key, value in given.items()
        if not key.startswith("_") and (value != "" or key not in ("max_pages", "max_items"))
    }
    if "corpus" in given:  # Scrapyd keeps the word "name" for itself
        given.setdefault("name", given.pop("corpus"))
    typed = validated(Arguments, given, "argument")
    values = typed.model_dump(exclude_unset=True, exclude={"urls_file", "input"})
    if typed.urls_file:
        values["urls"] = typed.urls + _urls_in(typed.urls_file)
    apify = _read_input(typed.input) if typed.input else None
    arguments = validated(Arguments, (apify.arguments() if apify else {}) | values, "argument")
    if not arguments.urls and (not arguments.name or {"urls", "urls_file"} & given.keys()):
        raise UsageProblem(NO_URLS)
    arguments.name = arguments.name or slug(arguments.urls[0])
    return arguments, apify


def slug(url: str) -> str:
    parts = urlsplit(web_url(url))
    path = re.sub(r"/index\.html?$", "", parts.path)
    return re.sub(r"[^a-z0-9]+", "-", f"{parts.netloc}{path}".lower()).strip("-")[:100]


def read_text(path: str | Path, what: str) -> str:
    """A file that a user saved, with or without a byte order mark."""
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UsageProblem(f"Cannot read {what} {str(path)!r}: {error.strerror}.") from None
    return html_to_unicode(None, data)[1]


def validated(model: type[Model], values: Mapping[str, Any], noun: str) -> Model:
    """The model, or the first thing wrong with the values as one sentence."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    fields = {field.alias or key: field for key, field in model.model_fields.items()}
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "extra_forbidden":
        raise UsageProblem(f"Unknown {noun} {name!r}{did_you_mean(name, fields)}")
    if problem["type"] == "literal_error":
        choices = get_args(fields[name].annotation)
        choices = get_args(choices[0]) or choices
        reason = f"{problem['input']!r} is not one of {', '.join(choices)}"
        reason += did_you_mean(str(problem["input"]), choices)
    reason = reason[0].lower() + reason[1:] + ("" if reason.endswith("?") else ".")
    raise UsageProblem(f"Bad {noun} {name!r}: {reason}" if name else f"Bad {noun}: {reason}")


def _urls_in(path: str) -> list[str]:
    urls: list[str] = []
    for number, line in enumerate(read_text(path, "urls_file").splitlines(), 1):
        line = re.sub(r"(^|\s)#.*", "", line.strip().strip('"')).replace('"', " ")
        try:
            for typed in filter(None, _NEXT_URL.split(line)):
                if not re.search(r"[.:]|localhost", typed):
                    raise ValueError(f"{typed!r} is not a URL")
                urls.append(start_url(typed))
        except ValueError as error:
            raise UsageProblem(f"Bad urls_file, line {number}: {error}.") from None
    return urls


def _read_input(source: str) -> ApifyInput:
    text = source if source.lstrip().startswith(("{", "[")) else read_text(source, "input")
    try:
        values = json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageProblem(f"Bad input: not JSON at line {error.lineno} ({error.msg}).") from None
    if not isinstance(values, dict):
        raise UsageProblem("Bad input: it should be a JSON object with 'docsUrls'.")
    return validated(ApifyInput, {k: v for k, v in values.items() if v is not None}, "input field")
