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

from giveway.console.attachment import Attachment
from giveway.console.open_runs import OpenRuns
from giveway.console.text_screen import screenful
from giveway.console.viewer import Viewer
from giveway.errors import GivewayError, InputError
from giveway.files.text import printable

FRAME_S = 0.15
_ESCAPE = "\x1b"


def show(open_runs: OpenRuns) -> None:
    """Until q is pressed. Into a pipe, it prints the screen once."""
    if not open_runs.sources:
        raise InputError("No run is going on. Start one, or name a run file to replay.")
    console, terminal = Console(highlight=False), _Terminal(open_runs)
    if not (console.is_terminal and sys.stdin.isatty()):
        console.print(*terminal.lines(console, None), sep="\n", crop=False, soft_wrap=True)
        return
    ended = threading.Event()
    with console.screen():
        painter = threading.Thread(target=terminal.paint, args=(console, ended), daemon=True)
        painter.start()
        try:
            with suppress(KeyboardInterrupt, EOFError):
                while terminal.press(typer.getchar()):
                    pass
        finally:
            ended.set()
            painter.join()


class _Terminal:
    def __init__(self, open_runs: OpenRuns) -> None:
        self._open_runs = open_runs
        self._place = open_runs.latest
        self._viewer = Viewer(open_runs.sources[self._place])
        self._news = ""

    def lines(self, console: Console, height: int | None) -> list[Text]:
        self._open_runs.glance_around()
        source = self._viewer.source = self._open_runs.sources[self._place]
        if isinstance(source, Attachment):
            source.refresh()
        return screenful(self._viewer, self._news, console, height)

    def paint(self, console: Console, ended: threading.Event) -> None:
        painted: object = None
        while not ended.is_set():
            if self._viewer.is_playing:
                self._viewer.advance(1)
            try:
                lines = self.lines(console, console.height)
            except GivewayError as error:
                lines = [Text(printable(str(error))), Text("Press q to leave.")]
            if painted != (lines, console.size):
                painted = lines, console.size
                page = Text("\n", no_wrap=True, overflow="crop").join(lines)
                # Reading keys makes the terminal raw, so each line needs its carriage return.
                console.print(Control.home(), Screen(page, application_mode=True), end="")
            ended.wait(FRAME_S)

    def press(self, keys: str) -> bool:
        """False for the key that leaves."""
        if keys[:2] in (f"{_ESCAPE}[", f"{_ESCAPE}O"):  # An arrow, or the like.
            return True
        if _ESCAPE in keys or " " in keys:
            self._meanwhile(self._stop)
        else:
            for key in keys.lower():
                self._obey(key)
        return "q" not in keys.lower()

    def _obey(self, key: str) -> None:
        viewer, source = self._viewer, self._viewer.source
        if key == "\t":
            viewer.robot = (viewer.robot + 1) % source.spec.robots
        elif key == "r":
            self._place = (self._place + 1) % len(self._open_runs.sources)
            self._viewer = Viewer(self._open_runs.sources[self._place])
        elif isinstance(source, Attachment) and source.is_live:
            hold_or_go = "pause" if source.mode == "running" else "resume"
            if name := {"p": hold_or_go, "n": "step", "s": "save", "c": "clear"}.get(key):
                self._meanwhile(lambda: source.order(name))
        elif key == "p":
            viewer.is_playing = not viewer.is_playing
        elif key in "nb":
            viewer.advance(1 if key == "n" else -1)
        elif key in "][":
            viewer.go_to_place(viewer.place + (1 if key == "]" else -1))

    def _stop(self) -> str:
        stopped = self._open_runs.stop(self._place, "Pressed in the terminal")
        return f"Stopped {'; '.join(stopped)}." if stopped else "No robots are running."

    def _meanwhile(self, order: Callable[[], str | None]) -> None:
        """Keys are read on, so that a slow order cannot hold up a stop."""

        def give() -> None:
            try:
                self._news = order() or ""
            except GivewayError as error:
                self._news = f"FAILED: {error}"

        threading.Thread(target=give).start()
