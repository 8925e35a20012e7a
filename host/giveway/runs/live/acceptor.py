"""Accepting the API's connections. A stop is carried out from here, and waits for nothing else.

Every other connection is handed to the HTTP server, which the first of them has to load.
"""

import json
import re
import selectors
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from http import HTTPStatus
from typing import NamedTuple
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
_ACCEPTS_AT_ONCE = 32
# Closing a connection with a body unread resets it, and the client may then lose the response.
_MOST_REFUSED = 64
_LINGER_S = 1.0


class _Arrival(NamedTuple):
    """A connection whose first request's head has not come in whole."""

    deadline: float
    received: bytearray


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
        self._refused: deque[socket.socket] = deque()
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
        self._selector.close()
        for each in *self._arrivals, *self._refused, self._closing, self._closed:
            each.close()

    def _serve(self) -> None:
        while True:
            ready = {key.fileobj for key, _ in self._selector.select(self._drop_overdue())}
            if self._closed in ready:
                return
            for connection in [each for each in self._arrivals if each in ready]:
                if _read_head(connection, received := self._arrivals[connection].received):
                    self._route(self._release(connection), bytes(received))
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
        """Take the waiting connections, with few system calls for each, as a stop may be next."""
        for _ in range(_ACCEPTS_AT_ONCE):
            try:
                connection, received = self._listener.accept()[0], bytearray()
            except BlockingIOError:
                return
            except OSError:  # The caller has left, or this process is out of file descriptors.
                time.sleep(0.001)
                return
            connection.setblocking(False)
            if _read_head(connection, received):
                self._route(connection, bytes(received))
            else:
                deadline = time.monotonic() + limits.HEAD_TIMEOUT_S
                self._arrivals[connection] = _Arrival(deadline, received)
                self._selector.register(connection, selectors.EVENT_READ)

    def _route(self, connection: socket.socket, received: bytes) -> None:
        stop, authorization = _STOP.match(received), _AUTHORIZATION.search(received)
        is_stop = stop and authorization and has_token(authorization[1], self._token)
        if not received:
            connection.close()
        elif stop and is_stop and self._stops.acquire(blocking=False):
            query = parse_qs((stop[1] or b"").decode(errors="replace"))
            cause = query.get("cause", [""])[-1]
            threading.Thread(target=self._stop, args=(connection, cause), daemon=True).start()
        elif not self._hand_over(connection, received):
            _answer(connection, *failure_response(_BUSY))
            self._refused.append(connection)
            if len(self._refused) > _MOST_REFUSED:
                self._refused.popleft().close()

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


def _read_head(connection: socket.socket, received: bytearray) -> bool:
    """Read on, and return whether that is done. If the client has left, nothing is kept."""
    fresh = b""
    try:
        fresh = connection.recv(limits.MAX_HEAD_BYTES)
    except BlockingIOError:
        return False
    except OSError:
        pass
    received[:] = received + fresh if fresh else b""
    return not fresh or len(received) > limits.MAX_HEAD_BYTES or bool(_END_OF_HEAD.search(received))


def _answer(connection: socket.socket, body: bytes, status: int) -> None:
    """Send the only response of a connection."""
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
        f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
    )
    with suppress(OSError):
        connection.sendall(head.encode() + body)
        connection.shutdown(socket.SHUT_WR)
