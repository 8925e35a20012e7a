"""A console and a browser without a screen, for the benchmark, the tests and the screenshots."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from giveway.errors import RunError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_BROWSERS = "chromium", "chromium-browser", "google-chrome"
_QUIET = "--disable-background-networking", "--disable-component-update", "--disable-quic"


@contextmanager
def chromium() -> Iterator["Browser"]:
    """Start the system's Chromium, without a window."""
    program = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if not program:
        raise RunError("Chromium is not on the PATH.", "Run scripts/install-system-packages.")
    try:
        from playwright.sync_api import sync_playwright
    except ModuleNotFoundError:
        raise RunError(
            "Driving a browser needs Playwright.", "Run: pip install playwright"
        ) from None
    with sync_playwright() as playwright:
        options = [*_QUIET, "--disable-gpu"]
        with closing(playwright.chromium.launch(executable_path=program, args=options)) as browser:
            yield browser


@contextmanager
def running_console(*arguments: str | Path, folder: Path | None = None) -> Iterator[str]:
    """Run `giveway monitor`, and yield the address that it prints."""
    command = [sys.executable, "-m", "giveway", "monitor", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder, text=True) as process:
        try:
            assert process.stdout
            if not (line := process.stdout.readline()):
                raise RunError("The console did not start.")
            yield line.split()[-1]
        finally:
            process.terminate()
