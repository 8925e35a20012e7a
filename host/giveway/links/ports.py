"""The serial ports of this computer, and what their USB IDs say about them. None is opened here."""

import fnmatch
import os
import string
from collections.abc import Callable
from contextlib import suppress
from glob import glob
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from serial.tools import list_ports

IS_WINDOWS = os.name == "nt"
RP2, ESP32, NANO = "rp2", "esp32", "nano-esp32"


class Make(NamedTuple):
    """A kind of board, as far as its USB ID tells."""

    name: str
    family: str
    has_micropython: bool | None  # None: the ID does not tell, nor even that it is a board.


_CP210X = 0x10C4, 0xEA60
_MAKES = {
    (0x2E8A, 0x0005): Make("Raspberry Pi Pico or another RP2 board", RP2, True),
    (0x1FFB, 0x2043): Make("Pololu 3pi+ 2040", RP2, True),
    (0x1FFB, 0x2044): Make("Pololu Zumo 2040", RP2, True),
    (0x1B4F, 0x0046): Make("SparkFun XRP", RP2, True),
    (0x2341, 0x056B): Make("Arduino Nano ESP32 or Alvik", NANO, True),
    (0x303A, 0x4001): Make("ESP32-S2 or S3", ESP32, True),
    (0x2E8A, 0x000A): Make("RP2040 with a C program", RP2, False),
    (0x2E8A, 0x0009): Make("RP2350 with a C program", RP2, False),
    (0x2341, 0x0070): Make("Arduino Nano ESP32 with a sketch", NANO, False),
    (0x303A, 0x1001): Make("ESP32's USB-Serial/JTAG", ESP32, None),
    _CP210X: Make("CP210x USB bridge", ESP32, None),
    (0x1A86, 0x7523): Make("CH340 USB bridge", ESP32, None),
    (0x1A86, 0x55D4): Make("CH9102 USB bridge", ESP32, None),
}


def canonical(port: str) -> str:
    """Return one spelling for all the names of a port, to compare them by."""
    if "://" in port:
        return port
    if IS_WINDOWS:  # `realpath` would open the port, which can reset a board.
        return port.removeprefix("\\\\.\\").upper()
    with suppress(OSError):  # A symlink can vanish midway, as its board is unplugged.
        port = realpath(port)
    return port.replace("/dev/tty.", "/dev/cu.")  # macOS has both for each port.


def is_cp210x(port: str) -> bool:
    ids = {canonical(each.device): each.vid for each in list_ports.comports()}
    return ids.get(canonical(port)) == _CP210X[0]


def usb_ports() -> dict[str, Make]:
    return {
        port.device: _MAKES.get((port.vid, port.pid or 0))
        or Make(f"USB device {port.vid:04x}:{port.pid or 0:04x}", "", None)
        for port in sorted(list_ports.comports())
        if port.vid is not None
    }


def searchable_ports(pattern: str | None) -> list[str]:
    """Return the ports that match a pattern, or without one, those of known kinds of board."""
    if pattern and IS_WINDOWS:  # Its ports are not files.
        return sorted(fnmatch.filter((each.device for each in list_ports.comports()), pattern))
    if pattern:
        return sorted(glob(pattern))  # noqa: PTH207
    return [port for port, make in usb_ports().items() if make.has_micropython]


def tracker(port: str) -> Callable[[], str | None]:
    """Return a function that gives the current name of the port in this one's USB socket."""

    def sockets() -> dict[str, str]:
        return {each.location: each.device for each in list_ports.comports() if each.location}

    real = canonical(port)
    socket = next((where for where, name in sockets().items() if canonical(name) == real), None)
    return lambda: sockets().get(socket) if socket else port


def drives_with(name: str) -> list[Path]:
    """Return the removable drives that have this name at their top. Some boards appear as one."""
    roots = "/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*"
    patterns = [f"{letter}:" for letter in string.ascii_uppercase[3:]] if IS_WINDOWS else roots
    return [Path(found).parent for root in patterns for found in glob(f"{root}/{name}")]  # noqa: PTH207
