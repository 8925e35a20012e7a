"""Acting on what the overhead camera sees."""

import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from giveway.fleet.driving.drivers import Drivers

if TYPE_CHECKING:
    from giveway.fleet.driving.camera.pose_checker import PoseChecker

_VISITORS_EVERY_S = 0.5


class CameraCheck:
    """Checks the robots that stand, and follows the visitors."""

    def __init__(self, drivers: Drivers, checker: "PoseChecker") -> None:
        self._drivers, self._checker = drivers, checker
        self._looked_at = time.monotonic()

    def misplaced(self, robots: Sequence[int]) -> list[int]:
        """Correct those of these robots that have drifted. Return those that are too far off."""
        drivers, clients = self._drivers, self._drivers.clients
        if not robots:
            return []
        poses = {robot: (drivers.positions[robot], clients[robot].last.heading) for robot in robots}
        out_of_place, drifts = self._checker.inspect(poses)
        # A failure shows at the robot's next move.
        drivers.ask({robot: partial(clients[robot].correct, *off) for robot, off in drifts.items()})
        for robot, cause in out_of_place.items():
            drivers.note(robot, cause)
        return list(out_of_place)

    def visitor_orders(self) -> list[tuple[Any, ...]]:
        """If it is time to look for the visitors, return an order for each that has moved."""
        is_due = time.monotonic() >= self._looked_at + _VISITORS_EVERY_S
        if not (is_due and len(self._drivers.state.visitors)):
            return []
        self._looked_at = time.monotonic()
        return [("see_visitor", *seen) for seen in self._checker.visitor_cells().items()]
