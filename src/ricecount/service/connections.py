"""The two things that uvicorn must do differently, and that BentoML has no setting for."""

import asyncio

import uvicorn.config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class Connection(HttpToolsProtocol):
    """Drops a client that never finishes its headers, or never reads its answer. Uvicorn would wait for ever."""

    timeout: float

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._drop_if_still(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_check.cancel()
        super().connection_lost(exc)

    def _drop_if_still(self, before: object) -> None:
        is_clients_turn = self.cycle is None or self.cycle.response_complete or self.flow.write_paused
        state = (self.cycle, self.transport.get_write_buffer_size()) if is_clients_turn else None
        if state and state == before:
            self.transport.abort()
        else:
            self._next_check = self.loop.call_later(self.timeout, self._drop_if_still, state)


def selector_loop(use_subprocess: bool = False) -> type[asyncio.AbstractEventLoop]:
    return asyncio.SelectorEventLoop


def configure_uvicorn(client_timeout: float) -> None:
    Connection.timeout = client_timeout
    uvicorn.config.HTTP_PROTOCOLS["auto"] = f"{__name__}:Connection"
    # On Windows, BentoML asks for "asyncio" and gets a Proactor loop, which cannot listen on an inherited socket.
    uvicorn.config.LOOP_FACTORIES["asyncio"] = f"{__name__}:selector_loop"
