"""The command that starts an emulated RP2040, which boots a maker's own MicroPython image."""

import importlib
import struct
import sys
from pathlib import Path

from giveway.emulation.availability import require_linux
from giveway.errors import InputError, needing_extra

_PROCESS = Path(__file__).with_name("rp2040_process.py")
_UF2_MAGIC, _RP2040_FAMILY = b"UF2\nWQ]\x9e", 0xE48BFF56
_UF2_HEADER = struct.Struct("<8s20xI")


def board_command(image: Path) -> list[str]:
    require_linux()
    with needing_extra("rp2040", "An emulated RP2040"):
        importlib.import_module("rp2040py")
    _check(image)
    return [sys.executable, "-P", str(_PROCESS), str(image.absolute())]


def _check(image: Path) -> None:
    remedy = "Name the .uf2 file of a MicroPython build for the RP2040."
    try:
        with image.open("rb") as file:
            magic, family = _UF2_HEADER.unpack(file.read(_UF2_HEADER.size).ljust(_UF2_HEADER.size))
    except OSError as error:
        raise InputError(f"{image} cannot be read ({error.strerror}).", remedy) from None
    if magic != _UF2_MAGIC:
        raise InputError(f"{image} is not a UF2 image.", remedy)
    if family != _RP2040_FAMILY:
        raise InputError(f"{image} is for another chip, such as the RP2350.", remedy)
