"""Building the request that each robot receives in a tick: its observation and reward."""

from giveway.engine.state import State
from giveway.jit import kernel
from giveway_core.arithmetic import saturated
from giveway_core.layout import ENTRY_WORDS, ROBOT_MASK, TAG, ZERO, first_entry
from giveway_core.messages import (
    CELL,
    FLAGS,
    FROZEN,
    PHASE_SHIFT,
    RESTING,
    REWARD,
    SEEN,
    TERMINATED,
    TRUNCATED,
)
from giveway_core.viper import ptr16


@kernel
def open_request(state: State, index: int) -> None:
    """Begin a robot's request for this phase of the tick, with its cell and its last reward."""
    clock, robot = state.clock[0], state.robots[index]
    flags = (clock.phase & 0xFF) << PHASE_SHIFT | FROZEN * clock.is_frozen
    if robot.is_done:
        flags |= TERMINATED
    elif clock.is_closing:
        flags |= TRUNCATED
    if clock.is_closing or not robot.is_deciding:
        flags |= RESTING
    state.requests[index, FLAGS] = flags
    state.requests[index, CELL] = robot.cell
    state.requests[index, REWARD] = saturated(ZERO + robot.signal)
    robot.request_words = SEEN


@kernel
def tell(state: State, index: int, word: int) -> None:
    """Add a word to a robot's open request."""
    robot = state.robots[index]
    state.requests[index, robot.request_words] = word
    robot.request_words += 1


@kernel
def show_watched_robots(state: State, _memory: object, index: int) -> None:
    """Tell a robot the cells of those, and only those, that its list names for its own cell."""
    robot = state.robots[index]
    learner, request = ptr16(state.learners[index]), ptr16(state.requests[index])
    entry = first_entry(learner, robot.cell)
    end = first_entry(learner, robot.cell + 1)
    if entry == end:
        return
    shown, words, width = -1, robot.request_words, learner[ENTRY_WORDS]
    last = learner[end - width + TAG] & ROBOT_MASK
    while shown != last:
        other = learner[entry + TAG] & ROBOT_MASK
        if other < len(state.robots) and state.robots[other].is_present:
            # Always written, but not always kept: no processor could predict a branch here.
            request[words], request[words + 1] = other, state.robots[other].cell
            words += 2 * (other != shown)
        shown = other
        entry += width
    robot.has_looked |= words > robot.request_words
    robot.request_words = words
