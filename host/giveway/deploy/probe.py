"""What a board says about itself at its REPL, and whether the firmware can run there."""

import ast
from typing import Any, NamedTuple

from giveway.errors import RunError
from giveway.files.text import printable
from giveway.fleet.firmware.linker import expression
from giveway_core.messages import ID_WORDS

# One short line, so that it can be typed. Its echo does not hold the mark.
PROBE = (
    "import sys,os,machine;i=sys.implementation;print('@'*2,(machine.unique_id(),i.version[:3],"
    "getattr(i,'_mpy',0),os.uname().machine if hasattr(os,'uname') else i._machine))"
)
MARK = "@@ "
_MPY_VERSION = 6, 3  # What mpy-cross writes, and MicroPython loads since 1.23.

# The names of MicroPython's own builds, by the board's name. Longer names come first.
_IMAGES = {
    "Pololu 3pi+ 2040": "POLOLU_3PI_2040_ROBOT",
    "Pololu Zumo 2040": "POLOLU_ZUMO_2040_ROBOT",
    "Arduino Nano ESP32": "ARDUINO_NANO_ESP32",
    "Raspberry Pi Pico W": "RPI_PICO_W",
    "Raspberry Pi Pico": "RPI_PICO",
}

# Indexed by the architecture field of `sys.implementation._mpy`.
_ARCHITECTURES = (
    *(None, "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"),
    *("xtensa", "xtensawin", "rv32imc", "rv64imc", None, None, None),
)


class Probe(NamedTuple):
    """A board's answer to `PROBE`."""

    id: str
    version: tuple[int, ...]
    mpy: int
    chip: str
    board: str = ""

    @property
    def micropython(self) -> str:
        return ".".join(map(str, self.version))

    def architecture(self) -> str | None:
        """The `-march` for mpy-cross, or None for a later MicroPython, which gets the source.

        Raises `RunError` for one that cannot run the firmware. Compilers before 1.23 reject its
        source.
        """
        mpy_version = self.mpy & 255, self.mpy >> 8 & 3
        if mpy_version < _MPY_VERSION:
            raise RunError(f"its MicroPython, {self.micropython}, is too old.", self._upgrade())
        march = _ARCHITECTURES[(self.mpy >> 10) & 15]
        if not march:
            raise RunError(
                "its MicroPython cannot run native code, which the firmware needs.",
                "Install a build that has the viper emitter.",
            )
        return march if mpy_version == _MPY_VERSION else None

    def _upgrade(self) -> str:
        images = (image for name, image in _IMAGES.items() if self.board.startswith(name))
        return (
            "Copy its files to this computer, and install 1.23 or later: the image "
            f"{next(images, 'for this board')} from micropython.org/download."
        )


def printed_value(text: str) -> Any:
    """The last value that was printed after the mark."""
    try:
        return ast.literal_eval(expression(text.rpartition(MARK)[2].splitlines()[0].strip()))
    except (IndexError, SyntaxError, ValueError):
        return None


def read_probe(text: str) -> Probe | None:
    """Find the answer to `PROBE` in what a board has printed."""
    match printed_value(text):
        case bytes(unique_id), (int(major), int(minor), int(patch)), int(mpy), str(name):
            padded = unique_id.ljust(2 * ID_WORDS, b"\0")[: 2 * ID_WORDS]
            chip = printable(name.split(" with ")[-1].split(" [")[0][:40])
            return Probe(padded.hex(), (major, minor, patch), mpy, chip, printable(name[:80]))
    return None
