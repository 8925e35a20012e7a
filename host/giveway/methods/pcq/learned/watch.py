"""What the host learns from each move of robots that have no plan."""

from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.pcq.learned.conflict_patterns import remember_conflicts
from giveway.methods.pcq.learned.group import revise_group, track_progress
from giveway.methods.pcq.learned.memory import LearningMemory
from giveway.methods.pcq.learned.roles import (
    break_loop,
    choose_roles,
    has_cyclic_roles,
    retire_idle_entries,
)
from giveway.methods.pcq.monitor import Monitor


@kernel
def watch_learning(state: State, monitor: Monitor, memory: LearningMemory) -> None:
    """Learn the patterns of conflicts, and revise who gives way to whom."""
    clock, progress = state.clock[0], memory.progress[0]
    track_progress(state, memory)
    if clock.tick == 0:
        _begin_episode(state, memory)
    if clock.is_closing:
        # Some floors need cyclic roles, but in a crowd backups can then feed on each other.
        has_failed = not state.episodes[clock.episodes_logged].is_finished
        is_last = clock.episode + 1 == state.rules[0].learning_episodes
        is_cyclic = not memory.group[0].count and has_cyclic_roles(memory)
        progress.needs_restart = has_failed and is_cyclic and not is_last
        clock.wants_host |= progress.needs_restart
    elif clock.tick:
        for index in range(len(state.robots)):
            if state.robots[index].is_vetoed:
                progress.changes += 1
                progress.is_settled = False
        remember_conflicts(state, memory)
        if monitor.fleet[0].is_looping:
            break_loop(state, memory)
        revise_group(state, monitor, memory)


@kernel
def _begin_episode(state: State, memory: LearningMemory) -> None:
    progress = memory.progress[0]
    was_quiet = progress.changes == 0 and state.clock[0].episode > 0
    progress.changes = progress.history_start = 0
    choose_roles(state, memory)
    if was_quiet and progress.changes == 0 and not progress.is_settled:
        retire_idle_entries(state, memory)
        progress.is_settled = True
        for index in range(len(state.robots)):
            memory.robots[index].failures = 0
