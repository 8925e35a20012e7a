"""Watching the floor, tick by tick, for whatever the tables did not expect."""

from giveway.engine.grid import GOAL_REWARD
from giveway.engine.state import NOBODY, State
from giveway.jit import kernel
from giveway.methods.pcq.memory import Memory
from giveway.methods.pcq.right_of_way import (
    break_loop,
    choose_roles,
    is_tangled,
    retire_idle_entries,
)
from giveway.methods.pcq.shapes import remember_conflicts
from giveway.methods.statistics.sequential import STUCK_THRESHOLD, failure_evidence


@kernel
def watch(state: State, memory: Memory) -> None:
    clock, mind = state.clock[0], memory.mind[0]
    if clock.tick == 0:
        _open_episode(state, memory)
    is_at_stage_end = mind.is_planning
    for index in range(len(state.robots)):
        robot, pupil = state.robots[index], memory.pupils[index]
        has_bumped = clock.tick > 0 and robot.hit_wall
        if has_bumped and memory.landings[robot.origin, robot.action] != robot.origin:
            pupil.blocked_action = robot.action
            clock.wants_host = True
        if robot.goal_worth and pupil.first_arrival == NOBODY:
            pupil.first_arrival = clock.tick
            mind.was_underpaid |= robot.goal_worth < GOAL_REWARD and not clock.is_frozen
        clock.wants_host |= pupil.goal != (robot.goal if robot.is_present else NOBODY)
        is_at_stage_end &= robot.cell == pupil.stage_end or not robot.is_on_floor
    if clock.is_closing:
        is_learning = not mind.is_planning and clock.episode + 1 < state.rules[0].learning_episodes
        mind.starts_afresh = is_learning and is_tangled(state, memory)
        clock.wants_host |= mind.was_underpaid or mind.starts_afresh
    elif clock.tick:
        mind.is_looping = _is_looping(state, memory)
        if mind.is_planning:
            clock.wants_host |= mind.is_looping or is_at_stage_end
        elif not clock.is_frozen:
            _learn_from_tick(state, memory)


@kernel
def _open_episode(state: State, memory: Memory) -> None:
    clock, mind = state.clock[0], memory.mind[0]
    clock.wants_host |= not mind.is_start_ready or clock.episode == mind.review_episode
    mind.mark, mind.mark_age, mind.mark_span, mind.trace_start = -1, 0, 1, 0
    mind.is_looping = False
    for index in range(len(state.robots)):
        pupil = memory.pupils[index]
        pupil.first_arrival, pupil.stuck_evidence, pupil.is_stuck = NOBODY, 0.0, False
    if not mind.is_planning and not clock.is_frozen:
        was_quiet = mind.lessons == 0 and clock.episode > 0
        mind.lessons = 0
        choose_roles(state, memory)
        if was_quiet and mind.lessons == 0 and not mind.is_settled:
            retire_idle_entries(state, memory)
            mind.is_settled = True


@kernel
def _is_looping(state: State, memory: Memory) -> bool:
    """Robots have no memory, so a fleet that is back where it was will come round again.

    That covers deadlock and livelock alike. A failed move explains a repeat, and is passed over.
    """
    mind = memory.mind[0]
    mark = 0
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if robot.is_held and not robot.is_vetoed:
            return False
        mark = (mark * 1_000_003 + (robot.goal << 16) + robot.cell) & (2**62 - 1)
    if mark == mind.mark and mind.mark_age < mind.mark_span:
        mind.mark, mind.mark_age, mind.mark_span = -1, 0, 1
        return True
    mind.mark_age += 1
    if mind.mark_age >= mind.mark_span:
        mind.mark, mind.mark_age, mind.mark_span = mark, 0, min(2 * mind.mark_span, 64)
    return False


@kernel
def _learn_from_tick(state: State, memory: Memory) -> None:
    mind = memory.mind[0]
    for index in range(len(state.robots)):
        robot, pupil = state.robots[index], memory.pupils[index]
        if robot.is_vetoed:
            mind.lessons += 1
            mind.is_settled = False
        elif robot.cell != robot.origin:
            pupil.stuck_evidence, pupil.is_stuck = 0.0, False
            mind.moves += 1
        elif robot.is_held and state.occupants[robot.target] == NOBODY and not pupil.is_stuck:
            pupil.stuck_evidence += failure_evidence(mind.failed_moves, mind.moves)
            pupil.is_stuck = pupil.stuck_evidence > STUCK_THRESHOLD
            mind.stuck_findings += pupil.is_stuck
            mind.moves += 1
            mind.failed_moves += 1
    remember_conflicts(state, memory)
    if mind.is_looping:
        break_loop(state, memory)
