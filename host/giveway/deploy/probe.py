"""What a board says about itself at its REPL, and whether the firmware can run there."""

import ast
from typing import Any, NamedTuple

from giveway.errors import RunError
from giveway.fleet.firmware.linker import expression
from giveway_core.messages import ID_WORDS

# One short line, so that it can be typed. Its echo does not hold the mark.
PROBE = (
    "import sys,os,machine;i=sys.implementation;print('@'*2,(machine.unique_id(),i.version[:3],"
    "getattr(i,'_mpy',0),os.uname().machine if hasattr(os,'uname') else i._machine))"
)
MARK = "@@ "
_COMPILED_FOR = 6 | 3 << 8  # .mpy 6.3, which is what mpy-cross writes.
_OLDEST = (1, 20, 0)

# Indexed by the architecture field of `sys.implementation._mpy`.
_ARCHITECTURES = (
    *(None, "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"),
    *("xtensa", "xtensawin", "rv32imc", "rv64imc", None, None, None),
)


class Probe(NamedTuple):
    id: str
    version: tuple[int, ...]
    mpy: int
    chip: str

    @property
    def micropython(self) -> str:
        return ".".join(map(str, self.version))

    def architecture(self) -> str | None:
        """The `-march` for mpy-cross, or None for a board that has to compile the source itself."""
        if self.version < _OLDEST:
            raise RunError(
                f"its MicroPython, {self.micropython}, is too old. Install 1.23 or later."
            )
        march = _ARCHITECTURES[(self.mpy >> 10) & 15]
        if not march:
            raise RunError(
                "its MicroPython cannot run native code, which the firmware needs. "
                "Install a build that has the viper emitter."
            )
        return march if self.mpy & 1023 == _COMPILED_FOR else None


def printed_value(text: str) -> Any:
    """The last value that was printed after the mark."""
    try:
        return ast.literal_eval(expression(text.rpartition(MARK)[2].splitlines()[0].strip()))
    except (IndexError, SyntaxError, ValueError):
        return None


def read_probe(text: str) -> Probe | None:
    match printed_value(text):
        case bytes(unique_id), (int(major), int(minor), int(patch)), int(mpy), str(name):
            padded = unique_id.ljust(2 * ID_WORDS, b"\0")[: 2 * ID_WORDS]
            chip = "".join(filter(str.isprintable, name.split(" with ")[-1].split(" [")[0][:40]))
            return Probe(padded.hex(), (major, minor, patch), mpy, chip)
    return None
