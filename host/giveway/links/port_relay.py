"""Sharing a port that only one process can open, so that a stop gets through while a run has it.

Linux and macOS let a second process open a serial port. Windows does not, and nor do most servers
behind pyserial URLs. Whoever opens such a port therefore relays bytes for this user's other
processes, on loopback, whatever its own main thread is doing.
"""

import errno
import hmac
import secrets
import select
import socket
import threading
import time
from contextlib import ExitStack, suppress

from giveway.links import deadlines
from giveway.links.announcements import announced, announcements, connect, loopback_server
from giveway.links.ports import canonical
from giveway.links.serial_device import POLL_S, SerialDevice, Stream, can_share

_TOPIC = "ports"
_KEY_BYTES = 32
_ACCEPTED = b"\0"  # The protocol ignores a stray delimiter.
_BUFFER_BYTES = 4096


def open_stream(name: str, baud: int, is_exclusive: bool) -> Stream:
    """Open a port. Unless `is_exclusive`, this works while another of our processes has it."""
    if can_share(name):
        return SerialDevice(name, baud, is_exclusive)
    if not is_exclusive:
        return SharedStream(name, baud)
    server = RelayServer(name, baud)
    if server.failure:  # Robots that could not be stopped must not start.
        server.close()
        raise OSError(0, f"giveway stop could not reach it: {server.failure}")
    return server


class RelayServer:
    """An open port that also carries the bytes of clients. Everyone reads all that arrives."""

    def __init__(self, name: str, baud: int) -> None:
        self._device = SerialDevice(name, baud)
        self._key = secrets.token_bytes(_KEY_BYTES)
        self._clients: set[socket.socket] = set()
        self._unread = b""  # What clients' threads have read before this process asked for it.
        self._is_closed = False
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._closing = ExitStack()
        self.failure: OSError | None = None  # Why no client can connect, if none can.
        try:
            port = self._closing.enter_context(loopback_server(self._serve))
            record = {"name": canonical(name), "port": port, "key": self._key.hex()}
            self._closing.enter_context(announced(record, _TOPIC))
        except OSError as error:
            self.failure = error

    def write(self, data: bytes) -> None:
        with self._writing:
            self._device.write(data)

    def read(self) -> bytes:
        with self._reading:
            self._receive()
            data, self._unread = self._unread, b""
        return data

    def close(self) -> None:
        self._closing.close()
        with self._reading, self._writing:
            self._is_closed = True
            self._device.close()

    def _receive(self) -> None:
        if data := self._device.read():
            self._unread = self._unread[-_BUFFER_BYTES:] + data
            for client in tuple(self._clients):
                with suppress(OSError):  # One that does not read loses bytes.
                    client.send(data)

    def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError, ValueError):
            client.settimeout(deadlines.STOP_S)
            if not hmac.compare_digest(client.recv(_KEY_BYTES), self._key):
                return
            client.sendall(_ACCEPTED)
            client.setblocking(False)
            self._clients.add(client)
            try:
                while not self._is_closed:
                    self._relay(client)
            finally:
                self._clients.discard(client)

    def _relay(self, client: socket.socket) -> None:
        data = _read_socket(client)
        with self._writing:
            if data and not self._is_closed:
                self._device.write(data)
        if self._reading.acquire(blocking=False):  # Else another thread is reading for everyone.
            try:
                if not self._is_closed:
                    self._receive()
            finally:
                self._reading.release()


class RelayClient:
    """A port that another process, or another thread, has open."""

    def __init__(self, port: int, key: bytes) -> None:
        self._socket = connect(port, deadlines.STOP_S)
        self._socket.sendall(key)
        self._is_accepted = False

    def write(self, data: bytes) -> None:
        # Nothing is queued for a suspended server, which would pass it on when it is out of date.
        if self._is_accepted or self._read(deadlines.STOP_EVERY_S):
            self._socket.sendall(data)

    def read(self) -> bytes:
        return self._read(POLL_S)

    def close(self) -> None:
        self._socket.close()

    def _read(self, timeout_s: float) -> bytes:
        data = _read_socket(self._socket, timeout_s)
        self._is_accepted |= bool(data)
        return data


class SharedStream:
    """A port that is used through whoever has it, or opened if nobody has. That may change."""

    def __init__(self, name: str, baud: int) -> None:
        self._name, self._baud = name, baud
        self._connecting = threading.Lock()
        self._stream: Stream | None = None
        self._connected()

    def write(self, data: bytes) -> None:
        if stream := self._connected():
            try:
                stream.write(data)
            except OSError:
                self.close()

    def read(self) -> bytes:
        if stream := self._stream:
            try:
                return stream.read()
            except (OSError, ValueError):
                self.close()
        time.sleep(POLL_S)
        return b""

    def close(self) -> None:
        with self._connecting:
            stream, self._stream = self._stream, None
            if stream:
                stream.close()

    def _connected(self) -> Stream | None:
        """Return None while the port is changing hands, or another program has it."""
        with self._connecting:
            try:
                self._stream = self._stream or self._client() or RelayServer(self._name, self._baud)
            except OSError as error:
                if error.errno != errno.EBUSY:
                    raise
            return self._stream

    def _client(self) -> RelayClient | None:
        with suppress(OSError):
            for record in announcements(_TOPIC):
                if record["name"] == canonical(self._name):
                    return RelayClient(record["port"], bytes.fromhex(record["key"]))
        return None


def _read_socket(connection: socket.socket, timeout_s: float = POLL_S) -> bytes:
    if not select.select([connection], [], [], timeout_s)[0]:
        return b""
    if not (data := connection.recv(_BUFFER_BYTES)):
        raise ConnectionResetError
    return data
