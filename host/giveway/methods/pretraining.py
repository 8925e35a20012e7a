"""Local tables that are trained before the run, by each robot alone on the floor."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from giveway.engine import streams
from giveway.engine.grid import solo_reward
from giveway.engine.records import Ints, Words
from giveway.engine.setup import goal_cell, move_table
from giveway.engine.spec import Spec
from giveway.engine.state import BLOCKED, NOBODY
from giveway.engine.streams import below
from giveway.engine.tables import Tables
from giveway.jit import compiled, kernel
from giveway.methods.settings import Settings
from giveway_core.choice import choose
from giveway_core.layout import ACTIONS, RANDOM, ZERO, local_row
from giveway_core.values import best_value, learn, td_target
from giveway_core.viper import ptr16

_UNTRIED = -2
_DYNA_STREAM = 1


class PretrainingSettings(Settings):
    pretraining: Literal["sweep", "dyna"] = Field(
        default="sweep", description="The exact values from the map, or Dyna-Q alone in the twin"
    )
    dyna_episodes: int = Field(default=2000, ge=1, le=100_000, description="Episodes of Dyna-Q")
    dyna_updates: int = Field(
        default=50, ge=0, le=1000, description="From its model, after each move"
    )


class Solo(NamedTuple):
    """One robot's task on an empty floor."""

    moves: Ints
    goal: int
    scale: int


class Model(NamedTuple):
    """What Dyna-Q has seen of the floor. The reward follows from where a move led."""

    outcomes: Ints  # For each cell and action: where it led, BLOCKED or _UNTRIED.
    tried: Ints  # Those cells and actions, in order of discovery.


def pretrain(tables: Tables, spec: Spec, robot: int, settings: PretrainingSettings) -> None:
    """Fill a robot's local rows with the values that it would learn alone."""
    goal = goal_cell(spec.world, robot)
    if goal == NOBODY:
        return
    solo, words = Solo(move_table(spec.world), goal, tables.scale), tables.words
    distances = spec.world.distances(goal)
    if settings.pretraining == "sweep":
        compiled(_sweep)(words, solo, np.argsort(distances, kind="stable").astype(np.int32))
        return
    # The first cell of an episode is drawn, so that every cell's row gets trained.
    draws = streams.generator(spec.seed, streams.HOST, robot, _DYNA_STREAM)
    starts = draws.choice(np.flatnonzero(distances >= 0), settings.dyna_episodes).astype(np.int32)
    words[RANDOM : RANDOM + 2] = draws.integers(1, 2**16, 2)
    model = Model(np.full_like(solo.moves, _UNTRIED), np.zeros((solo.moves.size, 2), np.int32))
    compiled(_dyna_q)(words, solo, model, starts, settings.dyna_updates, spec.tick_limit)


@kernel
def _target(learner: ptr16, solo: Solo, cell: int, destination: int) -> int:
    reward = ZERO + solo.scale * solo_reward(destination, cell, solo.goal)
    successor = cell if destination == BLOCKED else destination
    future = ZERO
    if successor != solo.goal:
        future = best_value(learner, local_row(learner, successor))
    return td_target(learner, reward, future)


@kernel
def _sweep(words: Words, solo: Solo, nearest_first: Ints) -> None:
    """Give every local value what Q-learning alone on the floor converges to."""
    learner = ptr16(words)
    for _pass in range(2):  # The first finds each cell's best value, the second the rest.
        for cell in nearest_first:
            for action in range(learner[ACTIONS]):
                target = _target(learner, solo, cell, solo.moves[cell, action])
                learner[local_row(learner, cell) + action] = target


@kernel
def _dyna_q(
    words: Words, solo: Solo, model: Model, starts: Ints, updates: int, max_ticks: int
) -> None:
    """Run Q-learning, following each real move with remembered ones (thesis 2.5.3)."""
    learner, known = ptr16(words), 0
    for start in starts:
        cell = int(start)
        for _tick in range(max_ticks):
            action = _explore(learner, model, cell)
            if model.outcomes[cell, action] == _UNTRIED:
                model.tried[known, 0], model.tried[known, 1] = cell, action
                known += 1
            destination = model.outcomes[cell, action] = solo.moves[cell, action]
            _replay(learner, solo, model, cell, action)
            for _update in range(updates):
                remembered = model.tried[below(words, known)]
                _replay(learner, solo, model, remembered[0], remembered[1])
            cell = cell if destination == BLOCKED else destination
            if cell == solo.goal:
                break


@kernel
def _explore(learner: ptr16, model: Model, cell: int) -> int:
    """Choose an action, untried ones first: cq never revises these rows to find a short cut."""
    for action in range(learner[ACTIONS]):
        if model.outcomes[cell, action] == _UNTRIED:
            return action
    return choose(learner, local_row(learner, cell), 1)


@kernel
def _replay(learner: ptr16, solo: Solo, model: Model, cell: int, action: int) -> None:
    target = _target(learner, solo, cell, model.outcomes[cell, action])
    learn(learner, local_row(learner, cell) + action, target)
