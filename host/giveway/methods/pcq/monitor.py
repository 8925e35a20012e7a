"""What the host notices on the floor in each tick, whether the robots follow a plan or learn.

It finds unknown walls, new goals, goals that paid less than usual, stuck robots and livelocks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.grid import GOAL_REWARD
from giveway.engine.records import Ints, Record, Records
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, WAIT, Robot, State
from giveway.jit import kernel
from giveway.methods.statistics.sequential import (
    STUCK_THRESHOLD,
    evidence_at_rate,
    failure_evidence,
)

_LONGEST_CYCLE = 64  # Ticks.
# Added to the sample of moves, so that a few lucky ones do not make slip look impossible.
_PRIOR_FAILURES, _PRIOR_MOVES = 3, 6


class FleetStatus(Record):
    is_planning: bool  # The tables hold a plan. Otherwise the robots learn on the floor.
    is_start_ready: bool  # The tables suit the start of the next episode.
    retry_episode: int  # When to try closed passages again, or NOBODY.
    was_underpaid: bool
    is_looping: bool  # The fleet is back in a joint state that it has been in.
    # Brent's cycle detection, on a hash of the joint state.
    mark: int
    mark_age: int
    mark_span: int
    # The sample of the test for stuck robots.
    moves: int
    failed_moves: int
    stuck_findings: int


class RobotStatus(Record):
    goal: int  # As its tables know it, or NOBODY if it has none.
    blocked_action: int  # A move that has just met an unknown wall, or NOBODY.
    first_arrival: int  # A tick, or NOBODY.
    failures_in_row: int
    stuck_evidence: float
    is_stuck: bool  # Until it moves, or the episode ends.
    was_ever_stuck: bool
    failure_rate: float  # Of its moves, if it is known to be slow.
    # Its verdicts, which are withdrawn if slowness turns out to explain the longest.
    stuck_findings: int
    longest_stuck: int  # In failures.
    stuck_cell: int


class Monitor(NamedTuple):
    fleet: Records[FleetStatus]
    robots: Records[RobotStatus]
    successors: Ints  # The belief map's, for kernels.
    failure_rates: NDArray[np.float64]  # Of moves out of each cell that may be slow.


def new_monitor(spec: Spec) -> Monitor:
    successors = np.zeros((len(spec.world.positions), WAIT + 1), np.int32)
    failure_rates = np.zeros(len(successors))
    monitor = Monitor(
        FleetStatus.zeros(1), RobotStatus.zeros(spec.robots), successors, failure_rates
    )
    monitor.fleet[0].retry_episode = NOBODY
    for status in monitor.robots:
        status.goal = status.blocked_action = NOBODY
    return monitor


@kernel
def observe(state: State, monitor: Monitor) -> None:
    """Update the monitor after a move, and call for the host if the tables may be out of date."""
    clock, fleet = state.clock[0], monitor.fleet[0]
    if clock.tick == 0:
        _begin_episode(state, monitor)
    has_new_goal = False
    for index in range(len(state.robots)):
        robot, status = state.robots[index], monitor.robots[index]
        has_bumped = robot.hit_wall and clock.tick > 0
        if has_bumped and monitor.successors[robot.origin, robot.action] != robot.origin:
            status.blocked_action = robot.action
            clock.wants_host = True
        if robot.goal_worth and status.first_arrival == NOBODY:
            status.first_arrival = clock.tick
            fleet.was_underpaid |= robot.goal_worth < GOAL_REWARD and not clock.is_frozen
        has_new_goal |= status.goal != present_goal(robot)
    clock.wants_host |= has_new_goal
    if clock.is_closing:
        clock.wants_host |= fleet.was_underpaid
    elif clock.tick:
        fleet.is_looping = _is_looping(state, fleet)
        _test_for_stuck_robots(state, monitor)


@kernel
def present_goal(robot: Robot) -> int:
    """Return where a robot is heading, or NOBODY if it is idle, out of service or absent."""
    has_none = (not robot.is_present) | robot.is_retired | (robot.takes_jobs & robot.is_loading)
    return NOBODY if has_none else robot.goal


@kernel
def note_goals(robots: Records[Robot], statuses: Records[RobotStatus]) -> None:
    """Record that the tables are about to be made for the robots' present goals."""
    for index in range(len(robots)):
        statuses[index].goal = present_goal(robots[index])


@kernel
def restart_loop_detection(monitor: Monitor) -> None:
    """Forget the earlier joint states, because a robot would now act differently in them."""
    monitor.fleet[0].mark_age = monitor.fleet[0].mark_span


@kernel
def _begin_episode(state: State, monitor: Monitor) -> None:
    clock, fleet = state.clock[0], monitor.fleet[0]
    clock.wants_host |= not fleet.is_start_ready or clock.episode == fleet.retry_episode
    fleet.mark, fleet.mark_age, fleet.mark_span = -1, 0, 1
    fleet.is_looping = False
    for index in range(len(state.robots)):
        status = monitor.robots[index]
        status.first_arrival = NOBODY
        _clear_stuck_test(status)


@kernel
def _clear_stuck_test(status: RobotStatus) -> None:
    status.failures_in_row, status.stuck_evidence, status.is_stuck = 0, 0.0, False


@kernel
def _is_looping(state: State, fleet: FleetStatus) -> bool:
    """Detect a repeated joint state. Robots have no memory, so it means deadlock or livelock.

    A failed move or a busy robot explains a repeat, and is passed over.
    """
    mark = 0
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if (robot.is_held and not robot.is_vetoed) or (robot.is_deciding and not robot.has_acted):
            return False
        mark = (mark * 1_000_003 + (robot.goal << 16) + robot.cell) & (2**62 - 1)
    if mark == fleet.mark and fleet.mark_age < fleet.mark_span:
        fleet.mark, fleet.mark_age, fleet.mark_span = -1, 0, 1
        return True
    fleet.mark_age += 1
    if fleet.mark_age >= fleet.mark_span:
        fleet.mark, fleet.mark_age = mark, 0
        fleet.mark_span = min(2 * fleet.mark_span, _LONGEST_CYCLE)
    return False


@kernel
def _test_for_stuck_robots(state: State, monitor: Monitor) -> None:
    """Add each failed move into a free cell to that robot's sequential test."""
    fleet = monitor.fleet[0]
    for index in range(len(state.robots)):
        robot, status = state.robots[index], monitor.robots[index]
        has_failed = robot.is_held and not robot.is_vetoed
        if robot.cell != robot.origin:
            if status.failures_in_row:
                _clear_stuck_test(status)
            fleet.moves += 1
        elif has_failed and state.occupants[robot.target] == NOBODY:
            if not status.is_stuck:
                _weigh_failure(monitor, status, robot.cell)
            status.failures_in_row += 1
            if status.is_stuck and status.failures_in_row > status.longest_stuck:
                status.longest_stuck, status.stuck_cell = status.failures_in_row, robot.cell


@kernel
def _weigh_failure(monitor: Monitor, status: RobotStatus, cell: int) -> None:
    fleet = monitor.fleet[0]
    # The failures under test are left out of the sample, or they would explain themselves.
    failures = fleet.failed_moves - status.failures_in_row + _PRIOR_FAILURES
    moves = fleet.moves - status.failures_in_row + _PRIOR_MOVES
    evidence, rate = failure_evidence(failures, moves), known_failure_rate(monitor, status, cell)
    status.stuck_evidence += min(evidence, evidence_at_rate(rate)) if rate > 0 else evidence
    fleet.moves += 1
    fleet.failed_moves += 1
    if status.stuck_evidence > STUCK_THRESHOLD:
        status.is_stuck = status.was_ever_stuck = True
        status.stuck_findings += 1
        fleet.stuck_findings += 1
        fleet.moves -= status.failures_in_row + 1  # Then they were not slip.
        fleet.failed_moves -= status.failures_in_row + 1


@kernel
def known_failure_rate(monitor: Monitor, status: RobotStatus, cell: int) -> float:
    """Return how often this robot's moves out of this cell may fail because either is slow."""
    return float(1 - (1 - monitor.failure_rates[cell]) * (1 - status.failure_rate))
