"""Choosing whose cells a robot is told, while it learns on the floor."""

from giveway.engine.observations import show_watched_robots, tell
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.pcq.learned.memory import LearningMemory, manhattan
from giveway.methods.pcq.learned.roles import gives_way
from giveway.methods.pcq.monitor import Monitor
from giveway_core.automaton import INPUTS, WEIGHTS, bounded_weight
from giveway_core.learners.prioritised import MAX_RANGE, NEAREST_DISTANCE
from giveway_core.messages import SEEN
from giveway_core.viper import ptr16

_NONE_SHOWN = 2**16 - 1


@kernel
def show_robots_and_range(
    state: State, monitor: Monitor, memory: LearningMemory, index: int
) -> None:
    """Show the robots that matter and, for the automaton, the distance to the nearest."""
    nearest = show_robots(state, monitor, memory, index)
    if memory.progress[0].uses_automata and nearest != _NONE_SHOWN:
        tell(state, index, NEAREST_DISTANCE)
        tell(state, index, nearest)


@kernel
def show_robots(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> int:
    """Show those that the robot's entries name and that it gives way to.

    Returns the distance to the nearest of them.
    """
    show_watched_robots(state, memory, index)
    progress, robot, request = memory.progress[0], state.robots[index], state.requests[index]
    nearest = _NONE_SHOWN
    end, robot.request_words = robot.request_words, SEEN
    for at in range(SEEN, end, 2):
        other, cell = int(request[at]), int(request[at + 1])
        distance = manhattan(memory, cell, robot.cell)
        is_out_of_range = (
            progress.uses_automata and progress.is_settled and not memory.group[0].count
        )
        is_out_of_range = is_out_of_range and not _would_look(state, index, distance)
        if gives_way(state, monitor, memory, index, other) and not is_out_of_range:
            tell(state, index, other)
            tell(state, index, cell)
            nearest = min(nearest, distance)
    robot.has_looked = robot.request_words > SEEN
    return nearest


@kernel
def _would_look(state: State, index: int, distance: int) -> bool:
    """Return whether the robot's automaton prefers to look, at this distance."""
    learner = ptr16(state.learners[index])
    slope = bounded_weight(learner, WEIGHTS + INPUTS) - bounded_weight(learner, WEIGHTS)
    bias = bounded_weight(learner, WEIGHTS + INPUTS + 1) - bounded_weight(learner, WEIGHTS + 1)
    return slope * min(distance, MAX_RANGE) + 4 * bias >= 0
