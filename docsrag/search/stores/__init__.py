"""Vector stores, chosen by a URL's scheme."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import cast

from docsrag.core.errors import ServiceProblem, StorageProblem, UsageProblem, did_you_mean
from docsrag.search.stores.base import Store

# Each module has a `connect(url)`.
_MODULES = {
    "lancedb": "lance",
    "chroma": "chroma",
    "qdrant": "qdrant",
    "postgresql": "postgres",
    "postgres": "postgres",
    "pinecone": "pinecone",
    "weaviate": "weaviate",
}
# As it is typed, a password may hold any character, and a query may hold an @.
_PASSWORD = re.compile(r"(://[^:/@]*):(?:([^?]*)|(?!\d+(?:[/?]|$))([^@]*))@")
_PASSWORD_ADVICE = (
    "check its address and password. In a password, write % as %25, a space as %20, / as %2F and "
    "@ as %40."
)


def without_secrets(url: str) -> str:
    url = _PASSWORD.sub(r"\1@", url, count=1)
    place, _, query = url.partition("?")
    kept = [
        pair for pair in query.split("&") if not re.match("(?i)[^=]*(pass|key|token|secret)", pair)
    ]
    return f"{place}?{'&'.join(kept)}".removesuffix("?")


def check_store_url(url: str) -> str:
    """The name of the module for a store's URL."""
    scheme = re.split("[+:]", url)[0].lower()
    if "://" not in url or scheme not in _MODULES:
        advice = did_you_mean(scheme, (f"{kind}://" for kind in _MODULES))
        raise UsageProblem(f"A store's URL begins with its kind{advice}")
    return _MODULES[scheme]


def open_store(url: str) -> Store:
    with reporting(url):
        return cast("Store", import_module(f"{__name__}.{check_store_url(url)}").connect(url))


@contextmanager
def reporting(url: str) -> Iterator[None]:
    """Each client has exceptions of its own; all are told as one sentence."""
    try:
        yield
    except (UsageProblem, StorageProblem):
        raise
    except Exception as error:
        said = _without_password(str(error).replace(url, without_secrets(url)), url)
        said = " ".join(said.split())[:300]
        raise ServiceProblem(f"The store {without_secrets(url)} failed: {said}") from error


def _without_password(message: str, url: str) -> str:
    typed = _PASSWORD.search(url)
    in_query = re.search(r"(?i)[?&][^=&]*(?:pass|key|token|secret)[^=&]*=([^&]+)", url)
    passwords = [typed and (typed[2] or typed[3]), in_query and in_query[1]]
    for password in filter(None, passwords):
        pieces = re.findall(r"\w+", password)
        # A client that misreads a password quotes pieces of it, as a port, a host or a token.
        is_unescaped = re.search(r"[^\w.~-]", re.sub("%[0-9A-Fa-f]{2}", "", password))
        if is_unescaped and any(piece in message for piece in pieces):
            return _PASSWORD_ADVICE
        message = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "…", message)
    return message
