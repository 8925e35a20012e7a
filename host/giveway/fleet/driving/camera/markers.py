"""Which marker goes where: 0 to 3 at the corners, clockwise from north-west, then robots.

The visitors' markers count down from the last.
"""

import numpy as np
from numpy.typing import NDArray

from giveway.errors import InputError, needing_extra
from giveway.fleet.driving.site import Site
from giveway.worlds import World

with needing_extra("camera", "Working with markers"):
    import cv2 as cv2

CORNERS = ("north-west", "north-east", "south-east", "south-west")
DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
_MARKERS = 250
MOST_ROBOTS = _MARKERS - len(CORNERS)
SQUARES = 6  # Along a side, with the black border.
CLOCKWISE = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)])
_LARGEST_MM = 140  # With its white margin, it fits a sheet of A4 or Letter.


def side_mm(site: Site) -> int:
    return min(_LARGEST_MM, 10 * round(0.045 * site.cell_mm))


def robot_marker(robot: int) -> int:
    if robot >= MOST_ROBOTS:
        raise InputError(f"There are markers for {MOST_ROBOTS} robots.", "Use fewer, or no camera.")
    return len(CORNERS) + robot


def visitor_markers(world: World) -> list[int]:
    if len(world.tasks) + len(world.visitors) > MOST_ROBOTS:
        cause = f"There are markers for {MOST_ROBOTS} robots and visitors."
        raise InputError(cause, "Use fewer, or no camera.")
    return [_MARKERS - 1 - visitor for visitor in range(len(world.visitors))]


def corner_middles_mm(site: Site) -> NDArray[np.float64]:
    """Return the corner markers' places, one cell diagonally beyond the floor's corners."""
    middles = np.array([site.middle_mm(position) for position in site.positions], float)
    least, most = middles.min(axis=0) - site.cell_mm, middles.max(axis=0) + site.cell_mm
    return np.asarray(np.where(CLOCKWISE > 0, most, least), float)


def pattern(marker: int) -> NDArray[np.uint8]:
    """Return a marker with a pixel for each square. Its top is north, or a robot's front."""
    return np.asarray(cv2.aruco.generateImageMarker(DICTIONARY, marker, SQUARES), np.uint8)
