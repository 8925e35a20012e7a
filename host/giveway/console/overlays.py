"""What can be laid over the floor."""

from collections import defaultdict

import numpy as np

from giveway.console.viewer import Snapshot, Viewer
from giveway.engine.state import WAIT
from giveway.files.text import counted
from giveway.reports import floor_svg, place_svg
from giveway.reports.learned_times import SIMULATED, slow_times
from giveway.runs.interactions import contested_cells
from giveway.worlds.names import robot_name

OVERLAYS = "Plain", "Policy", "Values", "Look-outs", "Conflicts", "Times"


def overlay(viewer: Viewer, snapshot: Snapshot | None) -> tuple[str, str]:
    """Return the viewer's chosen overlay as SVG, and its caption."""
    kind, source, name = viewer.overlay, viewer.source, robot_name(viewer.robot)
    spec, world = source.spec, source.spec.world
    if kind == "Plain":
        return "", ""
    if kind == "Times":
        return _times(viewer, snapshot)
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
        watched[entry.cell].add(min(entry.other, spec.robots))
    labels = {cell: _short_list(sorted(others), spec.robots) for cell, others in watched.items()}
    caption = f"Where {name} looks out, and for whom, {when}."
    nowhere = f"{name} looks out nowhere, {when}."
    return floor_svg.outlines(world, labels, "lookouts"), caption if labels else nowhere


def _times(viewer: Viewer, snapshot: Snapshot | None) -> tuple[str, str]:
    world, episode = viewer.source.spec.world, snapshot.trajectory.episode if snapshot else 0
    found, drawn = viewer.learned_times(snapshot), ""
    caption = "Orange: found to take so many times as long."
    if found:
        drawn = floor_svg.shading(world, slow_times(world, found).round(1), "times", least=1)
    if viewer.source.on in SIMULATED and world.zones:
        drawn += place_svg.zones([zone for zone in world.zones if zone.exists_in(episode)])
        caption += " Dashed: the true zones."
    return drawn, caption


def _short_list(others: list[int], robots: int) -> str:
    """Name robots by their letters, and any visitor by a diamond."""
    names = [robot_name(other) if other < robots else "◆" for other in others]
    return " ".join(names) if len(names) <= 2 else f"{names[0]}…"
