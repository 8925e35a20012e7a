import json
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from giveway import Spec, load_world, started

WORLD = Path(__file__).parents[1] / "jobs" / "shop.toml"


class Served:
    """A served run in the twin, which the test advances itself, and raw requests to it."""

    def __init__(self, run, stack):
        self.run, self.endpoint, self._stack = run, run.start_server(), stack
        self.client = stack.enter_context(self.endpoint.client())
        self.address = "127.0.0.1", urlsplit(self.endpoint.url).port
        self.authorization = {"Authorization": f"Bearer {self.endpoint.token}"}

    def open(self, method, path, body=None, headers=None):
        connection = self._stack.enter_context(closing(HTTPConnection(*self.address, timeout=60)))
        connection.request(method, path, body, self.authorization if headers is None else headers)
        return connection.getresponse()

    def ask(self, *request, **options):
        response = self.open(*request, **options)
        return response.status, json.loads(response.read() or "null")

    def connect(self, data=b""):
        connection = self._stack.enter_context(socket.create_connection(self.address, 60))
        connection.sendall(data)
        return connection

    def head(self, line):
        return f"{line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {self.endpoint.token}\r\n\r\n"

    def finish(self, name):
        for _ in range(200):
            if self.run.manager.job(name).has_ended:
                return self.client.job(name)
            self.run.advance(1)
        raise AssertionError(self.client.job(name))


@pytest.fixture
def served():
    with ExitStack() as stack:
        spec = Spec(load_world(WORLD), takes_jobs=True)
        yield Served(stack.enter_context(started(spec)), stack)
