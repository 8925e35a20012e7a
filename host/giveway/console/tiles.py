"""A run's main figures at one point of its curves."""

import numpy as np

from giveway.console.evidence import signed
from giveway.console.source import Source
from giveway.console.viewer import Snapshot
from giveway.reports.labels import episode_label
from giveway.runs.curves import MEASURES, bound_line


def tiles(source: Source, snapshot: Snapshot | None) -> tuple[str, list[tuple[str, str, str]]]:
    """Return the episodes covered, in words, and each measure's name, figure and remark."""
    points = source.curves()
    if not len(points):
        return "No episode has ended yet", []
    shown = snapshot.trajectory.episode + 1 if snapshot else points["episode"][-1]
    point = points[min(np.searchsorted(points["last"], shown), len(points) - 1)]
    first, last = int(2 * point["episode"] - point["last"]), int(point["last"])
    span = episode_label(source.spec, first - 1, last - 1)
    name, line = bound_line(source.bounds, last)
    remarks = {"steps": f"{name} {signed(line[-1][1])}" if line else ""}
    return span, [(key, signed(point[key]), remarks.get(key, "")) for key in MEASURES]
