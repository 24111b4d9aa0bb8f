"""Connections that are closed if their request does not arrive, as stalled ones would fill up."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

SECONDS_FOR_A_REQUEST = 10


class ImpatientProtocol(H11Protocol):
    """uvicorn's own timeout covers only the wait between requests, and any byte ends it."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._await_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = self.loop.call_later(SECONDS_FOR_A_REQUEST, self._close_unless_busy)

    def _close_unless_busy(self) -> None:
        cycle = self.cycle
        if cycle and not (cycle.response_complete or cycle.more_body):
            self._await_request()
        elif cycle and cycle.response_complete and self.transport.get_write_buffer_size():
            self.transport.close()  # once a slow reader has had the rest
        else:
            self.transport.abort()
