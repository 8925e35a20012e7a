"""Calling a live run's server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from typing import Any

from giveway.errors import RunError
from giveway.links.announcements import connect
from giveway.runs.live.registry import Endpoint, endpoints
from giveway.runs.live.wire import packed, unpacked

TIMEOUT_S = 10.0


class GoneError(RunError):
    """The run has ended."""


class SilentError(RunError):
    """The run is there, but does not answer."""


class RunClient:
    """Connects at its first call, and again after a failure. Threads may share it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._lock = threading.Lock()
        self._connection: Connection | None = None

    def ask(self, name: str, *arguments: object, timeout_s: float = TIMEOUT_S) -> Any:
        """Call a method of the run's `Handlers`."""
        with self._lock:
            try:
                connection = self._connection or self._connect(timeout_s)
                connection.send_bytes(packed([name, *arguments]))
                _await(connection, timeout_s)
                answer, failure = unpacked(connection.recv_bytes())
            except TimeoutError:
                self.close()
                raise SilentError(
                    f"{self._endpoint.title} (process {self._endpoint.process}) does not answer.",
                    "If it is suspended, continue it or end it.",
                ) from None
            except (OSError, EOFError, AuthenticationError):
                self.close()
                raise GoneError(f"{self._endpoint.title} has ended.") from None
        if failure:
            raise RunError(*failure)
        return answer

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _connect(self, timeout_s: float) -> Connection:
        caller = connect(self._endpoint.port, timeout_s)
        caller.setblocking(True)
        self._connection = connection = Connection(caller.detach())
        _await(connection, timeout_s)
        answer_challenge(connection, self._endpoint.key.encode())
        deliver_challenge(connection, self._endpoint.key.encode())
        return connection


def order(endpoint: Endpoint, name: str, *arguments: object, timeout_s: float = TIMEOUT_S) -> Any:
    """Make one call on a connection of its own, so that it queues behind no other."""
    with closing(RunClient(endpoint)) as client:
        return client.ask(name, *arguments, timeout_s=timeout_s)


def stop_live_runs(cause: str) -> list[str]:
    """Stop this user's runs that have boards, all at once, and return their titles.

    Each is held until the stop is cleared in its console. If any could not be stopped, the others
    still are, and a `RunError` names it.
    """
    running = [endpoint for endpoint in endpoints() if endpoint.has_boards]
    with ThreadPoolExecutor(max(1, len(running))) as pool:
        outcomes = [(endpoint, pool.submit(order, endpoint, "stop", cause)) for endpoint in running]
    errors = [outcome.exception() for _, outcome in outcomes]
    failures = [str(error) for error in errors if error and not isinstance(error, GoneError)]
    if failures:
        raise RunError("\n".join(failures))
    return [endpoint.title for endpoint, outcome in outcomes if not outcome.exception()]


def _await(connection: Connection, timeout_s: float) -> None:
    if not connection.poll(timeout_s):
        raise TimeoutError
