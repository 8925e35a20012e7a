"""The host's end of a wireless link, which sends packets to robots and receives theirs."""

from typing import Protocol

from giveway.links.codec import END
from giveway_core.frames import WIRE_BYTES

EVERYONE = ""  # The peer that stands for a broadcast.
Arrival = tuple[str, bytes]  # A sender and its packet.


class Port(Protocol):
    """The serial port of the host's radio or gateway."""

    is_exclusive: bool  # If not, another process may be using it too.
    bytes_moved: int

    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes: ...

    def reopen(self, timeout_s: float) -> None: ...

    def close(self) -> None: ...


class Carrier(Protocol):
    """Sends and receives whole packets. It may lose any."""

    # How many bytes of requests may be unanswered, or None for any number. One always fits.
    window_bytes: int | None

    def send(self, peer: str, packet: bytes) -> None: ...

    def receive(self) -> list[Arrival]:
        """Return whatever has arrived, after waiting `POLL_S` at most."""

    def address_of(self, peer: str) -> bytes:
        """Return a peer's address, as the `address` method of its firmware's radio gives it."""

    def reopen(self, timeout_s: float) -> None: ...

    def close(self) -> None: ...


class SerialCarrier:
    """The common part of carriers whose radio is on a serial port."""

    def __init__(self, port: Port) -> None:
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
        """Return what has arrived between delimiters."""
        *chunks, partial = (self._partial + self._port.receive()).split(END)
        self._partial = partial[-WIRE_BYTES:]
        return chunks
