"""Watching robots that follow a plan, for the moment at which they need a new one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.jit import kernel
from giveway.methods.pcq.monitor import Monitor


class PlanMemory(NamedTuple):
    """What the installed plan expects."""

    stage_ends: Ints  # For each robot: where a plan in stages leaves it, or NOBODY.
    is_stuck: NDArray[np.bool_]  # For each robot: whether the plan takes it for stuck.
    is_at_rest: NDArray[np.bool_]  # For each robot: whether the plan has no move for it.


def new_plan_memory(spec: Spec) -> PlanMemory:
    is_stuck, is_at_rest = np.zeros((2, spec.robots), np.bool_)
    return PlanMemory(np.full(spec.robots, NOBODY, np.int32), is_stuck, is_at_rest)


@kernel
def watch_plan(state: State, monitor: Monitor, memory: PlanMemory) -> None:
    """Call for the host when a stage ends, a robot gets stuck or free, or progress stops."""
    clock = state.clock[0]
    if clock.tick and not clock.is_closing:
        is_at_stage_end = is_at_rest = True
        for index in range(len(state.robots)):
            robot = state.robots[index]
            is_at_stage_end &= robot.cell == memory.stage_ends[index] or not robot.is_deciding
            is_at_rest &= memory.is_at_rest[index]
            clock.wants_host |= monitor.robots[index].is_stuck != memory.is_stuck[index]
        clock.wants_host |= is_at_stage_end or (monitor.fleet[0].is_looping and not is_at_rest)
