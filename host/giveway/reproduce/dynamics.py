"""Boltzmann Q-learning in a game of two actions, and its replicator dynamics (thesis 5.4).

A player's policy is one number, the log-odds of giving way. It is in floating point, since the
analysis needs a rate and a temperature far below what the robots can represent.
"""

import math

import numpy as np
from numpy.typing import NDArray

from giveway.engine import streams
from giveway.engine.records import Words
from giveway.jit import compiled, kernel

ALPHA, TEMPERATURE = 1e-5, 0.01
PLAYS, STRIDE = 100_000, 20
GIVE_WAY, GREEDY = range(2)

Floats = NDArray[np.float64]  # Payoffs are by player, own action and the other's action.


def probability(odds: Floats) -> Floats:
    """Convert log-odds to a probability."""
    return np.asarray((1 + np.tanh(odds / 2)) / 2)


def drift(payoffs: Floats, odds: Floats) -> Floats:
    """Return the change in both players' log-odds in one play (equations 5.12 and 5.13)."""
    expected = _expected(payoffs, odds)
    return ALPHA * ((expected[:, GIVE_WAY] - expected[:, GREEDY]) / TEMPERATURE - odds)


def predicted_path(payoffs: Floats, odds: Floats) -> Floats:
    """Integrate the equations. Return the probabilities of giving way, every STRIDE plays."""
    from scipy.integrate import odeint

    times = np.arange(0, PLAYS, STRIDE)
    return probability(odeint(lambda odds, _: drift(payoffs, odds), odds, times))


def learned_path(payoffs: Floats, odds: Floats, seed: int, from_zero: bool = False) -> Floats:
    """Return the same path for Q-learners, whose values start around the mean payoff, or zero."""
    mixes = np.column_stack([probability(odds), probability(-odds)])
    level = np.zeros(2) if from_zero else (mixes * _expected(payoffs, odds)).sum(axis=1)
    values = level[:, None] + np.outer(odds * TEMPERATURE, [0.5, -0.5])
    path = np.zeros((PLAYS // STRIDE, 2))
    compiled(_learn)(payoffs, values, streams.world_stream(seed), path)
    return path


def _expected(payoffs: Floats, odds: Floats) -> Floats:
    other = probability(odds)[::-1, None]
    return payoffs[..., GIVE_WAY] * other + payoffs[..., GREEDY] * (1 - other)


@kernel
def _learn(payoffs: Floats, values: Floats, stream: Words, path: Floats) -> None:
    for point in range(len(path)):
        path[point, 0], path[point, 1] = _boltzmann(values, 0), _boltzmann(values, 1)
        for _play in range(STRIDE):
            first = GIVE_WAY if streams.uniform(stream) < _boltzmann(values, 0) else GREEDY
            second = GIVE_WAY if streams.uniform(stream) < _boltzmann(values, 1) else GREEDY
            values[0, first] += ALPHA * (payoffs[0, first, second] - values[0, first])
            values[1, second] += ALPHA * (payoffs[1, second, first] - values[1, second])


@kernel
def _boltzmann(values: Floats, player: int) -> float:
    return 1 / (1 + math.exp((values[player, GREEDY] - values[player, GIVE_WAY]) / TEMPERATURE))
