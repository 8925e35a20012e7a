"""Asking the person beside the floor to place robots, and to say when they may drive."""

import logging
import os
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from giveway.engine.control import Control
from giveway.errors import RunError
from giveway.fleet.driving.site import HEADINGS, Site
from giveway.fleet.presence import Presence
from giveway.worlds import Position
from giveway.worlds.drawing import draw
from giveway.worlds.names import cell_name, robot_name

Placements = Mapping[int, tuple[Position, int]]  # For some robots: a cell and a heading.

GO = "go"  # A word, so that a stray Enter starts nothing.
_POLL_S = 0.05
_log = logging.getLogger(__name__)


class Operator:
    """Talks to the operator at the terminal or, once the run has begun, through a console."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.control: Control | None = None
        self.presence = Presence(())
        self._said_go = threading.Event()
        self._listener = threading.Thread(target=self._listen, daemon=True)

    @property
    def is_stopped(self) -> bool:
        return bool(self.control and self.control.mode == "stopped")

    def notify(self, message: str) -> None:
        _log.warning(message)

    def set_up(self, placements: Placements) -> None:
        """Show the floor, and ask for every robot to be placed."""
        site, world = self.site, self.site.world
        floor = draw(world, [at if world.contains(at) else None for at, _ in placements.values()])
        bays = ", ".join(map(cell_name, site.bays))
        self.notify(
            f"{floor.plain}\nCells are {site.cell_mm} mm, and north is up."
            + (bays and f" Robots park beyond the map's edge, on {bays}.")
        )
        self.put(placements)

    def put(self, placements: Placements) -> None:
        """Ask for these robots to be placed, and wait until they are."""
        self.notify(instructions(placements))
        self.wait()

    def wait(self) -> None:
        """Pause the run until the operator says that the floor is safe to drive on."""
        if not self.control:
            self._read_go()
            return
        self.control.pause()
        self._said_go.clear()
        if self._listener.ident is None:
            self._listener.start()
        self.notify(f"Type {GO} and press Enter, or resume the run in giveway monitor.")
        with self.presence.checking():
            while not self.control.may_move:
                if self._said_go.wait(_POLL_S):
                    self._said_go.clear()
                    self.control.clear()
                    self.control.resume()

    def wait_while_paused(self) -> None:
        with self.presence.checking():
            while self.control and self.control.mode == "paused" and not self.control.may_move:
                time.sleep(_POLL_S)

    def _read_go(self) -> None:
        while True:
            self.notify(f"Type {GO} and press Enter when the floor is clear.")
            try:
                if input().strip().lower() == GO:
                    return
            except EOFError:
                raise RunError(
                    "Robots move only once someone has placed them.", "Run this in a terminal."
                ) from None

    def _listen(self) -> None:
        # Not through sys.stdin, whose lock a waiting thread would hold when Python exits.
        with suppress(OSError, ValueError):
            while line := os.read(sys.stdin.fileno(), 1024):
                if line.strip().lower() == GO.encode():
                    self._said_go.set()


def instructions(placements: Placements) -> str:
    return "\n".join(
        f"Put robot {robot_name(robot)} on {cell_name(position)}, facing {HEADINGS[heading]}, "
        "with its axle over the middle."
        for robot, (position, heading) in placements.items()
    )
