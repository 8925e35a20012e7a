"""Compiling the firmware for a board's architecture, and installing it."""

import subprocess
import tempfile
import threading
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mpy_cross

from giveway.deploy import mpremote
from giveway.errors import RunError
from giveway.fleet.firmware.build import (
    FIRMWARE,
    MAIN,
    Sources,
    build_number,
    linked_sources,
    pack_release,
)

BUILD_MODULE = f"lib/{FIRMWARE}/build."
SETTINGS_FILE = "lib/giveway_settings.py"

_compiling = threading.Lock()


def firmware_files(
    architecture: str | None,
    sources: Sources | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, bytes]:
    """The files for a board, by path from its root. With no architecture, modules stay source."""
    identity = f"RELEASE = {pack_release(version('giveway'))}\nBUILD = {build_number()}\n"
    files = {SETTINGS_FILE: f"SETTINGS = {dict(settings or {})!r}\n".encode()}
    for name, text in {**(sources or linked_sources()), f"{FIRMWARE}/build": identity}.items():
        if architecture:
            with _compiling:  # So that boards which are flashed together share the work.
                files[f"lib/{name}.mpy"] = _compiled(name, text, architecture)
        else:
            files[f"lib/{name}.py"] = text.encode()
    return files | {"main.py": MAIN.encode()}


def compile_firmware(architecture: str, folder: Path) -> None:
    """Fill `folder` with the files that go onto the root of a board."""
    for name, data in firmware_files(architecture).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def install_firmware(
    port: str,
    sources: Sources | None = None,
    architecture: str | None = None,
    settings: Mapping[str, Any] | None = None,
    extras: Mapping[str, bytes] | None = None,
) -> None:
    """Copy the firmware to a blank board. For one that holds files, use `flashing.flash`."""
    files = firmware_files(architecture or mpremote.architecture(port), sources, settings)
    mpremote.copy(port, files | {name.lstrip("/"): data for name, data in (extras or {}).items()})


@cache
def _compiled(name: str, text: str, architecture: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="giveway-") as folder:
        target = Path(folder, "module.mpy")
        compiler = mpy_cross.run(
            *(f"-march={architecture}", "-s", f"{name}.py", "-o", str(target), "-"),
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        complaint = compiler.communicate(text.encode())[1].decode()
        if compiler.returncode:
            raise RunError(f"{name} does not compile for {architecture}:\n{complaint}")
        return target.read_bytes()
