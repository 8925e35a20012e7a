"""Finding contacts from the bodies' true paths on one clock, independently of the guard.

A body counts as the disc that it sweeps when it turns on the spot.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Disc = tuple[float, float, float]  # x, y and radius.

_EVERY_MS = 10
_WALL = -1


class ContactJudge:
    """Gathers the paths, and counts each time that a body comes to overlap something."""

    def __init__(self, radii: Sequence[float], places: Floats, walls: Floats) -> None:
        self.contacts = 0
        self.least_gap_mm = math.inf
        self.judged_ms = 0
        self.paths = [[0.0, *place] for place in places.tolist()]  # Ms, x and y, again and again.
        self._radii, self._walls = radii, walls
        self._touching: set[tuple[int, int]] = set()

    def put(self, robot: int, x: float, y: float) -> None:
        """Begin a path anew, at the moment up to which all are judged."""
        self.paths[robot] = [self.judged_ms, x, y]

    def judge(self, until_ms: int, obstacles: Sequence[Disc]) -> None:
        """Judge the paths up to a moment that all have reached, and forget that part."""
        if until_ms <= self.judged_ms:
            return
        times = np.append(np.arange(self.judged_ms, until_ms, _EVERY_MS), until_ms)
        self.judged_ms = until_ms
        places = [self._take(robot, times) for robot in range(len(self.paths))]
        places += [np.tile((x, y), (len(times), 1)) for x, y, _ in obstacles]
        everyone = np.array(places)
        radii = np.array([*self._radii, *(radius for _, _, radius in obstacles)])
        moving = np.flatnonzero(np.ptp(everyone, axis=1).any(axis=1)).tolist()
        for robot in moving:
            path, radius = everyone[robot], radii[robot]
            gaps = np.linalg.norm(everyone - path, axis=2) - radii[:, None] - radius
            for other in range(len(everyone)):
                if other > robot or other not in moving:
                    self._count((min(robot, other), max(robot, other)), gaps[other])
            if len(
                near := walls_near(self._walls, path[0], np.ptp(path, axis=0).sum() + 2 * radius)
            ):
                nearest = np.clip(path[:, None], near[:, :2], near[:, 2:])
                to_walls = np.linalg.norm(nearest - path[:, None], axis=2).min(axis=1)
                self._count((robot, _WALL), to_walls - radius)

    def _take(self, robot: int, times: Floats) -> Floats:
        samples = np.reshape(self.paths[robot], (-1, 3))
        last_past = max(0, int(np.searchsorted(samples[:, 0], times[-1], "right")) - 1)
        del self.paths[robot][: 3 * last_past]
        return np.column_stack([np.interp(times, samples[:, 0], samples[:, at]) for at in (1, 2)])

    def _count(self, pair: tuple[int, int], gaps: Floats) -> None:
        least = float(gaps.min())
        self.least_gap_mm = min(self.least_gap_mm, least)
        if least < 0:
            overlaps = np.append(pair in self._touching, gaps < 0)
            self.contacts += int(np.count_nonzero(overlaps[1:] & ~overlaps[:-1]))
        (self._touching.add if gaps[-1] < 0 else self._touching.discard)(pair)


def walls_near(walls: Floats, point: Sequence[float] | Floats, reach: float) -> Floats:
    """Return those of the walls, rows of west, south, east and north, that are within reach."""
    nearest = np.clip(point, walls[:, :2], walls[:, 2:])
    near: Floats = walls[np.linalg.norm(nearest - point, axis=1) <= reach]
    return near
