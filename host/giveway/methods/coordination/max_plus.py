"""Anytime max-plus (Kok and Vlassis 2006): linear in the edges, and exact on trees."""

from typing import NamedTuple

import numpy as np

from giveway.engine.records import Ints
from giveway.jit import kernel
from giveway.methods.coordination.graph import Floats, Graph

ROUNDS = 8
_UNDECIDED = -1


class MaxPlus(NamedTuple):
    messages: Floats  # By robot, slot and its own action: that partner's last message.
    beliefs: Floats  # By action, for the robot that is sending.
    candidate: Ints  # A joint action.


def max_plus_space(graph: Graph) -> MaxPlus:
    messages = np.zeros(graph.shared.shape[:3])
    return MaxPlus(messages, np.zeros(graph.own.shape[1]), np.zeros_like(graph.actions))


@kernel
def max_plus(graph: Graph, space: MaxPlus, group: Ints) -> None:
    """Set the best actions found for a connected group, which is in breadth-first order."""
    for robot in group:
        space.messages[robot, : graph.degrees[robot]] = 0.0
    best = -np.inf
    for _round in range(ROUNDS):
        for robot in group[::-1]:
            _send_messages(graph, space, robot)
        payoff = _decide(graph, space, group)
        if payoff > best:
            best = payoff
            for robot in group:
                graph.actions[robot] = space.candidate[robot]


@kernel
def _send_messages(graph: Graph, space: MaxPlus, robot: int) -> None:
    """Send each partner the most that this side of the graph can add to each of its actions."""
    actions = graph.own.shape[1]
    for action in range(actions):
        space.beliefs[action] = graph.own[robot, action]
        for slot in range(graph.degrees[robot]):
            space.beliefs[action] += space.messages[robot, slot, action]
    for slot in range(graph.degrees[robot]):
        message = space.messages[graph.partners[robot, slot], graph.reverse_slots[robot, slot]]
        for theirs in range(actions):
            most = -np.inf
            for action in range(actions):
                belief = space.beliefs[action] - space.messages[robot, slot, action]
                most = max(most, belief + graph.shared[robot, slot, action, theirs])
            message[theirs] = most
        for theirs in range(actions - 1, -1, -1):
            message[theirs] -= message[0]  # Normalised, or it would diverge on a cycle.


@kernel
def _decide(graph: Graph, space: MaxPlus, group: Ints) -> float:
    """Fill in `candidate`, and return its payoff. Deciding in turn settles ties consistently."""
    for robot in group:
        space.candidate[robot] = _UNDECIDED
    total = 0.0
    for robot in group:
        best, gain = -np.inf, 0.0
        for action in range(graph.own.shape[1]):
            certain, estimated = graph.own[robot, action], 0.0
            for slot in range(graph.degrees[robot]):
                theirs = space.candidate[graph.partners[robot, slot]]
                if theirs == _UNDECIDED:
                    estimated += space.messages[robot, slot, action]
                else:
                    certain += graph.shared[robot, slot, action, theirs]
            if certain + estimated > best:
                best, gain, space.candidate[robot] = certain + estimated, certain, action
        total += gain
    return total
