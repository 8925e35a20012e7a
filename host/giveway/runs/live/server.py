"""Serving a live run's API. Until a client needs FastAPI, this costs the run a sleeping thread."""

import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from giveway.links.announcements import LOOPBACK, announced
from giveway.runs.live.acceptor import Acceptor
from giveway.runs.live.commands import Commands
from giveway.runs.live.limits import MAX_CONNECTIONS
from giveway.runs.live.listening import listening_socket, local_url, new_token
from giveway.runs.live.registry import Endpoint
from giveway.runs.live.view import RunView

if TYPE_CHECKING:
    from giveway.runs.live.http_server import HttpServer


@contextmanager
def serving(run: RunView, host: str, port: int, preload: bool) -> Iterator[Endpoint]:
    """Serve a run, and announce it to this user's other processes.

    FastAPI is loaded at the first request that is not a stop, or with `preload` before the block.
    """
    spec, token, commands = run.simulation.spec, new_token(), Commands(run)
    title = f"{spec.method} on {spec.world.name}, {Path(run.on).name}"
    file = str(run.recorder.path.resolve()) if run.recorder else None
    server = _LazyServer(commands, token)
    with ExitStack() as stack:
        stack.callback(server.close)
        urls = []
        for address in (host, port), (LOOPBACK, 0):
            listener = stack.enter_context(listening_socket(*address))
            stack.callback(Acceptor(listener, commands, token, server.take).close)
            urls.append(local_url(listener))
        stack.callback(setattr, commands, "is_over", True)
        is_fleet = run.fleet is not None or spec.serves
        endpoint = Endpoint(os.getpid(), title, file, is_fleet, urls[0], token, urls[1])
        stack.enter_context(announced(endpoint._asdict()))
        if preload:
            server.loading().result()
        yield endpoint


class _LazyServer:
    """The HTTP server, loaded in another thread when it is first needed."""

    def __init__(self, commands: Commands, token: str) -> None:
        self._commands = commands
        self._token = token
        self._room = threading.Semaphore(MAX_CONNECTIONS)
        self._lock = threading.Lock()
        self._loading: Future[HttpServer] | None = None

    def loading(self) -> "Future[HttpServer]":
        with self._lock:
            if not self._loading:
                loader = ThreadPoolExecutor(1, "API loader")
                self._loading = loader.submit(self._load)
                loader.shutdown(wait=False)
            return self._loading

    def take(self, connection: socket.socket, received: bytes) -> bool:
        """Serve a connection from which so much has been read, if there is room for it."""
        if not self._room.acquire(blocking=False):
            return False
        self.loading().add_done_callback(
            lambda loaded: loaded.result().serve(connection, received, self._room.release)
        )
        return True

    def close(self) -> None:
        if self._loading:
            self._loading.add_done_callback(lambda loaded: loaded.result().close())

    def _load(self) -> "HttpServer":
        from giveway.runs.live.app import create_app
        from giveway.runs.live.http_server import HttpServer
        from giveway.runs.live.pacing import Pacer

        pacer = Pacer()
        return HttpServer(create_app(self._commands, self._token, pacer), pacer)
