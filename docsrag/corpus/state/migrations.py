"""Bringing a state to the newest format. An older one can be read, but not written, as it is."""

from sqlalchemy import Connection, select, update

from docsrag.core.urls import page_key
from docsrag.corpus.state.schema import pages


def migrate(connection: Connection, version: int) -> None:
    """The new tables have been made already."""
    if version < 2:
        _put_ref_into_keys(connection)


def _put_ref_into_keys(connection: Connection) -> None:
    """Format 1 took the parameter `ref` for one that only tracks, and left it out of a key."""
    query = select(pages.c.corpus, pages.c.key, pages.c.url).where(pages.c.url.ilike("%ref%"))
    for corpus, key, url in connection.execute(query).all():
        if "?" in url and ";" not in url:
            page = (pages.c.corpus == corpus, pages.c.key == key)
            connection.execute(update(pages).where(*page).values(key=page_key(url)))
