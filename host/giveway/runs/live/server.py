"""A live run's server. It listens on loopback, for clients that know the endpoint's key."""

import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from giveway.links.announcements import announced, loopback_server
from giveway.runs.live.registry import Endpoint
from giveway.runs.live.view import RunView, ServerState


@contextmanager
def serving(run: RunView) -> Iterator[Endpoint]:
    """Serve and announce a run. Until a client connects, this costs it a sleeping thread."""
    spec, key, state = run.simulation.spec, secrets.token_hex(32), ServerState()

    def serve(connection: socket.socket) -> None:
        from giveway.runs.live import handlers  # Most runs never need it, and it loads slowly.

        handlers.serve(connection, run, key.encode(), state)

    with loopback_server(serve) as port:
        title = f"{spec.method} on {spec.world.name}, {Path(run.on).name}"
        file = str(run.recorder.path.resolve()) if run.recorder else None
        endpoint = Endpoint(os.getpid(), title, file, run.fleet is not None, port, key)
        try:
            with announced(endpoint._asdict()):
                yield endpoint
        finally:
            state.is_closed = True
