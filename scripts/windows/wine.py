"""Windows Python under Wine, set up once in giveway's cache, with this source tree installed."""

import asyncio
import os
import shutil
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rattler

from giveway.files.cache import cached

PROJECT = Path(__file__).resolve().parents[2]
_LINKER = "x86_64-w64-mingw32-ld"
# Wheels built with Rust call this function, which Wine 8 lacks. An older one does the same job.
_RANDOM_LIBRARY = """LIBRARY bcryptprimitives.dll
EXPORTS
ProcessPrng = advapi32.SystemFunction036
"""


@contextmanager
def windows_python() -> Iterator[tuple[Path, dict[str, str]]]:
    """Yield `python.exe`, and the environment for Wine. On leaving, end what still runs there."""
    if not (shutil.which("wine") and shutil.which(_LINKER)):
        sys.exit("This needs Wine. Run: sudo apt-get install wine wine64 binutils-mingw-w64-x86-64")
    pins = b"".join((PROJECT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    python = cached("windows-python-3.11", _fetch_python)
    packages = cached(f"windows-packages-{zlib.crc32(pins):08x}", _install)
    _install(packages, "--reinstall-package", "giveway", "--no-deps")
    shutil.copy(Path(__file__).with_name("wine_fixes.py"), packages / "sitecustomize.py")
    environment = _environment(cached("wine-prefix", _create_prefix))
    environment["WINEPATH"] = f"{windows_path(python)};{windows_path(python / 'Library/bin')}"
    environment["PYTHONPATH"] = windows_path(packages)
    # The server prints all its state whenever an emulated board's port closes.
    subprocess.run(["wineserver", "--persistent"], env=environment, stderr=subprocess.DEVNULL)
    try:
        yield python / "python.exe", environment
    finally:
        subprocess.run(["wineserver", "--kill"], env=environment)


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def _environment(prefix: Path) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(prefix),
        "LANG": "C.UTF-8",
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        # NumPy needs Microsoft's C library. Nothing needs .NET or Wine's browser.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",
    }


def _fetch_python(folder: Path) -> None:
    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            ["python=3.11"],
            gateway=rattler.Gateway(cache_dir=downloads),
            platforms=["win-64", "noarch"],
        )
        await rattler.install(
            [record for record in records if record.subdir == "win-64"],
            folder,
            cache_dir=downloads,
            platform=rattler.Platform("win-64"),
            show_progress=False,
        )

    downloads = folder / "downloads"
    asyncio.run(fetch())
    shutil.rmtree(downloads)


def _install(folder: Path, *options: str) -> None:
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", str(folder)]
    command += ["--python-platform", "windows", "--python-version", "3.11"]
    subprocess.run([*command, "-c", "constraints.txt", *options, "."], cwd=PROJECT, check=True)


def _create_prefix(prefix: Path) -> None:
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=_environment(prefix), check=True)
    exports = prefix / "bcryptprimitives.def"
    exports.write_text(_RANDOM_LIBRARY, encoding="ascii")
    library = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
    subprocess.run([_LINKER, "--shared", "--entry=0", "-o", library, exports], check=True)
    subprocess.run(["wineserver", "--wait"], env=_environment(prefix), check=True)
