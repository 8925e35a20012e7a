"""Which of two robots gives way, when they learn on the floor.

A robot's losses start at zero and grow as it learns, so they are lower bounds. Letting the one with
the lower bound give way in each episode is a best-first search over the two choices.
"""

from giveway.engine.journal import Evidence, Key, drop_entry
from giveway.engine.state import State
from giveway.engine.streams import below
from giveway.jit import kernel
from giveway.methods.pcq.memory import RETIRED, Memory
from giveway_core.layout import (
    ACTIONS,
    CELLS,
    ENTRY_WORDS,
    OTHER_CELL,
    ROBOT_MASK,
    ROW,
    TAG,
    ZERO,
    first_entry,
)
from giveway_core.learners.prioritised import HOPELESS, loss
from giveway_core.viper import ptr16

FIRST_PATIENCE = 8  # Ticks.


@kernel
def gives_way(state: State, memory: Memory, index: int, other: int) -> bool:
    is_fixed = not state.robots[other].is_deciding or memory.pupils[other].is_stuck
    return (
        index != other
        and state.robots[other].is_on_floor
        and (is_fixed or memory.yields[index, other])
    )


@kernel
def choose_roles(state: State, memory: Memory) -> None:
    """At the start of an episode."""
    robots = state.robots
    for index in range(len(robots)):
        learner = ptr16(state.learners[index])
        for other in range(len(robots)):
            if memory.yields[index, other]:
                ticks = loss(learner, robots[index].cell, other, robots[other].cell)
                memory.losses[index, other] = ticks
    for index in range(len(robots)):
        for other in range(len(robots)):
            memory.patience[index, other] = FIRST_PATIENCE + 2 * memory.losses[other, index]
            is_dearer = memory.losses[index, other] > memory.losses[other, index]
            if memory.yields[index, other] and is_dearer:
                _swap_roles(state, memory, index, other)


@kernel
def refuse_if_too_costly(state: State, memory: Memory, index: int, other: int) -> bool:
    """Within an episode: a robot that is cornered, or shut out by a parked one, stops yielding."""
    cell, other_cell = state.robots[index].cell, state.robots[other].cell
    ticks = loss(ptr16(state.learners[index]), cell, other, other_cell)
    if not memory.yields[index, other] or ticks < memory.patience[index, other]:
        return False
    memory.patience[index, other] = min(2 * memory.patience[index, other], 2 * HOPELESS)
    return _swap_roles(state, memory, index, other)


@kernel
def break_loop(state: State, memory: Memory) -> None:
    """Give one robot that is not yet home, drawn by lot, right of way over all."""
    count = len(state.robots)
    chosen = below(state.stream, count)
    while state.robots[chosen].is_done or not state.robots[chosen].is_present:
        chosen = (chosen + 1) % count
    for other in range(count):
        if memory.yields[chosen, other]:
            _swap_roles(state, memory, chosen, other)


@kernel
def is_tangled(state: State, memory: Memory) -> bool:
    """At the end of an episode. Swapped pair by pair, a crowd's roles may go round in circles.
    Some floors need that, but lessons can then feed on each other without end.
    """
    is_finished = state.episodes[state.clock[0].episodes_logged].is_finished
    return not is_finished and _has_circle(memory)


@kernel
def _has_circle(memory: Memory) -> bool:
    """In a ranking no two robots give way to equally many, and the squares then sum highest."""
    count, squares = len(memory.yields), 0
    for index in range(count):
        rank = 0
        for other in range(count):
            rank += memory.yields[index, other]
        squares += rank * rank - index * index
    return squares < 0


@kernel
def retire_idle_entries(state: State, memory: Memory) -> None:
    """Drop entries that are all zero, and those about robots that now give way instead."""
    for index in range(len(state.robots)):
        learner = ptr16(state.learners[index])
        for cell in range(learner[CELLS]):
            entry = first_entry(learner, cell + 1) - learner[ENTRY_WORDS]
            while entry >= first_entry(learner, cell):
                other = learner[entry + TAG] & ROBOT_MASK
                is_idle = True
                for action in range(learner[ACTIONS]):
                    is_idle &= learner[entry + ROW + action] == ZERO
                if is_idle or (memory.yields[other, index] and state.rules[0].may_wait):
                    key = Key(index, cell, other, learner[entry + OTHER_CELL])
                    drop_entry(state, key, Evidence(RETIRED, 0.0, 0, 0.0, 0.0))
                entry -= learner[ENTRY_WORDS]


@kernel
def _swap_roles(state: State, memory: Memory, index: int, other: int) -> bool:
    if memory.arrives_after[index, other]:
        return False
    memory.yields[index, other], memory.yields[other, index] = False, True
    memory.mind[0].trace_start = state.clock[0].tick
    memory.mind[0].lessons += 1
    return True
