"""Narrowing down whom a robot could need a backup about, so that a crowd costs little more."""

from giveway.engine.state import WAIT, State
from giveway.jit import kernel
from giveway.methods.pcq.learned.intentions import CAUSE, MOVE, SOLO_MOVE
from giveway.methods.pcq.learned.memory import HISTORY_TICKS, PATTERN_REACH, LearningMemory
from giveway.methods.pcq.monitor import Monitor
from giveway_core.layout import CELLS, ENTRY_WORDS, OTHER_CELL, ROBOT_MASK, TAG, first_entry
from giveway_core.viper import ptr16


@kernel
def mark_candidates(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> None:
    """Mark the robots about which a backup could give a value other than zero.

    They are those near this robot, those whom they give way to, those that it must arrive after,
    and those that match one of its entries, here or a move ahead.
    """
    now, cell = memory.history[state.clock[0].tick % HISTORY_TICKS], state.robots[index].cell
    for other in range(len(state.robots)):
        memory.candidates[other] = memory.arrives_after[index, other]
    x, y = memory.positions[cell, 0], memory.positions[cell, 1]
    for other in range(len(state.robots)):
        place = memory.positions[state.robots[other].cell]
        if max(abs(place[0] - x), abs(place[1] - y)) <= PATTERN_REACH:
            memory.candidates[other] = memory.candidates[now[other, CAUSE]] = True

    learner = ptr16(state.learners[index])
    for action in range(WAIT + 1):
        successor = monitor.successors[cell, action]
        if successor < learner[CELLS] and (successor != cell or action == WAIT):
            entry, end = first_entry(learner, successor), first_entry(learner, successor + 1)
            while entry < end:
                other = learner[entry + TAG] & ROBOT_MASK
                if other < len(state.robots):
                    awaited, there = learner[entry + OTHER_CELL], state.robots[other].cell
                    memory.candidates[other] |= (
                        (awaited == there)
                        | (awaited == monitor.successors[there, now[other, MOVE]])
                        | (awaited == monitor.successors[there, now[other, SOLO_MOVE]])
                    )
                entry += learner[ENTRY_WORDS]
