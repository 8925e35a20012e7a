"""Opening the console on the runs of this process. It gets a process of its own."""

import atexit
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from giveway.console.address import LOOPBACK
from giveway.runs.storage import default_file

if TYPE_CHECKING:
    from giveway.runs.running import Run

WATCHABLE_PACE = 6.0
BROWSER_TIMEOUT_S = 10.0
PAGE_TIMEOUT_S = 2.0  # For an open page to turn to a later run.


class OpenConsole:
    """A console in a child process, which shows this process's runs and ends with it."""

    def __init__(self, host: str = LOOPBACK, port: int = 0) -> None:
        command = [sys.executable, "-P", "-m", "giveway", "monitor", "--child-of", str(os.getpid())]
        command += [f"--host={host}", f"--port={port}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.__stderr__)
        self._timeout_s = BROWSER_TIMEOUT_S
        atexit.register(self.process.communicate)  # It ends when its input does.

    def show(self, run: "Run", label: str = "") -> None:
        """Show a run, and wait a few seconds for a page to open, so that its first moves are seen.

        A run without a file gets one in the data folder. Simulated robots that have no pace
        get one that can be watched.
        """
        if not run.recorder:
            run.record(default_file(label))
        if not run.control.pace and not run.place.is_lab:
            run.control.set_pace(WATCHABLE_PACE)
        if run.fleet:
            run.fleet.dialogue.has_console = True
        run.start_server()
        deadline, self._timeout_s = time.monotonic() + self._timeout_s, PAGE_TIMEOUT_S
        while not run.trace_buffer.is_watched and time.monotonic() < deadline and self._is_open:
            time.sleep(0.05)

    def wait(self) -> None:
        """Keep the console open after the run, as a replay, until Ctrl-C."""
        if self._is_open and sys.stderr.isatty():
            print("The console stays open for a replay. Press Ctrl-C to end it.", file=sys.stderr)
            sys.stdout.flush()
            with suppress(KeyboardInterrupt):
                self.process.wait()

    @property
    def _is_open(self) -> bool:
        return self.process.poll() is None


def open_console(run: "Run", host: str = LOOPBACK, port: int = 0) -> OpenConsole:
    """Open a browser on a run."""
    console = OpenConsole(host, port)
    console.show(run)
    return console
