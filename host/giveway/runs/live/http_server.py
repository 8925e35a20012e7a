"""Uvicorn, in a thread of its own, serving the connections that the acceptor hands over."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from giveway.runs.live import limits
from giveway.runs.live.pacing import Pacer

FLUSH_S = 0.5  # For the responses that are under way when the run ends.


class HttpServer:
    """An event loop that lasts until the run has ended and its last client has left."""

    def __init__(self, app: ASGIApp, pacer: Pacer) -> None:
        self._pacer = pacer
        self._config = uvicorn.Config(
            app,
            http=H11Protocol,  # Unlike httptools, it limits the size of a request's head.
            ws="none",
            log_config=None,
            proxy_headers=False,
            timeout_keep_alive=limits.KEEP_ALIVE_S,
            h11_max_incomplete_event_size=limits.MAX_HEAD_BYTES,
        )
        self._config.load()
        # Its warnings are about clients' mistakes, and would flood the run's terminal.
        logging.getLogger("uvicorn.error").setLevel(logging.ERROR)
        logging.getLogger("uvicorn.access").setLevel(logging.ERROR)
        self._state = ServerState()
        self._loop = asyncio.new_event_loop()
        self._is_over = asyncio.Event()
        self._connections: set[asyncio.Task[None]] = set()
        threading.Thread(target=self._run, name="API server", daemon=True).start()

    def serve(self, connection: socket.socket, received: bytes, ended: Callable[[], None]) -> None:
        """Serve a connection from which so much has been read, and then call `ended`."""

        def start() -> None:
            task = self._loop.create_task(self._serve(connection, received))
            self._connections.add(task)
            task.add_done_callback(self._connections.discard)
            task.add_done_callback(lambda _: ended())

        self._loop.call_soon_threadsafe(start)

    def close(self) -> None:
        """Let the responses under way finish. Open connections can still read the final state."""
        flushing = asyncio.run_coroutine_threadsafe(self._flush(), self._loop)
        with suppress(TimeoutError):
            flushing.result(FLUSH_S)
        self._loop.call_soon_threadsafe(self._is_over.set)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._outlast_clients())

    async def _outlast_clients(self) -> None:
        await self._is_over.wait()
        await asyncio.gather(*self._connections)

    async def _flush(self) -> None:
        if self._state.tasks:
            await asyncio.wait(self._state.tasks)

    async def _serve(self, connection: socket.socket, received: bytes) -> None:
        await self._pacer.wait_for_turn()
        protocol = _Protocol(self._config, self._state, received)
        with connection, suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self._loop.connect_accepted_socket(lambda: protocol, connection)
            await protocol.is_lost.wait()


class _Protocol(H11Protocol):
    """Uvicorn's HTTP, for a connection whose first bytes have been read already."""

    def __init__(self, config: uvicorn.Config, state: ServerState, received: bytes) -> None:
        super().__init__(config, state, {})
        self._received = received
        self.is_lost = asyncio.Event()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.data_received(self._received)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.is_lost.set()
