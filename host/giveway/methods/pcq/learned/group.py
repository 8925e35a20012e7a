"""Putting robots into a group, when one giving way to another is not enough.

Each robot collects evidence that its roles fail it: conflicts that it could foresee, roles that
have to be swapped in mid-episode, values that do not settle, and time without progress. With enough
of it, the robot and the one in its way join the group, whose members all adapt to each other.
"""

from giveway.engine.state import NOBODY, State
from giveway.jit import kernel
from giveway.methods.pcq.learned.memory import (
    ENOUGH_FAILURES,
    MAX_GROUP,
    LearningMemory,
    manhattan,
)
from giveway.methods.pcq.learned.roles import is_fixed
from giveway.methods.pcq.monitor import Monitor
from giveway_core.layout import ZERO, local_row
from giveway_core.values import best_value
from giveway_core.viper import ptr16

STALL_TICKS = 16  # Without getting nearer to its goal, beyond twice the length of a robot's way.
MAX_TICKS_ON_ROUTES = 256  # A group that has not been served by then makes way for another.
FIRST_PAUSE_TICKS, LONGEST_PAUSE_TICKS = 8, 4096  # After a group has found no way out.


@kernel
def track_progress(state: State, memory: LearningMemory) -> None:
    """Count each robot's ticks since it was last nearer to its goal than ever before."""
    for index in range(len(state.robots)):
        robot, own = state.robots[index], memory.robots[index]
        if robot.stations and robot.goal != own.goal:
            own.is_served, own.failures = own.is_member, 0
        if robot.goal != own.goal or (state.clock[0].tick == 0 and not robot.stations):
            own.goal, own.way, own.nearest = robot.goal, NOBODY, NOBODY
            own.stalled_ticks = 0
        elif robot.is_on_floor:  # By now it has the rows for this goal.
            learner = ptr16(state.learners[index])
            to_go = max(0, ZERO - best_value(learner, local_row(learner, robot.cell)))
            own.way = to_go if own.way == NOBODY else own.way
            own.stalled_ticks += 1
            if own.nearest == NOBODY or to_go < own.nearest or robot.is_done:
                own.nearest, own.stalled_ticks = to_go, 0


@kernel
def revise_group(state: State, monitor: Monitor, memory: LearningMemory) -> None:
    """Disband a group that has no more use, and let the robot that most needs it join."""
    group = memory.group[0]
    group.age += 1
    group.pause = max(0, group.pause - 1)
    is_blocked = group.has_failed
    for place in range(group.count):
        index = memory.members[place]
        is_blocked |= monitor.robots[index].is_stuck or not state.robots[index].is_present
    is_on_routes = group.count > 0 and state.rules[0].is_continuous
    if is_blocked or (is_on_routes and group.age > MAX_TICKS_ON_ROUTES):
        group.pause = group.last_pause = min(
            max(FIRST_PAUSE_TICKS, 2 * group.last_pause), LONGEST_PAUSE_TICKS
        )
        _disband(state, memory)
    elif group.count and _has_arrived(state, memory):
        group.last_pause = 0
        if is_on_routes:
            _disband(state, memory)
    index = _neediest(state, monitor, memory)
    if index != NOBODY and not group.pause:
        _admit(state, monitor, memory, index)


@kernel
def _neediest(state: State, monitor: Monitor, memory: LearningMemory) -> int:
    """Return the robot, of those with enough evidence, that has been stalled longest."""
    chosen = NOBODY
    for index in range(len(state.robots)):
        own = memory.robots[index]
        is_stalled = own.stalled_ticks > STALL_TICKS + 2 * own.way and not own.is_served
        if (is_stalled or own.failures >= ENOUGH_FAILURES) and _may_join(state, monitor, index):
            if own.failures < ENOUGH_FAILURES:
                own.partner = _nearest_outsider(state, monitor, memory, index)
            is_longer = chosen == NOBODY or own.stalled_ticks > memory.robots[chosen].stalled_ticks
            if is_longer and _has_place(state, memory, index):
                chosen = index
    return chosen


@kernel
def _has_place(state: State, memory: LearningMemory, index: int) -> bool:
    """Return whether the group can take up this robot's trouble now. There is one at a time."""
    own = memory.robots[index]
    is_involved = own.is_member or (own.partner != NOBODY and memory.robots[own.partner].is_member)
    return is_involved or len(state.robots) <= MAX_GROUP or _has_arrived(state, memory)


@kernel
def _admit(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> None:
    """Add a robot and its partner. A group that has arrived makes way for them, in a crowd."""
    group, own = memory.group[0], memory.robots[index]
    own.failures = own.stalled_ticks = 0
    partner = own.partner
    if partner == NOBODY or not _may_join(state, monitor, partner):
        partner = index
    if not (own.is_member or memory.robots[partner].is_member) and len(state.robots) > MAX_GROUP:
        _disband(state, memory)
    for robot in index, partner:
        if not memory.robots[robot].is_member:
            if group.count == MAX_GROUP:
                _remove_farthest(state, memory, index, partner)
            memory.members[group.count] = robot
            group.count += 1
            memory.robots[robot].is_member, memory.robots[robot].failures = True, 0
            _restart(state, memory)


@kernel
def _remove_farthest(state: State, memory: LearningMemory, index: int, partner: int) -> None:
    """Make room. The founder stays, so that it is served in the end."""
    group, farthest, most = memory.group[0], 0, -1
    for place in range(1, group.count):
        member = memory.members[place]
        distance = manhattan(memory, state.robots[member].cell, state.robots[index].cell)
        if member != index and member != partner and distance > most:
            farthest, most = place, distance
    leaver = memory.robots[memory.members[farthest]]
    leaver.is_member = leaver.is_served = False
    group.count -= 1
    memory.members[farthest] = memory.members[group.count]


@kernel
def _disband(state: State, memory: LearningMemory) -> None:
    group = memory.group[0]
    for place in range(group.count):
        own = memory.robots[memory.members[place]]
        own.is_member = own.is_served = False
        _restart(state, memory)
    group.count = group.age = 0
    group.has_failed = False


@kernel
def _restart(state: State, memory: LearningMemory) -> None:
    """Have the host drop the entries, which mean one thing in a group and another outside."""
    memory.progress[0].needs_restart = state.clock[0].wants_host = True


@kernel
def _has_arrived(state: State, memory: LearningMemory) -> bool:
    have_arrived = True
    for place in range(memory.group[0].count):
        index = memory.members[place]
        have_arrived &= state.robots[index].is_done or memory.robots[index].is_served
    return have_arrived


@kernel
def _may_join(state: State, monitor: Monitor, index: int) -> bool:
    return state.robots[index].is_on_floor and not is_fixed(state, monitor, index)


@kernel
def _nearest_outsider(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> int:
    """Return the nearest other robot that is not in the group with this one, or NOBODY."""
    nearest, least = NOBODY, 0
    for other in range(len(state.robots)):
        are_mates = memory.robots[index].is_member and memory.robots[other].is_member
        if other != index and not are_mates and _may_join(state, monitor, other):
            distance = manhattan(memory, state.robots[index].cell, state.robots[other].cell)
            if nearest == NOBODY or distance < least:
                nearest, least = other, distance
    return nearest
