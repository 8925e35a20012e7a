"""Timing the moves in each tick: for the robot's update, and for the host's tests.

Those tests run in Python, at most once a round. A round is an episode or, in continuous work, a
fixed number of moves. A CUSUM for each cell and robot says when they could find something new, so
that a floor without surprises costs almost nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.observations import tell
from giveway.engine.records import Record, Records, Words
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, Robot, State
from giveway.jit import kernel
from giveway_core.layout import NOWHERE
from giveway_core.messages import FLAGS, NOT_LEFT, REWARD, TIMED
from giveway_core.move_times import MAX_MOVES, MAX_TIME, PROMISED, UNTRIED

LATE = 1.25  # A move is late if it takes more than this many times its promised time.
ROUND_MOVES = 16  # For each robot, in continuous work.
FIRST_REVIEW = 4  # A round.

_LONGEST_TRY = 16 * PROMISED
_SETTLED = UNTRIED | MAX_MOVES  # A robot's time that one more move on time would not change.
_SLOWDOWN = 4  # The one that the CUSUMs look out for.
_ON_TIME_EVIDENCE = -math.log(_SLOWDOWN)
_LEAST_ALARM = 3.0
_ROWS, _CROWD_ROWS, _CROWD = 4096, 1024, 32  # Powers of two; and the robots that make a crowd.


class Schedule(Record):
    """When the host reviews the samples."""

    is_learning: bool
    rows: int  # Logged so far. The log holds the latest.
    moves: int
    has_late_move: bool
    rounds: int
    round_end: int  # In continuous work, the count of moves at which the next begins.
    due_round: int  # A review is due then, even without an alarm.
    has_alarm: bool
    has_trials: bool  # The plan is meant to explore, and so does not suit evaluation.
    is_due: bool
    is_only_reason: bool  # Nothing else has called for the host in this tick.


class Stopwatch(Record):
    """One robot's move under way, and its record outside the cells known to be slow."""

    cell: int  # The one that it has failed to leave, or NOBODY.
    row: int  # Of that move, in the log.
    untold_cell: int  # Of a try that the robot has yet to hear of, or NOBODY.
    has_left: bool
    moves: int
    late_moves: int
    cusum: float


class Samples(NamedTuple):
    """The log is a ring. A row has the robots' cells at one moment, and the moves begun then."""

    schedule: Records[Schedule]
    stopwatches: Records[Stopwatch]
    cells: Words  # By row and robot; NOWHERE for one that is off the floor, or there for good.
    times: Words  # By row and robot, in the robots' units; 0 for no move.
    cusums: NDArray[np.float64]  # By cell. It is -inf for one that is known to be slow.


def new_samples(spec: Spec, is_learning: bool) -> Samples:
    shape = (_ROWS if spec.robots <= _CROWD else _CROWD_ROWS, spec.robots)
    cells, times = np.zeros(shape, np.uint16), np.zeros(shape, np.uint16)
    cusums = np.zeros(len(spec.world.positions))
    samples = Samples(Schedule.zeros(1), Stopwatch.zeros(spec.robots), cells, times, cusums)
    samples.schedule[0].is_learning, samples.schedule[0].due_round = is_learning, FIRST_REVIEW
    for stopwatch in samples.stopwatches:
        stopwatch.cell = stopwatch.untold_cell = NOBODY
    return samples


@kernel
def tell_time(state: State, samples: Samples, index: int) -> None:
    """End a robot's first request of a tick with its last try, if it has not heard of that."""
    stopwatch, clock = samples.stopwatches[index], state.clock[0]
    cell, time = stopwatch.untold_cell, PROMISED
    if clock.has_bodies and samples.schedule[0].is_learning and not clock.is_frozen:
        body = state.bodies[index]
        if body.timed_cell != NOBODY:
            cell, stopwatch.has_left = body.timed_cell, True
            time = max(1, min(PROMISED * body.timed_ms // body.promised_ms, _LONGEST_TRY))
            _log_driven_move(state, samples, index, time)
    if cell != NOBODY:
        stopwatch.untold_cell = NOBODY
        state.requests[index, FLAGS] |= TIMED if stopwatch.has_left else TIMED | NOT_LEFT
        state.requests[index, REWARD] = time
        tell(state, index, cell)


@kernel
def watch_moves(state: State, samples: Samples) -> None:
    """Log this tick's tries, and see whether a review is due. It runs after all other watching."""
    clock, schedule = state.clock[0], samples.schedule[0]
    if clock.is_frozen:
        if schedule.has_trials and clock.tick == 0:
            _call_for_review(state, schedule)
    elif schedule.is_learning:
        is_continuous = state.rules[0].is_continuous
        if clock.tick == 0:
            for index in range(len(state.robots)):
                samples.stopwatches[index].cell = NOBODY
        elif not clock.has_bodies:
            _log_tries(state, samples)
        if schedule.moves >= schedule.round_end if is_continuous else clock.tick == 0:
            schedule.rounds += 1
            schedule.round_end = schedule.moves + ROUND_MOVES * len(state.robots)
            is_scheduled = schedule.has_late_move and schedule.rounds >= schedule.due_round
            if schedule.has_alarm or is_scheduled:
                _call_for_review(state, schedule)


@kernel
def _call_for_review(state: State, schedule: Schedule) -> None:
    """In continuous work it waits for the next station, where the host plans again anyway."""
    clock = state.clock[0]
    schedule.is_due = True
    if not state.rules[0].is_continuous:
        schedule.is_only_reason = not clock.wants_host
        clock.wants_host = True


@kernel
def _log_tries(state: State, samples: Samples) -> None:
    """Log a tick of robots without bodies. A move takes as many ticks as it needs tries."""
    schedule, cells, times = samples.schedule[0], samples.cells, samples.times
    row = schedule.rows & (len(times) - 1)
    schedule.rows += 1
    first_time = state.learners.shape[1] - len(samples.cusums)
    for index in range(len(state.robots)):
        robot, stopwatch = state.robots[index], samples.stopwatches[index]
        origin, has_left = robot.origin, robot.cell != robot.origin
        if has_left or (robot.is_held and _is_own_failure(state, robot)):
            # A move that began a whole log ago counts as a new one.
            is_new = stopwatch.cell != origin or schedule.rows - stopwatch.row > len(times)
            cells[row, index], times[row, index] = origin, PROMISED * is_new
            if is_new:
                stopwatch.row = schedule.rows - 1
                _count_move(samples, index, origin, not has_left)
            if not has_left:
                first = stopwatch.row & (len(times) - 1)
                times[first, index] = min(times[first, index] + PROMISED, MAX_TIME)
            stopwatch.cell = NOBODY if has_left else origin
            if not has_left or state.learners[index, first_time + origin] != _SETTLED:
                stopwatch.untold_cell, stopwatch.has_left = origin, has_left
        else:
            cells[row, index], times[row, index] = origin if _is_about(robot) else NOWHERE, 0


@kernel
def _is_own_failure(state: State, robot: Robot) -> bool:
    """A robot that is held by the guard, or by the one ahead, says nothing about its own cell."""
    return not robot.is_vetoed and bool(state.occupants[robot.target] == NOBODY)


@kernel
def _log_driven_move(state: State, samples: Samples, index: int, time: int) -> None:
    """Log a body's move in a row of its own."""
    schedule, cell = samples.schedule[0], state.bodies[index].timed_cell
    row = schedule.rows & (len(samples.times) - 1)
    schedule.rows += 1
    for other in range(len(state.robots)):
        is_about = _is_about(state.robots[other])
        samples.cells[row, other] = state.bodies[other].cell if is_about else NOWHERE
        samples.times[row, other] = 0
    samples.cells[row, index], samples.times[row, index] = cell, time
    _count_move(samples, index, cell, False)
    # Bodies may all be late, and yet differ. Beside their driving, a review costs little.
    schedule.has_late_move |= time > LATE * PROMISED
    schedule.has_alarm |= time > LATE * PROMISED


@kernel
def _is_about(robot: Robot) -> bool:
    """Whether a robot is on the floor, and could be asked to take turns."""
    is_home = robot.stays and robot.cell == robot.goal
    return robot.is_on_floor and not (is_home or robot.is_retired)


@kernel
def _count_move(samples: Samples, index: int, cell: int, is_late: bool) -> None:
    """Add a move to the CUSUMs. Their threshold grows, so that false alarms get ever rarer."""
    schedule, stopwatch = samples.schedule[0], samples.stopwatches[index]
    schedule.moves += 1
    cusum = samples.cusums[cell]
    if cusum < 0:
        return
    if is_late:
        usual = (stopwatch.late_moves + 0.5) / (stopwatch.moves + 1)
        evidence = math.log((1 - (1 - usual) / _SLOWDOWN) / usual)
        stopwatch.cusum += evidence
        samples.cusums[cell] += evidence
        stopwatch.late_moves += 1
        schedule.has_late_move = True
        highest = max(stopwatch.cusum, cusum + evidence)
        if highest > _LEAST_ALARM:
            schedule.has_alarm |= highest > math.log(schedule.moves)
    elif schedule.has_late_move:
        stopwatch.cusum = max(0.0, stopwatch.cusum + _ON_TIME_EVIDENCE)
        samples.cusums[cell] = max(0.0, cusum + _ON_TIME_EVIDENCE)
    stopwatch.moves += 1
