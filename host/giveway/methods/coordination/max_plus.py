"""Anytime max-plus (Kok and Vlassis 2006): linear in the edges, and exact on trees."""

from typing import NamedTuple

import numpy as np

from giveway.engine.records import Ints
from giveway.jit import kernel
from giveway.methods.coordination.graph import Floats, Graph

ROUNDS = 8
_UNDECIDED = -1


class MaxPlus(NamedTuple):
    heard: Floats  # By robot, slot and its own action: that partner's last message.
    beliefs: Floats  # By action, for the robot that is speaking.
    trial: Ints  # A joint action.


def max_plus_space(graph: Graph) -> MaxPlus:
    heard = np.zeros(graph.shared.shape[:3])
    return MaxPlus(heard, np.zeros(graph.own.shape[1]), np.zeros_like(graph.actions))


@kernel
def max_plus(graph: Graph, space: MaxPlus, group: Ints) -> None:
    """Set the best actions found for a connected group, which is in breadth-first order."""
    for robot in group:
        space.heard[robot, : graph.degrees[robot]] = 0.0
    best = -np.inf
    for _round in range(ROUNDS):
        for robot in group[::-1]:
            _speak(graph, space, robot)
        payoff = _decide(graph, space, group)
        if payoff > best:
            best = payoff
            for robot in group:
                graph.actions[robot] = space.trial[robot]


@kernel
def _speak(graph: Graph, space: MaxPlus, robot: int) -> None:
    """Tell each partner the most that this side of the graph can add to each of its actions."""
    actions = graph.own.shape[1]
    for action in range(actions):
        space.beliefs[action] = graph.own[robot, action]
        for slot in range(graph.degrees[robot]):
            space.beliefs[action] += space.heard[robot, slot, action]
    for slot in range(graph.degrees[robot]):
        message = space.heard[graph.partners[robot, slot], graph.returns[robot, slot]]
        for theirs in range(actions):
            most = -np.inf
            for action in range(actions):
                belief = space.beliefs[action] - space.heard[robot, slot, action]
                most = max(most, belief + graph.shared[robot, slot, action, theirs])
            message[theirs] = most
        for theirs in range(actions - 1, -1, -1):
            message[theirs] -= message[0]  # Or they would grow for ever round a cycle.


@kernel
def _decide(graph: Graph, space: MaxPlus, group: Ints) -> float:
    """Fill in `trial`, and return its payoff. Deciding in turn settles ties consistently."""
    for robot in group:
        space.trial[robot] = _UNDECIDED
    total = 0.0
    for robot in group:
        best, gain = -np.inf, 0.0
        for action in range(graph.own.shape[1]):
            certain, hoped = graph.own[robot, action], 0.0
            for slot in range(graph.degrees[robot]):
                theirs = space.trial[graph.partners[robot, slot]]
                if theirs == _UNDECIDED:
                    hoped += space.heard[robot, slot, action]
                else:
                    certain += graph.shared[robot, slot, action, theirs]
            if certain + hoped > best:
                best, gain, space.trial[robot] = certain + hoped, certain, action
        total += gain
    return total
