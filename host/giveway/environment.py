"""The grid worlds as a PettingZoo `ParallelEnv`, played by the same kernels as every run."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from giveway.engine import grid
from giveway.engine.records import columns
from giveway.engine.setup import apply_changes, initial_state
from giveway.engine.spec import Spec
from giveway.errors import InputError, needing_extra
from giveway.jit import compiled
from giveway.worlds import World, load_world
from giveway.worlds.drawing import draw
from giveway.worlds.pursuit import Pursuit
from giveway_core.layout import INDEX

with needing_extra("pettingzoo", "giveway.environment"):
    from gymnasium.spaces import Box, Discrete
    from pettingzoo import ParallelEnv

OFF_THE_FLOOR = -1

View = Literal["all", "own"]
Observations = dict[str, NDArray[np.int32]]
Flags = dict[str, bool]
Infos = dict[str, dict[str, Any]]


def parallel_env(
    world: World | str | Path, *, view: View = "all", render_mode: str | None = None, **rules: Any
) -> "GridEnv":
    """`rules` are those of a `Spec`: rules, arrival, order, slip, stall, max_ticks and seed."""
    world = world if isinstance(world, World) else load_world(world)
    return GridEnv(Spec(world, **rules), view, render_mode)


class GridEnv(ParallelEnv):  # type: ignore[misc]
    """An agent sees its own x and y, and then, if `view` is "all", those of the others in order."""

    metadata: ClassVar = {"name": "giveway_grid_v0", "render_modes": ["ansi"]}

    def __init__(self, spec: Spec, view: View = "all", render_mode: str | None = None) -> None:
        if isinstance(spec.world, Pursuit):
            raise InputError("pursuit is no grid world, and has no environment. Choose another.")
        if view not in ("all", "own"):
            raise InputError(f"view={view!r}: give 'all' or 'own'.")
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode={render_mode!r}: give 'ansi' or None.")
        self.render_mode = render_mode
        self._numbers = {f"robot_{robot}": robot for robot in range(spec.robots)}
        self._seen = spec.robots if view == "all" else 1
        self._positions = np.array(spec.world.positions, np.int32)
        self.possible_agents = list(self._numbers)
        self.agents: list[str] = []
        self.action_spaces = {agent: Discrete(spec.actions) for agent in self._numbers}
        self.observation_spaces = {agent: _places(spec, self._seen) for agent in self._numbers}
        self.state_space = _places(spec, spec.robots)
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
        compiled(grid.begin)(state)
        self._paid[:] = 0
        self.agents = [name for name, at in self._numbers.items() if self._robots["is_present"][at]]
        return self._observations(), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[Observations, dict[str, float], Flags, Flags, Infos]:
        """One tick. An agent terminates once it has nothing left to decide."""
        if not self.agents:
            return {}, {}, {}, {}, {}
        numbers = [self._numbers[agent] for agent in self.agents]
        self._robots["action"][numbers] = [self._checked(actions, agent) for agent in self.agents]
        rewards = self._play()
        state, robots = self._state, self._robots
        terminated = ~robots["is_deciding"] | self._are_all_home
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
        """The x and y of every robot."""
        places = self._positions[self._robots["cell"]]
        places[~self._robots["is_on_floor"]] = OFF_THE_FLOOR
        return np.ravel(places)

    def render(self) -> str | None:
        if self.render_mode is None:
            return None
        places = self.state().reshape(-1, 2).tolist()
        robots = [None if x == OFF_THE_FLOOR else (x, y) for x, y in places]
        return draw(self._spec.world, robots).plain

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
    def _are_all_home(self) -> bool:
        """Continuous work has no last state: its episodes are only ever cut short."""
        return bool(self._state.episodes[0].is_finished) and not self._spec.is_continuous

    def _checked(self, actions: Mapping[str, int], agent: str) -> int:
        action = actions.get(agent)
        if action is None or np.ndim(action) or action not in range(self._spec.actions):
            last = self._spec.actions - 1
            raise InputError(f"{agent}: its action is {action!r}. Give it one from 0 to {last}.")
        return int(action)

    def _play(self) -> NDArray[np.float64]:
        """Move, and give the rewards. Our learners hear a goal's worth at every tick spent on it,
        but it pays once."""
        state, robots = self._state, self._robots
        robots["has_acted"] = robots["is_deciding"] & (not self._are_all_home)
        was_on_floor = robots["is_on_floor"].copy()
        state.clock[0].tick += 1
        compiled(grid.play)(state)
        penalties = robots["signal"] - robots["goal_worth"] * (was_on_floor & robots["is_done"])
        rewards: NDArray[np.float64] = penalties + robots["goal_worth"] - self._paid
        self._paid[:] = robots["goal_worth"]
        return rewards

    def _observations(self) -> Observations:
        places = self.state().reshape(-1, 2)
        own = self._positions[self._robots["cell"]]  # One that has just left sees its goal.
        return {
            agent: np.vstack([own[at], places[:at], places[at + 1 :]])[: self._seen].ravel()
            for agent, at in ((agent, self._numbers[agent]) for agent in self.agents)
        }


def _places(spec: Spec, robots: int) -> Box:
    corner = np.tile([spec.world.width - 1, spec.world.height - 1], robots)
    return Box(OFF_THE_FLOOR, corner, dtype=np.int32)
