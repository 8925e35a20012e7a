"""The base of the papers' methods: discounted Q-learning in the robots' fixed point."""

import math
from typing import ClassVar, TypeVar

from giveway.engine.grid import GOAL_REWARD
from giveway.engine.journal import Evidence, Key, drop_entry
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.engine.tables import Tables
from giveway.errors import InputError, option
from giveway.jit import kernel
from giveway.methods.base import Method
from giveway.methods.pretraining import PretrainingSettings, pretrain
from giveway.methods.settings import QSettings, fixed_point, value_scale
from giveway_core import layout
from giveway_core.layout import ONE, ZERO, first_entry
from giveway_core.viper import ptr16

OwnSettings = TypeVar("OwnSettings", bound=QSettings)

# An entry's confidence starts at 50, gains 1 when it is used and loses 0.01 when it is not.
FIRST_CONFIDENCE = 5000
CONFIDENCE_GAIN = 100
CONFIDENCE_LOSS = 1

_MIN_VALUE_GAP = 5  # Neighbouring cells' values that are fewer units apart get confused.
_MAX_INVERSE_TEMPERATURE = 2**15 - 1


class QLearning(Method[OwnSettings]):
    """A method whose robots run discounted Q-learning. It writes their settings and tables."""

    learner: ClassVar[int]  # The CODE of a learner in the core.
    options: ClassVar[int] = 0  # That learner's OPTIONS bits.
    is_pretrained: ClassVar[bool] = False

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.scale = value_scale(self.game.largest_value)
        _check_horizon(spec, self.settings.gamma, self.scale)

    def initial_tables(self, robot: int) -> Tables:
        spec, settings = self.spec, self.settings
        capacity = getattr(settings, "capacity", 0)
        cells = len(spec.world.positions)
        tables = Tables.blank(self.learner, cells, spec.actions, spec.actions, capacity, self.scale)
        tables.rows[:] = ZERO + round(self.game.first_value * self.scale)
        words = tables.words
        words[layout.ALPHA] = fixed_point("alpha", settings.alpha)
        words[layout.GAMMA] = _discount(settings.gamma)
        words[layout.EPSILON] = fixed_point("epsilon", settings.epsilon)
        words[layout.INVERSE_TEMPERATURE] = _inverse_temperature(settings.temperature, self.scale)
        words[layout.OPTIONS] = self.options
        words[layout.CONFIDENCE_GAIN] = CONFIDENCE_GAIN
        words[layout.CONFIDENCE_LOSS] = CONFIDENCE_LOSS
        if self.is_pretrained:
            how = settings if isinstance(settings, PretrainingSettings) else PretrainingSettings()
            pretrain(tables, spec, robot, how)
        return tables


@kernel
def drop_unused_entry(state: State, index: int, test: int) -> None:
    """Drop an entry of the cell that a robot has just acted in, if its confidence has run out."""
    learner, cell = ptr16(state.learners[index]), state.robots[index].origin
    entry, end = first_entry(learner, cell), first_entry(learner, cell + 1)
    while entry < end:
        tag = learner[entry + layout.TAG]
        if learner[entry + layout.CONFIDENCE] == 0 and not tag & layout.IN_USE:
            key = Key(index, cell, tag & layout.ROBOT_MASK, learner[entry + layout.OTHER_CELL])
            drop_entry(state, key, Evidence(test, 0.0, 0, 0.0, 0.0))
            return
        entry += learner[layout.ENTRY_WORDS]


def _discount(gamma: float) -> int:
    units = round(gamma * ONE)
    if not 10 <= units <= ONE - 10:
        raise InputError(
            f"gamma={gamma:g} cannot be represented: robots count it in steps of 1/{ONE}.",
            "Give 0.001 to 0.9997.",
        )
    return units


def _inverse_temperature(temperature: float, scale: int) -> int:
    if temperature == 0:
        return 0
    inverse_temperature = 2**20 / (temperature * scale)
    if not 10 <= inverse_temperature <= _MAX_INVERSE_TEMPERATURE:
        raise InputError(
            f"temperature={temperature:g} cannot be represented in the robots' fixed point.",
            f"Give {2**20 / _MAX_INVERSE_TEMPERATURE / scale + 0.005:.2f} "
            f"to {2**20 // 10 // scale}, or 0 for epsilon-greedy choice.",
        )
    return round(inverse_temperature)


def _horizon(gamma: float, scale: int) -> int:
    """Return the longest path along which each step still changes the value distinctly."""
    first_gap = GOAL_REWARD * scale * (1 - gamma)
    return max(1, 2 + math.floor(math.log(_MIN_VALUE_GAP / first_gap) / math.log(gamma)))


def _check_horizon(spec: Spec, gamma: float, scale: int) -> None:
    _discount(gamma)
    path = spec.world.longest_path
    if path <= _horizon(gamma, scale):
        return
    choices = (0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999)
    fitting = next((choice for choice in choices if _horizon(choice, scale) >= path), None)
    remedy = f"No gamma fits: use {option('method', 'pcq')}."
    if fitting:
        remedy = f"Use {option('settings')} gamma={fitting}."
    raise InputError(
        f"{spec.world.name}: its longest path is {path} steps, but with gamma={gamma:g} the "
        f"robots' 16-bit values fade out after {_horizon(gamma, scale)}.",
        remedy,
    )
