"""Finding contacts from the bodies' true paths, independently of the guard.

A body counts as the disc that it sweeps when it turns on the spot.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_EVERY_MS = 10


def least_gaps(
    tracks: Mapping[int, Floats], standing: Floats, walls: Floats
) -> dict[tuple[int, int | None], float]:
    """Return how close each moving robot came to every other disc, and to a wall (None).

    `tracks` began together, and have rows of ms, x and y. `standing` has a row of x, y and radius
    for each robot and then each obstacle. `walls` has rows of west, south, east and north.
    """
    times = np.arange(0, max(track[-1, 0] for track in tracks.values()) + _EVERY_MS, _EVERY_MS)
    places = np.repeat(standing[:, None, :2], len(times), axis=1)
    for robot, track in tracks.items():
        places[robot] = np.column_stack(
            [np.interp(times, track[:, 0], track[:, at]) for at in (1, 2)]
        )
    gaps: dict[tuple[int, int | None], float] = {}
    for robot in tracks:
        path, radius = places[robot], standing[robot, 2]
        between = np.linalg.norm(places - path, axis=2).min(axis=1) - standing[:, 2] - radius
        for other, gap in enumerate(between.tolist()):
            if other < robot or other not in tracks:
                gaps[robot, other] = gap
        if len(near := walls_near(walls, path[0], np.ptp(path, axis=0).sum() + 2 * radius)):
            nearest = np.clip(path[:, None], near[:, :2], near[:, 2:])
            gaps[robot, None] = float(
                np.linalg.norm(nearest - path[:, None], axis=2).min() - radius
            )
    return gaps


def walls_near(walls: Floats, point: Sequence[float] | Floats, reach: float) -> Floats:
    nearest = np.clip(point, walls[:, :2], walls[:, 2:])
    near: Floats = walls[np.linalg.norm(nearest - point, axis=1) <= reach]
    return near
