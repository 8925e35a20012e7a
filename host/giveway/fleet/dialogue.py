"""What a run asks of the person beside the floor, and their confirmation."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from giveway.engine.control import Control
from giveway.errors import RunError
from giveway.worlds.names import cell_name, robot_name

HEADINGS = ("north", "east", "south", "west")


class Pose(NamedTuple):
    """A robot's cell and heading. A bay lies beyond the map's edge."""

    robot: int
    x: int
    y: int
    heading: int

    @property
    def instruction(self) -> str:
        return (
            f"Put robot {robot_name(self.robot)} on {cell_name((self.x, self.y))}, facing "
            f"{HEADINGS[self.heading]}, with its axle over the middle."
        )


class Request(NamedTuple):
    """What the operator has to do before the robots may drive. It is plain data, as JSON is."""

    number: int  # A confirmation names it, so that a late one cannot confirm the next request.
    notes: Sequence[str]  # What has happened, with the remedies.
    poses: Sequence[Pose]  # Where to put robots. With none, the floor only has to be clear.

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> Self:
        number, notes, poses = fields
        return cls(number, notes, [Pose(*pose) for pose in poses])


class Dialogue:
    """A run's pending request. The run's thread asks, and any thread may confirm."""

    def __init__(self, control: Control) -> None:
        self.control = control
        self.pending: Request | None = None
        self.has_console = False  # Whether one was opened with the run.
        self._requests = 0
        self._lock = threading.Lock()

    def ask(self, notes: Sequence[str], poses: Sequence[Pose]) -> Request:
        """Pause the run, and make a request."""
        with self._lock:
            self._requests += 1
            self.pending = request = Request(self._requests, tuple(notes), tuple(poses))
            self.control.pause()
        return request

    def confirm(self, number: int) -> None:
        """Let the run go on, if that request is still pending."""
        with self._lock:
            if self.pending and self.pending.number == number:
                if self.control.mode == "stopped":
                    raise RunError("The robots are stopped.", "Clear the stop first.")
                self.control.resume()
                self.pending = None

    def is_waiting(self) -> bool:
        """Whether the request is still pending. Resuming confirms one that places no robot."""
        with self._lock:
            if self.pending and self.control.may_move:
                if self.pending.poses:
                    self.control.pause()
                else:
                    self.pending = None
            return self.pending is not None

    def require_robots_placed(self) -> None:
        if (request := self.pending) and request.poses:
            names = ", ".join(robot_name(pose.robot) for pose in request.poses)
            raise RunError(
                f"The run waits for you to place {names}.",
                "Then press Go in the console, or type go in the run's terminal.",
            )
