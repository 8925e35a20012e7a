"""The parts of `pcq` that run in every tick, in each of its two modes."""

from typing import NamedTuple

from giveway.engine.loop import Kernels
from giveway.engine.observations import show_watched_robots
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.pcq.costs.sampling import Samples, tell_time, watch_moves
from giveway.methods.pcq.learned.backups import send_backups
from giveway.methods.pcq.learned.memory import LearningMemory
from giveway.methods.pcq.learned.observations import show_robots_and_range
from giveway.methods.pcq.learned.watch import watch_learning
from giveway.methods.pcq.monitor import Monitor, observe
from giveway.methods.pcq.planned.watch import PlanMemory, watch_plan
from giveway.methods.pcq.visitors.kernels import VisitorMemory
from giveway_core.learners import prioritised


class Memory(NamedTuple):
    """Each mode reads the monitor and writes its own memory. Neither sees the other's."""

    monitor: Monitor
    planned: PlanMemory
    learned: LearningMemory
    costs: Samples
    visitors: VisitorMemory | tuple[()] = ()


@kernel
def sense_planned(state: State, memory: Memory, index: int) -> None:
    """Tell a robot that follows a plan whom it waits for, and how long its last move took."""
    show_watched_robots(state, memory, index)
    tell_time(state, memory.costs, index)


@kernel
def watch_planned(state: State, memory: Memory) -> None:
    """Take in a move of robots that follow a plan."""
    _observe(state, memory.monitor)
    watch_plan(state, memory.monitor, memory.planned)
    watch_moves(state, memory.costs)


@kernel
def sense_learned(state: State, memory: Memory, index: int) -> None:
    """Tell a robot that learns the cells of the robots that it adapts to, and its last time."""
    show_robots_and_range(state, memory.monitor, memory.learned, index)
    tell_time(state, memory.costs, index)


@kernel
def relay(state: State, memory: Memory) -> bool:
    """Once all have chosen, have them update their entries and choose again."""
    return not state.clock[0].is_frozen and send_backups(state, memory.monitor, memory.learned)


@kernel
def watch_learned(state: State, memory: Memory) -> None:
    """Take in a move of robots that learn."""
    _observe(state, memory.monitor)
    if not state.clock[0].is_frozen:
        watch_learning(state, memory.monitor, memory.learned)
    watch_moves(state, memory.costs)


@kernel
def _observe(state: State, monitor: Monitor) -> None:
    """Update the monitor. A run that only evaluates also calls the host before it ends."""
    observe(state, monitor)
    clock = state.clock[0]
    may_be_last = clock.is_closing and clock.episode + 1 == clock.pause_episode
    clock.wants_host |= may_be_last and state.rules[0].learning_episodes == 0


# Two sets, so that a run compiles only the mode that it uses. The robot's step is the same.
PLANNED_KERNELS = Kernels(prioritised.step, sense_planned, watch=watch_planned)
LEARNED_KERNELS = Kernels(prioritised.step, sense_learned, relay, watch=watch_learned)
