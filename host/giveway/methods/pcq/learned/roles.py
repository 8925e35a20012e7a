"""Which of two robots gives way, when they learn on the floor.

A robot's losses start at zero and grow as it learns, so they are lower bounds. Letting the one with
the lower bound give way in each episode is a best-first search over the two choices.
"""

from giveway.engine.journal import Evidence, Key, drop_entry
from giveway.engine.state import State
from giveway.engine.streams import below
from giveway.jit import kernel
from giveway.methods.pcq.learned.memory import LearningMemory, note_failure
from giveway.methods.pcq.monitor import Monitor
from giveway.methods.pcq.reasons import RETIRED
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
from giveway_core.learners.prioritised import MAX_LOSS, loss
from giveway_core.viper import ptr16

FIRST_LOSS_LIMIT = 8  # Ticks.


@kernel
def is_fixed(state: State, monitor: Monitor, index: int) -> bool:
    return not state.robots[index].is_deciding or monitor.robots[index].is_stuck


@kernel
def gives_way(
    state: State, monitor: Monitor, memory: LearningMemory, index: int, other: int
) -> bool:
    """Return whether one robot adapts to another. All do to the group, and to one that is fixed."""
    if index == other or not state.robots[other].is_on_floor:
        return False
    if memory.robots[other].is_member or is_fixed(state, monitor, other):
        return True
    return bool(memory.yields[index, other]) and not memory.robots[index].is_member


@kernel
def choose_roles(state: State, memory: LearningMemory) -> None:
    """At the start of an episode, let the robot of each pair that loses less give way."""
    robots = state.robots
    for index in range(len(robots)):
        learner = ptr16(state.learners[index])
        for other in range(len(robots)):
            if memory.yields[index, other] and _have_roles(memory, index, other):
                ticks = loss(learner, robots[index].cell, other, robots[other].cell)
                memory.losses[index, other] = ticks
    for index in range(len(robots)):
        for other in range(len(robots)):
            memory.loss_limits[index, other] = FIRST_LOSS_LIMIT + 2 * memory.losses[other, index]
            costs_more = memory.losses[index, other] > memory.losses[other, index]
            if memory.yields[index, other] and costs_more:
                _swap_roles(state, memory, index, other)


@kernel
def swap_roles_if_too_costly(state: State, memory: LearningMemory, index: int, other: int) -> bool:
    """Let a robot that is cornered, or shut out by a parked one, stop giving way at once."""
    cell, other_cell = state.robots[index].cell, state.robots[other].cell
    ticks = loss(ptr16(state.learners[index]), cell, other, other_cell)
    if ticks < memory.loss_limits[index, other]:
        return False
    if memory.robots[other].is_member:
        note_failure(memory, index, other, 1)
    if not (memory.yields[index, other] and _have_roles(memory, index, other)):
        return False
    memory.loss_limits[index, other] = min(2 * memory.loss_limits[index, other], 2 * MAX_LOSS)
    return _swap_roles(state, memory, index, other)


@kernel
def break_loop(state: State, memory: LearningMemory) -> None:
    """Give one robot that is not yet home, chosen at random, right of way over all."""
    count = len(state.robots)
    chosen = below(state.stream, count)
    while state.robots[chosen].is_done or not state.robots[chosen].is_present:
        chosen = (chosen + 1) % count
    for other in range(count):
        if memory.yields[chosen, other]:
            _swap_roles(state, memory, chosen, other)


@kernel
def has_cyclic_roles(memory: LearningMemory) -> bool:
    """Return whether the roles form a cycle, as they may after being swapped pair by pair.

    In a ranking no two robots give way to equally many, and the squares then sum highest.
    """
    count, squares = len(memory.yields), 0
    for index in range(count):
        rank = 0
        for other in range(count):
            rank += memory.yields[index, other]
        squares += rank * rank - index * index
    return squares < 0


@kernel
def retire_idle_entries(state: State, memory: LearningMemory) -> None:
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
                is_robot = other < len(state.robots)  # And no visitor.
                is_reversed = is_robot and memory.yields[other, index]
                is_reversed = is_reversed and _have_roles(memory, index, other)
                if (is_idle and is_robot) or (is_reversed and state.rules[0].may_wait):
                    key = Key(index, cell, other, learner[entry + OTHER_CELL])
                    drop_entry(state, key, Evidence(RETIRED, 0.0, 0, 0.0, 0.0))
                entry -= learner[ENTRY_WORDS]


@kernel
def _have_roles(memory: LearningMemory, index: int, other: int) -> bool:
    return not (memory.robots[index].is_member or memory.robots[other].is_member)


@kernel
def _swap_roles(state: State, memory: LearningMemory, index: int, other: int) -> bool:
    if memory.arrives_after[index, other] or not _have_roles(memory, index, other):
        return False
    memory.yields[index, other], memory.yields[other, index] = False, True
    memory.progress[0].history_start = state.clock[0].tick
    memory.progress[0].changes += 1
    if state.clock[0].tick or state.clock[0].awaits_answers:  # Frozen robots could not do this.
        note_failure(memory, index, other, 1)
    return True
