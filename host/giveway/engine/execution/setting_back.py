"""Undoing the moves that bodies will not make, and closing the cells that hold obstacles."""

from dataclasses import dataclass, field

import numpy as np

from giveway.engine import orders
from giveway.engine.execution.dependency_graph import DependencyGraph
from giveway.engine.grid import GOAL_REWARD
from giveway.engine.records import columns
from giveway.engine.state import BLOCKED, NEVER, NOBODY, State
from giveway.worlds import World

FIRST_CLOSURE_MS = 30_000  # Each further one of the same cell lasts twice as long as the last.
LONGEST_CLOSURE_MS = 480_000


def set_back(state: State, graph: DependencyGraph) -> None:
    """Put the robots on the cells in which their bodies stand, as if they had gone no further."""
    clock, rules = state.clock[0], state.rules[0]
    episode = state.episodes[clock.episodes_logged]
    behind = [index for index, queue in enumerate(graph.queues) if queue]
    behind = [index for index in behind if graph.cells[index] < len(state.moves)]
    state.occupants[np.isin(state.occupants, behind)] = NOBODY
    for index in behind:
        robot, cell = state.robots[index], graph.cells[index]
        if cell == robot.cell and not robot.is_on_floor:
            continue  # It has reached its exit.
        if graph.queues[index][-1].is_delivery:
            robot.is_loading = robot.is_busy = False
            robot.signal -= GOAL_REWARD * rules.scale
            if robot.stations:
                robot.station = (robot.station - 1) % robot.stations
                robot.goal = robot.cell
        if robot.is_done and cell != robot.goal:
            episode.reward -= robot.goal_worth
            robot.signal -= robot.goal_worth * rules.scale
            robot.goal_worth, robot.is_done = 0, False
            episode.is_finished &= rules.is_continuous
        robot.cell = robot.origin = robot.target = cell
        robot.is_on_floor, robot.is_deciding = True, not robot.is_retired
        state.occupants[cell] = index
    clock.is_closing &= bool(episode.is_finished or clock.tick >= rules.max_ticks)
    clock.wants_host = clock.wants_dispatch = True


@dataclass
class Detours:
    """The cells that are closed because of obstacles."""

    closures: list[list[int]] = field(default_factory=list)  # A cell, and when it is opened.
    history: list[int] = field(default_factory=list)  # Each cell, as often as it was closed.

    @property
    def next_opening_ms(self) -> int:
        return min((opens_ms for _, opens_ms in self.closures), default=NEVER)

    def close(self, world: World, state: State, robot: int, cell: int) -> None:
        """Close the cell in which a robot has met an obstacle, if there is another way.

        Robots that work on from episode to episode can wait for it to open. Others cannot.
        """
        if cell >= len(state.moves):
            return
        closed = {world.positions[each] for each in np.flatnonzero(state.regions == BLOCKED)}
        robots = columns(state.robots)
        robots = robots[[robot]] if state.rules[0].is_continuous else robots[robots["is_on_floor"]]
        for start, goal in robots[["cell", "goal"]].tolist():
            avoided = closed - {world.positions[start]} | {world.positions[cell]}
            if goal != NOBODY and (goal == cell or world.distances(goal, avoided)[start] < 0):
                return
        duration_ms = min(FIRST_CLOSURE_MS << self.history.count(cell), LONGEST_CLOSURE_MS)
        self.history += [cell] * (duration_ms < LONGEST_CLOSURE_MS)
        self.closures.append([cell, int(state.clock[0].floor_ms) + duration_ms])
        orders.close_cells(world, state, [cell], orders.BY_OBSTACLE)

    def open(self, world: World, state: State, due_ms: int) -> None:
        """Open the cells that are due by this floor time, so that robots try them again."""
        cells = [cell for cell, opens_ms in self.closures if opens_ms <= due_ms]
        self.closures = [closure for closure in self.closures if closure[0] not in cells]
        orders.open_cells(world, state, cells, orders.BY_OBSTACLE)

    def note_passage(self, cell: int) -> None:
        """Forget the obstacles of a cell that a body has got into."""
        self.history = [each for each in self.history if each != cell]
