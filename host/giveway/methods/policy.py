"""A Python function as a method. The host asks it for the actions, and the guard checks them."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from giveway.engine.loop import Kernels
from giveway.engine.observations import tell
from giveway.engine.records import Ints, columns
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import State
from giveway.engine.tables import Tables
from giveway.engine.views import DEFAULT_RADIUS, MAX_RADIUS, Observations, Observer, View, is_action
from giveway.errors import RunError, option
from giveway.files.text import quoted
from giveway.jit import kernel
from giveway.methods.base import Method, start_error
from giveway.methods.diagnosis import definition_place
from giveway.methods.settings import Settings, value_scale
from giveway_core.layout import ACTIONS
from giveway_core.messages import FLAGS, RESTING, SEEN
from giveway_core.viper import micropython, ptr16

CODE = 5  # Of its learner.

Policy = Callable[[Observations], Mapping[str, Any]]


class PolicySettings(Settings):
    """The observation options of the PettingZoo environment."""

    view: View = "all"
    goal: bool = False
    radius: int = Field(DEFAULT_RADIUS, ge=1, le=MAX_RADIUS)


@micropython.viper
def echo_action(state: ptr16, tick: ptr16, words: int, reply: ptr16) -> int:
    """Answer with the action that the host has chosen for this robot."""
    if tick[FLAGS] & RESTING or words <= SEEN or tick[SEEN] >= state[ACTIONS]:
        return 0
    reply[0] = tick[SEEN]
    return 1


@kernel
def ask_policy(state: State, _actions: Ints) -> None:
    state.clock[0].wants_host = not state.clock[0].is_closing


@kernel
def send_action(state: State, actions: Ints, index: int) -> None:
    tell(state, index, actions[index])


class PolicyMethod(Method[PolicySettings]):
    """A method that learns nothing. Its memory is the robots' next actions."""

    settings_class = PolicySettings
    kernels = Kernels(echo_action, send_action, watch=ask_policy)
    learner = CODE
    follows_routes = True
    is_cacheable = False  # A policy's weights are usually in a file that only it knows of.
    policy: ClassVar[Policy]

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.scale = value_scale(self.game.largest_value)
        self.memory = np.zeros(spec.robots, np.int32)
        self._observer = Observer(spec.world, **self.settings.model_dump())

    def initial_tables(self, robot: int) -> Tables:
        cells, actions = len(self.spec.world.positions), self.spec.actions
        return Tables.blank(CODE, cells, actions, actions, 0, self.scale)

    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        raise start_error(start, "a policy takes no tables.", f"Leave out {option('start')}.")

    def attend(self, state: State) -> None:
        robots = np.flatnonzero(columns(state.robots)["is_deciding"]).tolist()
        observations = self._observer.observations(state, robots)
        agents = list(observations)
        actions = type(self).policy(observations)
        if not isinstance(actions, Mapping):
            raise self._error(f"it returned {quoted(actions)}")
        for robot, agent in zip(robots, agents, strict=True):
            if not is_action(actions.get(agent), self.spec.actions):
                raise self._error(f"its action for {agent} is {quoted(actions.get(agent))}")
            self.memory[robot] = int(actions[agent])
            state.robots[robot].has_looked = self.settings.view != "own"

    def _error(self, fault: str) -> RunError:
        return RunError(
            f"{definition_place(self.spec.method)}: {fault}.",
            f"Return a dictionary with an action from 0 to {self.spec.actions - 1} for each agent.",
        )


def policy_method(policy: Policy, **observation: Any) -> type[PolicyMethod]:
    """Return a method that plays this policy. `view`, `goal` and `radius` become its defaults."""
    defaults = PolicySettings.merged("A policy", {"policy_method": observation})

    class OwnSettings(PolicySettings):
        view: View = defaults.view
        goal: bool = defaults.goal
        radius: int = Field(defaults.radius, ge=1, le=MAX_RADIUS)

    parts = {"policy": staticmethod(policy), "settings_class": OwnSettings}
    parts |= {"__module__": getattr(policy, "__module__", __name__)}
    return type(getattr(policy, "__name__", type(policy).__name__), (PolicyMethod,), parts)
