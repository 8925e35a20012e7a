"""The user's live runs. Each has a private file with its endpoint: a port and a key."""

import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from giveway.files.cache import cache_folder

LOOPBACK = "127.0.0.1"


class Endpoint(NamedTuple):
    process: int
    title: str
    file: str | None
    has_boards: bool
    port: int
    key: str


@contextmanager
def announced(endpoint: Endpoint) -> Iterator[None]:
    path = _folder() / f"{time.time_ns()}-{secrets.token_hex(4)}.json"
    draft = path.with_suffix(".part")
    try:
        with _lock(path):
            with open(draft, "x", encoding="utf-8", opener=_privately) as file:
                json.dump(endpoint._asdict(), file)
            draft.rename(path)
            yield
    finally:
        _withdraw(path)


def endpoints() -> list[Endpoint]:
    """Those of the runs that are going on, the oldest first."""
    found = []
    for path in sorted(_folder().glob("*.json")):
        with suppress(OSError, TypeError, ValueError):  # Another user's, or just withdrawn.
            if _is_held(path):
                found.append(Endpoint(**json.loads(path.read_text(encoding="utf-8"))))
            else:  # Its run was killed, and the port may be anyone's by now.
                _withdraw(path)
    return found


def _folder() -> Path:
    return cache_folder(os.environ.get("GIVEWAY_LIVE") or "live")


def _lock(endpoint: Path) -> FileLock:
    return FileLock(endpoint.with_suffix(".lock"), timeout=0, thread_local=False)


def _is_held(endpoint: Path) -> bool:
    try:
        with _lock(endpoint):
            return False
    except Timeout:
        return True


def _withdraw(endpoint: Path) -> None:
    for path in endpoint, endpoint.with_suffix(".lock"):
        with suppress(OSError):
            path.unlink()


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
