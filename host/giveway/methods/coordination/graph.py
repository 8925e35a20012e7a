"""A coordination graph: payoffs for each robot's action, and for the actions of some pairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.jit import kernel

Floats = NDArray[np.float64]

MAX_PARTNERS = 60  # Two ticks' terms for so many still fit one message.


class Graph(NamedTuple):
    """Payoffs as adjacency lists. Each end of an edge has a slot with the edge's whole payoff."""

    degrees: Ints
    partners: Ints  # By robot and slot.
    reverse_slots: Ints  # The same edge's slot at the partner.
    own: Floats  # By robot and action.
    shared: Floats  # By robot, slot, its action and the partner's.
    actions: Ints  # The joint action.


def empty_graph(robots: int, actions: int) -> Graph:
    slots = min(robots, MAX_PARTNERS)
    return Graph(
        degrees=np.zeros(robots, np.int32),
        partners=np.zeros((robots, slots), np.int32),
        reverse_slots=np.zeros((robots, slots), np.int32),
        own=np.zeros((robots, actions)),
        shared=np.zeros((robots, slots, actions, actions)),
        actions=np.zeros(robots, np.int32),
    )


@kernel
def connect(graph: Graph, robot: int, partner: int) -> bool:
    """Add an edge as the last of both robots, unless one of them has no slot left."""
    slot, back = graph.degrees[robot], graph.degrees[partner]
    if max(slot, back) == graph.partners.shape[1]:
        return False
    graph.partners[robot, slot], graph.reverse_slots[robot, slot] = partner, back
    graph.partners[partner, back], graph.reverse_slots[partner, back] = robot, slot
    graph.degrees[robot] += 1
    graph.degrees[partner] += 1
    return True


@kernel
def mirror(graph: Graph, robot: int) -> None:
    """Copy the payoffs of a robot's newest edge, transposed, to its partner's slot."""
    slot = graph.degrees[robot] - 1
    own = graph.shared[robot, slot]
    partners = graph.shared[graph.partners[robot, slot], graph.reverse_slots[robot, slot]]
    for action in range(len(own)):
        for theirs in range(len(own)):
            partners[theirs, action] = own[action, theirs]
