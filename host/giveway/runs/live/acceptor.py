"""Accepting the API's connections. A stop is carried out from here, and waits for nothing else.

Every other connection is handed to the HTTP server, which the first of them has to load.
"""

import json
import re
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from http import HTTPStatus
from urllib.parse import parse_qs

from giveway.errors import GivewayError
from giveway.runs.live import limits
from giveway.runs.live.commands import Commands
from giveway.runs.live.failures import BusyError, failure_response
from giveway.runs.live.listening import has_token

_STOP = re.compile(rb"POST /api/stop(?:\?(\S*))? HTTP/1\.[01]\r\n")
_AUTHORIZATION = re.compile(rb"\r\nauthorization:([^\r]*)\r\n", re.IGNORECASE)
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_BUSY = BusyError(
    f"The run has {limits.MAX_CONNECTIONS} connections open, which is its limit.",
    "Close some, or try again later.",
)
_LINGER_S = 1.0


@dataclass
class _Arrival:
    """A connection that has not been handed over."""

    deadline: float
    received: bytes = b""
    is_answered: bool = False


class Acceptor:
    """A thread that reads each new connection up to the end of its first request's head.

    `hand_over` takes the connection and what was read, or returns False if it has no room.
    """

    def __init__(
        self,
        listener: socket.socket,
        commands: Commands,
        token: str,
        hand_over: Callable[[socket.socket, bytes], bool],
    ) -> None:
        self._listener = listener
        self._commands = commands
        self._token = token
        self._hand_over = hand_over
        self._arrivals: dict[socket.socket, _Arrival] = {}  # The oldest first.
        self._stops = threading.Semaphore(limits.MAX_STOPS)
        self._selector = selectors.DefaultSelector()
        self._closing, self._closed = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, name="API acceptor", daemon=True)
        listener.setblocking(False)
        for each in listener, self._closed:
            self._selector.register(each, selectors.EVENT_READ)
        self._thread.start()

    def close(self) -> None:
        self._closing.shutdown(socket.SHUT_RDWR)  # A child process may hold a copy of it.
        self._thread.join()
        for each in *self._arrivals, self._selector, self._closing, self._closed:
            each.close()

    def _serve(self) -> None:
        while True:
            ready = {key.fileobj for key, _ in self._selector.select(self._drop_overdue())}
            if self._closed in ready:
                return
            for connection in ready & self._arrivals.keys():
                self._read(connection)
            if self._listener in ready:
                self._accept()

    def _drop_overdue(self) -> float | None:
        """Close the connections that are overdue or too many. Return the time until the next is."""
        while self._arrivals:
            connection, arrival = next(iter(self._arrivals.items()))
            left_s = arrival.deadline - time.monotonic()
            if left_s > 0 and len(self._arrivals) <= limits.MAX_NEW_CONNECTIONS:
                return left_s
            self._release(connection).close()
        return None

    def _accept(self) -> None:
        try:
            connection = self._listener.accept()[0]
        except OSError:  # The caller has left, or this process is out of file descriptors.
            time.sleep(0.001)
            return
        connection.setblocking(False)
        self._arrivals[connection] = _Arrival(time.monotonic() + limits.HEAD_TIMEOUT_S)
        self._selector.register(connection, selectors.EVENT_READ)

    def _read(self, connection: socket.socket) -> None:
        arrival, fresh = self._arrivals[connection], b""
        with suppress(OSError):
            fresh = connection.recv(limits.MAX_HEAD_BYTES)
        arrival.received += fresh
        if not fresh or len(arrival.received) > limits.MAX_HEAD_BYTES + limits.MAX_BODY_BYTES:
            self._release(connection).close()
        elif not arrival.is_answered and (
            _END_OF_HEAD.search(arrival.received) or len(arrival.received) > limits.MAX_HEAD_BYTES
        ):
            self._route(self._release(connection), arrival.received)

    def _route(self, connection: socket.socket, received: bytes) -> None:
        stop, authorization = _STOP.match(received), _AUTHORIZATION.search(received)
        is_stop = stop and authorization and has_token(authorization[1], self._token)
        if stop and is_stop and self._stops.acquire(blocking=False):
            query = parse_qs((stop[1] or b"").decode(errors="replace"))
            cause = query.get("cause", [""])[-1]
            threading.Thread(target=self._stop, args=(connection, cause), daemon=True).start()
        elif not self._hand_over(connection, received):
            _answer(connection, *failure_response(_BUSY))
            deadline = time.monotonic() + limits.HEAD_TIMEOUT_S
            self._arrivals[connection] = _Arrival(deadline, is_answered=True)
            self._selector.register(connection, selectors.EVENT_READ)

    def _release(self, connection: socket.socket) -> socket.socket:
        self._selector.unregister(connection)
        del self._arrivals[connection]
        return connection

    def _stop(self, connection: socket.socket, cause: str) -> None:
        with connection, suppress(OSError):
            try:
                self._commands.stop(cause)
                _answer(connection, json.dumps(asdict(self._commands.status())).encode(), 200)
            except GivewayError as error:
                _answer(connection, *failure_response(error))
            finally:
                self._stops.release()
            connection.settimeout(_LINGER_S)
            connection.recv(limits.MAX_BODY_BYTES)


def _answer(connection: socket.socket, body: bytes, status: int) -> None:
    """Send a last response. Closing with a body unread would reset it, so the caller reads on."""
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
        f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
    )
    with suppress(OSError):
        connection.sendall(head.encode() + body)
        connection.shutdown(socket.SHUT_WR)
