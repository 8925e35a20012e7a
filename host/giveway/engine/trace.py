"""Logging each robot's values, action and outcome, in ticks that are watched or recorded."""

from giveway.engine.state import State
from giveway.jit import kernel
from giveway_core.entries import next_match
from giveway_core.layout import (
    ACTIONS,
    ENTRY_WORDS,
    IN_USE,
    LEARNER,
    OTHER_CELL,
    ROBOT_MASK,
    TAG,
    first_entry,
    local_row,
)
from giveway_core.learners import cooperative
from giveway_core.messages import FLAGS, PHASE_SHIFT
from giveway_core.viper import ptr16


@kernel
def is_trace_full(state: State) -> bool:
    clock, robots = state.clock[0], len(state.robots)
    has_room = clock.moves_traced + robots <= len(state.traced_moves)
    entries = clock.entries_traced + robots * (robots + len(state.visitors))
    return not (has_room and entries <= len(state.traced_entries))


@kernel
def trace_choices(state: State) -> None:
    """Log the robots' choices. Call it when all have chosen, and none has moved."""
    clock = state.clock[0]
    for index in range(len(state.robots)):
        robot, move = state.robots[index], state.traced_moves[clock.moves_traced + index]
        move.episode, move.tick = clock.episode, clock.tick + 1
        move.origin, move.goal = robot.cell, robot.goal
        move.is_on_floor = robot.is_on_floor
        move.has_acted = robot.awaits_reward and not robot.is_busy
        move.action, move.has_looked = robot.action, robot.has_looked
        move.phase = state.requests[index, FLAGS] >> PHASE_SHIFT
        if move.has_acted:
            learner = ptr16(state.learners[index])
            row = local_row(learner, robot.cell)
            for action in range(learner[ACTIONS]):
                move.row[action] = learner[row + action]
            _trace_entries(state, index)


@kernel
def trace_outcomes(state: State) -> None:
    clock = state.clock[0]
    for index in range(len(state.robots)):
        robot, move = state.robots[index], state.traced_moves[clock.moves_traced + index]
        move.cell, move.signal, move.rival = robot.cell, robot.signal, robot.rival
        move.hit_wall, move.is_vetoed, move.is_held = robot.hit_wall, robot.is_vetoed, robot.is_held
    clock.moves_traced += len(state.robots)


@kernel
def _trace_entries(state: State, index: int) -> None:
    """Log the entry that the learner marks as in use, or else all that match what it was shown."""
    robot, learner = state.robots[index], ptr16(state.learners[index])
    first, end = first_entry(learner, robot.cell), first_entry(learner, robot.cell + 1)
    for entry in range(first, end, learner[ENTRY_WORDS]):
        if learner[entry + TAG] & IN_USE:
            _trace_entry(state, index, entry)
            return
    if learner[LEARNER] == cooperative.CODE:  # Its ticks list terms, and not observations.
        for entry in range(first, end, learner[ENTRY_WORDS]):
            partner = state.robots[learner[entry + TAG] & ROBOT_MASK]
            if partner.awaits_reward and partner.cell == learner[entry + OTHER_CELL]:
                _trace_entry(state, index, entry)
        return
    request = ptr16(state.requests[index])
    entry = next_match(learner, request, robot.answered_words, first, end)
    while entry:
        other = learner[entry + TAG] & ROBOT_MASK
        # A later phase's words may look like an observation.
        if other < len(state.robots):
            is_match = state.robots[other].cell == learner[entry + OTHER_CELL]
        else:
            is_match = len(state.visitors) > 0
        if is_match:
            _trace_entry(state, index, entry)
        entry += learner[ENTRY_WORDS]
        entry = next_match(learner, request, robot.answered_words, entry, end)


@kernel
def _trace_entry(state: State, index: int, entry: int) -> None:
    clock, learner = state.clock[0], ptr16(state.learners[index])
    traced = state.traced_entries[clock.entries_traced]
    clock.entries_traced += 1
    traced.episode, traced.tick, traced.robot = clock.episode, clock.tick + 1, index
    for at in range(learner[ENTRY_WORDS]):
        traced.words[at] = learner[entry + at]
