"""The guard: it vetoes every move that would conflict, so robots learn without touching."""

from giveway.engine.records import Ints, Records
from giveway.engine.state import NOBODY, Robot
from giveway.jit import kernel, unsigned


@kernel
def veto_conflicts(
    robots: Records[Robot], occupants: Ints, claims: Ints, may_exchange: bool
) -> None:
    """Given each robot's `target`, set `is_vetoed`, `is_held` and `rival`.

    A busy robot makes no claim: whoever would follow it is held, as if it had slipped. The claims
    stay in place for `hold`, until `drop_claims`.
    """
    is_any_blocked = False
    for index in range(len(robots)):
        is_any_blocked |= claim(robots, occupants, claims, index)
    if is_any_blocked:
        resolve_claims(robots, occupants, claims, may_exchange)


@kernel
def claim(robots: Records[Robot], occupants: Ints, claims: Ints, index: int) -> bool:
    """Claim a robot's target. Return whether another robot wants that cell, or stands on it."""
    robot = robots[index]
    if not robot.is_on_floor or robot.is_busy:
        return False
    target = unsigned(robot.target)
    rival, occupant = claims[target], occupants[target]
    if rival != NOBODY:
        _veto(robot, rival)
        _veto(robots[rival], index)
        return True
    claims[target] = index
    return bool((occupant != NOBODY) & (occupant != index))


@kernel
def resolve_claims(
    robots: Records[Robot], occupants: Ints, claims: Ints, may_exchange: bool
) -> None:
    """Once all have claimed, veto the robots in cycles, and hold the vetoed and their followers."""
    if not may_exchange:
        for index in range(len(robots)):
            if robots[index].is_on_floor and _is_in_cycle(robots, occupants, index):
                _veto(robots[index], occupants[robots[index].target])
    for index in range(len(robots)):
        if robots[index].is_vetoed:
            hold(robots, claims, index)


@kernel
def hold_behind_busy(robots: Records[Robot], claims: Ints) -> None:
    """Hold the robots that would follow a busy one."""
    for index in range(len(robots)):
        robot = robots[index]
        if robot.is_on_floor and robot.is_busy and claims[robot.cell] != NOBODY:
            hold(robots, claims, claims[robot.cell])


@kernel
def hold(robots: Records[Robot], claims: Ints, index: int) -> None:
    """Keep a robot where it is, and all who follow it. They share its veto, if it has one."""
    robots[index].is_held = True
    follower = claims[robots[index].cell]
    while follower != NOBODY and not robots[follower].is_held:
        robots[follower].is_held = True
        if robots[index].is_vetoed:
            _veto(robots[follower], index)
        index = follower
        follower = claims[robots[index].cell]


@kernel
def drop_claims(robots: Records[Robot], claims: Ints) -> None:
    """Clear the claims that `veto_conflicts` made."""
    for index in range(len(robots)):
        claims[unsigned(robots[index].target)] = NOBODY


@kernel
def _veto(robot: Robot, rival: int) -> None:
    if not robot.is_vetoed:
        robot.is_vetoed = True
        robot.rival = rival


@kernel
def _is_in_cycle(robots: Records[Robot], occupants: Ints, index: int) -> bool:
    """Whether the chain of robots ahead leads back here. Unvetoed chains cannot merge."""
    ahead = occupants[robots[index].target]
    if ahead == index or robots[index].is_vetoed:
        return False
    while ahead != NOBODY and ahead != index:
        if robots[ahead].is_vetoed or robots[ahead].is_busy:
            return False
        ahead = occupants[robots[ahead].target]
    return bool(ahead == index)
