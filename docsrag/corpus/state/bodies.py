"""The pages and listings as they arrived, by URL."""

from typing import Any, NamedTuple

from sqlalchemy import (
    Executable,
    Result,
    bindparam,
    delete,
    select,
)

from docsrag.core.bodies import Body
from docsrag.corpus.state.schema import (
    bodies,
)
from docsrag.corpus.state.tables import Tables


class Validators(NamedTuple):
    """By which a site tells whether a stored body is still current."""

    etag: str = ""
    last_modified: str = ""
    content_type: str = ""


_BODY = (bodies.c.corpus == bindparam("of"), bodies.c.url == bindparam("at"))
_READ_BODY = select(*(c for c in bodies.c if c.name not in ("corpus", "size"))).where(*_BODY)
_READ_VALIDATORS = select(*(bodies.c[name] for name in (*Validators._fields, "size"))).where(*_BODY)
_DELETE_BODY = delete(bodies).where(*_BODY)


class StoredBodies:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def get(self, url: str) -> Body | None:
        found = self._execute(_READ_BODY, url).first()
        return Body(**found._asdict(), stored=True) if found and found.data else None

    def validators(self, url: str, *, need_body: bool) -> Validators:
        found = self._execute(_READ_VALIDATORS, url).first()
        return Validators(*found[:-1]) if found and (found.size or not need_body) else Validators()

    def all_validators(self) -> dict[str, Validators]:
        found = self._tables.connection.execute(
            self._tables.select(bodies, "url", *Validators._fields)
        )
        return {body.url: Validators(*body[1:]) for body in found}

    def keep(self, body: Body, *, with_data: bool) -> None:
        if body.stored:
            return
        self.drop({body.url})
        if not body.cut:
            values = {
                column.name: getattr(body, column.name) for column in _READ_BODY.selected_columns
            }
            values["data"] = body.data if with_data else b""
            self._tables.insert(bodies, **values, size=len(values["data"]))

    def drop(self, urls: set[str]) -> None:
        for url in filter(None, urls):
            self._execute(_DELETE_BODY, url)

    def _execute(self, statement: Executable, url: str) -> Result[Any]:
        return self._tables.connection.execute(statement, {"of": self._tables.name, "at": url})
