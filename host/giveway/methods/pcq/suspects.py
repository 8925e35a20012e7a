"""Narrowing down whom a robot could need a lesson about, so that a crowd costs little more."""

from giveway.engine.state import WAIT, State
from giveway.jit import kernel
from giveway.methods.pcq.memory import SHAPE_REACH, TRACE_TICKS, Memory
from giveway.methods.pcq.moments import CAUSE, HABIT, MOVE
from giveway_core.layout import CELLS, ENTRY_WORDS, OTHER_CELL, ROBOT_MASK, TAG, first_entry
from giveway_core.viper import ptr16


@kernel
def mark_suspects(state: State, memory: Memory, index: int) -> None:
    """Those near it, those whom they give way to, those that it must arrive after, and those whom
    an entry awaits, here or a move ahead. About any other, a lesson would be all zeros.
    """
    moment, cell = memory.trace[state.clock[0].tick % TRACE_TICKS], state.robots[index].cell
    for other in range(len(state.robots)):
        memory.suspects[other] = memory.arrives_after[index, other]
    x, y = memory.positions[cell, 0], memory.positions[cell, 1]
    for other in range(len(state.robots)):
        place = memory.positions[state.robots[other].cell]
        if max(abs(place[0] - x), abs(place[1] - y)) <= SHAPE_REACH:
            memory.suspects[other] = memory.suspects[moment[other, CAUSE]] = True

    learner = ptr16(state.learners[index])
    for action in range(WAIT + 1):
        landing = memory.landings[cell, action]
        if landing < learner[CELLS] and (landing != cell or action == WAIT):
            entry, end = first_entry(learner, landing), first_entry(learner, landing + 1)
            while entry < end:
                other = learner[entry + TAG] & ROBOT_MASK
                if other < len(state.robots):
                    awaited, there = learner[entry + OTHER_CELL], state.robots[other].cell
                    memory.suspects[other] |= (
                        (awaited == there)
                        | (awaited == memory.landings[there, moment[other, MOVE]])
                        | (awaited == memory.landings[there, moment[other, HABIT]])
                    )
                entry += learner[ENTRY_WORDS]
