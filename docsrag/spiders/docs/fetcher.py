"""Fetching a file that is no page: a listing, a twin, a script or an API description."""

from scrapy import Request
from scrapy.http.request import NO_CALLBACK

from docsrag.core.bodies import Body
from docsrag.core.errors import Code, PageError, Stopped, StorageProblem
from docsrag.middlewares.fetching import FOLLOWS, KIND, body_of, error_of
from docsrag.run import Run
from docsrag.run.engine import download


class Fetcher:
    def __init__(self, run: Run) -> None:
        self._run = run

    async def fetch(self, url: str, kind: str = "page") -> Body | PageError:
        request = Request(url, NO_CALLBACK, meta={KIND: kind, FOLLOWS: "site"})
        try:
            body = body_of(await download(self._run.crawler, request))
        except Stopped:
            return PageError(Code.CONNECTION_ERROR)
        except Exception as exception:
            return error_of(exception)
        return body.cut if body.cut and kind != "llms" else body

    def keep(self, body: Body) -> None:
        """Store a file, so that the next run can ask whether it changed."""
        run = self._run
        if run.options.keeps_bodies and (body.etag or body.last_modified):
            try:
                with run.corpus.transaction():
                    run.corpus.bodies.keep(body, with_data=True)
            except StorageProblem as problem:
                run.stop.fail(problem)
