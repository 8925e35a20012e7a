"""How this user's processes find each other's servers: a private file for each, kept locked."""

import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from giveway.files.atomic import write_atomically
from giveway.files.cache import cache_folder

LOOPBACK = "127.0.0.1"


@contextmanager
def loopback_server(serve: Callable[[socket.socket], None]) -> Iterator[int]:
    """Call `serve` in a new thread for each connection to a free port, and yield that port."""
    closed = threading.Event()

    def accept() -> None:
        with suppress(OSError):
            while True:
                connection = server.accept()[0]
                if closed.is_set():
                    connection.close()
                    return
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=serve, args=(connection,), daemon=True).start()

    with socket.create_server((LOOPBACK, 0)) as server:
        port = server.getsockname()[1]
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield port
        finally:
            closed.set()
            with suppress(OSError):  # Closing a socket does not wake the thread that accepts.
                connect(port, 1).close()


def connect(port: int, timeout_s: float) -> socket.socket:
    connection = socket.create_connection((LOOPBACK, port), timeout_s)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


@contextmanager
def announced(record: Mapping[str, Any], topic: str = "") -> Iterator[None]:
    """Publish a record for as long as the block, and this process, last. Raises `OSError`."""
    path = _folder(topic) / f"{time.time_ns()}-{secrets.token_hex(4)}.json"
    try:
        with _lock(path):
            write_atomically(path, json.dumps(record), is_private=True)
            yield
    finally:
        _withdraw(path)


def announcements(topic: str = "") -> list[dict[str, Any]]:
    """Return the records of the processes that are alive, the oldest first."""
    found = []
    for path in sorted(_folder(topic).glob("*.json")):
        with suppress(OSError, ValueError):  # Another user's, or just withdrawn.
            if _is_locked(path):
                found.append(json.loads(path.read_text(encoding="utf-8")))
            else:  # Its process was killed, and the port may be anyone's by now.
                _withdraw(path)
    return found


def _folder(topic: str) -> Path:
    return cache_folder(os.environ.get("GIVEWAY_LIVE") or "live", topic)


def _lock(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)


def _is_locked(path: Path) -> bool:
    try:
        with _lock(path):
            return False
    except Timeout:
        return True


def _withdraw(path: Path) -> None:
    for each in path, path.with_suffix(".lock"):
        with suppress(OSError):
            each.unlink()
