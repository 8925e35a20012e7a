"""The recent history of where each robot was, what it meant to do, and because of whom."""

from giveway.engine.state import WAIT, State
from giveway.jit import kernel
from giveway.methods.pcq.learned.memory import HISTORY_TICKS, LearningMemory
from giveway.methods.pcq.learned.roles import gives_way
from giveway.methods.pcq.monitor import Monitor
from giveway_core.edits import find_entry
from giveway_core.layout import ROW, ZERO, local_row
from giveway_core.learners.prioritised import first_best
from giveway_core.viper import ptr16

# Of one robot at one tick. Its solo move is the one that it would make alone. If it makes another,
# the cause is the robot that it gives way to, or the one at the head of that queue; else itself.
CELL, MOVE, SOLO_MOVE, CAUSE = range(4)


@kernel
def record_intentions(state: State, monitor: Monitor, memory: LearningMemory) -> None:
    now = memory.history[state.clock[0].tick % HISTORY_TICKS]
    count = len(state.robots)
    for index in range(count):
        robot, learner = state.robots[index], ptr16(state.learners[index])
        row = local_row(learner, robot.cell)
        now[index, CELL], now[index, CAUSE] = robot.cell, index
        now[index, MOVE] = _move(state, monitor, index, robot.action)
        now[index, SOLO_MOVE] = _move(state, monitor, index, first_best(learner, row, row))
        if now[index, MOVE] != now[index, SOLO_MOVE] and not memory.robots[index].is_member:
            now[index, CAUSE] = _cause(state, monitor, memory, index)
    for index in range(count):
        for _ in range(count):
            cause = now[index, CAUSE]
            if now[cause, CAUSE] == cause:
                break
            now[index, CAUSE] = now[cause, CAUSE]


@kernel
def _move(state: State, monitor: Monitor, index: int, action: int) -> int:
    robot = state.robots[index]
    is_moving = robot.awaits_reward and not monitor.robots[index].is_stuck
    return action if is_moving and monitor.successors[robot.cell, action] != robot.cell else WAIT


@kernel
def _cause(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> int:
    """Return the robot whose entry takes most from this one's solo move."""
    robot, learner = state.robots[index], ptr16(state.learners[index])
    row = local_row(learner, robot.cell)
    solo_move = first_best(learner, row, row)
    cause, lowest = index, ZERO
    for other in range(len(state.robots)):
        if gives_way(state, monitor, memory, index, other):
            entry = find_entry(learner, robot.cell, other, state.robots[other].cell)
            if entry > 0 and learner[entry + ROW + solo_move] < lowest:
                cause, lowest = other, learner[entry + ROW + solo_move]
    return cause
