"""What the state knows of where a link leads, beyond what the rows say."""

from sqlalchemy import inspect

from docsrag.core.pages import DUPLICATE, InnerAnchors, StoredPage
from docsrag.core.urls import page_key
from docsrag.corpus.state.corpus import Corpus
from docsrag.corpus.state.schema import anchors


def inner_anchors(corpus: Corpus, url: str) -> InnerAnchors:
    """Nothing for a page that was stored before there were any."""
    record = _record_at(corpus, url)
    if not record or not inspect(corpus.connection).has_table(anchors.name):
        return {}
    query = corpus.select(anchors, "places").where(anchors.c.key == record.key)
    return corpus.connection.scalar(query) or {}


def equal_page(corpus: Corpus, url: str) -> str:
    """The address of the page that stands for this one, if this one is a duplicate."""
    record = _record_at(corpus, url)
    equals = corpus.live_equals(record) if record and record.state == DUPLICATE else []
    return next((equal.url for equal in filter(None, map(corpus.record, equals))), "")


def _record_at(corpus: Corpus, url: str) -> StoredPage | None:
    key = page_key(url)
    keys = (url, key, key.removesuffix(".html"), f"{key}.html")
    return next(filter(None, map(corpus.record, keys)), None)
