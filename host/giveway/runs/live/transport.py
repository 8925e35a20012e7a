"""Sending requests to a run's API with the standard library, and raising its refusals."""

import json
import selectors
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib.parse import urlencode, urlsplit

from giveway.errors import InputError, RunError
from giveway.files.text import quoted
from giveway.runs.live.failures import GoneError, SilentError, reported_error
from giveway.runs.live.limits import KEEP_ALIVE_S

TIMEOUT_S = 15.0


class Transport:
    """Keeps one connection open. Threads may share it, and none waits for another's request."""

    def __init__(self, url: str, token: str, name: str | None = None) -> None:
        try:
            parts = urlsplit(url)
            self._address = parts.hostname or "", parts.port
            is_valid = parts.scheme == "http" and url.isprintable() and parts.hostname
        except ValueError:
            is_valid = False
        if not is_valid or " " in url:
            raise InputError(f"{quoted(url)} is not a run's URL.", "Give http://HOST:PORT.")
        if not (token.isascii() and token.strip().isprintable()):
            raise InputError("The token has characters that no token has.", "Copy it again.")
        self._headers = {"Authorization": f"Bearer {token.strip()}"}
        self._name = name or f"The run at {url}"
        self._lock = threading.Lock()
        self._idle: tuple[HTTPConnection, float] | None = None

    def request(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, object] | None = None,
        timeout_s: float = TIMEOUT_S,
    ) -> bytes:
        """Return the body of the response. The query's values of None are left out."""
        connection = self._take_idle() or HTTPConnection(*self._address)
        with self._explaining(connection):
            answer = self._send(connection, method, path, body, query, timeout_s).read()
        self._keep(connection)
        return answer

    @contextmanager
    def alone(
        self, method: str, path: str, query: Mapping[str, object], timeout_s: float = TIMEOUT_S
    ) -> Iterator[HTTPResponse]:
        """Make a request on a new connection, and yield the response unread."""
        connection = HTTPConnection(*self._address)
        with (
            self._explaining(connection),
            self._send(connection, method, path, None, query, timeout_s) as response,
        ):
            yield response
        connection.close()

    def close(self) -> None:
        self._keep(None)

    def _send(
        self,
        connection: HTTPConnection,
        method: str,
        path: str,
        body: object,
        query: Mapping[str, object] | None,
        timeout_s: float,
    ) -> HTTPResponse:
        connection.timeout = timeout_s
        if connection.sock:
            connection.sock.settimeout(timeout_s)
        if given := {name: value for name, value in (query or {}).items() if value is not None}:
            path += f"?{urlencode(given, doseq=True, errors='replace')}"
        content = None if body is None else json.dumps(body, default=_plain).encode()
        connection.request(method, f"/api{path}", content, self._headers)
        response = connection.getresponse()
        if response.status < 300:
            return response
        unknown = RunError(f"{self._name} answered with status {response.status}.")
        raise reported_error(response.read()) or unknown

    @contextmanager
    def _explaining(self, connection: HTTPConnection) -> Iterator[None]:
        """Close the connection if the block fails, and say what became of the run."""
        try:
            try:
                yield
            except BaseException:
                connection.close()
                raise
        except TimeoutError:
            remedy = "If it is suspended, continue it or end it."
            raise SilentError(f"{self._name} does not answer.", remedy) from None
        except (OSError, HTTPException):
            raise GoneError(f"{self._name} has ended, or cannot be reached.") from None

    def _take_idle(self) -> HTTPConnection | None:
        """Return the kept connection, unless the server has closed it or may be about to."""
        with self._lock:
            idle, self._idle = self._idle, None
        if not idle:
            return None
        connection, since = idle
        with selectors.DefaultSelector() as selector:
            selector.register(connection.sock, selectors.EVENT_READ)
            if not selector.select(0) and time.monotonic() - since < KEEP_ALIVE_S / 2:
                return connection
        connection.close()
        return None

    def _keep(self, connection: HTTPConnection | None) -> None:
        fresh = (connection, time.monotonic()) if connection and connection.sock else None
        with self._lock:
            replaced, self._idle = self._idle, fresh
        if replaced:
            replaced[0].close()


def _plain(value: object) -> object:
    """Let NumPy's numbers and arrays stand for cells."""
    if not hasattr(value, "tolist"):
        raise InputError(f"{quoted(value)} cannot be sent as JSON.")
    return value.tolist()
