"""Opening the console on the runs of this process. It gets a process of its own."""

import atexit
import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from giveway.runs.running import Run

WATCHABLE_PACE = 6.0
BROWSER_PATIENCE_S = 10.0
PAGE_PATIENCE_S = 2.0  # For an open page to turn to a later run.


class OpenConsole:
    """It shows every run of this process that it is given, and ends with the process."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "giveway", "monitor", "--child-of", str(os.getpid())]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.__stderr__)
        self._patience_s = BROWSER_PATIENCE_S
        atexit.register(self.process.communicate)  # It ends when its input does.

    def present(self, run: "Run", name: str = "unsaved") -> None:
        """Simulated robots that have no pace get one that can be watched; the console can change
        it. So that the first moves are seen, this waits a few seconds for a page to open."""
        if not run.recorder:
            run.record(Path(scratch_folder(), f"{name}.run"))
        if not run.control.pace and not run.place.is_lab:
            run.control.set_pace(WATCHABLE_PACE)
        run.start_server()
        give_up, self._patience_s = time.monotonic() + self._patience_s, PAGE_PATIENCE_S
        while not run.trace_buffer.is_watched and time.monotonic() < give_up and self._is_open:
            time.sleep(0.05)

    def wait(self) -> None:
        """Call it after the run, to keep the console open as a replay until Ctrl-C."""
        if self._is_open and sys.stderr.isatty():
            print("The console stays open for a replay. Press Ctrl-C to end it.", file=sys.stderr)
            sys.stdout.flush()
            with suppress(KeyboardInterrupt):
                self.process.wait()

    @property
    def _is_open(self) -> bool:
        return self.process.poll() is None


def open_console(run: "Run") -> OpenConsole:
    """Open a browser on a run."""
    console = OpenConsole()
    console.present(run)
    return console


@cache
def scratch_folder() -> Path:
    """It lasts as long as this process."""
    folder = TemporaryDirectory(prefix="giveway-")
    atexit.register(folder.cleanup)
    return Path(folder.name)
