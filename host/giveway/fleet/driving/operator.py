"""Asking the person beside the floor to place robots, and to say when they may drive."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from giveway.engine.control import Control
from giveway.errors import RunError
from giveway.fleet.dialogue import Dialogue, Pose
from giveway.fleet.driving.keyboard import Keyboard
from giveway.fleet.driving.site import Site
from giveway.fleet.presence import Presence
from giveway.worlds import Position
from giveway.worlds.drawing import draw
from giveway.worlds.names import cell_name

Placements = Mapping[int, tuple[Position, int]]  # For some robots: a cell and a heading.

GO = "go"  # A word, so that a stray Enter starts nothing.
_POLL_S = 0.05
_log = logging.getLogger(__name__)


class Operator:
    """Makes requests, and waits until the terminal or a console confirms them."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.dialogue = Dialogue(Control())
        self.presence = Presence(())
        self.notes: list[str] = []  # For the next request.
        self._is_setting_up = False

    @property
    def control(self) -> Control:
        return self.dialogue.control

    @property
    def is_stopped(self) -> bool:
        return self.control.mode == "stopped"

    def notify(self, message: str) -> None:
        _log.warning(message)

    def advise(self, message: str) -> None:
        """Say something at once, and keep it for the next request."""
        self.notify(message)
        self.notes.append(message)

    def set_up(self, placements: Placements) -> None:
        """Show the floor, and ask for every robot to be placed."""
        site, world = self.site, self.site.world
        shown = {robot: at for robot, (at, _) in placements.items() if world.contains(at)}
        floor = draw(world, [shown.get(robot) for robot in range(len(world.tasks))])
        bays = ", ".join(map(cell_name, site.bays))
        self.notify(floor.plain)
        self.advise(
            f"Cells are {site.cell_mm} mm, and north is up."
            + (bays and f" Robots park beyond the map's edge, on {bays}.")
        )
        self._is_setting_up = True
        self.put(placements)
        self._is_setting_up = False

    def put(self, placements: Placements) -> None:
        """Ask for these robots to be placed, and wait until they are."""
        self.notify(instructions(placements))
        self.wait(placements)

    def take_away(self, robot: int) -> None:
        """Note that a robot is off the floor. The person who says so has lifted it already."""

    def wait(self, placements: Placements | None = None) -> None:
        """Pause the run until the operator says that the floor is safe to drive on."""
        keyboard, dialogue = Keyboard(), self.dialogue
        request = dialogue.ask(self.notes, poses_of(placements or {}))
        self.notes.clear()
        # A run that nobody can start is refused. One that has begun waits for `giveway monitor`.
        needs_keyboard = self._is_setting_up and not dialogue.has_console
        self.notify(f"Type {GO} and press Enter when the floor is clear, or use giveway monitor.")
        with self.presence.checking():
            while dialogue.is_waiting():
                lines = keyboard.lines()
                if not lines and keyboard.is_closed and needs_keyboard:
                    lines = [_prompted_line()]
                if GO in (line.strip().lower() for line in lines):
                    self.control.clear()
                    with suppress(RunError):  # A new stop has just come, and it holds.
                        dialogue.confirm(request.number)
                else:
                    self.control.sleep(_POLL_S)

    def wait_while_paused(self) -> None:
        with self.presence.checking():
            while self.control.mode == "paused" and not self.control.may_move:
                self.control.sleep(_POLL_S)


def poses_of(placements: Placements) -> list[Pose]:
    return [Pose(robot, *position, heading) for robot, (position, heading) in placements.items()]


def instructions(placements: Placements) -> str:
    return "\n".join(pose.instruction for pose in poses_of(placements))


def _prompted_line() -> str:
    """Read a line where there is no standard input. A notebook still answers `input`."""
    try:
        return input()
    except (EOFError, OSError):
        raise RunError(
            "Robots move only once someone has placed them.",
            "Run this in a terminal, or give giveway run --monitor.",
        ) from None
