"""The grid worlds as a PettingZoo `ParallelEnv`, played by the same kernels as every run."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import getfullargspec
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from giveway.engine import grid
from giveway.engine.records import columns
from giveway.engine.setup import apply_changes, closed_cells, initial_state
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY
from giveway.environment.grid_view import GridView
from giveway.errors import InputError, needing_extra
from giveway.files.text import suggestion
from giveway.jit import compiled
from giveway.worlds import Position, World, load_world
from giveway.worlds.assignment import Instance
from giveway.worlds.drawing import draw
from giveway.worlds.image import draw_image
from giveway.worlds.load import assign_tasks
from giveway.worlds.pursuit import Pursuit
from giveway_core.layout import INDEX

with needing_extra("pettingzoo", "giveway.environment"):
    from gymnasium.spaces import Box, Discrete
    from pettingzoo import ParallelEnv

NOWHERE = -1  # The x and y of a robot that is off the floor, or of a goal that does not exist.
MAX_RADIUS = 50
_SPEC_OPTIONS = ("rules", "arrival", "order", "slip", "stall", "max_ticks", "seed")

View = Literal["all", "own", "grid"]
Observations = dict[str, NDArray[Any]]
Flags = dict[str, bool]
Infos = dict[str, dict[str, Any]]


def parallel_env(
    world: World | str | Path,
    *,
    view: View = "all",
    goal: bool = False,
    radius: int = 5,
    render_mode: str | None = None,
    scen: Path | None = None,
    robots: int | None = None,
    map_name: str | None = None,
    cell_size: float | None = None,
    **rules: Any,
) -> "GridEnv":
    """Return the environment of a world, which is given as a name, a file or a `World`.

    `scen`, `robots`, `map_name` and `cell_size` are those of `load_world`. `rules` are those of a
    `Spec`: rules, arrival, order, slip, stall, max_ticks and seed.
    """
    for name in rules.keys() - _SPEC_OPTIONS:
        known = (*getfullargspec(parallel_env).kwonlyargs, *_SPEC_OPTIONS)
        cause = f"parallel_env has no option {name}.{suggestion(name, known)}"
        raise InputError(cause, f"Its options are: {', '.join(known)}.")
    # Unless tasks are asked for, a bare map has the same two under every seed.
    seed = 0 if robots is None else rules.get("seed", 0)
    if not isinstance(world, World):
        world = load_world(
            world, scen=scen, robots=robots, seed=seed, cell_size=cell_size, map_name=map_name
        )
    elif map_name is not None or cell_size is not None:
        raise InputError("map_name and cell_size apply to a file.", "Give them to load_world.")
    elif scen is not None or robots is not None:
        world = assign_tasks(Instance(world), world.name, scen, robots, seed)
    return GridEnv(Spec(world, **rules), view, render_mode, goal=goal, radius=radius)


class GridEnv(ParallelEnv):  # type: ignore[misc]
    """A world in which every robot is an agent.

    An agent observes its x and y, then the others' if `view` is "all", and then its goal's if
    `goal` is set. If `view` is "grid", it observes the cells within `radius` of it instead.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "giveway_grid_v0",
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": 4,
    }

    def __init__(
        self,
        spec: Spec,
        view: View = "all",
        render_mode: str | None = None,
        *,
        goal: bool = False,
        radius: int = 5,
    ) -> None:
        if isinstance(spec.world, Pursuit):
            raise InputError("pursuit is no grid world, and has no environment.", "Choose another.")
        if view not in get_args(View):
            raise InputError(f"view={view!r}: no such view.", "Give 'all', 'own' or 'grid'.")
        if render_mode not in (None, *self.metadata["render_modes"]):
            cause = f"render_mode={render_mode!r}: no such mode."
            raise InputError(cause, "Give 'ansi', 'rgb_array' or None.")
        if radius not in range(1, MAX_RADIUS + 1):
            cause = f"radius={radius!r}: this is out of range."
            raise InputError(cause, f"Give a whole number from 1 to {MAX_RADIUS}.")
        self.render_mode = render_mode
        self._numbers = {f"robot_{robot}": robot for robot in range(spec.robots)}
        self._robots_seen = spec.robots if view == "all" else 1
        self._sees_goal = bool(goal)
        self._grid = GridView(spec.world, int(radius)) if view == "grid" else None
        # The last row is the position of the cell NOBODY.
        self._positions = np.array([*spec.world.positions, (NOWHERE, NOWHERE)], np.int32)
        self.possible_agents = list(self._numbers)
        self.agents: list[str] = []
        self.action_spaces = {agent: Discrete(spec.actions) for agent in self._numbers}
        seen = self._robots_seen + self._sees_goal
        self.observation_spaces = {
            agent: Box(0, 1, self._grid.shape, np.float32)
            if self._grid
            else _position_space(spec.world, seen)
            for agent in self._numbers
        }
        self.state_space = _position_space(spec.world, spec.robots)
        self._start_over(spec)

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Begin the next episode or, with a seed, episode 0. The world's changes count these."""
        if seed is not None:
            self._start_over(replace(self._spec, seed=seed))
        state = self._state
        clock = state.clock[0]
        clock.episode += 1
        clock.tick = 0
        has_changes = any(change.episode == clock.episode for change in self._spec.world.changes)
        if has_changes:
            apply_changes(self._spec, state)
        if self._grid and (has_changes or clock.episode == 0):
            self._grid.close_cells(closed_cells(self._spec.world, clock.episode))
        columns(state.episodes)[:1] = 0
        compiled(grid.begin)(state)
        self._paid[:] = 0
        self.agents = [name for name, at in self._numbers.items() if self._robots["is_present"][at]]
        return self._observations(), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[Observations, dict[str, float], Flags, Flags, Infos]:
        """Play one tick. An agent terminates once it has nothing left to decide."""
        if not self.agents:
            return {}, {}, {}, {}, {}
        numbers = [self._numbers[agent] for agent in self.agents]
        self._robots["action"][numbers] = [self._checked(actions, agent) for agent in self.agents]
        rewards = self._play()
        state, robots = self._state, self._robots
        terminated = ~robots["is_deciding"] | self._have_all_arrived
        truncated = ~terminated & (state.clock[0].tick >= self._spec.tick_limit)

        def by_agent(values: NDArray[Any]) -> dict[str, Any]:
            return dict(zip(self.agents, values[numbers].tolist(), strict=True))

        infos = {agent: {"vetoed": is_so} for agent, is_so in by_agent(robots["is_vetoed"]).items()}
        outcome = self._observations(), by_agent(rewards), by_agent(terminated), by_agent(truncated)
        self.agents = [
            agent for agent, ends in by_agent(terminated | truncated).items() if not ends
        ]
        return *outcome, infos

    def state(self) -> NDArray[np.int32]:
        """Return the x and y of every robot."""
        return np.ravel(self._positions[self._cells])

    def render(self) -> str | NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        world = self._spec.world

        def positions(cells: NDArray[Any]) -> list[Position | None]:
            return [None if cell == NOBODY else world.positions[cell] for cell in cells.tolist()]

        if self.render_mode == "ansi":
            return draw(world, positions(self._cells)).plain
        goals = np.where(self._robots["is_present"], self._robots["goal"], NOBODY)
        closed = closed_cells(world, self._state.clock[0].episode)
        return draw_image(world, positions(self._cells), positions(goals), closed)

    def _start_over(self, spec: Spec) -> None:
        self._spec = spec
        no_learners = np.zeros((spec.robots, INDEX), np.uint16)
        self._state = initial_state(spec, no_learners, scale=1)
        self._state.clock[0].episode = -1
        self._paid = np.zeros(spec.robots)

    @property
    def _robots(self) -> NDArray[Any]:
        return columns(self._state.robots)

    @property
    def _cells(self) -> NDArray[Any]:
        """Each robot's cell, or NOBODY if it is off the floor."""
        return np.where(self._robots["is_on_floor"], self._robots["cell"], NOBODY)

    @property
    def _have_all_arrived(self) -> bool:
        """Whether the episode has terminated. On routes it is only ever truncated."""
        return bool(self._state.episodes[0].is_finished) and not self._spec.is_continuous

    def _checked(self, actions: Mapping[str, int], agent: str) -> int:
        action = actions.get(agent)
        if action is None or np.ndim(action) or action not in range(self._spec.actions):
            last = self._spec.actions - 1
            cause = f"{agent}: its action is {action!r}."
            raise InputError(cause, f"Give it one from 0 to {last}.")
        return int(action)

    def _play(self) -> NDArray[np.float64]:
        """Move the robots, and return their rewards."""
        state, robots = self._state, self._robots
        robots["has_acted"] = robots["is_deciding"] & (not self._have_all_arrived)
        was_on_floor = robots["is_on_floor"].copy()
        state.clock[0].tick += 1
        compiled(grid.play)(state)
        # The built-in learners get a goal's reward at every tick on it. Here it is paid once.
        penalties = robots["signal"] - robots["goal_worth"] * (was_on_floor & robots["is_done"])
        rewards: NDArray[np.float64] = penalties + robots["goal_worth"] - self._paid
        self._paid[:] = robots["goal_worth"]
        return rewards

    def _observations(self) -> Observations:
        on_floor = self._positions[self._cells]
        own = self._positions[self._robots["cell"]]  # For one that has just left, its goal.
        goals = self._positions[self._robots["goal"]]
        if self._grid:
            self._grid.place_robots(on_floor[self._robots["is_on_floor"]])

        def observe(robot: int) -> NDArray[Any]:
            if self._grid:
                return self._grid.around(own[robot], goals[robot])
            seen = np.vstack([own[robot], on_floor[:robot], on_floor[robot + 1 :]])
            robots = seen[: self._robots_seen].ravel()
            return np.concatenate([robots, goals[robot]]) if self._sees_goal else robots

        return {agent: observe(self._numbers[agent]) for agent in self.agents}


def _position_space(world: World, positions: int) -> Box:
    corner = np.tile([world.width - 1, world.height - 1], positions)
    return Box(NOWHERE, corner, dtype=np.int32)
