"""Byte streams to robots. They may lose or damage anything; the protocol above makes up for it."""

import time
from typing import Protocol

from giveway.errors import RunError
from giveway.links.driver import DEFAULT_BAUD, LinkDriver
from giveway.links.port_relay import open_stream
from giveway.links.serial_device import Stream
from giveway.links.urls import parse_url

_CHECK_CABLE = "Check the board's cable and power."
REOPEN_EVERY_S = 0.1


class LinkLostError(RunError):
    """A port has gone, or cannot be opened. `errno` is the system's reason, if it gave one."""

    def __init__(
        self, cause: str = "its port has gone.", remedy: str = _CHECK_CABLE, errno: int = 0
    ) -> None:
        super().__init__(cause, remedy)
        self.errno = errno


class Link(Protocol):
    """Carries frames to and from one robot."""

    name: str
    driver: LinkDriver

    def claim(self, length: int, seconds: float) -> bool:
        """Whether a request may be sent now, and occupy the medium for so long. Does not block."""

    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """Return whatever has arrived, after waiting `POLL_S` at most."""

    def reopen(self, timeout_s: float) -> None:
        """Wait for a lost port to return, as a USB port does after its board's reset."""

    def close(self) -> None: ...


class SerialLink:
    """One board on a serial port, or behind any pyserial URL.

    Unless it `is_exclusive`, it can be opened while a run has the port. Each may then read what
    was meant for the other.
    """

    def __init__(
        self, port: str, baud: int = DEFAULT_BAUD, timeout_s: float = 0, is_exclusive: bool = True
    ) -> None:
        self.is_exclusive = is_exclusive
        self.name = port
        self.driver = parse_url("serial")
        self.bytes_moved = 0
        self._baud = baud
        self._stream: Stream | None = None
        self._open(timeout_s)

    def claim(self, length: int, seconds: float) -> bool:
        return True

    def send(self, data: bytes) -> None:
        self.bytes_moved += len(data)
        try:
            self._opened().write(data)
        except OSError:
            raise LinkLostError from None

    def receive(self) -> bytes:
        try:
            data = self._opened().read()
        except OSError:
            raise LinkLostError from None
        self.bytes_moved += len(data)
        return data

    def reopen(self, timeout_s: float) -> None:
        self.close()
        try:
            self._open(timeout_s)
        except LinkLostError:
            raise LinkLostError from None

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _opened(self) -> Stream:
        if not self._stream:
            raise LinkLostError
        return self._stream

    def _open(self, timeout_s: float) -> None:
        if not self.name:
            raise LinkLostError
        give_up = time.monotonic() + timeout_s
        while True:
            try:
                self._stream = open_stream(self.name, self._baud, self.is_exclusive)
                return
            except OSError as error:
                if time.monotonic() >= give_up:
                    raise LinkLostError(
                        f"{self.name} cannot be opened ({error.strerror}).",
                        "Check that the board is plugged in, that no other program is using it, "
                        "and that you have permission.",
                        error.errno or 0,
                    ) from None
            time.sleep(REOPEN_EVERY_S)
