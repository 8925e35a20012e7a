"""Standing at a station for its time to load. With bodies, their executor ends the loading."""

from giveway.engine.state import NOBODY, State
from giveway.jit import kernel
from giveway.worlds.units import TICK_MS


@kernel
def begin_loading(state: State, index: int) -> None:
    """Keep a robot that has reached a station busy for its `load_ms`."""
    robot = state.robots[index]
    robot.is_loading = robot.is_busy = True
    if robot.load_ms <= 0 and not state.clock[0].has_bodies:
        end_loading(state, index)


@kernel
def count_loading(state: State, index: int) -> None:
    """Count a tick of a robot that is loading."""
    robot, clock = state.robots[index], state.clock[0]
    if clock.tick and not clock.has_bodies:
        robot.load_ms -= TICK_MS
        if robot.load_ms <= 0:
            end_loading(state, index)


@kernel
def end_loading(state: State, index: int) -> None:
    """Let a robot go on. One that takes jobs is then idle, and the dispatcher is called."""
    robot = state.robots[index]
    robot.is_loading = robot.is_busy = False
    robot.load_ms = 0
    if robot.takes_jobs:
        robot.goal = NOBODY
        state.clock[0].wants_dispatch = True
