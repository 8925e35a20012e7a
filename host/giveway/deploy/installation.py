"""Bringing one board's files up to date, in an order that can be cut off anywhere and repeated.

First main.py and the build's number go, so that nothing half installed ever starts. A hard reset
then disarms any watchdog. The two come back last. Nothing else outside /lib is touched.
"""

import time
import zlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass

from giveway.deploy import mpremote
from giveway.deploy.firmware import BUILD_MODULE, SETTINGS_FILE
from giveway.deploy.probe import PROBE, Probe, printed_value, read_probe
from giveway.errors import RunError
from giveway.fleet.firmware.build import FIRMWARE, MAIN
from giveway.fleet.firmware.linker import CORE
from giveway.fleet.repl import START_UP_S
from giveway.links.link import SerialLink
from giveway.links.ports import tracker

_QUICK_S = 20.0

_CHECKSUMS = f"""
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
for name in ['lib/{FIRMWARE}', 'lib/{CORE}', '{SETTINGS_FILE}'] + os.listdir('/'):
    if name.startswith('lib/') or name.lower().startswith('main') and name.lower().endswith('.py'):
        visit('/' + name)
print('@' * 2, found)
print('--')
"""


@dataclass(frozen=True)
class Inventory:
    probe: Probe
    files: Mapping[str, int]  # The CRC-32 of each that is ours, or is named like main.py.


def take_inventory(port: str) -> Inventory:
    """This interrupts the board's program."""
    try:
        printed = mpremote.execute(port, _CHECKSUMS + PROBE, _QUICK_S)
    except mpremote.BoardLostError:  # The interrupted program's watchdog may have fired.
        await_port(port)
        printed = mpremote.execute(port, _CHECKSUMS + PROBE, _QUICK_S)
    files, probe = printed_value(printed.rpartition("\n--\n")[0]), read_probe(printed)
    if not (probe and isinstance(files, dict)):
        raise RunError(f"{port}: this board does not answer as MicroPython does. Install that.")
    return Inventory(probe, files)


def await_port(port: str) -> str:
    with closing(SerialLink(port, timeout_s=START_UP_S)):
        return port


class Installation:
    def __init__(self, port: str, inventory: Inventory, files: Mapping[str, bytes]) -> None:
        self.port = port
        self._whereabouts = tracker(port)
        self._id = inventory.probe.id
        self._present = present = inventory.files
        self._stale = [name for name in present if name.startswith("lib/") and name not in files]
        last = [name for name in files if name.startswith(BUILD_MODULE)] + ["main.py"]
        changed = [name for name, data in files.items() if present.get(name) != zlib.crc32(data)]
        names = [name for name in changed if name not in last] + last
        self.copied = {name: files[name] for name in names} if changed or self._stale else {}
        self.main_kept_as: str | None = None

    def perform(self) -> None:
        """It ends with a hard reset, which is what starts main.py."""
        if self.copied:
            mpremote.execute(self.port, self._guard() + self._clearing(), _QUICK_S, then_reset=True)
            self.await_return()
            mpremote.copy(self.port, self.copied, self._guard())
        else:
            mpremote.restart(self.port)
        self.await_return()

    def await_return(self) -> None:
        """Boards that restart together may come back with each other's port names."""
        give_up = time.monotonic() + START_UP_S
        while not (port := self._whereabouts()) and time.monotonic() < give_up:
            time.sleep(0.1)
        self.port = await_port(port or self.port)

    def _guard(self) -> str:
        size = len(self._id) // 2
        return (
            "import machine, os\n"
            f"if (machine.unique_id() + bytes({size}))[:{size}] != {bytes.fromhex(self._id)!r}:\n"
            "    raise OSError('another board has taken this port; run giveway flash again')\n"
        )

    def _clearing(self) -> str:
        names = {name.lower(): name for name in self._present}  # FAT knows no letter case.
        number = 1
        while f"main_kept_{number}.py" in names:
            number += 1
        main, script = names.get("main.py"), ""
        if not main:  # An interrupted flash may not have got to say where it went.
            self.main_kept_as = names.get(f"main_kept_{number - 1}.py")
        elif self._present[main] == zlib.crc32(MAIN.encode()):
            script = f"os.remove({'/' + main!r})\n"
        else:
            self.main_kept_as = f"main_kept_{number}.py"
            script = f"os.rename({'/' + main!r}, '/{self.main_kept_as}')\n"
        builds = [name for name in self._present if name.startswith(BUILD_MODULE)]
        doomed = dict.fromkeys(builds + self._stale)
        return script + "".join(f"os.remove({'/' + name!r})\n" for name in doomed)
