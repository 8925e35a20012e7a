"""The phases about visitors, which follow those in which the robots choose by the plan."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from giveway.engine.loop import Kernels
from giveway.engine.observations import open_request, show_watched_robots, tell
from giveway.engine.records import Ints, Record, Records, Words
from giveway.engine.state import State
from giveway.jit import compiled, kernel
from giveway_core.learners import visitors
from giveway_core.learners.visitors import ABOUT_VISITORS, BACKUP, KIND, visitor_phase
from giveway_core.messages import FLAGS
from giveway_core.viper import ptr16

MAX_MESSAGES = 240  # To one robot in one tick.
_MESSAGE_WORDS = 40


class Progress(Record):
    is_relaying: bool  # The host has written this tick's messages.
    sent: int  # Of those, to each robot.
    needs_plan: bool  # A robot is leaving its path.


class VisitorMemory(NamedTuple):
    """The messages of this tick. Each is its kind, and then the words from SEEN on."""

    progress: Records[Progress]
    messages: Words  # By robot and phase.
    lengths: Ints  # Likewise. A robot's messages end at the first 0.


def new_visitor_memory(robots: int) -> VisitorMemory:
    messages = np.zeros((robots, MAX_MESSAGES, _MESSAGE_WORDS), np.uint16)
    return VisitorMemory(
        Progress.zeros(1), messages, np.zeros((robots, MAX_MESSAGES + 1), np.int32)
    )


@cache
def with_visitors(kernels: Kernels) -> Kernels:
    """Extend the kernels of one of `pcq`'s modes. Its memory must have a field `visitors`."""
    relay_robots, watch_robots = kernels.relay, kernels.watch

    @kernel
    def relay(state: State, memory: Any) -> bool:
        progress = memory.visitors.progress[0]
        if progress.is_relaying:
            progress.is_relaying = _send_next(state, memory.visitors)
            return bool(progress.is_relaying)
        if not relay_robots(state, memory):
            progress.is_relaying, progress.sent = True, 0
            state.clock[0].wants_host = True
        return True

    @kernel
    def watch(state: State, memory: Any) -> None:
        watch_robots(state, memory)
        clock, progress = state.clock[0], memory.visitors.progress[0]
        clock.wants_host |= progress.needs_plan and not clock.is_closing
        progress.needs_plan = False

    return kernels._replace(step=visitors.step, relay=relay, watch=watch)


def rehearse(learner: Words, cell: int, message: list[int]) -> None:
    """Let a copy of a robot's state answer a message."""
    compiled(_answer)(learner, np.array([ABOUT_VISITORS, cell, *message], np.uint16))


@kernel
def _answer(learner: Words, request: Words) -> None:
    visitor_phase(ptr16(learner), ptr16(request), len(request), ptr16(request))


@kernel
def _send_next(state: State, memory: VisitorMemory) -> bool:
    """Open each robot's next request, and return whether there was any."""
    number, has_sent = memory.progress[0].sent, False
    for index in range(len(state.robots)):
        length = memory.lengths[index, number]
        if length:
            message = memory.messages[index, number]
            open_request(state, index)
            state.requests[index, FLAGS] |= ABOUT_VISITORS
            state.requests[index, KIND] = message[0]
            if message[0] != BACKUP:
                show_watched_robots(state, memory, index)
                state.robots[index].has_looked = True
            for at in range(1, length):
                tell(state, index, message[at])
            has_sent = True
    memory.progress[0].sent += 1
    return has_sent
