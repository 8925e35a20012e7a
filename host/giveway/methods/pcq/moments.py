"""A trace of where each robot was, what it meant to do, and on whose account."""

from giveway.engine.state import WAIT, State
from giveway.jit import kernel
from giveway.methods.pcq.memory import TRACE_TICKS, Memory
from giveway.methods.pcq.right_of_way import gives_way
from giveway_core.edits import find_entry
from giveway_core.layout import ROW, ZERO, local_row
from giveway_core.learners.prioritised import first_best
from giveway_core.viper import ptr16

# Of one robot at one tick. Its habit is the move that it would make alone. If it makes another,
# the cause is the robot that it gives way to, or the one at the head of that queue; else itself.
CELL, MOVE, HABIT, CAUSE = range(4)


@kernel
def record_intentions(state: State, memory: Memory) -> None:
    moment = memory.trace[state.clock[0].tick % TRACE_TICKS]
    count = len(state.robots)
    for index in range(count):
        robot, learner = state.robots[index], ptr16(state.learners[index])
        row = local_row(learner, robot.cell)
        moment[index, CELL], moment[index, CAUSE] = robot.cell, index
        moment[index, MOVE] = _move(state, memory, index, robot.action)
        moment[index, HABIT] = _move(state, memory, index, first_best(learner, row, row))
        if moment[index, MOVE] != moment[index, HABIT]:
            moment[index, CAUSE] = _cause(state, memory, index)
    for index in range(count):
        for _ in range(count):
            cause = moment[index, CAUSE]
            if moment[cause, CAUSE] == cause:
                break
            moment[index, CAUSE] = moment[cause, CAUSE]


@kernel
def _move(state: State, memory: Memory, index: int, action: int) -> int:
    robot = state.robots[index]
    is_moving = robot.awaits_reward and not memory.pupils[index].is_stuck
    return action if is_moving and memory.landings[robot.cell, action] != robot.cell else WAIT


@kernel
def _cause(state: State, memory: Memory, index: int) -> int:
    """The robot whose entry takes most from this one's habit."""
    robot, learner = state.robots[index], ptr16(state.learners[index])
    row = local_row(learner, robot.cell)
    habit = first_best(learner, row, row)
    cause, lowest = index, ZERO
    for other in range(len(state.robots)):
        if gives_way(state, memory, index, other):
            entry = find_entry(learner, robot.cell, other, state.robots[other].cell)
            if entry > 0 and learner[entry + ROW + habit] < lowest:
                cause, lowest = other, learner[entry + ROW + habit]
    return cause
