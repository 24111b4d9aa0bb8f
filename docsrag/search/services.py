"""Calls to the HTTP services that a user has configured: embeddings, reranking and chat."""

import json
import os
import time
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from typing import Any, Self
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from docsrag.core.errors import ServiceProblem, UsageProblem

_RETRIES = 6
_LONGEST_WAIT = 60


class TooLarge(ServiceProblem):
    """The service refused a request, which a smaller one may cure."""


@dataclass(frozen=True)
class Service:
    url: str
    key: str = field(repr=False)

    @classmethod
    def configured(cls, purpose: str, vendor: str, vendor_url: str) -> Self:
        """Nothing is sent anywhere unless a URL, or the vendor's key, is in the environment."""
        url, key = (os.environ.get(f"DOCSRAG_{purpose}_{name}", "") for name in ("URL", "KEY"))
        if not url:
            key = key or os.environ.get(f"{vendor}_API_KEY", "")
            url = os.environ.get(f"{vendor}_BASE_URL") or (vendor_url if key else "")
        if not url.startswith(("http://", "https://")):
            raise UsageProblem(
                f"Set DOCSRAG_{purpose}_URL to the service's base URL, or {vendor}_API_KEY."
            )
        return cls(url.rstrip("/"), key.strip())

    @classmethod
    def openai(cls, purpose: str) -> Self:
        return cls.configured(purpose, "OPENAI", "https://api.openai.com/v1")

    def call(self, path: str, payload: dict[str, Any]) -> Any:
        with self.open(path, payload) as reply:
            try:
                return json.load(reply)
            except (OSError, ValueError, HTTPException):
                raise self.problem("did not answer in JSON") from None

    def open(self, path: str, payload: dict[str, Any]) -> HTTPResponse:
        headers = {"Content-Type": "application/json", "User-Agent": "docsrag"}
        request = Request(self.url + path, json.dumps(payload).encode(), headers)
        if self.key:
            request.add_unredirected_header("Authorization", f"Bearer {self.key}")
        for attempt in range(_RETRIES + 1):
            try:
                reply: HTTPResponse = urlopen(request, timeout=300)
                return reply
            except HTTPError as error:
                said = " ".join(error.read(300).decode(errors="replace").split())
                kind = TooLarge if error.code in (400, 413) else ServiceProblem
                problem = self.problem(f"answered HTTP {error.code}: {said}", kind)
                if attempt >= (_RETRIES if error.code == 429 else 2 * (error.code >= 500)):
                    break
                asked = error.headers.get("Retry-After", "")
            except (OSError, HTTPException) as error:
                problem, asked = (
                    self.problem(f"cannot be reached: {getattr(error, 'reason', error)}"),
                    "",
                )
                if attempt:
                    break
            time.sleep(min(int(asked) if asked.isdecimal() else 0.5 * 2**attempt, _LONGEST_WAIT))
        raise problem

    def problem(self, what: str, kind: type[ServiceProblem] = ServiceProblem) -> ServiceProblem:
        return kind(
            f"{urlsplit(self.url).hostname} {what.replace(self.key, '***') if self.key else what}"
        )
