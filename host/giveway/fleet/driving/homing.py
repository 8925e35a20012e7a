"""Paths that bring every robot from where it stands to where it is wanted, without a conflict."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import columns
from giveway.engine.state import BLOCKED, State
from giveway.fleet.driving.site import Site
from giveway.planning import Problem, find_paths

Wave = dict[int, int]  # The robots that may move at once, and their headings.


def wanted_cells(site: Site, state: State, cells: Sequence[int]) -> list[int]:
    """Return each robot's cell. Those that left the floor fill their exit's bays, in order."""
    robots = columns(state.robots)
    wanted: list[int] = robots["cell"].tolist()
    gone = np.flatnonzero(~robots["is_on_floor"]).tolist()
    for exit_cell, bays in site.lanes.items():
        depth = {bay: place for place, bay in enumerate(bays)}
        queue = sorted((depth.get(cells[robot], len(bays)), robot) for robot in gone)
        leavers = [robot for _, robot in queue if wanted[robot] == exit_cell]
        for robot, bay in zip(leavers, bays, strict=False):
            wanted[robot] = bay
    return wanted


def passages(site: Site, state: State, cells: Sequence[int]) -> NDArray[np.int32]:
    """Return the site's neighbours without closed cells, but for those that hold a robot."""
    closed = np.setdiff1d(np.flatnonzero(state.regions == BLOCKED), cells)
    return np.where(np.isin(site.neighbours, closed), np.int32(BLOCKED), site.neighbours)


def waves_home(
    neighbours: NDArray[np.int32], cells: Sequence[int], wanted: Sequence[int]
) -> list[Wave]:
    """Plan waves of moves, each into cells that are already empty. Raises `NoPlan`."""
    paths = find_paths(Problem(neighbours, cells, wanted, [True] * len(cells)))
    visits = sorted(
        (int(tick), robot, int(origin), int(target))
        for robot, path in enumerate(paths)
        for tick, (origin, target) in zip(path.ticks[1:], pairwise(path.cells), strict=True)
    )
    waves: list[Wave] = []
    occupied, emptied_in, moved_in = set(cells), dict[int, int](), dict[int, int]()
    while visits:
        # The plan's order of passing is kept; within one of its ticks, leaders go first.
        due = (visit for visit in visits if visit[0] == visits[0][0])
        visit = _, robot, origin, target = next(each for each in due if each[3] not in occupied)
        visits.remove(visit)
        wave = 1 + max(emptied_in.get(target, -1), moved_in.get(robot, -1))
        if wave == len(waves):
            waves.append({})
        waves[wave][robot] = neighbours[origin].tolist().index(target)
        emptied_in[origin] = moved_in[robot] = wave
        occupied ^= {origin, target}
    return waves
