"""A run's main figures at one point of its curves."""

from typing import Any

import numpy as np

from giveway.console.evidence import signed
from giveway.console.source import Source
from giveway.console.viewer import Snapshot
from giveway.reports.floor_time import clock_time
from giveway.reports.labels import episode_label
from giveway.runs.curves import MEASURES, bound_line


def tiles(source: Source, snapshot: Snapshot | None) -> tuple[str, list[tuple[str, str, str]]]:
    """Return the episodes covered, in words, and each measure's name, figure and remark."""
    points, on_the_floor = source.curves(), _floor_tiles(source.figures())
    if source.spec.is_one_episode:
        return "So far" if source.is_live else "In all", on_the_floor
    if not len(points):
        return "No episode has ended yet", on_the_floor
    shown = snapshot.trajectory.episode + 1 if snapshot else points["episode"][-1]
    point = points[min(np.searchsorted(points["last"], shown), len(points) - 1)]
    first, last = int(2 * point["episode"] - point["last"]), int(point["last"])
    span = episode_label(source.spec, first - 1, last - 1)
    name, line = bound_line(source.bounds, last)
    remarks = {"steps": f"{name} {signed(line[-1][1])}" if line else ""}
    measures = [(key, signed(point[key]), remarks.get(key, "")) for key in MEASURES]
    return span, measures + on_the_floor


def _floor_tiles(figures: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Return the whole run's jobs, and with chassis its floor time and deliveries an hour."""
    found = [("jobs done", f"{figures['jobs_done']:,}", "")] if "jobs_done" in figures else []
    if figures.get("floor_seconds"):
        found.append(("floor time", clock_time(figures["floor_seconds"]), ""))
    if "jobs_done" in figures and figures.get("floor_seconds"):
        rate = 3600 * figures["jobs_done"] / figures["floor_seconds"]
        found.append(("jobs an hour", f"{rate:,.0f}", ""))
    elif (rate := figures.get("deliveries_per_hour")) is not None:
        alone = figures.get("deliveries_alone_per_hour")
        found.append(("deliveries an hour", f"{rate:,.0f}", f"alone {alone:,.0f}" if alone else ""))
    return found
