"""An open serial port, with the differences between systems evened out."""

import errno
from contextlib import suppress
from typing import Protocol

import serial

from giveway.links import deadlines
from giveway.links.ports import IS_WINDOWS, is_cp210x

POLL_S = 0.0005  # The longest that a read waits.


class Stream(Protocol):
    """Bytes to and from a board. Its methods raise `OSError` once the board's port has gone."""

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Return whatever has arrived, after waiting `POLL_S` at most."""

    def close(self) -> None: ...


class SerialDevice:
    """A serial port or pyserial URL. Opening and closing it do not reset an ESP32."""

    def __init__(self, name: str, baud: int, is_exclusive: bool = True) -> None:
        self._is_exclusive = is_exclusive
        self._is_locked = is_exclusive and can_share(name)
        try:
            self._serial = serial.serial_for_url(
                name,
                baud,
                timeout=POLL_S,
                # That protocol refuses a timeout for writes.
                write_timeout=None if name.startswith("rfc2217:") else deadlines.WRITE_S,
                exclusive=is_exclusive,
                do_not_open=True,
            )
            self._open(name)
        except (OSError, ValueError) as error:
            raise _system_error(error) from None

    def write(self, data: bytes) -> None:
        with suppress(serial.SerialTimeoutException):  # Just one more lost frame.
            self._serial.write(data)

    def read(self) -> bytes:
        first = self._read(1)
        return first and first + self._read(self._serial.in_waiting)

    def close(self) -> None:
        # An ESP32 board resets if DTR drops before RTS. A pty has neither line.
        with suppress(OSError):
            if self._is_exclusive:
                self._serial.rts = False
                self._serial.dtr = False
        with suppress(OSError, ValueError):
            if self._is_locked:  # Else a child that another thread has just forked keeps the lock.
                self._serial.exclusive = False
        self._serial.close()

    def _open(self, name: str) -> None:
        if not (IS_WINDOWS and is_cp210x(name)):
            self._serial.open()
            return
        # Windows' driver for this bridge would raise RTS before DTR, which resets an ESP32.
        self._serial.dtr = self._serial.rts = False
        self._serial.open()
        self._serial.dtr = True
        self._serial.rts = True

    def _read(self, count: int) -> bytes:
        try:
            return self._serial.read(count)
        except serial.SerialException as error:
            # Either another reader was quicker, or the port is gone and `in_waiting` raises.
            if "returned no data" in str(error) and self._serial.in_waiting >= 0:
                return b""
            raise


def can_share(name: str) -> bool:
    """Whether a second process can open this port. Its lock is then only advisory."""
    return not IS_WINDOWS and "://" not in name


def _system_error(error: Exception) -> OSError:
    """Return the system's own error, which pyserial wraps, and on Windows only quotes."""
    if IS_WINDOWS and "PermissionError" in str(error):  # COM ports have no permissions.
        return OSError(errno.EBUSY, "another program has it open")
    reason = getattr(error.__context__, "strerror", None) or str(error)
    return OSError(getattr(error, "errno", None) or 0, reason)
