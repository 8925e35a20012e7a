"""The learned times with their evidence, as plain data for the summary, console and report."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from giveway.methods.pcq.costs.findings import Finding, Findings
from giveway.methods.pcq.costs.patches import Patches
from giveway.methods.pcq.costs.plan_costs import cells_on_trial
from giveway.methods.pcq.costs.robot_times import RobotTimes
from giveway.worlds import World

_ZONE_FIELDS = {"samples", "time", "alone_samples", "alone_time", "p_value", "episode"}


def learned_times(
    world: World, findings: Findings, times: RobotTimes, patches: Patches, is_exploring: bool
) -> dict[str, Any]:
    """Return what docs/hidden-costs.md describes under `learned_times`."""

    def positions(cells: Iterable[int]) -> list[list[int]]:
        return [list(world.positions[cell]) for cell in cells]

    on_trial = cells_on_trial(findings, patches) if is_exploring else set()
    cell_times, cell_samples = times.of_cells(), times.moves.sum(axis=0)
    cells = [
        {"cell": list(world.positions[cell]), "is_on_trial": cell in on_trial}
        | _evidence(cell_samples[cell], cell_times[cell], findings.slow_cells.get(cell))
        for cell in sorted({*np.flatnonzero(cell_samples).tolist(), *findings.slow_cells})
    ]
    robots = [
        {"robot": robot}
        | _evidence(moves.sum(), pace / times.usual_pace, findings.slow_robots.get(robot))
        for robot, (moves, pace) in enumerate(zip(times.moves, times.paces, strict=True))
    ]
    return {
        "usual_time": round(times.usual_pace, 2),
        "cells": cells,
        "robots": robots,
        "shared": [
            zone.model_dump(include=_ZONE_FIELDS) | {"cells": positions(zone.cells)}
            for zone in findings.shared_zones
        ],
        "history": [
            event.model_dump() | {"cells": positions(event.cells)} for event in findings.history
        ],
    }


def _evidence(samples: int, time: float, finding: Finding | None) -> dict[str, Any]:
    return {
        "samples": int(samples),
        "time": finding.time if finding else round(float(time), 2),
        "is_slow": finding is not None,
        "p_value": finding and finding.p_value,
        "episode": finding and finding.episode,
    }
