"""The console in a terminal: keys in this thread, and the screen in another."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import typer
from rich.console import Console
from rich.control import Control
from rich.screen import Screen
from rich.text import Text

from giveway.console.live_source import LiveSource
from giveway.console.open_runs import OpenRuns
from giveway.console.text_screen import screen_lines
from giveway.console.viewer import Viewer
from giveway.errors import GivewayError, InputError
from giveway.files.text import printable

FRAME_S = 0.15
_ESCAPE = "\x1b"


def show(open_runs: OpenRuns) -> None:
    """Show the console until q is pressed. Into a pipe, print the screen once."""
    if not open_runs.sources:
        raise InputError("No run is going on.", "Start one, or name a run file to replay.")
    console, terminal = Console(highlight=False), _Terminal(open_runs)
    if not (console.is_terminal and sys.stdin.isatty()):
        console.print(*terminal.lines(console, None), sep="\n", crop=False, soft_wrap=True)
        return
    ended = threading.Event()
    with console.screen():
        drawer = threading.Thread(target=terminal.redraw, args=(console, ended), daemon=True)
        drawer.start()
        try:
            with suppress(KeyboardInterrupt, EOFError):
                while terminal.press(typer.getchar()):
                    pass
        finally:
            ended.set()
            drawer.join()


class _Terminal:
    def __init__(self, open_runs: OpenRuns) -> None:
        self._open_runs = open_runs
        self._run_index = open_runs.latest
        self._viewer = Viewer(open_runs.sources[self._run_index])
        self._message = ""

    def lines(self, console: Console, height: int | None) -> list[Text]:
        self._open_runs.scan_in_background()
        source = self._viewer.source = self._open_runs.sources[self._run_index]
        if isinstance(source, LiveSource):
            source.refresh()
        return screen_lines(self._viewer, self._message, console, height)

    def redraw(self, console: Console, ended: threading.Event) -> None:
        drawn: object = None
        while not ended.is_set():
            if self._viewer.is_playing:
                self._viewer.advance(1)
            try:
                lines = self.lines(console, console.height)
            except GivewayError as error:
                lines = [Text(printable(str(error))), Text("Press q to leave.")]
            if drawn != (lines, console.size):
                drawn = lines, console.size
                page = Text("\n", no_wrap=True, overflow="crop").join(lines)
                # Reading keys makes the terminal raw, so each line needs its carriage return.
                console.print(Control.home(), Screen(page, application_mode=True), end="")
            ended.wait(FRAME_S)

    def press(self, keys: str) -> bool:
        """Act on keys, and return False if one of them quits."""
        if keys[:2] in (f"{_ESCAPE}[", f"{_ESCAPE}O"):  # An arrow, or the like.
            return True
        if _ESCAPE in keys or " " in keys:
            self._in_background(self._stop)
        else:
            for key in keys.lower():
                self._handle_key(key)
        return "q" not in keys.lower()

    def _handle_key(self, key: str) -> None:
        viewer, source = self._viewer, self._viewer.source
        if key == "\t":
            viewer.robot = (viewer.robot + 1) % source.spec.robots
        elif key == "r":
            self._run_index = (self._run_index + 1) % len(self._open_runs.sources)
            self._viewer = Viewer(self._open_runs.sources[self._run_index])
        elif isinstance(source, LiveSource) and source.is_live:
            pause_or_resume = "pause" if source.mode == "running" else "resume"
            if name := {"p": pause_or_resume, "n": "step", "s": "save", "c": "clear"}.get(key):
                self._in_background(lambda: source.order(name))
            elif key == "g" and (request := source.request):
                self._in_background(lambda: source.order("confirm", request.number))
        elif key == "p":
            viewer.is_playing = not viewer.is_playing
        elif key in "nb":
            viewer.advance(1 if key == "n" else -1)
        elif key in "][":
            viewer.go_to_index(viewer.index + (1 if key == "]" else -1))

    def _stop(self) -> str:
        stopped = self._open_runs.stop(self._run_index, "Pressed in the terminal")
        return f"Stopped {'; '.join(stopped)}." if stopped else "No robots are running."

    def _in_background(self, order: Callable[[], str | None]) -> None:
        """Send a command from another thread, so that a slow one cannot hold up a stop."""

        def send() -> None:
            try:
                self._message = order() or ""
            except GivewayError as error:
                self._message = f"FAILED: {error}"

        threading.Thread(target=send).start()
