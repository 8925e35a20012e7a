"""What the planner is told: the significant times, less those that are due for a trial."""

from typing import NamedTuple

import numpy as np

from giveway.methods.pcq.costs.findings import Findings
from giveway.methods.pcq.costs.moves import Floats
from giveway.methods.pcq.costs.patches import Patches

# Slow cells come in patches, so an untested cell is given a share of its neighbour's delay. While
# robots explore, that may only decide between ways that are otherwise as good.
UNTESTED_SHARE, MOST_EXPLORING_DELAY = 0.5, 0.05


class Costs(NamedTuple):
    """The arguments of `BeliefMap.set_costs`."""

    cell_factors: Floats
    robot_factors: Floats
    exclusive: list[list[int]]

    def differ_from(self, other: "Costs") -> bool:
        is_same = np.array_equal(self.cell_factors, other.cell_factors)
        is_same = is_same and np.array_equal(self.robot_factors, other.robot_factors)
        return not is_same or self.exclusive != other.exclusive


def plan_costs(findings: Findings, patches: Patches, robots: int, is_exploring: bool) -> Costs:
    """Return the costs to plan with. To explore, a robot takes what is on trial for usual."""
    left_out = cells_on_trial(findings, patches) if is_exploring else set()
    slow = {cell: each.time for cell, each in findings.slow_cells.items() if cell not in left_out}
    cell_factors, robot_factors = np.ones(patches.cell_count), np.ones(robots)
    if findings.visited_cells and not is_exploring:  # Any other cell may be as slow as the mean.
        cell_factors += sum(time - 1 for time in slow.values()) / len(findings.visited_cells)
        cell_factors[findings.visited_cells] = 1
    for cell in findings.untested_cells:
        delay = UNTESTED_SHARE * max(slow.get(each, 1) - 1 for each in patches.beside(cell))
        cell_factors[cell] = 1 + (min(delay, MOST_EXPLORING_DELAY) if is_exploring else delay)
    cell_factors[list(slow)] = list(slow.values())
    for robot, finding in findings.slow_robots.items():
        robot_factors[robot] = finding.time
    zones = [z for z in findings.shared_zones if not (is_exploring and findings.is_due([z]))]
    trials = map(patches.around, findings.turn_trials) if is_exploring else []
    return Costs(cell_factors, robot_factors, [*(zone.cells for zone in zones), *trials])


def cells_on_trial(findings: Findings, patches: Patches) -> set[int]:
    """Return the slow cells that may have recovered, or may be quick for a robot alone."""
    slow = findings.slow_cells
    due = [patch for patch in patches.of(slow) if findings.is_due(map(slow.__getitem__, patch))]
    return {cell for group in (*due, *findings.turn_trials) for cell in group if cell in slow}
