"""A chat model behind an OpenAI-compatible endpoint."""

import json
import logging
from collections.abc import Iterable, Iterator
from typing import Any

from docsrag.core.errors import UsageProblem
from docsrag.search.services import Refused, Service

logger = logging.getLogger(__name__)

_PATH = "/chat/completions"
_THINKING, _THOUGHT = "<think>", "</think>"
_CUT_SHORT = {"length": "reached its limit of tokens", "content_filter": "was stopped by a filter"}


class Chat:
    def __init__(self, model: str) -> None:
        self._service, self._model = Service.openai("CHAT"), model
        if not model:
            raise UsageProblem(
                "Name the chat model, or set DOCSRAG_CHAT_MODEL.",
                for_commands="Name the chat model with --model or DOCSRAG_CHAT_MODEL.",
            )

    def stream(self, instructions: str, prompt: str) -> Iterator[str]:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": prompt},
        ]
        choices = self._choices({"model": self._model, "messages": messages})
        return _without_thoughts(self._texts(choices))

    def _choices(self, payload: dict[str, Any]) -> Iterator[dict[str, Any]]:
        try:
            with self._service.open(_PATH, payload | {"stream": True}) as reply:
                for data in _events(reply.iter_bytes()):
                    is_done = data == b"[DONE]"
                    yield from (
                        [{"finish_reason": "stop"}] if is_done else json.loads(data)["choices"]
                    )
        except Refused as refusal:
            # OpenAI streams some reasoning models only to organisations that it has verified.
            if "stream" not in str(refusal):
                raise
            yield from self._service.call(_PATH, payload)["choices"]

    def _texts(self, choices: Iterator[dict[str, Any]]) -> Iterator[str]:
        reason, has_spoken = "", False
        try:
            for choice in choices:
                reason = reason or choice.get("finish_reason") or ""
                said = choice.get("delta") or choice.get("message") or {}
                if text := said.get("content") or said.get("refusal"):
                    has_spoken = True
                    yield text
        except (ValueError, KeyError, TypeError, AttributeError):
            reason = ""
        if not reason:
            raise self._service.problem("broke off its answer")
        if cause := _CUT_SHORT.get(reason):
            if not has_spoken:
                raise self._service.problem(f"gave no answer: the model {cause}")
            logger.warning("The answer is cut short: the model %s.", cause)


def _events(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each event's data. Lines are split as bytes, since JSON may hold U+2028 unescaped."""
    rest = b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        yield from (line[5:].strip() for line in lines if line.startswith(b"data:"))
    if rest.startswith(b"data:"):
        yield rest[5:].strip()


def _without_thoughts(pieces: Iterator[str]) -> Iterator[str]:
    """Some servers send a reasoning model's thoughts as the beginning of its answer."""
    opening = ""
    for piece in pieces:
        opening = (opening + piece).lstrip()
        if opening.startswith(_THINKING) and _THOUGHT in opening:
            opening = opening.partition(_THOUGHT)[2].lstrip()
        if not _THINKING.startswith(opening[: len(_THINKING)]):
            yield opening
            yield from pieces
