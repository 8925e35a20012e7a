"""Orders that change a run between two ticks. The method attends to them before the next."""

from collections.abc import Collection

from giveway.engine.loading import begin_loading
from giveway.engine.service import begin_trip
from giveway.engine.setup import update_moves
from giveway.engine.state import NOBODY, State
from giveway.worlds import World

# Why a cell is closed. It is open once no reason is left.
BY_OPERATOR, BY_OBSTACLE = 1, 2
BY_RETIRED = 4  # The body of a robot that was lost in mid-move may be there.


def send(state: State, index: int, cell: int, loads: bool = True) -> None:
    """Give a robot that takes jobs a goal. It is idle again once it has arrived and loaded."""
    release(state, index)
    robot = state.robots[index]
    robot.goal, robot.load_ms = cell, int(state.load_ms[cell]) * loads
    if robot.cell == cell:
        begin_loading(state, index)


def release(state: State, index: int) -> None:
    """Make a robot that takes jobs idle."""
    _abandon_loading(state, index)
    state.robots[index].goal = NOBODY


def retire(state: State, index: int) -> None:
    """Take a robot out of service. It keeps its cell, and is asked nothing."""
    robot = state.robots[index]
    (release if robot.takes_jobs else _abandon_loading)(state, index)
    robot.is_retired = True
    robot.is_deciding = robot.awaits_reward = False
    state.clock[0].wants_dispatch = True


def remove(state: State, index: int) -> None:
    """Retire a robot that has been lifted off the floor, and free its cell."""
    retire(state, index)
    robot = state.robots[index]
    if robot.is_on_floor:
        state.occupants[robot.cell] = NOBODY
    robot.is_present = robot.is_on_floor = False
    if state.clock[0].episode >= state.rules[0].first_summarised_episode:
        state.service[index].deliveries += robot.deliveries  # It may miss the episode's end.
    robot.deliveries = 0


def restore(state: State, index: int, cell: int) -> None:
    """Put a retired robot back in service, on its own cell or on a free one."""
    assert state.occupants[cell] in (NOBODY, index), "the caller has checked that it is free"
    remove(state, index)
    robot = state.robots[index]
    robot.cell = robot.origin = robot.target = cell
    state.occupants[cell] = index
    robot.is_present = robot.is_on_floor = robot.is_deciding = True
    robot.is_retired = False
    if robot.stations and robot.goal == cell:
        robot.station = (robot.station + 1) % robot.stations
        robot.goal = int(state.routes[index, robot.station])


def close_cells(world: World, state: State, cells: Collection[int], reason: int) -> None:
    """Let no robot enter these cells. One that is on such a cell may leave it."""
    state.closures[list(cells)] |= reason
    update_moves(world, state)
    state.clock[0].wants_host = state.clock[0].wants_dispatch = True


def open_cells(world: World, state: State, cells: Collection[int], reason: int) -> None:
    """Withdraw one reason for which these cells are closed."""
    state.closures[list(cells)] &= ~reason
    update_moves(world, state)
    state.clock[0].wants_host = state.clock[0].wants_dispatch = True


def may_lack_robots(state: State) -> bool:
    """Say whether this is a resumed run that can go on without some of its robots."""
    return bool(state.rules[0].is_continuous and state.clock[0].floor_ms)


def end_run(state: State) -> None:
    """End the run with this episode. With routes or jobs, the next tick is the episode's last."""
    state.rules[0].end_ms = 0


def _abandon_loading(state: State, index: int) -> None:
    robot = state.robots[index]
    robot.is_busy &= not robot.is_loading
    robot.is_loading, robot.load_ms = False, 0
    begin_trip(state.service[index])
    state.clock[0].wants_host = True
