"""Calls to the HTTP services that a user has configured: embeddings, reranking and chat."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any

import httpx

from docsrag.core.errors import ServiceProblem, UsageProblem
from docsrag.core.services import service_client

_RETRIES = 6
_LONGEST_WAIT = 60
_TIMEOUT = 300
_AZURE_HOST = re.compile(r"\.azure(-api)?\.(com|net|us|cn)$")


class Refused(ServiceProblem):
    """The service would not take a request as it was. A smaller one may do."""


class Service:
    def __init__(self, url: str, key: str) -> None:
        self._url, self._key = httpx.URL(url), key
        is_azure = "api-version" in self._url.params or _AZURE_HOST.search(self._url.host)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Azure takes a key under this name, and an Entra token, which is a JWT, under the other.
        if key and is_azure and not key.startswith("eyJ"):
            headers = {"api-key": key}
        self._client = service_client(_TIMEOUT, headers=headers)
        self._client.follow_redirects = False  # `api-key` would go along

    @classmethod
    def configured(
        cls, purpose: str, vendor: str, vendor_url: str, other_key: str = ""
    ) -> "Service":
        """Nothing is sent anywhere unless a URL, or the vendor's key, is in the environment."""
        url, key = (os.environ.get(f"DOCSRAG_{purpose}_{name}", "") for name in ("URL", "KEY"))
        if not url:
            key = key or os.environ.get(f"{vendor}_API_KEY") or os.environ.get(other_key, "")
            url = os.environ.get(f"{vendor}_BASE_URL") or (vendor_url if key else "")
        advice = f"Set DOCSRAG_{purpose}_URL to the service's base URL, or {vendor}_API_KEY."
        if not url.startswith(("http://", "https://")):
            raise UsageProblem(advice)
        if not (key.isascii() and key.strip().isprintable()):
            raise UsageProblem(f"The key for DOCSRAG_{purpose} has a character that no key has.")
        try:
            return _shared(url.strip(), key.strip())
        except httpx.InvalidURL:
            raise UsageProblem(advice) from None

    @classmethod
    def openai(cls, purpose: str) -> "Service":
        return cls.configured(purpose, "OPENAI", "https://api.openai.com/v1")

    def call(self, path: str, payload: dict[str, Any]) -> Any:
        with self.open(path, payload) as reply:
            try:
                reply.read()
                return reply.json()
            except ValueError:
                raise self.problem("did not answer in JSON") from None

    @contextmanager
    def open(self, path: str, payload: dict[str, Any]) -> Iterator[httpx.Response]:
        """A successful reply, whose body is yet to be read."""
        url = self._url.copy_with(path=self._url.path.rstrip("/") + path)
        try:
            with closing(
                self._send(self._client.build_request("POST", url, json=payload))
            ) as reply:
                yield reply
        except httpx.HTTPError:
            raise self.problem("broke off its answer") from None

    def _send(self, request: httpx.Request) -> httpx.Response:
        for attempt in range(_RETRIES + 1):
            try:
                reply = self._client.send(request, stream=True)
            except httpx.HTTPError as error:
                problem, retries, asked = self.problem(f"cannot be reached: {error}"), 1, ""
            else:
                if reply.is_success:
                    return reply
                reply.read()
                said = " ".join(reply.text.split())
                kind = Refused if reply.status_code in (400, 413, 422) else ServiceProblem
                problem = self.problem(f"answered HTTP {reply.status_code}: {said}", kind)
                retries, asked = _retries_for(reply), reply.headers.get("Retry-After", "")
            if attempt >= retries:
                break
            time.sleep(min(int(asked) if asked.isdecimal() else 0.5 * 2**attempt, _LONGEST_WAIT))
        raise problem

    def problem(self, what: str, kind: type[ServiceProblem] = ServiceProblem) -> ServiceProblem:
        what = what.replace(self._key, "***") if self._key else what
        return kind(f"{self._url.host} {what[:320]}")


def _retries_for(reply: httpx.Response) -> int:
    if reply.status_code == 429:  # OpenAI says this also when the account has no credit
        return 0 if "insufficient_quota" in reply.text else _RETRIES
    return 2 if reply.is_server_error else 0


@lru_cache(maxsize=8)
def _shared(url: str, key: str) -> Service:
    """So that one query after another uses the same connections."""
    return Service(url, key)
