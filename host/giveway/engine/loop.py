"""The tick loop. It is the same for twin and fleet: a fleet only stops it to carry the messages."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from giveway.engine.journal import EDITS_PER_TICK
from giveway.engine.observations import open_request, show_watched_robots
from giveway.engine.records import Words
from giveway.engine.service import close_service
from giveway.engine.state import State
from giveway.engine.trace import is_trace_full, trace_choices, trace_outcomes
from giveway.jit import kernel, unsigned
from giveway.worlds.units import TICK_MS
from giveway_core.layout import CELLS, INDEX
from giveway_core.messages import FLAGS, RESTING
from giveway_core.viper import ptr16

# Why `advance` returned. A number from 0 up is a robot whose answer differs from its shadow's.
PAUSED = -1
AWAITS_ANSWERS = -2

NO_ANSWER = 0xFFFF  # As the length of a reply: the robot is lost, and its shadow answers for it.


@kernel
def single_phase(_state: State, _memory: object) -> bool:
    return False


@kernel
def no_analysis(_state: State, _memory: object) -> None:
    pass


class Kernels(NamedTuple):
    """The functions of a method that the loop calls. The second argument is its `memory`."""

    step: Callable[[ptr16, ptr16, int, ptr16], int]  # The robot's learner.
    sense: Callable[[State, Any, int], None] = show_watched_robots  # Completes a first request.
    relay: Callable[[State, Any], bool] = single_phase  # Opens the next phase's requests, if any.
    analyse: Callable[[State, Any], None] = no_analysis  # Takes samples and edits lists.
    # Sees the floor at the start and after every move, in evaluation too.
    watch: Callable[[State, Any], None] = no_analysis


@cache
def tick_loop(
    kernels: Kernels, begin: Callable[[State], None], play: Callable[[State], None]
) -> Callable[[State, Any, Words, bool], int]:
    """Build the loop for one method's kernels and one game."""
    step, sense, relay, analyse, watch = kernels

    @kernel
    def advance(state: State, memory: Any, received: Words, is_remote: bool) -> int:
        """Run until the slice ends or, for remote robots, until they have to answer.

        A row of `received` is the length of a robot's reply, and then the reply.
        """
        clock = state.clock[0]
        has_moved = False
        while True:
            if not clock.awaits_answers:
                if not clock.is_running and _may_begin(state):
                    _open_episode(state)
                    begin(state)
                    has_moved = True
                if has_moved:
                    _check_end(state)
                    if clock.tick and not clock.is_frozen:
                        analyse(state, memory)
                    watch(state, memory)
                    has_moved = False
                if _must_pause(state):
                    return PAUSED
                clock.phase = 0
                for index in range(len(state.robots)):
                    robot = state.robots[index]
                    is_free = clock.is_closing or not robot.is_busy
                    if is_free and (robot.is_deciding or robot.awaits_reward):
                        open_request(state, index)
                        sense(state, memory, index)
                clock.awaits_answers = True
                if is_remote:
                    return AWAITS_ANSWERS

            for index in range(len(state.robots)):
                robot = state.robots[index]
                if robot.request_words:
                    learner, request = ptr16(state.learners[index]), ptr16(state.requests[index])
                    reply = ptr16(state.replies[index])
                    robot.reply_words = step(learner, request, robot.request_words, reply)
                    if is_remote and _differs(received[index], reply, robot.reply_words):
                        return index
                    _take_answer(state, index)

            clock.phase += 1
            if not clock.is_closing and relay(state, memory):
                if clock.wants_host and not _has_requests(state):
                    return PAUSED  # The method prepares the next phases in Python.
                if is_remote:
                    return AWAITS_ANSWERS
                continue
            clock.awaits_answers = clock.is_tick_due = False
            clock.ticks_left -= 1
            if clock.is_closing:
                _close_episode(state)
            else:
                if clock.is_traced:
                    trace_choices(state)
                _count_decisions(state)
                clock.floor_ms += 0 if clock.has_bodies else TICK_MS
                play(state)
                if clock.is_traced:
                    trace_outcomes(state)
                has_moved = True

    return advance


@kernel
def _may_begin(state: State) -> bool:
    clock = state.clock[0]
    has_room = clock.episodes_logged < len(state.episodes)
    is_due = clock.episode < min(clock.pause_episode, clock.cut_episode)
    return has_room and is_due and not clock.wants_host


@kernel
def _must_pause(state: State) -> bool:
    clock = state.clock[0]
    is_full = clock.edits_logged + EDITS_PER_TICK >= len(state.edits)
    is_full = is_full or (clock.is_traced and is_trace_full(state))
    is_wanted = clock.wants_host or clock.wants_dispatch or clock.floor_ms >= clock.dispatch_ms
    is_early = clock.has_bodies and not clock.is_tick_due
    return not clock.is_running or clock.ticks_left <= 0 or is_wanted or is_full or is_early


@kernel
def _has_requests(state: State) -> bool:
    words = 0
    for index in range(len(state.robots)):
        words += state.robots[index].request_words
    return words > 0


@kernel
def _open_episode(state: State) -> None:
    clock = state.clock[0]
    clock.tick = 0
    clock.is_running = True
    clock.is_frozen = clock.episode >= state.rules[0].learning_episodes


@kernel
def _check_end(state: State) -> None:
    clock = state.clock[0]
    is_finished = state.episodes[unsigned(clock.episodes_logged)].is_finished
    clock.is_closing = is_finished or clock.tick >= state.rules[0].max_ticks


@kernel
def _differs(received: Words, reply: ptr16, words: int) -> bool:
    differs = received[0] != words
    for at in range(words):
        differs |= received[1 + at] != reply[at]
    return bool(differs and received[0] != NO_ANSWER)


@kernel
def _take_answer(state: State, index: int) -> None:
    robot = state.robots[index]
    robot.answered_words, robot.request_words = robot.request_words, 0
    robot.awaits_reward = not state.requests[index, FLAGS] & RESTING
    if robot.awaits_reward:
        robot.action = state.replies[index, 0]


@kernel
def _count_decisions(state: State) -> None:
    clock = state.clock[0]
    episode = state.episodes[unsigned(clock.episodes_logged)]
    clock.tick += 1
    clock.edits_this_tick = decisions = travelling_decisions = looks = 0
    for index in range(len(state.robots)):
        robot = state.robots[index]
        robot.has_acted = robot.awaits_reward & (not robot.is_busy)
        is_travelling = robot.has_acted & (robot.cell != robot.goal)
        decisions += robot.has_acted
        travelling_decisions += is_travelling
        looks += is_travelling & robot.has_looked
        robot.has_looked = False
    episode.decisions += decisions
    episode.travelling_decisions += travelling_decisions
    episode.looks += looks


@kernel
def _close_episode(state: State) -> None:
    clock = state.clock[0]
    episode = state.episodes[clock.episodes_logged]
    present = 0
    for index in range(len(state.robots)):
        robot = state.robots[index]
        robot.has_looked = False
        if robot.is_present:
            present += 1
            episode.steps += close_service(state, index)
            learner = ptr16(state.learners[index])
            episode.entries += learner[INDEX + learner[CELLS]]
        else:
            state.service[index].is_unserved &= clock.is_frozen
    present = max(present, 1)
    episode.steps /= present
    episode.reward /= present
    episode.entries /= present
    episode.makespan = clock.tick
    clock.episodes_logged += 1
    clock.episode += 1
    if clock.floor_ms >= state.rules[0].end_ms:
        state.rules[0].episodes = clock.pause_episode = clock.episode
    clock.is_running = False
