"""The parts of `pcq` that run in every tick, and the choice between its two modes."""

from typing import NamedTuple

from giveway.engine.loop import Kernels
from giveway.engine.observations import show_watched_robots
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.pcq.learned.backups import send_backups
from giveway.methods.pcq.learned.memory import LearningMemory
from giveway.methods.pcq.learned.observations import show_robots_and_range
from giveway.methods.pcq.learned.watch import watch_learning
from giveway.methods.pcq.monitor import Monitor, observe
from giveway.methods.pcq.planned.watch import PlanMemory, watch_plan
from giveway_core.learners import prioritised


class Memory(NamedTuple):
    """Each mode reads the monitor and writes its own memory. Neither sees the other's."""

    monitor: Monitor
    planned: PlanMemory
    learned: LearningMemory


@kernel
def sense(state: State, memory: Memory, index: int) -> None:
    """Tell a robot the cells of the robots that matter to it."""
    if memory.monitor.fleet[0].is_planning:
        show_watched_robots(state, memory, index)
    else:
        show_robots_and_range(state, memory.monitor, memory.learned, index)


@kernel
def relay(state: State, memory: Memory) -> bool:
    """Once all have chosen, have those that learn back up their entries and choose again."""
    if memory.monitor.fleet[0].is_planning or state.clock[0].is_frozen:
        return False
    return send_backups(state, memory.monitor, memory.learned)


@kernel
def watch(state: State, memory: Memory) -> None:
    """Take in the move that has just been made."""
    observe(state, memory.monitor)
    if memory.monitor.fleet[0].is_planning:
        watch_plan(state, memory.monitor, memory.planned)
    elif not state.clock[0].is_frozen:
        watch_learning(state, memory.monitor, memory.learned)


KERNELS = Kernels(prioritised.step, sense, relay, watch=watch)
