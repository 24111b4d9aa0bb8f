"""Why a page has no rows, and why a run cannot start."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import Enum

# The reasons for a review that the crawl acts on.
NOT_FOUND_PAGE, EMPTY_SHELL = "NOT_FOUND_PAGE", "EMPTY_SHELL"
LOGIN_WALL, BOT_CHALLENGE = "LOGIN_WALL", "BOT_CHALLENGE"

_LEAST_LIKENESS, _FEW = 0.45, 12

NO_CORPUS = (
    "There is no corpus in {}. Go to the folder where you made one, or run docsrag crawl URL first."
)


class Code(Enum):
    """A page's error code; the value is what the summary advises."""

    HTTP_ERROR = "the server answered with an error"
    DNS_ERROR = "check the host's name, and this machine's network"
    CONNECTION_ERROR = "the host cannot be reached, or hung up"
    TLS_ERROR = (
        "if its issuer is unknown, name that authority in SSL_CERT_FILE; if the host has no TLS, "
        "write http://"
    )
    TIMEOUT = "raise DOWNLOAD_TIMEOUT"
    BLOCKED = "the host refuses this crawler; see DOCSRAG_PROXIES and DOCSRAG_HEADERS"
    PROXY_ERROR = "check the proxy's address and password, and which hosts it allows"
    PROXY_NEEDS_NAME = (
        "the proxy refuses the address that docsrag checked; DOCSRAG_TRUST_PROXY=true gives it "
        "the host's name"
    )
    ADDRESS_REFUSED = "to crawl a private host or another port, list it in DOCSRAG_PRIVATE_HOSTS"
    HOST_DENIED = "see DOCSRAG_ALLOW_HOSTS and DOCSRAG_DENY_HOSTS"
    ROBOTS_DISALLOWED = "robots.txt forbids it"
    ROBOTS_UNREACHABLE = (
        "while robots.txt fails, nothing on its host may be fetched; try again later, or on a site "
        "of your own set ROBOTSTXT_OBEY=false"
    )
    REQUEST_CANCELLED = "a Scrapy component of yours ignored the request, or stopped its download"
    TOO_MANY_REDIRECTS = "the redirects do not end"
    REDIRECT_OUT_OF_SCOPE = "add the redirect's target to the start URLs to follow it"
    TEMPORARY_REDIRECT = "a stored page now redirects, though not for good; its rows are kept"
    NOTICE = (
        "the change may be an outage, so the stored rows are kept for now; to take it at once, run "
        "again with allow_shrink=true"
    )
    BAD_ENCODING = "the compressed body is corrupt"
    PAGE_TOO_LARGE = "raise DOCSRAG_MAX_PAGE_BYTES, or DOWNLOAD_MAXSIZE if you set that"
    XML_TOO_LARGE = "raise DOCSRAG_MAX_XML_BYTES"
    LLMS_TOO_LARGE = "raise DOCSRAG_MAX_LLMS_BYTES"
    DATA_TOO_LARGE = "raise DOCSRAG_MAX_DATA_BYTES"
    XML_HAS_DTD = "sitemaps may not declare a DTD or entities"
    HTML_TOO_DEEP = "raise DOCSRAG_MAX_HTML_DEPTH"
    TOO_MANY_ELEMENTS = "raise DOCSRAG_MAX_HTML_ELEMENTS"
    NOT_A_DOCUMENT = (
        "docsrag reads HTML, Markdown, text, PDF, reStructuredText, notebooks, OpenAPI and Office"
        " files"
    )
    BAD_SYNTAX = "it is not valid in its format"
    TOO_COMPLEX = "it nests too deeply, or repeats its own parts too often"
    NOT_UTF8 = "save the file as UTF-8, as its letters cannot be told for sure"
    FILE_UNREADABLE = "check the file's permissions"
    NO_STORED_BODY = "its body was not kept; docsrag refresh fetches it again"
    NO_CONTENT = "the page has no text"
    NEEDS_REVIEW = "no strategy could read it; see the run's quarantine folder"
    NEEDS_JAVASCRIPT = (
        'it needs a browser: pip install ".[render]" in docsrag\'s folder, then playwright install '
        "chromium, and leave render=auto"
    )
    RENDER_TIMEOUT = "its scripts did not finish; raise DOCSRAG_RENDER_TIMEOUT"
    RENDER_FAILED = "the page crashed in the browser, or could not load its data"
    PDF_NOT_SUPPORTED = 'PDFs need an extra: pip install ".[pdf]" in docsrag\'s folder'
    PDF_TOO_LARGE = "raise DOCSRAG_MAX_PDF_BYTES"
    PDF_TOO_MANY_PAGES = "raise DOCSRAG_MAX_PDF_PAGES"
    PDF_SCANNED = "it has pictures and no text; run OCR on it first"
    PDF_ENCRYPTED = "it needs a password; convert a copy that has none"
    PDF_BROKEN = "it cannot be read as a PDF"
    OFFICE_NOT_SUPPORTED = 'Office needs an extra: pip install ".[office]" in docsrag\'s folder'
    OFFICE_ENCRYPTED = "the file needs a password; save a copy that has none"
    OFFICE_BROKEN = "the file cannot be read in the format that its name says"
    CONVERSION_TIMEOUT = "raise DOCSRAG_CONVERT_TIMEOUT"
    WORKER_DIED = "a conversion process ended, perhaps out of memory"
    PIPELINE_ERROR = "a pipeline of yours raised an exception; the log has the details"
    INTERNAL_ERROR = "a fault in docsrag, or in a middleware of yours; the log has the details"


class PageError(Exception):
    """One page or file cannot be had. `detail` is our own wording, never a site's or library's."""

    is_gone = False  # the source says that there is no such page
    is_empty_shell = False  # the page has no text until its scripts have run

    def __init__(self, code: Code, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail
        self.is_wall = code is Code.NOTICE  # the site shows something else in the page's place
        self.is_transient = code in (Code.TIMEOUT, Code.CONNECTION_ERROR, Code.ROBOTS_UNREACHABLE)

    def __str__(self) -> str:
        return f"{self.code.name} ({self.detail})" if self.detail else self.code.name


class StatusError(PageError):
    """The server answered with this HTTP status, and not with the page."""

    def __init__(self, status: int) -> None:
        super().__init__(Code.HTTP_ERROR, f"HTTP {status}")
        self.args = (status,)
        self.is_gone = status in (404, 410)
        self.is_transient = status >= 500 or status in (408, 429)


class NeedsReview(PageError):
    """No strategy could read the page; `markdown` is the best try, for a person to look at."""

    def __init__(self, reasons: list[str], markdown: str) -> None:
        super().__init__(Code.NEEDS_REVIEW, ", ".join(reasons))
        self.args = (reasons, "")  # to unpickle it, after which its attributes are put back
        self.reasons, self.markdown = reasons, markdown
        self.is_gone, self.is_empty_shell = NOT_FOUND_PAGE in reasons, EMPTY_SHELL in reasons
        self.is_wall = LOGIN_WALL in reasons or BOT_CHALLENGE in reasons


class Stopped(Exception):
    """The run is ending, and what was under way is neither a success nor a failure."""


class UsageProblem(ValueError):
    """A bad argument or setting, told in one sentence."""

    def __init__(self, message: str, *, for_commands: str = "") -> None:
        """`for_commands` says the same with the command line's flags."""
        super().__init__(message)
        self.for_commands = for_commands or message


class NotFound(UsageProblem):
    """There is no such corpus or page."""


class StorageProblem(Exception):
    """The corpus or a feed cannot be read or written, told in one sentence."""


class DamagedFile(StorageProblem):
    """A state or an index is there, and cannot be read as one."""


class ServiceProblem(StorageProblem):
    """A store, model or endpoint failed."""


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """A sentence's end that offers the nearest of the choices, or if none is near, all of a few."""
    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(typed.lower()[:200], by_lower, 1, _LEAST_LIKENESS):
        return f"; did you mean '{by_lower[nearest[0]]}'?"
    few = ", ".join(by_lower.values()) if len(by_lower) <= _FEW else ""
    return f"; choose from {few}." if few else "."
