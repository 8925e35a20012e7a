"""Comparing what the camera sees with where the robots should be, whenever they all stand."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from giveway.fleet.chassis import Chassis
from giveway.fleet.driving.camera.detection import Eye, Image, Sighting
from giveway.fleet.driving.operator import Stances
from giveway.fleet.driving.site import HEADINGS, MARGIN_MM, Site, bearing
from giveway.worlds import Position
from giveway.worlds.names import cell_name

UNSEEN_LOOKS = 5  # In a row, after which a robot counts as missing.
_FURTHEST = 0.25  # Of a cell. Further from its middle than this, a robot is not driven back.


class Drift(NamedTuple):
    ahead_mm: float
    left_mm: float
    angle: float


class PoseChecker:
    def __init__(
        self, site: Site, chassis: Sequence[Chassis], picture: Callable[[], Image]
    ) -> None:
        self._site, self._chassis, self._picture = site, chassis, picture
        self._eye = Eye(site, len(chassis))
        self.unseen: Counter[int] = Counter()

    def inspect(self, stances: Stances) -> tuple[dict[int, str], dict[int, Drift]]:
        """The robots that are not where they should be, and those that have only drifted."""
        astray, drifts = {}, {}
        for robot, sighting in enumerate(self._eye.look(self._picture())):
            self.unseen[robot] = 0 if sighting else self.unseen[robot] + 1
            if not sighting:
                if self.unseen[robot] % UNSEEN_LOOKS == 0:
                    astray[robot] = "the camera cannot see it"
                continue
            drift = self._drift(sighting, *stances[robot])
            distance = math.hypot(drift.ahead_mm, drift.left_mm)
            if distance > _FURTHEST * self._site.cell_mm or sighting.heading != stances[robot][1]:
                astray[robot] = (
                    f"the camera sees it {distance:.0f} mm away, on {cell_name(sighting.position)} "
                    f"and facing {HEADINGS[sighting.heading]}"
                )
            elif distance > MARGIN_MM or not self._chassis[robot].lines:  # Tape is more exact.
                drifts[robot] = drift
        return astray, drifts

    def _drift(self, sighting: Sighting, position: Position, heading: int) -> Drift:
        middle, along = self._site.middle_mm(position), bearing(heading)
        east, north = sighting.x_mm - middle[0], sighting.y_mm - middle[1]
        return Drift(
            east * math.cos(along) + north * math.sin(along),
            north * math.cos(along) - east * math.sin(along),
            math.remainder(sighting.angle - along, math.tau),
        )
