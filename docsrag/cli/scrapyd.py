"""Handing corpora to Scrapyd nodes, one job each, through Scrapyd's own API."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import httpx

from docsrag.core.errors import ServiceProblem, UsageProblem
from docsrag.core.services import service_client
from docsrag.core.urls import web_url
from docsrag.corpus.definitions import spider_of
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.database import StateLocation
from docsrag.corpus.state.history import History

logger = logging.getLogger(__name__)

PROJECT = "docsrag"

_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_POLL = 0.25
_SILENCE = 60  # after which a node's jobs count as lost


class Node:
    def __init__(self, url: str) -> None:
        url = url if "://" in url else f"http://{url}"
        self.url = web_url(url).rstrip("/")
        if not self.url:
            raise UsageProblem("Each --scrapyd node should be like http://host:6800.")
        parts = urlsplit(url)
        login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
        self._client = service_client(timeout=30, auth=login)
        self.heard = time.monotonic()

    def call(self, action: str, fields: list[tuple[str, str]], *, post: bool = False) -> Any:
        url, query = f"{self.url}/{action}.json", urlencode(fields)
        try:
            reply = (
                self._client.post(url, content=query, headers=_FORM)
                if post
                else self._client.get(f"{url}?{query}")
            )
            if not reply.is_success:
                raise ServiceProblem(f"{self.url} answered HTTP {reply.status_code}")
            answer = reply.json()
        except (httpx.HTTPError, ValueError) as error:
            raise ServiceProblem(f"{self.url} did not answer: {error}") from None
        if answer.get("status") != "ok":
            raise ServiceProblem(f"{self.url} refused: {answer.get('message')}")
        self.heard = time.monotonic()
        return answer


@dataclass
class _Job:
    name: str
    node: Node
    id: str
    run_before: str


def refresh_on(
    nodes: list[Node], location: StateLocation, names: list[str], fields: list[tuple[str, str]]
) -> Iterator[dict[str, Any]]:
    """Each corpus's outcome, as its job ends."""
    waiting, jobs = list(names), list[_Job]()
    while waiting or jobs:
        if waiting and (node := _least_busy(nodes)):
            before = _last_run(location, waiting[0]).get("id", "")
            spider = spider_of(location, waiting[0])
            order = [("project", PROJECT), ("spider", spider), ("corpus", waiting[0]), *fields]
            try:
                jobs.append(
                    _Job(waiting[0], node, node.call("schedule", order, post=True)["jobid"], before)
                )
                waiting.pop(0)
            except ServiceProblem as problem:
                _leave_out(nodes, node, problem)
            continue
        time.sleep(_POLL)
        for job in [job for job in jobs if _has_ended(job)]:
            jobs.remove(job)
            summary = _last_run(location, job.name)
            if summary.get("id", "") == job.run_before:
                summary = {
                    "name": job.name,
                    "status": "failed",
                    "problems": ["The job made no run; see its log."],
                }
            yield summary | {"node": job.node.url, "job": job.id}


def _least_busy(nodes: list[Node]) -> Node | None:
    """Only a node with no job waiting is chosen, so that a slow site holds up no other."""
    loads = {}
    for node in list(nodes):
        try:
            status = node.call("daemonstatus", [])
            if not status["pending"]:
                loads[node] = status["running"]
        except ServiceProblem as problem:
            _leave_out(nodes, node, problem)
    return min(loads, key=loads.__getitem__, default=None)


def _leave_out(nodes: list[Node], node: Node, problem: ServiceProblem) -> None:
    nodes.remove(node)
    if not nodes:
        raise problem
    logger.warning("%s; the other nodes go on without it.", problem)


def _has_ended(job: _Job) -> bool:
    try:
        return job.node.call("status", [("job", job.id)])["currstate"] not in ("pending", "running")
    except ServiceProblem:
        return time.monotonic() - job.node.heard > _SILENCE


def _last_run(location: StateLocation, name: str) -> dict[str, Any]:
    with Corpus.open(location, name) as corpus:
        return History(corpus).last_summary()
