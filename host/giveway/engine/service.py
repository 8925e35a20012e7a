"""Each robot's deliveries and waits, and whether it starves. It changes nothing that robots do."""

import math

from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, Robot, Service, State
from giveway.jit import kernel


def starvation_limits(spec: Spec) -> tuple[int, int]:
    """Return the longest tolerated wait, and the shortest episode that must serve every robot.

    Were robots to take turns, each driving the longest leg there and back, all would be served
    within 2 x robots x leg ticks. The first limit is twice that, so that a queue is no starvation.
    """
    leg, success = spec.world.longest_path, 1 - spec.slip
    wait, episode = max(200, 4 * spec.robots * leg), max(100, 4 * leg)
    return math.ceil(min(wait / success, 2**62)), math.ceil(min(episode / success, 2**62))


@kernel
def begin_trip(service: Service) -> None:
    """Start counting anew, for a robot that has been placed on the floor or given a new goal."""
    service.wait = service.last_leg = 0
    service.has_arrived = False


@kernel
def count_wait(state: State, index: int) -> None:
    """Count a tick on a floor with routes. Call it before the robot is given its next station."""
    rules, clock = state.rules[0], state.clock[0]
    robot, service = state.robots[index], state.service[index]
    if clock.tick and not robot.is_busy:
        service.wait += 1
        service.is_starved |= service.wait > rules.longest_tolerated_wait and not robot.takes_jobs
        is_parked = robot.is_done and robot.cell == robot.goal
        if clock.episode >= rules.first_summarised_episode and not is_parked:
            service.longest_wait = max(service.longest_wait, service.wait)
    if robot.cell == robot.goal:
        if robot.stations or robot.takes_jobs or not service.has_arrived:
            service.last_leg = service.wait
            service.legs += clock.tick > 0
            service.leg_ticks += service.wait
        service.wait, service.has_arrived = 0, True


@kernel
def close_service(state: State, index: int) -> float:
    """Judge a robot's episode as it ends, and return its steps."""
    rules, clock = state.rules[0], state.clock[0]
    robot, service = state.robots[index], state.service[index]
    if rules.is_continuous:
        if robot.stations and not robot.is_retired:
            is_long = clock.tick - robot.skipped_ticks >= rules.shortest_serving_episode
            service.is_starved |= is_long and service.legs == 0 and not robot.is_retired
        has_fixed_goal = robot.goal != NOBODY and not (robot.stations or robot.takes_jobs)
        is_unserved = service.is_starved or (has_fixed_goal and not service.has_arrived)
        state.episodes[clock.episodes_logged].is_finished &= not is_unserved
        steps = _ticks_per_leg(robot, service)
        service.legs = service.leg_ticks = 0
        service.is_starved = False
    else:
        is_unserved = not robot.is_done and robot.goal != NOBODY
        steps = robot.arrival_tick if robot.is_done else clock.tick - robot.skipped_ticks
    if clock.episode >= rules.first_summarised_episode:
        service.deliveries += robot.deliveries
        service.unfinished_episodes += is_unserved
        # Learning may mend a failure. In evaluation nothing does, so every episode counts.
        service.is_unserved = is_unserved or (service.is_unserved and clock.is_frozen)
    return steps


@kernel
def _ticks_per_leg(robot: Robot, service: Service) -> float:
    """Return the mean of the legs that ended in this episode, or the trip to a fixed goal."""
    if not (robot.stations or robot.takes_jobs):
        return service.last_leg if service.has_arrived else service.wait
    if service.legs == 0:
        return max(service.last_leg, service.wait)
    if service.is_starved and service.wait * service.legs > service.leg_ticks:
        return (service.leg_ticks + service.wait) / (service.legs + 1)
    return service.leg_ticks / service.legs
