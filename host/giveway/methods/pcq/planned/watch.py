"""Watching robots that follow a plan, for the moment at which they need a new one."""

from typing import NamedTuple

import numpy as np

from giveway.engine.records import Ints
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.jit import kernel
from giveway.methods.pcq.monitor import Monitor


class PlanMemory(NamedTuple):
    stage_ends: Ints  # For each robot: where a plan in stages leaves it, or NOBODY.


def new_plan_memory(spec: Spec) -> PlanMemory:
    return PlanMemory(np.full(spec.robots, NOBODY, np.int32))


@kernel
def watch_plan(state: State, monitor: Monitor, memory: PlanMemory) -> None:
    """Call for the host at the end of a stage, or if the fleet has stopped making progress."""
    clock = state.clock[0]
    if clock.tick and not clock.is_closing:
        is_at_stage_end = True
        for index in range(len(state.robots)):
            robot = state.robots[index]
            is_at_stage_end &= robot.cell == memory.stage_ends[index] or not robot.is_on_floor
        clock.wants_host |= monitor.fleet[0].is_looping or is_at_stage_end
