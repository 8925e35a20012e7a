"""Comparing what the camera sees with where the robots should be, and tracking the visitors."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from giveway.engine.state import NOBODY
from giveway.fleet.chassis import Chassis
from giveway.fleet.dialogue import HEADINGS
from giveway.fleet.driving.camera.detection import Detection, Image, MarkerDetector
from giveway.fleet.driving.operator import Placements
from giveway.fleet.driving.site import MARGIN_MM, Site, bearing
from giveway.worlds import Position
from giveway.worlds.names import cell_name

MAX_UNSEEN_FRAMES = 5  # In a row, after which a robot or a visitor counts as missing.
_MAX_DRIFT = 0.25  # Of a cell. Further from its middle than this, a robot is not driven back.


class Drift(NamedTuple):
    """A robot's offset from its cell's middle, seen along its heading."""

    ahead_mm: float
    left_mm: float
    angle: float


class PoseChecker:
    """Checks the robots' poses in one picture at a time."""

    def __init__(
        self, site: Site, chassis: Sequence[Chassis], picture: Callable[[], Image]
    ) -> None:
        self._site, self._chassis, self._picture = site, chassis, picture
        self._detector = MarkerDetector(site, len(chassis))
        self.unseen: Counter[int] = Counter()
        self._cells = {position: cell for cell, position in enumerate(site.world.positions)}
        self._visitors = [NOBODY] * len(site.world.visitors)
        self._unseen_visitors: Counter[int] = Counter()

    def visitor_cells(self) -> dict[int, int]:
        """Return the cell of each visitor that has moved, or NOBODY if it has left the floor.

        One whose marker is hidden keeps its cell for a few pictures.
        """
        changes = {}
        detections = self._detector.detect_visitors(self._picture()) if self._visitors else []
        for visitor, detection in enumerate(detections):
            unseen = 0 if detection else self._unseen_visitors[visitor] + 1
            self._unseen_visitors[visitor] = unseen
            cell = self._cells.get(detection.position, NOBODY) if detection else NOBODY
            if cell != self._visitors[visitor] and not 0 < unseen < MAX_UNSEEN_FRAMES:
                changes[visitor] = self._visitors[visitor] = cell
        return changes

    def inspect(self, placements: Placements) -> tuple[dict[int, str], dict[int, Drift]]:
        """Of these robots, return those out of place, with why, and those that have drifted."""
        out_of_place, drifts = {}, {}
        detections = self._detector.detect(self._picture())
        for robot in sorted(placements):
            detection = detections[robot]
            self.unseen[robot] = 0 if detection else self.unseen[robot] + 1
            if not detection:
                if self.unseen[robot] % MAX_UNSEEN_FRAMES == 0:
                    out_of_place[robot] = "the camera cannot see it"
                continue
            drift = self._drift(detection, *placements[robot])
            distance = math.hypot(drift.ahead_mm, drift.left_mm)
            if (
                distance > _MAX_DRIFT * self._site.cell_mm
                or detection.heading != placements[robot][1]
            ):
                out_of_place[robot] = (
                    f"the camera sees it {distance:.0f} mm away, "
                    f"on {cell_name(detection.position)} and facing {HEADINGS[detection.heading]}"
                )
            elif distance > MARGIN_MM or not self._chassis[robot].lines:  # Tape is more exact.
                drifts[robot] = drift
        return out_of_place, drifts

    def _drift(self, detection: Detection, position: Position, heading: int) -> Drift:
        middle, along = self._site.middle_mm(position), bearing(heading)
        east, north = detection.x_mm - middle[0], detection.y_mm - middle[1]
        return Drift(
            east * math.cos(along) + north * math.sin(along),
            north * math.cos(along) - east * math.sin(along),
            math.remainder(detection.angle - along, math.tau),
        )
