"""Finds or fetches MicroPython's unix port, and says how to start it as a board."""

import platform
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from giveway.emulation.availability import EmulationUnavailable, require_linux
from giveway.files.cache import cached

_VERSION = "1.29.0"
_STARTUP = Path(__file__).with_name("unix_startup.py")

# Typed at the raw REPL, which older releases of this port lack.
_PROBE = b"""\x01import binascii, os, select, sys, vfs
@micropython.viper
def double(x: int) -> int:
    return x + x
print('suitable', double(21), sys.implementation._mpy & 1023 == 6 | 3 << 8)
\x04\x04"""


def micropython_executable() -> Path:
    """A MicroPython with the viper emitter and .mpy 6.3: the PATH's, or else a fetched one."""
    require_linux()
    on_path = shutil.which("micropython")
    if on_path and _is_suitable(on_path):
        return Path(on_path).absolute()
    if platform.machine() != "x86_64":
        raise EmulationUnavailable(
            f"MicroPython's unix port has no viper emitter for {platform.machine()}. "
            "Use the twin or real boards."
        )
    return cached(f"micropython-{_VERSION}", _fetch) / "bin" / "micropython"


def board_command(heap_bytes: int) -> list[str]:
    return [str(micropython_executable()), "-X", f"heapsize={heap_bytes}", "-i", str(_STARTUP)]


def _is_suitable(executable: str) -> bool:
    try:
        probe = subprocess.run(
            [executable, "-i", "-c", "pass"], input=_PROBE, capture_output=True, timeout=10, env={}
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"OKsuitable 42 True" in probe.stdout


def _fetch(prefix: Path) -> None:
    import asyncio

    from rattler import Gateway, VirtualPackage, install, solve

    downloads = prefix / "downloads"

    async def fetch() -> None:
        records = await solve(
            ["conda-forge"],
            [f"micropython=={_VERSION}"],
            gateway=Gateway(cache_dir=downloads),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, prefix, cache_dir=downloads, show_progress=False)

    try:
        # A thread of its own, because the caller's may have an event loop (a notebook's does).
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, fetch()).result()
    except Exception as error:  # Rattler's errors have no narrower common base.
        raise EmulationUnavailable(
            f"Could not fetch MicroPython {_VERSION} from conda-forge ({error}). "
            "Connect to the network once, or put that release's `micropython` on the PATH."
        ) from error
    shutil.rmtree(downloads)
