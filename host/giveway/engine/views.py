"""What an agent observes, in the PettingZoo environment and as the input of a policy."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from giveway.engine.grid_view import GridView
from giveway.engine.records import columns
from giveway.engine.setup import closed_cells
from giveway.engine.state import NOBODY, State
from giveway.worlds import World

NOWHERE = -1  # The x and y of a robot that is off the floor, or of a goal that does not exist.
DEFAULT_RADIUS, MAX_RADIUS = 5, 50

View = Literal["all", "own", "grid"]
Observations = dict[str, NDArray[Any]]  # By agent.


def agent_name(robot: int) -> str:
    return f"robot_{robot}"


def is_action(action: Any, actions: int) -> bool:
    """Say whether this is one of so many actions. NumPy's scalars count."""
    return not np.ndim(action) and action in range(actions)


def floor_cells(state: State) -> NDArray[Any]:
    """Return each robot's cell, or NOBODY if it is off the floor."""
    robots = columns(state.robots)
    return np.where(robots["is_on_floor"], robots["cell"], NOBODY)


class Observer:
    """Builds agents' observations from a state.

    An agent observes its x and y, then the others' and the visitors' if `view` is "all", and then
    its goal's if `goal` is set. If `view` is "grid", it observes the cells within `radius` instead.
    """

    def __init__(self, world: World, view: View, goal: bool, radius: int) -> None:
        self._world = world
        self._seen = len(world.tasks) + len(world.visitors) if view == "all" else 1
        self._sees_goal = goal
        self._episode: int | None = None  # The one whose closed cells the grid shows.
        # The last row is the position of the cell NOBODY.
        self._positions = np.array([*world.positions, (NOWHERE, NOWHERE)], np.int32)
        self.grid = GridView(world, radius) if view == "grid" else None
        self.positions_seen = self._seen + goal

    def floor_positions(self, state: State) -> NDArray[np.int32]:
        """Return a row of x and y for every robot, and then for every visitor."""
        cells = np.concatenate([floor_cells(state), columns(state.visitors)["cell"]])
        return np.asarray(self._positions[cells])

    def observations(self, state: State, robots: list[int]) -> Observations:
        """Return what these robots observe."""
        everyone, grid = columns(state.robots), self.grid
        on_floor = self.floor_positions(state)
        own = self._positions[everyone["cell"]]  # For one that has just left, its goal.
        goals = self._positions[everyone["goal"]]
        if grid:
            episode = int(state.clock[0].episode)
            if self._world.changes and episode != self._episode:
                grid.close_cells(closed_cells(self._world, episode))
                self._episode = episode
            grid.place_robots(on_floor[on_floor[:, 0] != NOWHERE])

        def observe(robot: int) -> NDArray[Any]:
            if grid:
                return grid.around(own[robot], goals[robot])
            seen = np.vstack([own[robot], on_floor[:robot], on_floor[robot + 1 :]])
            positions = seen[: self._seen].ravel()
            return np.concatenate([positions, goals[robot]]) if self._sees_goal else positions

        return {agent_name(robot): observe(robot) for robot in robots}
