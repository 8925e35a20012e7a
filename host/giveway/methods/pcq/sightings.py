"""Whose cells a robot is told."""

from giveway.engine.observations import show_watched_robots, tell
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.pcq.memory import Memory
from giveway.methods.pcq.right_of_way import gives_way
from giveway_core.automaton import INPUTS, WEIGHTS, bounded_weight
from giveway_core.learners.prioritised import RANGE_FINDING
from giveway_core.messages import SEEN
from giveway_core.viper import ptr16

_FAR = 2**16 - 1


@kernel
def sense(state: State, memory: Memory, index: int) -> None:
    nearest = show_robots(state, memory, index)
    if memory.mind[0].finds_range and nearest != _FAR:
        tell(state, index, RANGE_FINDING)
        tell(state, index, nearest)


@kernel
def show_robots(state: State, memory: Memory, index: int) -> int:
    """Show those that the list names; of learned entries, only those that it gives way to.

    Returns the distance to the nearest of the latter.
    """
    show_watched_robots(state, memory, index)
    mind, robot, request = memory.mind[0], state.robots[index], state.requests[index]
    nearest = _FAR
    if not mind.is_planning:
        end, robot.request_words = robot.request_words, SEEN
        for at in range(SEEN, end, 2):
            other, cell = int(request[at]), int(request[at + 1])
            distance = abs(memory.positions[cell, 0] - memory.positions[robot.cell, 0])
            distance += abs(memory.positions[cell, 1] - memory.positions[robot.cell, 1])
            is_out_of_range = mind.finds_range and mind.is_settled
            is_out_of_range = is_out_of_range and not _matters(state, index, distance)
            if gives_way(state, memory, index, other) and not is_out_of_range:
                tell(state, index, other)
                tell(state, index, cell)
                nearest = min(nearest, distance)
        robot.has_looked = robot.request_words > SEEN
    return nearest


@kernel
def _matters(state: State, index: int, distance: int) -> bool:
    """Whether the robot's automaton would rather look, at this distance."""
    learner = ptr16(state.learners[index])
    slope = bounded_weight(learner, WEIGHTS + INPUTS) - bounded_weight(learner, WEIGHTS)
    bias = bounded_weight(learner, WEIGHTS + INPUTS + 1) - bounded_weight(learner, WEIGHTS + 1)
    return slope * min(distance, 31) + 4 * bias >= 0
