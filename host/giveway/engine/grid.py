"""The grid game: placing robots, moving them as far as the guard allows, and rewarding them."""

from giveway.engine.guard import claim, hold, hold_behind_busy, resolve_claims
from giveway.engine.hidden import success_chance
from giveway.engine.loading import begin_loading, count_loading
from giveway.engine.service import begin_trip, count_wait
from giveway.engine.state import BLOCKED, NOBODY, Robot, State
from giveway.engine.streams import below, uniform
from giveway.jit import kernel, unsigned

GOAL_REWARD = 20
OUT_OF_ORDER_REWARD = 10
COLLISION_REWARD = -10
WALL_REWARD = -1


@kernel
def begin(state: State) -> None:
    """Put the robots on their starts. In continuous work, those on the floor stay put."""
    rules, clock = state.rules[0], state.clock[0]
    clock.is_in_order = True
    for index in range(len(state.robots)):
        robot = state.robots[index]
        robot.goal_worth = robot.skipped_ticks = robot.arrival_tick = robot.deliveries = 0
        robot.is_deciding = robot.is_present and not robot.is_retired
        if robot.is_on_floor and not (rules.is_continuous and robot.is_present):
            state.occupants[robot.cell] = NOBODY
            robot.is_on_floor = False
    for is_drawn in False, True:
        for index in range(len(state.robots)):
            robot = state.robots[index]
            if robot.is_present and not robot.is_on_floor:
                cell = _random_start(state, robot) if is_drawn else robot.start
                if cell != NOBODY and state.occupants[cell] == NOBODY:
                    _place(state, index, cell)
                    robot.is_on_floor = True
                    if rules.is_continuous:
                        robot.is_done = False
                        begin_trip(state.service[index])
    if rules.stall_ticks:
        clock.stalled_robot = below(state.stream, len(state.robots))
        clock.stall_tick = 1 + below(state.stream, rules.stall_window)
    _settle(state)


@kernel
def play(state: State) -> None:
    """Carry out the robots' actions."""
    permit_moves(state)
    conclude_moves(state)


@kernel
def permit_moves(state: State) -> None:
    """Give each robot its `target`, and hold those that may not go there."""
    rules, robots = state.rules[0], state.robots
    is_any_blocked = False
    for index in range(len(robots)):
        _aim(state, robots[index])
        is_any_blocked |= claim(robots, state.occupants, state.claims, index)
    if is_any_blocked:
        resolve_claims(robots, state.occupants, state.claims, rules.may_exchange)
        if rules.is_continuous or state.clock[0].has_bodies:
            hold_behind_busy(robots, state.claims)
    if rules.slip > 0 or rules.stall_ticks or rules.has_hidden_slip:
        for index in range(len(robots)):
            robot = robots[index]
            if robot.target != robot.cell and not robot.is_held and _fails(state, index):
                hold(robots, state.claims, index)


@kernel
def conclude_moves(state: State) -> None:
    """Make the moves that were not held, and give the rewards."""
    _move(state)
    _settle(state)


@kernel
def solo_reward(destination: int, cell: int, goal: int) -> int:
    """Return what a move from `cell` earns a robot that is alone on the floor."""
    if destination == BLOCKED:
        return WALL_REWARD + GOAL_REWARD * (cell == goal)
    return GOAL_REWARD * (destination == goal)


@kernel
def _place(state: State, index: int, cell: int) -> None:
    state.robots[index].cell = cell
    state.occupants[unsigned(cell)] = index


@kernel
def _random_start(state: State, robot: Robot) -> int:
    while True:
        cell = below(state.stream, len(state.regions))
        region = state.regions[cell]
        is_connected = robot.goal == NOBODY or region == state.regions[robot.goal]
        if region != BLOCKED and is_connected and state.occupants[cell] == NOBODY:
            return cell


@kernel
def _aim(state: State, robot: Robot) -> None:
    robot.origin = robot.target = robot.cell
    robot.hit_wall = robot.is_vetoed = robot.is_held = False
    if robot.has_acted:
        destination = state.moves[unsigned(robot.cell), unsigned(robot.action)]
        robot.hit_wall = destination == BLOCKED
        if not robot.hit_wall:
            robot.target = destination


@kernel
def _fails(state: State, index: int) -> bool:
    rules, clock = state.rules[0], state.clock[0]
    if index == clock.stalled_robot and 0 <= clock.tick - clock.stall_tick < rules.stall_ticks:
        return True
    if rules.slip > 0 and uniform(state.stream) < rules.slip:
        return True
    if not rules.has_hidden_slip or clock.has_bodies:
        return False
    return uniform(state.stream) >= success_chance(state, index, state.robots[index].cell)


@kernel
def _deliver(state: State, index: int) -> None:
    """Reward a robot that has reached a station, and have it load. A route leads on from there."""
    robot, clock = state.robots[index], state.clock[0]
    if robot.stations:
        robot.station = (robot.station + 1) % robot.stations
        robot.goal = state.routes[index, robot.station]
        robot.load_ms = state.load_ms[robot.cell]
    begin_loading(state, index)
    if clock.tick:
        episode = state.episodes[clock.episodes_logged]
        if not clock.has_bodies:  # Else it counts once the body is there.
            robot.deliveries += 1
            episode.deliveries += 1
        episode.reward += GOAL_REWARD
        robot.signal += GOAL_REWARD * state.rules[0].scale


@kernel
def _work(state: State, index: int) -> None:
    """Count a tick of a robot that works on from episode to episode."""
    robot = state.robots[index]
    if robot.is_loading:
        count_loading(state, index)
    elif robot.goal != NOBODY:
        count_wait(state, index)
        if robot.cell == robot.goal and (robot.stations or robot.takes_jobs):
            _deliver(state, index)


@kernel
def _move(state: State) -> None:
    clock, had_conflict = state.clock[0], False
    for index in range(len(state.robots)):
        robot = state.robots[index]
        state.claims[unsigned(robot.target)] = NOBODY
        robot.signal = 0
        if robot.is_vetoed | robot.hit_wall:
            penalty = COLLISION_REWARD if robot.is_vetoed else WALL_REWARD
            robot.signal = penalty * state.rules[0].scale
            state.episodes[clock.episodes_logged].reward += penalty
            had_conflict |= robot.is_vetoed
        if robot.target != robot.cell and not robot.is_held:
            if state.occupants[unsigned(robot.cell)] == index:
                state.occupants[unsigned(robot.cell)] = NOBODY
            _place(state, index, robot.target)
            robot.arrival_tick = state.clock[0].tick - robot.skipped_ticks
    if had_conflict:
        state.episodes[clock.episodes_logged].conflicts += 1


@kernel
def _settle(state: State) -> None:
    """Reward the robots that have arrived, and see whether the episode is over."""
    rules, clock = state.rules[0], state.clock[0]
    episode = state.episodes[unsigned(clock.episodes_logged)]
    is_continuous, all_arrived, is_next = rules.is_continuous, True, True
    for turn in range(len(state.order)):
        index = unsigned(state.order[turn])
        robot = state.robots[index]
        if is_continuous and robot.is_on_floor and not robot.is_retired:
            _work(state, index)
        robot.is_done = robot.cell == robot.goal and not (robot.takes_jobs or robot.stations)
        if robot.is_on_floor and robot.is_done:
            if robot.goal_worth == 0:
                clock.is_in_order &= is_next or not rules.is_ordered
                robot.goal_worth = GOAL_REWARD if clock.is_in_order else OUT_OF_ORDER_REWARD
                episode.reward += robot.goal_worth
            # The goal pays once, but it keeps its worth to the learner, which would else leave it.
            robot.signal += robot.goal_worth * rules.scale
            robot.is_on_floor = robot.stays
            robot.is_deciding = robot.stays and rules.may_wait and not robot.is_retired
            if not robot.stays:
                state.occupants[robot.cell] = NOBODY
        if robot.is_present:
            is_next &= robot.goal_worth > 0
            all_arrived &= robot.is_done
    is_over = clock.tick == rules.max_ticks or clock.floor_ms >= rules.end_ms
    episode.is_finished = is_over if rules.is_continuous else all_arrived
    episode.is_in_order = all_arrived and clock.is_in_order
