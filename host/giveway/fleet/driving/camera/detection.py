"""Finding where each robot and visitor stands in a picture of the floor."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.errors import RunError
from giveway.fleet.driving.camera.markers import (
    CLOCKWISE,
    CORNERS,
    DICTIONARY,
    corner_middles_mm,
    cv2,
    robot_marker,
    side_mm,
    visitor_markers,
)
from giveway.fleet.driving.site import Site
from giveway.worlds import Position

Image = NDArray[Any]


class Detection(NamedTuple):
    """Where the camera sees a robot."""

    position: Position
    heading: int
    x_mm: float
    y_mm: float
    angle: float  # Radians anticlockwise from east.


class MarkerDetector:
    """Finds robots by their markers. A hidden corner marker is taken to be where it last was."""

    def __init__(self, site: Site, robots: int) -> None:
        self._site = site
        self._markers = [robot_marker(robot) for robot in range(robots)]
        self._visitor_markers = visitor_markers(site.world)
        self._corners: dict[int, NDArray[np.float32]] = {}
        parameters = cv2.aruco.DetectorParameters()
        parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
        parameters.minMarkerPerimeterRate = 0.015
        # Blur bleeds into a square's edges, so only its middle is read.
        parameters.perspectiveRemovePixelPerCell = 8
        parameters.perspectiveRemoveIgnoredMarginPerCell = 0.3
        self._detector = cv2.aruco.ArucoDetector(DICTIONARY, parameters)

    def detect(self, image: Image) -> list[Detection | None]:
        """Return each robot's detection, or None if it is unseen."""
        return self._find(image, self._markers)

    def detect_visitors(self, image: Image) -> list[Detection | None]:
        """Return each visitor's detection, or None if it is unseen."""
        return self._find(image, self._visitor_markers)

    def _find(self, image: Image, markers: list[int]) -> list[Detection | None]:
        outlines, ids, _ = self._detector.detectMarkers(image)
        names = [] if ids is None else np.ravel(ids).tolist()
        copies = Counter(names)  # Of two alike, either may be a spare sheet.
        found = {
            name: np.asarray(outline, np.float32).reshape(4, 2)
            for name, outline in zip(names, outlines, strict=True)
            if copies[name] == 1
        }
        self._corners |= {name: found[name] for name in range(len(CORNERS)) if name in found}
        to_floor = self._homography()
        return [
            self._detection(cv2.perspectiveTransform(found[name][None], to_floor)[0])
            if name in found
            else None
            for name in markers
        ]

    def _homography(self) -> Image:
        seen, middles = sorted(self._corners), corner_middles_mm(self._site)
        if len(seen) < len(CORNERS) - 1:
            unseen = [name for at, name in enumerate(CORNERS) if at not in seen]
            raise RunError(
                f"The camera does not see the markers at the floor's {', '.join(unseen)} corners.",
                "Move it or them, or give more light.",
            )
        outlines = np.array([self._corners[name] for name in seen])
        if len(seen) == len(CORNERS):  # Then neither their size nor their angle matters.
            return np.asarray(cv2.findHomography(outlines.mean(axis=1), middles)[0])
        laid = middles[seen, None] + CLOCKWISE * side_mm(self._site) / 2
        return np.asarray(cv2.findHomography(outlines.reshape(-1, 2), laid.reshape(-1, 2))[0])

    def _detection(self, outline: Image) -> Detection:
        front_left, front_right, back_right, back_left = outline
        x, y = outline.mean(axis=0).tolist()
        ahead = front_left + front_right - back_left - back_right
        right = front_right + back_right - front_left - back_left
        angle = math.atan2(ahead[1] + right[0], ahead[0] - right[1])
        position = round(x / self._site.cell_mm), round(-y / self._site.cell_mm)
        return Detection(position, round(1 - angle / (math.pi / 2)) % 4, x, y, angle)
