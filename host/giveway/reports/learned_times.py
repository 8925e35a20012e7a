"""What the host has found to be slow, beside the truth where that is simulated.

A time is a multiple of the usual time for a move. `found` is a summary's `learned_times`.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.hidden import true_times
from giveway.files.text import counted
from giveway.worlds import Position, World
from giveway.worlds.names import cell_name, robot_name

SIMULATED = "twin", "emulated"  # The places in which a world's zones are the truth.
MOST_NAMED_CELLS = 2

Found = Mapping[str, Any]


class TimeRow(NamedTuple):
    """One cell, group of cells or robot, in words."""

    subject: str
    learned: str
    true: str  # Empty where the truth is not known.
    evidence: str


def time_rows(world: World, found: Found | None, episode: int, on: str) -> list[TimeRow]:
    """List what has been found slow, and then, in one row, the slow cells that have not."""
    alone, shared = true_times(world, episode)
    found = found or {"cells": [], "shared": [], "robots": []}
    rows = list(_found_rows(world, found, alone, shared))
    if on not in SIMULATED:
        return [row._replace(true="") for row in rows]
    slow = {tuple(each["cell"]) for each in found["cells"] if each["is_slow"]}
    missed = [cell for cell in np.flatnonzero(alone > 1) if world.positions[cell] not in slow]
    if missed:
        subject = _named([world.positions[cell] for cell in missed])
        rows.append(TimeRow(subject, "", _times(alone[missed].mean()), "not found"))
    return rows


def slow_times(world: World, found: Found) -> NDArray[np.float64]:
    """Return the learned time of each cell that is slow, alone or when shared; NaN elsewhere."""
    learned = np.full(len(world.positions), np.nan)
    for group in found["shared"]:
        learned[[world.cell((x, y)) for x, y in group["cells"]]] = group["time"]
    for each in found["cells"]:
        if each["is_slow"]:
            learned[world.cell((each["cell"][0], each["cell"][1]))] = each["time"]
    return learned


def _named(cells: list[Position]) -> str:
    names = ", ".join(map(cell_name, cells[:MOST_NAMED_CELLS]))
    return names + (f" and {rest:,} more" if (rest := len(cells) - MOST_NAMED_CELLS) > 0 else "")


def _times(factor: float) -> str:
    return f"{factor:.1f}\N{MULTIPLICATION SIGN}"


def _found_rows(
    world: World, found: Found, alone: NDArray[np.float64], shared: NDArray[np.float64]
) -> Iterator[TimeRow]:
    for each in found["cells"]:
        if each["is_slow"]:
            x, y = each["cell"]
            yield _row(cell_name((x, y)), each, alone[world.cell((x, y))])
    for group in found["shared"]:
        cells = [(x, y) for x, y in group["cells"]]
        truth = shared[list(map(world.cell, cells))].mean()
        yield _row(f"{_named(cells)}, when shared", group, truth)
    for each in found["robots"]:
        if each["is_slow"]:
            truth = 1 / (1 - world.tasks[each["robot"]].slip)
            yield _row(f"Robot {robot_name(each['robot'])}", each, truth)


def _row(subject: str, finding: Found, truth: float) -> TimeRow:
    evidence = [counted(finding["samples"], "sample")]
    if finding.get("p_value") is not None:
        evidence.append(f"p = {finding['p_value']:.1g}")
    if finding.get("episode") is not None:
        evidence.append(f"since episode {finding['episode'] + 1:,}")
    if finding.get("is_on_trial"):
        evidence.append("being tried again")
    return TimeRow(subject, _times(finding["time"]), _times(truth), ", ".join(evidence))
