"""The pursuit game. Cells are relative to the prey, so a move that is BLOCKED is an attack."""

from giveway.engine.state import BLOCKED, NOBODY, WAIT, State
from giveway.engine.streams import below, uniform
from giveway.jit import kernel

CAPTURE_REWARD = 37.5
COLLISION_REWARD = -50.0
UNSUPPORTED_REWARD = -5.0
STEP_REWARD = -0.5
PREY_RESTS = 0.2


@kernel
def begin(state: State) -> None:
    for index in range(2):
        robot = state.robots[index]
        robot.is_on_floor = robot.is_deciding = True
        robot.is_done = False
        robot.cell = NOBODY
    _scatter(state)


@kernel
def play(state: State) -> None:
    """Move the predators, and then the prey."""
    clock = state.clock[0]
    episode = state.episodes[clock.episodes_logged]
    first, second = state.robots[0], state.robots[1]
    for robot in (first, second):
        robot.origin, robot.target = robot.cell, state.moves[robot.cell, robot.action]
    collide = first.target == second.target
    attack = BLOCKED in (first.target, second.target)
    is_cornered = _is_by_prey(state, first.cell) and _is_by_prey(state, second.cell)
    episode.is_finished = attack and is_cornered and not collide
    episode.conflicts += collide

    for index in range(2):
        robot = state.robots[index]
        robot.is_vetoed, robot.rival = collide, 1 - index
        robot.is_done, robot.arrival_tick = episode.is_finished, clock.tick
        if episode.is_finished:
            reward = CAPTURE_REWARD
        elif collide or robot.target == BLOCKED:
            reward = COLLISION_REWARD if collide else UNSUPPORTED_REWARD
            robot.cell = NOBODY
        else:
            reward = STEP_REWARD
            robot.cell = robot.target
        robot.signal = round(reward * state.rules[0].scale)
        episode.reward += reward
    if not episode.is_finished:
        _scatter(state)
        _move_prey(state)


@kernel
def _is_by_prey(state: State, cell: int) -> bool:
    is_by = False
    for direction in range(WAIT):
        is_by |= state.moves[cell, direction] == BLOCKED
    return bool(is_by)


@kernel
def _scatter(state: State) -> None:
    """Put each predator that has no cell on a random free one."""
    for index in range(2):
        while state.robots[index].cell == NOBODY:
            cell = below(state.stream, len(state.moves))
            if cell != state.robots[1 - index].cell:
                state.robots[index].cell = cell


@kernel
def _move_prey(state: State) -> None:
    """The prey's step to a free neighbour is a step of both predators the opposite way."""
    first, second = state.robots[0], state.robots[1]
    is_moving = uniform(state.stream) >= PREY_RESTS
    while is_moving:
        direction = below(state.stream, WAIT)
        shifted = state.moves[first.cell, direction], state.moves[second.cell, direction]
        if BLOCKED not in shifted:
            first.cell, second.cell = shifted
            is_moving = False
