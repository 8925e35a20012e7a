"""The person beside the floor, who does what robots cannot."""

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
from giveway.worlds import Position
from giveway.worlds.drawing import draw
from giveway.worlds.names import cell_name, robot_name

Stances = Mapping[int, tuple[Position, int]]  # For some robots: a cell and a heading.

GO = "go"  # A word, so that a stray Enter starts nothing.
_NAP_S = 0.05
_log = logging.getLogger(__name__)


class Operator:
    """At the terminal or, once the run has begun, at a console."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.control: Control | None = None
        self._said_go = threading.Event()
        self._listener = threading.Thread(target=self._listen, daemon=True)

    @property
    def is_stopped(self) -> bool:
        return bool(self.control and self.control.mode == "stopped")

    def tell(self, news: str) -> None:
        _log.warning(news)

    def set_up(self, stances: Stances) -> None:
        site, world = self.site, self.site.world
        floor = draw(world, [at if world.contains(at) else None for at, _ in stances.values()])
        bays = ", ".join(map(cell_name, site.bays))
        self.tell(
            f"{floor.plain}\nCells are {site.cell_mm} mm, and north is up."
            + (bays and f" Robots park beyond the map's edge, on {bays}.")
        )
        self.put(stances)

    def put(self, stances: Stances) -> None:
        self.tell(instructions(stances))
        self.wait()

    def wait(self) -> None:
        """Until the floor is safe to drive on."""
        if not self.control:
            self._read_go()
            return
        self.control.pause()
        self._said_go.clear()
        if self._listener.ident is None:
            self._listener.start()
        self.tell(f"Type {GO} and press Enter, or resume the run in giveway monitor.")
        while self.control.mode != "running":
            if self._said_go.wait(_NAP_S):
                self._said_go.clear()
                self.control.clear()
                self.control.resume()

    def sit_out_a_pause(self) -> None:
        while self.control and self.control.mode == "paused":
            time.sleep(_NAP_S)

    def _read_go(self) -> None:
        while True:
            self.tell(f"Type {GO} and press Enter when the floor is clear.")
            try:
                if input().strip().lower() == GO:
                    return
            except EOFError:
                raise RunError(
                    "Robots move only once someone has placed them. Run this in a terminal."
                ) from None

    def _listen(self) -> None:
        # Not through sys.stdin, whose lock a waiting thread would hold when Python exits.
        with suppress(OSError, ValueError):
            while line := os.read(sys.stdin.fileno(), 1024):
                if line.strip().lower() == GO.encode():
                    self._said_go.set()


def instructions(stances: Stances) -> str:
    return "\n".join(
        f"Put robot {robot_name(robot)} on {cell_name(position)}, facing {HEADINGS[heading]}, "
        "with its axle over the middle."
        for robot, (position, heading) in stances.items()
    )
