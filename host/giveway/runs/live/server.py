"""A live run's server. It listens on loopback, for consoles that know the endpoint's key."""

import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from giveway.runs.live.registry import LOOPBACK, Endpoint, announced

if TYPE_CHECKING:
    from giveway.runs.running import Run


@contextmanager
def serving(run: "Run") -> Iterator[Endpoint]:
    """Until someone comes, this costs the run a sleeping thread."""
    spec, closed = run.simulation.spec, threading.Event()
    with socket.create_server((LOOPBACK, 0)) as server, ExitStack() as stack:
        title = f"{spec.method} on {spec.world.name}, {Path(run.on).name}"
        file = str(run.recorder.path.resolve()) if run.recorder else None
        port, key = server.getsockname()[1], secrets.token_hex(32)
        endpoint = Endpoint(os.getpid(), title, file, run.fleet is not None, port, key)
        threading.Thread(target=_admit, args=(server, run, endpoint, closed), daemon=True).start()
        stack.callback(_close, endpoint, closed)
        stack.enter_context(announced(endpoint))
        yield endpoint


def _admit(server: socket.socket, run: "Run", endpoint: Endpoint, closed: threading.Event) -> None:
    with suppress(OSError):
        while True:
            visitor = server.accept()[0]
            if closed.is_set():
                visitor.close()
                return
            from giveway.runs.live.handlers import serve

            visitor.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(
                target=serve, args=(visitor, run, endpoint, closed), daemon=True
            ).start()


def _close(endpoint: Endpoint, closed: threading.Event) -> None:
    closed.set()
    with suppress(OSError):  # Closing a socket does not wake a thread that is accepting on it.
        socket.create_connection((LOOPBACK, endpoint.port), timeout=1).close()
