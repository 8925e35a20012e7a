"""Learning the values of a group's joint states, by real-time dynamic programming.

This is RTDP (Barto, Bradtke and Singh 1995) in the model that the host has learned: the belief map,
and the patterns of the conflicts so far. A joint state's *delay* is the ticks that the group will
lose from there, beyond what its members' local values say. Delays start at zero and only grow.
"""

from giveway.engine.state import NOBODY, WAIT, State
from giveway.jit import kernel
from giveway.methods.pcq.learned.conflict_patterns import is_known_conflict
from giveway.methods.pcq.learned.memory import MAX_BUDGET, MAX_GROUP, LearningMemory
from giveway.methods.pcq.learned.roles import is_fixed
from giveway.methods.pcq.monitor import Monitor
from giveway_core.layout import ACTIONS, NOWHERE, local_row
from giveway_core.learners.prioritised import first_best
from giveway_core.values import best_value
from giveway_core.viper import ptr16

MAX_DELAY = 511  # A joint state with this delay is taken to have no way out.
# Work is counted in actions tried. The budget fills slowly, so an impossible task costs little.
BUDGET_PER_TICK, MAX_WORK_IN_A_TICK = 500, 2_000_000

# A member's part of a joint state is its cell, plus one of these.
_CELL_MASK = 0xFFFF
_SERVED = 1 << 16  # It has reached the station that it joined the group for, and now costs nothing.
_GONE = 1 << 17  # It has left the floor.
# The columns of `memory.search`, which has a row for each member.
_FIRST, _TRIED, _MOVE, _SPENT, _BEST_ACTION = range(5)
_NOT_ALLOWED = -1


@kernel
def choose_joint_action(state: State, monitor: Monitor, memory: LearningMemory) -> None:
    """Set each member's `advice`, after any trials that are due. Ties go to what they intend."""
    group, trial = memory.group[0], memory.trial
    _describe_problem(state, monitor, memory)
    for place in range(group.count):
        index = memory.members[place]
        robot = state.robots[index]
        is_served = robot.stations > 0 and memory.robots[index].is_served
        trial[0, place] = robot.cell + (_SERVED * is_served if robot.is_on_floor else _GONE)
    group.budget = min(group.budget + BUDGET_PER_TICK, MAX_BUDGET)
    least_budget = max(0, group.budget - MAX_WORK_IN_A_TICK)
    row, depth, has_grown, is_descending = 0, 0, False, True
    # Back up the present state. If that is news, run trials: down the greedy path, and up again.
    while True:
        delay = _best_move(state, monitor, memory, row)
        has_grown |= _raise_delay(memory, row, delay)
        if row == 0:
            group.is_converged &= not has_grown
            group.has_failed = delay == MAX_DELAY or group.stored > len(memory.delays) * 3 // 4
            if depth:
                group.is_converged, has_grown = not has_grown, False
            if group.is_converged or group.has_failed or group.budget <= least_budget:
                break
            is_descending = True
        is_descending &= delay < MAX_DELAY and row + 2 < len(trial)
        is_descending = is_descending and not _is_terminal(state, memory, row + 1)
        depth = 1
        row = row + 1 if is_descending else max(row - 1, 0)
    for place in range(group.count):
        memory.robots[memory.members[place]].advice = memory.search[place, _BEST_ACTION]


@kernel
def _describe_problem(state: State, monitor: Monitor, memory: LearningMemory) -> None:
    """Hash all that delays depend on besides the joint state, so that one table serves for all."""
    group, problem = memory.group[0], 0
    group.has_obstacles = False
    for place in range(group.count):
        index = memory.members[place]
        goal = NOBODY if memory.robots[index].is_served else state.robots[index].goal
        problem = _mixed(_mixed(problem, index), goal)
    for index in range(len(state.robots)):
        if _is_obstacle(state, monitor, memory, index):
            problem = _mixed(problem, _GONE + state.robots[index].cell)
            group.has_obstacles = True
    group.is_converged &= problem == group.problem
    group.problem = problem


@kernel
def _best_move(state: State, monitor: Monitor, memory: LearningMemory, row: int) -> int:
    """Return the least delay from one row of the trial, and write the next row.

    This is branch and bound over the members' actions.
    """
    group, search, trial = memory.group[0], memory.search, memory.trial
    actions, scratch = int(state.learners[0, ACTIONS]), len(trial) - 1
    for place in range(group.count):
        index = memory.members[place]
        learner = ptr16(state.learners[index])
        local = local_row(learner, trial[row, place] & _CELL_MASK)
        usual = state.robots[index].action if row == 0 else first_best(learner, local, local)
        search[place, _FIRST] = search[place, _BEST_ACTION] = usual
    best, place = MAX_DELAY, 0
    search[0, _TRIED], search[0, _SPENT] = -1, 0
    while place >= 0:
        search[place, _TRIED] += 1
        if search[place, _TRIED] == actions:
            place -= 1
            continue
        group.budget -= 1
        cost = _try_action(state, monitor, memory, row, place)
        spent = search[place, _SPENT] + cost
        if cost == _NOT_ALLOWED or spent >= best or _conflicts(state, monitor, memory, row, place):
            continue
        if place + 1 < group.count:
            place += 1
            search[place, _TRIED], search[place, _SPENT] = -1, spent
            continue
        spent += memory.delays[_slot(memory, scratch)] & MAX_DELAY
        if spent < best:
            best = spent
            for each in range(group.count):
                search[each, _BEST_ACTION] = (search[each, _FIRST] + search[each, _TRIED]) % actions
                trial[row + 1, each] = trial[scratch, each]
    return best


@kernel
def _try_action(
    state: State, monitor: Monitor, memory: LearningMemory, row: int, place: int
) -> int:
    """Write where a member's next action leads, and return the ticks that it loses by it."""
    index, part, search = memory.members[place], memory.trial[row, place], memory.search[place]
    robot, learner, cell = state.robots[index], ptr16(state.learners[index]), part & _CELL_MASK
    ahead = memory.trial[len(memory.trial) - 1]
    if part & _GONE or (cell == robot.goal and not state.rules[0].may_wait):
        ahead[place], search[_MOVE] = part, WAIT
        return 0 if search[_TRIED] == 0 else _NOT_ALLOWED
    action = (search[_FIRST] + search[_TRIED]) % learner[ACTIONS]
    successor = monitor.successors[cell, action]
    ahead[place], search[_MOVE] = successor + (part & _SERVED), action
    if successor == cell:
        search[_MOVE] = WAIT
        if action != WAIT and state.rules[0].may_wait:
            return _NOT_ALLOWED
    if part & _SERVED:
        return _NOT_ALLOWED if successor == NOWHERE else 0
    if successor == robot.goal and not robot.stays:
        ahead[place] += _SERVED if robot.stations else _GONE
    local = local_row(learner, cell)
    return best_value(learner, local) - learner[local + action]


@kernel
def _conflicts(
    state: State, monitor: Monitor, memory: LearningMemory, row: int, place: int
) -> bool:
    """Return whether a member's move is known to conflict, or comes too early in the order."""
    group, now, ahead = memory.group[0], memory.trial[row], memory.trial[len(memory.trial) - 1]
    if now[place] & _GONE:
        return False
    index, cell, move = memory.members[place], now[place] & _CELL_MASK, memory.search[place, _MOVE]
    arrives = move != WAIT and ahead[place] & _CELL_MASK == state.robots[index].goal
    for mate in range(group.count):
        other, other_cell = memory.members[mate], now[mate] & _CELL_MASK
        is_behind = memory.arrives_after[index, other] and other_cell != state.robots[other].goal
        if arrives and is_behind:
            return True
        is_chosen = mate < place and not now[mate] & _GONE
        other_move = memory.search[mate, _MOVE]
        if is_chosen and is_known_conflict(memory, cell, move, other_cell, other_move):
            return True
    for other in range(len(state.robots) if group.has_obstacles else 0):
        is_ahead = ahead[place] & _CELL_MASK == state.robots[other].cell
        if is_ahead and _is_obstacle(state, monitor, memory, other):
            return True
    return place + 1 == MAX_GROUP and group.has_seen_rotation and _is_rotation(memory, row)


@kernel
def _is_obstacle(state: State, monitor: Monitor, memory: LearningMemory, index: int) -> bool:
    is_outside = state.robots[index].is_on_floor and not memory.robots[index].is_member
    return is_outside and is_fixed(state, monitor, index)


@kernel
def _is_rotation(memory: LearningMemory, row: int) -> bool:
    """Return whether every member moves into another's cell, which takes a square of four."""
    now, ahead, followers = memory.trial[row], memory.trial[len(memory.trial) - 1], 0
    for place in range(MAX_GROUP):
        for mate in range(MAX_GROUP):
            is_there = now[mate] & (_CELL_MASK | _GONE) == ahead[place] & _CELL_MASK
            followers += mate != place and is_there
    return followers == MAX_GROUP


@kernel
def _is_terminal(state: State, memory: LearningMemory, row: int) -> bool:
    """Return whether all have arrived, or one has gone where the belief map knows of no cell."""
    have_arrived = True
    for place in range(memory.group[0].count):
        part = memory.trial[row, place]
        if part == NOWHERE:
            return True
        have_arrived &= part > _CELL_MASK or part == state.robots[memory.members[place]].goal
    return have_arrived


@kernel
def _raise_delay(memory: LearningMemory, row: int, delay: int) -> bool:
    """Store a joint state's delay, if it has grown. Return whether it has."""
    slot = _slot(memory, row)
    stored = memory.delays[slot]
    if delay <= stored & MAX_DELAY:
        return False
    memory.group[0].stored += stored == 0
    memory.delays[slot] = _key(memory, row) + delay
    return True


@kernel
def _slot(memory: LearningMemory, row: int) -> int:
    """Return the slot of the hash table that holds a joint state, or the free one that would."""
    key, mask = _key(memory, row), len(memory.delays) - 1
    slot = (key >> 40) & mask
    while memory.delays[slot] and memory.delays[slot] & ~MAX_DELAY != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _key(memory: LearningMemory, row: int) -> int:
    """Return a joint state's hash, with its low bits left free for the delay."""
    key = memory.group[0].problem
    for place in range(memory.group[0].count):
        key = _mixed(key, memory.trial[row, place])
    return key & ~MAX_DELAY


@kernel
def _mixed(key: int, number: int) -> int:
    key = (key + int(number) + 1) * 0x2545F4914F6CDD1D
    return key ^ ((key >> 32) & 0xFFFFFFFF)
