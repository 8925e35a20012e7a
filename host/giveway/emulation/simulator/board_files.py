"""What a simulated robot's board holds besides the firmware: its body, and a chassis library."""

from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from giveway.errors import InputError
from giveway.fleet.chassis_models import MODELS
from giveway.fleet.firmware.linker import link_module

_SOURCES = "giveway.emulation.simulator.on_board"
_PACKAGE = "giveway_body"  # On a board, "giveway" is the folder of saves.


class _Library(NamedTuple):
    name: str  # Of its stand-in, its hardware, and its place in the vendors' folder.
    modules: tuple[str, ...]  # Those that the adapter imports.
    hardware: tuple[str, ...]  # What its own hardware module imports.
    dependencies: tuple[str, ...] = ()


_XRP_MODULES = ("board", "encoded_motor", "imu", "rangefinder", "reflectance")
_LIBRARIES = {
    "xrp": _Library("xrp", tuple(f"XRPLib/{name}" for name in _XRP_MODULES), ("i2c", "pio")),
    "alvik": _Library("alvik", ("arduino_alvik",), ("esp32",), ("ucPack",)),
    "pololu-3pi": _Library("pololu", ("pololu_3pi_2040_robot/robot",), ("i2c", "pio")),
}


def board_files(kinds: Collection[str], vendor: Path | None = None) -> dict[str, bytes]:
    """Return the files for these kinds of chassis, by their paths on a board.

    With `vendor`, the libraries are those in that folder. Otherwise they are stand-ins.
    """
    made = {"boot.py": _source("boot")} | _modules("body", "clock", "senses")
    for kind in sorted(set(kinds)):
        if kind == "pins":
            made |= _hardware("gpio", "pins")
        elif vendor:
            library = _LIBRARIES[kind]
            made |= _hardware("gpio", "clock", library.name, *library.hardware)
            for package in str(MODELS[kind].library), *library.dependencies:
                made |= _vendor_package(vendor / library.name / package)
        else:
            library = _LIBRARIES[kind]
            made |= _modules(f"stand_ins/{library.name}")
            stub = f"from {_PACKAGE}.stand_ins.{library.name} import *\n".encode()
            made |= {f"lib/{module}.py": stub for module in library.modules}
    return made


def wiring(kind: str, has_vendor_library: bool) -> tuple[str, str] | None:
    """Return the package that runs on simulated hardware, if any, and that hardware's module."""
    if kind == "pins":
        return MODELS[kind].adapter, f"{_PACKAGE}.hardware.pins"
    if has_vendor_library:
        return str(MODELS[kind].library), f"{_PACKAGE}.hardware.{_LIBRARIES[kind].name}"
    return None


def _hardware(*names: str) -> dict[str, bytes]:
    return _modules(*(f"hardware/{name}" for name in names))


def _modules(*names: str) -> dict[str, bytes]:
    return {f"lib/{_PACKAGE}/{name}.py": _source(name) for name in names}


def _source(name: str) -> bytes:
    text = files(_SOURCES).joinpath(f"{name}.py").read_text(encoding="utf-8")
    return link_module(text)[0].replace(_SOURCES, _PACKAGE).encode()


def _vendor_package(folder: Path) -> dict[str, bytes]:
    if not folder.is_dir():
        raise InputError(f"{folder} is missing.", "Assemble the folder as docs/emulation.md says.")
    return {
        f"lib/{path.relative_to(folder.parent).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*.py"))
    }
