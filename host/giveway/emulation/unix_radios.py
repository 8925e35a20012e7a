"""Runs inside MicroPython's unix port: `machine.UART`, `network`, `socket` and `espnow`.

Each has the part of its documented API, with the errors and limits, that bears on a link.
"""

import errno
import io
import select

_GET_FILENO = 10
_ACCESS_POINT_CHANNEL = 11


class _Transceiver:
    def __init__(self, descriptor: int, mac: bytes) -> None:
        self.descriptor = descriptor
        self.mac = mac
        self.listeners: dict[str, _Listener] = {}
        self._file = open(descriptor, "r+b")  # noqa: SIM115
        self._partial = b""

    def send(self, kind: str, data: object, peer: bytes = b"") -> None:
        raw = bytes(data) if isinstance(data, (bytes, bytearray)) else str(data).encode()
        self._file.write(f"{kind} {peer.hex()} {raw.hex()}\n".encode())

    def drain(self, timeout_ms: int = 0) -> None:
        """Queues fill here, in the order of arrival, and so overflow as if they had filled then."""
        if timeout_ms:
            poller = select.poll()
            poller.register(self.descriptor, select.POLLIN)
            poller.poll(timeout_ms)
        while chunk := self._file.read(256):
            lines = (self._partial + chunk).split(b"\n")
            self._partial = lines.pop()
            for line in lines:
                kind, peer, data = line.decode().split(" ")
                if kind in self.listeners:
                    self.listeners[kind].receive(kind, bytes.fromhex(peer), bytes.fromhex(data))


class _Listener(io.IOBase):
    transceiver: _Transceiver

    def receive(self, kind: str, peer: bytes, data: bytes) -> None:
        raise NotImplementedError

    def ioctl(self, request: int, _argument: int) -> int:
        return self.transceiver.descriptor if request == _GET_FILENO else -errno.EINVAL


class UART(_Listener):
    def __init__(self, id: int, baudrate: int, rxbuf: int = 256, **_pins: int) -> None:
        if id > 1:
            raise ValueError(f"UART({id}) doesn't exist")
        self._ring, self._room = b"", rxbuf
        self.transceiver.listeners["radio"] = self
        self.transceiver.send("baud", baudrate)

    def receive(self, kind: str, peer: bytes, data: bytes) -> None:
        self._ring = (self._ring + data)[: self._room]

    def any(self) -> int:
        self.transceiver.drain()
        return len(self._ring)

    def read(self, count: int = 4096) -> "bytes | None":
        self.transceiver.drain()
        data, self._ring = self._ring[:count], self._ring[count:]
        return data or None

    def write(self, data: bytes) -> int:
        self.transceiver.send("radio", bytes(data))
        return len(data)


class _Station(_Listener):
    PM_NONE, PM_PERFORMANCE = 0, 1

    def __init__(self) -> None:
        self._is_active = False
        self._status = Network.STAT_IDLE
        self._config = {"mac": self.transceiver.mac, "channel": 1, "pm": self.PM_PERFORMANCE}
        self.transceiver.listeners["join"] = self

    def receive(self, kind: str, peer: bytes, data: bytes) -> None:
        faults = {b"refused": Network.STAT_WRONG_PASSWORD, b"absent": Network.STAT_NO_AP_FOUND}
        self._status = faults.get(data, Network.STAT_GOT_IP)
        if data not in faults:
            self.config(channel=_ACCESS_POINT_CHANNEL)

    def active(self, is_active: "bool | None" = None) -> bool:
        if is_active is not None:
            self._is_active = is_active
            self.config()
        return self._is_active

    def config(self, name: str = "", **changes: int) -> object:
        if changes and not self._is_active:
            raise OSError("Wifi Not Started")
        if name:
            return self._config[name]
        self._config.update(changes)
        self.transceiver.send("channel", self._config["channel"] if self._is_active else "")
        self.transceiver.send("saving", self._config["pm"] or "")
        return None

    def connect(self, name: str, password: str = "") -> None:
        if not self._is_active:
            raise OSError("Wifi Not Started")
        self._status = Network.STAT_CONNECTING
        self.transceiver.send("join", password, name.encode())

    def disconnect(self) -> None:
        self._status = Network.STAT_IDLE
        self.transceiver.send("joined", "")

    def status(self) -> int:
        self.transceiver.drain()
        return self._status

    def ifconfig(self) -> "tuple[str, ...]":
        return "127.0.0.1", "255.0.0.0", "127.0.0.1", "127.0.0.1"

    def isconnected(self) -> bool:
        return self.status() == Network.STAT_GOT_IP


class Network:
    STA_IF = 0
    STAT_IDLE, STAT_CONNECTING, STAT_GOT_IP = 1000, 1001, 1010
    STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = 201, 202
    station: _Station

    @staticmethod
    def WLAN(_interface: int = STA_IF) -> _Station:  # noqa: N802
        return Network.station


class _Datagrams(_Listener):
    """It queues one, as a Pico W does up to MicroPython 1.25."""

    def __init__(self, _family: int, _kind: int) -> None:
        self._waiting: tuple[bytes, int] | None = None
        self._is_blocking = True

    def receive(self, kind: str, peer: bytes, data: bytes) -> None:
        self._waiting = self._waiting or (data, int(peer.decode()))

    def setsockopt(self, _level: int, _option: int, _value: int) -> None:
        pass

    def setblocking(self, is_blocking: bool) -> None:
        self._is_blocking = is_blocking

    def bind(self, address: "tuple[str, int]") -> None:
        self.transceiver.listeners["udp"] = self
        self.transceiver.send("port", address[1])

    def recvfrom(self, size: int) -> "tuple[bytes, tuple[str, int]]":
        self.transceiver.drain()
        while self._is_blocking and not self._waiting:
            self.transceiver.drain(-1)
        if not self._waiting:
            raise OSError(errno.EAGAIN)
        (data, port), self._waiting = self._waiting, None
        return data[:size], ("127.0.0.1", port)

    def sendto(self, data: bytes, address: "tuple[str, int]") -> int:
        if address[0] != "127.0.0.1" or not Network.station.isconnected():
            raise OSError(errno.EHOSTUNREACH)
        self.transceiver.send("udp", bytes(data), str(address[1]).encode())
        return len(data)


class Socket:
    AF_INET, SOCK_DGRAM, SOL_SOCKET, SO_REUSEADDR = 2, 2, 1, 4
    socket = _Datagrams

    @staticmethod
    def getaddrinfo(host: str, port: int) -> "list[tuple[int, int, int, str, tuple[str, int]]]":
        return [(Socket.AF_INET, Socket.SOCK_DGRAM, 0, "", (host, port))]


class _EspNow(_Listener):
    _CODES = ("NOT_INIT", "ARG", "NO_MEM", "FULL", "NOT_FOUND", "INTERNAL", "EXIST", "IF")
    _HEADER_BYTES = 13

    def __init__(self) -> None:
        self._size, self._room = 526, 0  # It has no room until it is active.
        self._queue: list[tuple[bytes, bytes]] = []
        self._peers: list[bytes] = []
        self._sent = self._responses = self._failures = self._received = self._dropped = 0
        self.transceiver.listeners["espnow"] = self.transceiver.listeners["sent"] = self

    def receive(self, kind: str, peer: bytes, data: bytes) -> None:
        used = sum(self._HEADER_BYTES + len(packet) for _, packet in self._queue)
        if kind == "sent":
            self._responses += 1
            self._failures += not data
        elif used + self._HEADER_BYTES + len(data) > self._room:
            self._dropped += 1
        else:
            self._received += 1
            self._queue.append((peer, data))

    def config(self, rxbuf: int) -> None:
        self._size = rxbuf

    def active(self, is_active: "bool | None" = None) -> bool:
        if is_active is not None and is_active != bool(self._room):
            self._room, self._queue, self._peers = self._size * is_active, [], []
        return bool(self._room)

    def add_peer(self, mac: bytes) -> None:
        self._refuse("EXIST", self._checked(mac) in self._peers)
        self._refuse("FULL", len(self._peers) == EspNow.MAX_TOTAL_PEER_NUM)
        self._peers.append(bytes(mac))

    def del_peer(self, mac: bytes) -> None:
        self._refuse("NOT_FOUND", self._checked(mac) not in self._peers)
        self._peers.remove(bytes(mac))

    def send(self, mac: bytes, message: bytes, sync: bool = True) -> bool:
        self._refuse("NOT_FOUND", self._checked(mac) not in self._peers)
        self._refuse("ARG", len(message) > EspNow.MAX_DATA_LEN)
        self._refuse("IF", not Network.station.active())
        self._settle(sync)
        failures = self._failures
        self._sent += 1
        self.transceiver.send("espnow", bytes(message), bytes(mac))
        self._settle(sync)
        return self._failures == failures

    def irecv(self, timeout_ms: int = 300_000) -> "tuple[bytes | None, bytearray | None]":
        self._refuse("NOT_INIT", not self._room)
        self.transceiver.drain(0 if self._queue else timeout_ms)
        if not self._queue:
            return None, None
        peer, packet = self._queue.pop(0)
        return peer, bytearray(packet)

    def stats(self) -> "tuple[int, ...]":
        self.transceiver.drain()
        return self._sent, self._responses, self._failures, self._received, self._dropped

    def _settle(self, sync: bool) -> None:
        while sync and self._responses < self._sent:
            self.transceiver.drain(-1)

    def _checked(self, mac: bytes) -> bytes:
        self._refuse("NOT_INIT", not self._room)
        if len(mac) != 6:
            raise ValueError("invalid buffer length")
        return bytes(mac)

    def _refuse(self, name: str, applies: bool) -> None:
        if applies:
            raise OSError(-0x3065 - self._CODES.index(name), "ESP_ERR_ESPNOW_" + name)


class EspNow:
    MAX_DATA_LEN, MAX_TOTAL_PEER_NUM = 250, 20
    only: _EspNow

    @staticmethod
    def ESPNow() -> _EspNow:  # noqa: N802
        return EspNow.only


def idle() -> None:
    """`machine.idle`: wait for input, or for the system's next tick."""
    poller = select.poll()
    for descriptor in 0, _Listener.transceiver.descriptor:
        poller.register(descriptor, select.POLLIN)
    poller.poll(10)


def modules(descriptor: int, mac: bytes) -> "dict[str, object]":
    _Listener.transceiver = _Transceiver(descriptor, mac)
    Network.station, EspNow.only = _Station(), _EspNow()
    return {"network": Network, "socket": Socket, "espnow": EspNow}
