"""The grid worlds as a PettingZoo `ParallelEnv`, played by the same kernels as every run."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import getfullargspec
from pathlib import Path
from typing import Any, ClassVar, get_args

import numpy as np
from numpy.typing import NDArray

from giveway.engine.games import game_of
from giveway.engine.records import columns
from giveway.engine.setup import apply_changes, closed_cells, initial_state
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY
from giveway.engine.views import (
    DEFAULT_RADIUS,
    MAX_RADIUS,
    NOWHERE,
    Observations,
    Observer,
    View,
    agent_name,
    floor_cells,
    is_action,
)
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

_SPEC_OPTIONS = ("rules", "arrival", "order", "slip", "stall", "max_ticks", "seed")
_VISITOR_MARK = "@"

Flags = dict[str, bool]
Infos = dict[str, dict[str, Any]]


def parallel_env(
    world: World | str | Path,
    *,
    view: View = "all",
    goal: bool = False,
    radius: int = DEFAULT_RADIUS,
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
    """A world in which every robot is an agent. `Observer` says what each observes."""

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
        radius: int = DEFAULT_RADIUS,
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
        self._numbers = {agent_name(robot): robot for robot in range(spec.robots)}
        self._observer = observer = Observer(spec.world, view, bool(goal), int(radius))
        self.possible_agents = list(self._numbers)
        self.agents: list[str] = []
        self.action_spaces = {agent: Discrete(spec.actions) for agent in self._numbers}
        self.observation_spaces = {
            agent: Box(0, 1, observer.grid.shape, np.float32)
            if observer.grid
            else _position_space(spec.world, observer.positions_seen)
            for agent in self._numbers
        }
        self.state_space = _position_space(spec.world, spec.robots + len(spec.world.visitors))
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
        if any(change.episode == clock.episode for change in self._spec.world.changes):
            apply_changes(self._spec, state)
        columns(state.episodes)[:1] = 0
        compiled(game_of(self._spec.world).begin)(state)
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
        """Return the x and y of every robot, and then of every visitor."""
        return np.ravel(self._observer.floor_positions(self._state))

    def render(self) -> str | NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        world = self._spec.world

        def positions(cells: NDArray[Any]) -> list[Position | None]:
            return [None if cell == NOBODY else world.positions[cell] for cell in cells.tolist()]

        robots = positions(floor_cells(self._state))
        visitors = list(filter(None, positions(columns(self._state.visitors)["cell"])))
        if self.render_mode == "ansi":
            return draw(world, robots, dict.fromkeys(visitors, _VISITOR_MARK)).plain
        goals = np.where(self._robots["is_present"], self._robots["goal"], NOBODY)
        closed = closed_cells(world, self._state.clock[0].episode)
        return draw_image(world, robots, positions(goals), closed, visitors)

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
    def _have_all_arrived(self) -> bool:
        """Whether the episode has terminated. On routes it is only ever truncated."""
        return bool(self._state.episodes[0].is_finished) and not self._spec.is_continuous

    def _checked(self, actions: Mapping[str, int], agent: str) -> int:
        action = actions.get(agent)
        if action is None or not is_action(action, self._spec.actions):
            last = self._spec.actions - 1
            cause = f"{agent}: its action is {action!r}."
            raise InputError(cause, f"Give it one from 0 to {last}.")
        return int(action)

    def _play(self) -> NDArray[np.float64]:
        """Move the robots, and return their rewards."""
        state, robots = self._state, self._robots
        robots["has_acted"] = (
            robots["is_deciding"] & ~robots["is_busy"] & (not self._have_all_arrived)
        )
        was_on_floor = robots["is_on_floor"].copy()
        state.clock[0].tick += 1
        compiled(game_of(self._spec.world).play)(state)
        # The built-in learners get a goal's reward at every tick on it. Here it is paid once.
        penalties = robots["signal"] - robots["goal_worth"] * (was_on_floor & robots["is_done"])
        rewards: NDArray[np.float64] = penalties + robots["goal_worth"] - self._paid
        self._paid[:] = robots["goal_worth"]
        return rewards

    def _observations(self) -> Observations:
        return self._observer.observations(self._state, [self._numbers[a] for a in self.agents])


def _position_space(world: World, positions: int) -> Box:
    corner = np.tile([world.width - 1, world.height - 1], positions)
    return Box(NOWHERE, corner, dtype=np.int32)
