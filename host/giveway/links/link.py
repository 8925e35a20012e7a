"""Byte streams to robots. They may lose or damage anything; the protocol above makes up for it."""

import time
from contextlib import suppress
from errno import EACCES
from typing import Protocol

import serial

from giveway.errors import RunError
from giveway.links import deadlines
from giveway.links.urls import DEFAULT_BAUD, LinkUrl

POLL_S = 0.0005
_CHECK_CABLE = "Check the board's cable and power."


class LinkLostError(RunError):
    """The port is gone."""

    def __init__(self, message: str, errno: int = 0) -> None:
        super().__init__(message)
        self.errno = errno


class Link(Protocol):
    name: str
    url: LinkUrl

    def claim(self, length: int, seconds: float) -> bool:
        """Whether a request may go now, and have the air for so long. Waits `POLL_S` at most."""

    def send(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """Whatever has arrived, after waiting `POLL_S` at most."""

    def reopen(self, timeout_s: float) -> None:
        """Wait for a lost port to return, as a USB port does after its board's reset."""

    def close(self) -> None: ...


class SerialLink:
    """One robot on a serial port, or behind any pyserial URL.

    A guest shares the port with whoever holds it, and each may read what was meant for the other.
    """

    def __init__(
        self, port: str, baud: int = DEFAULT_BAUD, timeout_s: float = 0, is_guest: bool = False
    ) -> None:
        self.is_guest = is_guest
        self.name = port
        self._baud = baud
        self.url = LinkUrl()
        self.bytes_moved = 0
        self._open(timeout_s)

    def claim(self, length: int, seconds: float) -> bool:
        return True

    def send(self, data: bytes) -> None:
        try:
            with suppress(serial.SerialTimeoutException):  # Just one more lost frame.
                self.bytes_moved += len(data)
                self._port.write(data)
        except OSError:
            raise LinkLostError(f"its port has gone. {_CHECK_CABLE}") from None

    def receive(self) -> bytes:
        try:
            first = self._read(1)
            data = first and first + self._read(self._port.in_waiting)
        except OSError:
            raise LinkLostError(f"its port has gone. {_CHECK_CABLE}") from None
        self.bytes_moved += len(data)
        return data

    def reopen(self, timeout_s: float) -> None:
        self.close()
        try:
            self._open(timeout_s)
        except LinkLostError:
            raise self._stays_away(timeout_s) from None

    def close(self) -> None:
        # ESP32 boards reset if DTR drops before RTS. A pty has neither line.
        with suppress(OSError):
            if not self.is_guest:
                self._port.rts = False
                self._port.dtr = False
        self._port.close()

    def _stays_away(self, timeout_s: float) -> LinkLostError:
        return LinkLostError(
            f"its port has gone, and has not come back in {timeout_s:g} s. {_CHECK_CABLE}"
        )

    def _read(self, count: int) -> bytes:
        try:
            return self._port.read(count)
        except serial.SerialException as error:
            # Either another reader was quicker, or the port is gone and `in_waiting` raises.
            if "returned no data" in str(error) and self._port.in_waiting >= 0:
                return b""
            raise

    def _open(self, timeout_s: float) -> None:
        give_up = time.monotonic() + timeout_s
        # That protocol refuses a timeout for writes.
        write_s = None if self.name.startswith("rfc2217:") else deadlines.WRITE_S
        while True:
            try:
                self._port = serial.serial_for_url(
                    self.name,
                    self._baud,
                    timeout=POLL_S,
                    write_timeout=write_s,
                    exclusive=not self.is_guest,
                )
                return
            except (OSError, ValueError) as error:
                if time.monotonic() >= give_up:
                    raise LinkLostError(
                        f"{self.name} cannot be opened ({_cause(error)}). Check that the board is "
                        "plugged in, that no other program is using it, and that you have "
                        "permission.",
                        _number(error),
                    ) from None
            time.sleep(0.1)


def _number(error: Exception) -> int:
    """On Windows, pyserial only quotes the system's error."""
    return getattr(error, "errno", 0) or (EACCES if "PermissionError" in str(error) else 0)


def _cause(error: Exception) -> str:
    """The system's own words, which pyserial wraps in a repetition of the port's name."""
    return getattr(error.__context__, "strerror", None) or str(error)
