"""The host's radios: each takes packets to the robots, and brings back whatever it hears."""

import socket
from contextlib import suppress
from typing import Protocol

from giveway.errors import RunError
from giveway.links.codec import END, escaped, unescaped
from giveway.links.link import POLL_S, SerialLink
from giveway.links.urls import LinkUrl
from giveway_core.frames import WIRE_BYTES
from giveway_core.packets import MAC_BYTES, RELAYED

EVERYONE = ""  # As a peer.
Arrival = tuple[str, bytes]  # A peer and its packet.


class Carrier(Protocol):
    room: int | None  # For the bytes of unanswered requests. One request always fits.

    def send(self, peer: str, packet: bytes) -> None: ...

    def receive(self) -> list[Arrival]:
        """Whatever has arrived, after waiting `POLL_S` at most."""

    def reopen(self, timeout_s: float) -> None: ...

    def close(self) -> None: ...


class _OnSerial:
    def __init__(self, port: SerialLink) -> None:
        self._port = port
        self._partial = b""

    @property
    def bytes_moved(self) -> int:
        return self._port.bytes_moved

    def reopen(self, timeout_s: float) -> None:
        self._port.reopen(timeout_s)

    def close(self) -> None:
        self._port.close()

    def _chunks(self) -> list[bytes]:
        *chunks, partial = (self._partial + self._port.receive()).split(END)
        self._partial = partial[-WIRE_BYTES:]
        return chunks


class SerialRadio(_OnSerial):
    room: int | None = 1  # Half duplex.

    def send(self, _peer: str, packet: bytes, /) -> None:
        # The last packet's delimiter serves to begin this one, unless it may be another host's.
        self._port.send(escaped(packet)[0 if self._port.is_guest else 1 :])

    def receive(self) -> list[Arrival]:
        return [(EVERYONE, packet) for chunk in self._chunks() if (packet := unescaped(chunk))]


class Gateway(_OnSerial):
    room: int | None = 128  # With their addresses, they fit an ESP32's ring of 260 bytes.
    _MARK = bytes([RELAYED])

    def send(self, peer: str, packet: bytes) -> None:
        address = bytes.fromhex(peer) or b"\xff" * MAC_BYTES
        self._port.send(END + self._MARK + escaped(address + packet)[1:])

    def receive(self) -> list[Arrival]:
        relayed = (unescaped(chunk[1:]) for chunk in self._chunks() if chunk[:1] == self._MARK)
        return [(plain[:MAC_BYTES].hex(), plain[MAC_BYTES:]) for plain in relayed]


class Udp:
    room: int | None = None

    def __init__(self, url: LinkUrl) -> None:
        self.bytes_moved = 0
        self._everyone = url.target, url.port
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._socket.settimeout(POLL_S)
        try:
            self._socket.bind(("127.0.0.1" if url.target.startswith("127.") else "", 0))
        except OSError as error:
            self.close()
            raise RunError(f"{url}: no UDP port can be opened ({error.strerror}).") from None

    def send(self, peer: str, packet: bytes) -> None:
        host, _, port = peer.partition(":")
        with suppress(OSError):  # While the host is off the network, all is simply lost.
            self.bytes_moved += self._socket.sendto(
                packet, (host, int(port)) if peer else self._everyone
            )

    def receive(self) -> list[Arrival]:
        try:
            packet, (host, port) = self._socket.recvfrom(WIRE_BYTES)
        except OSError:
            return []
        self.bytes_moved += len(packet)
        return [(f"{host}:{port}", packet)]

    def reopen(self, timeout_s: float) -> None:
        pass

    def close(self) -> None:
        self._socket.close()
