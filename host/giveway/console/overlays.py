"""What can be laid over the floor."""

from collections import defaultdict

import numpy as np

from giveway.console.viewer import Snapshot, Viewer
from giveway.engine.state import WAIT
from giveway.files.text import counted
from giveway.reports import floor_svg
from giveway.runs.interactions import contested_cells
from giveway.worlds.names import robot_name

OVERLAYS = "Plain", "Policy", "Values", "Look-outs", "Conflicts"


def overlay(viewer: Viewer, snapshot: Snapshot | None) -> tuple[str, str]:
    """Return the viewer's chosen overlay as SVG, and its caption."""
    kind, source, name = viewer.overlay, viewer.source, robot_name(viewer.robot)
    spec, world = source.spec, source.spec.world
    if kind == "Plain":
        return "", ""
    if kind == "Conflicts":
        counts = contested_cells(map(source.trajectory, source.traced_episodes), spec)
        kept = counted(len(source.traced_episodes), "kept episode")
        caption = f"Vetoed moves into each cell, in the {kept}."
        return floor_svg.shading(world, np.where(counts, counts, np.nan), "conflicts"), caption
    tables = source.tables(viewer.robot, snapshot.trajectory.episode if snapshot else 0)
    values, when = tables.values[:, : spec.actions], source.tables_note
    is_known = np.ptp(values, axis=1) > 0
    if kind == "Policy":
        best = (values == values.max(axis=1, keepdims=True)) & is_known[:, None]
        best[:, WAIT:] &= ~best[:, :WAIT].any(axis=1, keepdims=True)
        return floor_svg.arrows(world, best), f"The best moves of {name} when alone, {when}."
    if kind == "Values":
        best_values = np.where(is_known, values.max(axis=1), np.nan)
        caption = f"What each cell is worth to {name}, {when}. Darker is better."
        return floor_svg.shading(world, best_values, "values"), caption
    watched: dict[int, set[int]] = defaultdict(set)
    for entry in tables.entries:
        watched[entry.cell].add(entry.other)
    labels = {cell: _short_list(sorted(others)) for cell, others in watched.items()}
    caption = f"Where {name} looks out, and for whom, {when}."
    nowhere = f"{name} looks out nowhere, {when}."
    return floor_svg.outlines(world, labels, "lookouts"), caption if labels else nowhere


def _short_list(robots: list[int]) -> str:
    return " ".join(map(robot_name, robots)) if len(robots) <= 2 else f"{robot_name(robots[0])}…"
