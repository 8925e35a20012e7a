"""Bringing one board's files up to date, in an order that can be cut off anywhere and repeated.

First main.py and the build's number go, so that nothing half installed ever starts. Then any
watchdog is disarmed, and the files are copied, those two last. An owner's file is at most renamed.
"""

import time
import zlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass

from giveway.deploy import mpremote
from giveway.deploy.firmware import BUILD_MODULE, SETTINGS_FILE
from giveway.deploy.interrupting import BoardLostError, stop_program
from giveway.deploy.probe import PROBE, Probe, printed_value
from giveway.files.text import quoted
from giveway.fleet.firmware.build import FIRMWARE, MAIN
from giveway.fleet.firmware.linker import CORE
from giveway.links import deadlines
from giveway.links.link import SerialLink
from giveway.links.ports import tracker

_INVENTORY = f"""
import binascii, os
def visit(path):
    try:
        is_folder = os.stat(path)[0] & 0x4000
    except OSError:
        return
    if is_folder:
        for name in os.listdir(path):
            visit(path + '/' + name)
        return
    crc = 0
    with open(path, 'rb') as file:
        while chunk := file.read(512):
            crc = binascii.crc32(chunk, crc)
    found[path[1:]] = crc
found = {{}}
for name in 'lib/{FIRMWARE}', 'lib/{CORE}', '{SETTINGS_FILE}':
    visit('/' + name)
for name in os.listdir('/'):
    if name.lower()[:4] in ('main', 'boot') and name.lower().endswith('.py'):
        visit('/' + name)
print('@' * 2, (found, os.getcwd() if hasattr(os, 'getcwd') else '/'))
print('--')
"""

# Other chips need a hard reset for this. That would offer a Pololu robot's drive to the computer
# again, which would then mount it while we write. The address clears bits of WATCHDOG_CTRL.
_DISARM_RP2040_WATCHDOG = "machine.mem32[0x4005b000] = 1 << 30\n"


@dataclass(frozen=True)
class Inventory:
    """What a board is, and what it holds."""

    probe: Probe
    files: Mapping[str, int]  # The CRC-32 of each that is ours, or is named like main or boot.
    boot_fault: str | None  # How its boot.py keeps main.py from starting, if it does.


def take_inventory(port: str) -> Inventory:
    """Stop the board's program, let its boot.py run, and list its files."""
    try:
        return _take_inventory(port)
    except BoardLostError:  # The interrupted program's watchdog may have fired.
        return _take_inventory(_await_port(port))


def _take_inventory(port: str) -> Inventory:
    # Before any hard reset: on native USB, a board has no port until its boot.py ends.
    has_booted = stop_program(port, deadlines.BOOT_S)
    printed = mpremote.run_scripts(port, [_INVENTORY + PROBE], deadlines.QUICK_COMMAND_S)
    probe = mpremote.required_probe(port, printed)
    match printed_value(printed.rpartition("\n--\n")[0]):
        case dict(files), str(folder):
            fault = None if folder == "/" else f"changes the working folder to {quoted(folder)}"
            fault = fault if has_booted else f"does not end within {deadlines.BOOT_S:g} s"
            return Inventory(probe, files, fault if "boot.py" in map(str.lower, files) else None)
    raise BoardLostError(port, "its list of files arrived damaged.", "Try another cable.")


def _await_port(port: str) -> str:
    with closing(SerialLink(port, timeout_s=deadlines.START_UP_S + deadlines.BOOT_S)):
        return port


class Installation:
    """The changes that give one board these files. `port` follows the board through resets."""

    def __init__(self, port: str, inventory: Inventory, files: Mapping[str, bytes]) -> None:
        self.port = port
        self._find_port = tracker(port)
        self._inventory, present = inventory, inventory.files
        self._is_rp2040 = inventory.probe.chip == "RP2040"
        self._stale = [name for name in present if name.startswith("lib/") and name not in files]
        last = [name for name in files if name.startswith(BUILD_MODULE)] + ["main.py"]
        changed = [name for name, data in files.items() if present.get(name) != zlib.crc32(data)]
        names = [name for name in changed if name not in last] + last
        is_current = not (changed or self._stale or inventory.boot_fault)
        self.copied = {} if is_current else {name: files[name] for name in names}
        self.kept_as: dict[str, str] = {}  # The new names of the owner's "main" and "boot".

    def perform(self) -> None:
        """Make the changes, and end with a hard reset, which starts main.py."""
        if self.copied:
            script, then_reset = self._preamble() + self._clearing(), not self._is_rp2040
            mpremote.execute(self.port, script, deadlines.QUICK_COMMAND_S, then_reset)
            self.await_return()
            mpremote.copy(self.port, self.copied, self._preamble())
        else:
            mpremote.restart(self.port)
        self.await_return()

    def await_return(self) -> None:
        """Wait for the port. Boards that restart together may get each other's port names."""
        give_up = time.monotonic() + deadlines.START_UP_S + deadlines.BOOT_S
        while not (port := self._find_port()) and time.monotonic() < give_up:
            time.sleep(0.1)
        self.port = _await_port(port or self.port)

    def _preamble(self) -> str:
        """Code that refuses to run on any other board."""
        unique_id = bytes.fromhex(self._inventory.probe.id)
        size = len(unique_id)
        return (
            "import machine, os\n"
            f"if (machine.unique_id() + bytes({size}))[:{size}] != {unique_id!r}:\n"
            "    raise OSError('another board has taken this port; run giveway flash again')\n"
        ) + _DISARM_RP2040_WATCHDOG * self._is_rp2040

    def _clearing(self) -> str:
        """Code that renames the owner's files that are in the way, and removes ours."""
        present = self._inventory.files
        names = {name.lower(): name for name in present}  # FAT knows no letter case.
        removed = [name for name in present if name.startswith(BUILD_MODULE)] + self._stale
        if self._inventory.boot_fault:
            self.kept_as["boot"] = f"boot_kept_{_free_number('boot', names)}.py"
        number = _free_number("main", names)
        if "main.py" not in names:  # An interrupted flash may not have said where it went.
            if last_kept := names.get(f"main_kept_{number - 1}.py"):
                self.kept_as["main"] = last_kept
        elif present[names["main.py"]] == zlib.crc32(MAIN.encode()):
            removed.insert(0, names["main.py"])
        else:
            self.kept_as["main"] = f"main_kept_{number}.py"
        script = "".join(
            f"os.rename({'/' + names[f'{stem}.py']!r}, '/{kept}')\n"
            for stem, kept in self.kept_as.items()
            if f"{stem}.py" in names
        )
        return script + "".join(f"os.remove({'/' + name!r})\n" for name in dict.fromkeys(removed))


def _free_number(stem: str, names: Mapping[str, str]) -> int:
    number = 1
    while f"{stem}_kept_{number}.py" in names:
        number += 1
    return number
