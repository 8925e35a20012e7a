"""Two agents on a line, each choosing left or right with the core's automata (thesis 4.4)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine import streams
from giveway.engine.records import Ints, Words
from giveway.jit import compiled, kernel
from giveway.methods.settings import fixed_point
from giveway_core import automaton
from giveway_core.automaton import CONTEXT, INPUT_SCALE, INPUTS, WEIGHT_SCALE, WEIGHTS
from giveway_core.layout import INDEX, ONE, RANDOM, ZERO
from giveway_core.viper import ptr16

RATE, PULL, BOUND, TEMPERATURE = 0.005, 1, 1, 0.5
ITERATIONS, BLOCK = 100_000, 1_000
RIGHT, LEFT = range(2)

Floats = NDArray[np.float64]


class Game(NamedTuple):
    """A task for the two agents. Each function takes A's and B's positions, from -1 to 1."""

    payoffs: Callable[[Floats, Floats], Floats]  # By point, A's action and B's.
    inputs: Callable[[Floats, Floats], list[Floats]]  # One or two. The bias is added.
    gates: int = 1  # Automata for each agent.
    needs_all: bool = True  # An agent goes left if all say so or, otherwise, if they agree.


class Training(NamedTuple):
    rewards: Floats  # By block.
    left_probability: Floats  # By block and agent: its mean at the test points.
    automata: Words  # By agent and gate.


def learn(game: Game, test_points: Floats, seed: int) -> Training:
    """Train both agents' automata on random positions, and record their progress."""
    random = streams.generator(seed, streams.HOST)
    automata = np.zeros((2, game.gates, INDEX), np.uint16)
    automata[..., automaton.RATE] = fixed_point("rate", RATE)
    automata[..., automaton.PULL] = fixed_point("pull", RATE * PULL)
    automata[..., automaton.BOUND] = BOUND * WEIGHT_SCALE
    automata[..., automaton.INVERSE_TEMPERATURE] = INPUT_SCALE / TEMPERATURE
    for agent, gate in np.ndindex(2, game.gates):
        words = automata[agent, gate]
        words[RANDOM : RANDOM + 2] = streams.seed_words(seed, streams.ROBOT, agent, gate)
        words[WEIGHTS:] = ZERO + WEIGHT_SCALE * random.uniform(-BOUND, BOUND, 2 * INPUTS)
    rewards, probabilities = [], []
    for _block in range(ITERATIONS // BLOCK):
        points = random.uniform(-1, 1, (2, BLOCK))
        payoffs = np.rint(game.payoffs(*points) * INPUT_SCALE).astype(np.int32)
        total = compiled(_play)(automata, _contexts(game, points), payoffs, game.needs_all)
        rewards.append(total / BLOCK / INPUT_SCALE)
        probabilities.append(left_probabilities(game, automata, test_points).mean(axis=1))
    return Training(np.array(rewards), np.array(probabilities), automata)


def left_probabilities(game: Game, automata: Words, points: Floats) -> Floats:
    """Return the probability of going left, by agent and point."""
    probabilities = np.zeros((2, game.gates, points.shape[1]))
    compiled(_probabilities)(automata, _contexts(game, points), probabilities)
    all_left, all_right = probabilities.prod(axis=1), (1 - probabilities).prod(axis=1)
    return np.asarray(all_left if game.needs_all else all_left + all_right)


def _contexts(game: Game, points: Floats) -> Words:
    inputs = np.zeros((points.shape[1], INPUTS))
    for index, values in enumerate(game.inputs(*points)):
        inputs[:, index] = values
    inputs[:, -1] = 1
    return np.asarray(ZERO + np.rint(inputs * INPUT_SCALE), np.uint16)


@kernel
def _play(automata: Words, contexts: Words, payoffs: Ints, needs_all: bool) -> int:
    total = 0
    for point in range(len(contexts)):
        first = _act(automata[0], contexts[point], needs_all)
        second = _act(automata[1], contexts[point], needs_all)
        feedback = int(payoffs[point, first, second])
        total += feedback
        for agent in range(2):
            for gate in range(automata.shape[1]):
                automaton.reinforce(ptr16(automata[agent, gate]), feedback)
    return total


@kernel
def _act(gates: Words, context: Words, needs_all: bool) -> int:
    votes = 0
    for gate in range(len(gates)):
        votes += automaton.decide(_with_context(gates[gate], context), 1)
    return LEFT if votes == len(gates) or (votes == 0 and not needs_all) else RIGHT


@kernel
def _probabilities(automata: Words, contexts: Words, probabilities: Floats) -> None:
    for agent, gate, point in np.ndindex(probabilities.shape):
        state = _with_context(automata[agent, gate], contexts[point])
        probabilities[agent, gate, point] = automaton.probability(state) / ONE


@kernel
def _with_context(words: Words, context: Words) -> ptr16:
    for index in range(INPUTS):
        words[CONTEXT + index] = context[index]
    return ptr16(words)
