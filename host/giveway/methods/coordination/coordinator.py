"""The host's part in a tick of value rules: it finds the best joint action, and relays the terms.

It reads the rules and the robots' errors from the shadows, so that one phase is enough.
"""

from typing import NamedTuple

import numpy as np

from giveway.engine import streams
from giveway.engine.journal import EDITS_PER_TICK, ZERO_ROW, Evidence, Key, add_entry
from giveway.engine.observations import open_request, tell
from giveway.engine.records import Ints, Record, Records, Words
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.jit import kernel
from giveway.methods.coordination.graph import Graph, connect, empty_graph, mirror
from giveway.methods.coordination.solver import Solver, solve, solver_for
from giveway_core.arithmetic import next_random
from giveway_core.layout import (
    CAPACITY,
    CELLS,
    ENTRY_WORDS,
    INDEX,
    OTHER_CELL,
    RANDOM,
    ROBOT_MASK,
    ROW,
    TAG,
    ZERO,
    first_entry,
    local_row,
)
from giveway_core.learners.cooperative import (
    BEST_ACTION,
    FIXED_LOCAL_VALUE,
    PARTNER,
    PARTNER_ERROR,
    PAST_TERMS,
    TERM_WORDS,
    TERMS,
    td_error,
)
from giveway_core.messages import SEEN
from giveway_core.viper import ptr16

_TIE_BREAK = 2.0**-24  # Times 16 random bits for each of 255 robots: under one value unit in all.


class Counters(Record):
    max_plus_groups: int
    rules_without_room: int


class Coordinator(NamedTuple):
    graph: Graph
    solver: Solver
    lengths: Ints  # Of the requests that are written and not yet released.
    errors: Ints  # Each robot's TD error for the last move.
    stream: Words  # Random numbers, for breaking ties.
    counters: Records[Counters]


def new_coordinator(spec: Spec, width: int) -> Coordinator:
    graph = empty_graph(spec.robots, spec.actions)
    stream = np.zeros(RANDOM + 2, np.uint16)
    stream[RANDOM:] = streams.seed_words(spec.seed, streams.HOST)
    lengths, errors = np.zeros((2, spec.robots), np.int32)
    return Coordinator(graph, solver_for(graph, width), lengths, errors, stream, Counters.zeros(1))


@kernel
def is_new_tick(coordinator: Coordinator, index: int) -> bool:
    """Return whether this tick's requests are still to be written.

    The loop senses robot by robot, but all requests are written when it comes to the first.
    """
    return bool(coordinator.lengths[index] == 0)


@kernel
def release_request(state: State, coordinator: Coordinator, index: int) -> None:
    """Let the loop send a robot the request that `write_requests` wrote for it."""
    state.robots[index].request_words = coordinator.lengths[index]
    coordinator.lengths[index] = 0


@kernel
def write_requests(state: State, coordinator: Coordinator) -> None:
    """Solve the coordination graph, and write every robot's request for this tick."""
    graph = coordinator.graph
    for index in range(len(state.robots)):
        if state.robots[index].is_deciding or state.robots[index].awaits_reward:
            _write_past_terms(state, graph, index)
        graph.degrees[index] = 0
    if _build_graph(state, coordinator):
        coordinator.counters[0].max_plus_groups += solve(graph, coordinator.solver)
    for index in range(len(state.robots)):
        if state.robots[index].request_words:
            _write_present_terms(state, coordinator, index)
    for index in range(len(state.robots)):
        if coordinator.lengths[index]:
            request = ptr16(state.requests[index])
            for term in range(TERMS, TERMS + request[PAST_TERMS] * TERM_WORDS, TERM_WORDS):
                request[term + PARTNER_ERROR] = coordinator.errors[request[term + PARTNER]]


@kernel
def add_rule(state: State, coordinator: Coordinator, key: Key, evidence: Evidence) -> None:
    """Give both robots their halves of a rule or, if one has no room, neither."""
    if _is_full(state, key.robot) or _is_full(state, key.other):
        coordinator.counters[0].rules_without_room += 1
    elif state.clock[0].edits_this_tick + 2 <= EDITS_PER_TICK:
        for half in (key, Key(key.other, key.other_cell, key.robot, key.cell)):
            add_entry(state, half, 0, ZERO_ROW, evidence)


@kernel
def _is_full(state: State, index: int) -> bool:
    learner = ptr16(state.learners[index])
    return learner[INDEX + learner[CELLS]] == learner[CAPACITY]


@kernel
def _write_past_terms(state: State, graph: Graph, index: int) -> None:
    """Start a robot's request with the last move's terms, while the graph is still that move's."""
    is_learning = state.robots[index].awaits_reward and not state.clock[0].is_frozen
    count = graph.degrees[index] if is_learning else 0
    open_request(state, index)
    state.requests[index, PAST_TERMS] = count
    state.robots[index].request_words = TERMS
    for slot in range(count):
        partner = graph.partners[index, slot]
        robot = state.robots[partner]
        _write_term(state, index, partner, robot.origin, robot.action)


@kernel
def _write_present_terms(state: State, coordinator: Coordinator, index: int) -> None:
    graph, robot, request = coordinator.graph, state.robots[index], ptr16(state.requests[index])
    request[BEST_ACTION] = graph.actions[index]
    for slot in range(graph.degrees[index]):
        partner = graph.partners[index, slot]
        _write_term(state, index, partner, state.robots[partner].cell, graph.actions[partner])
        robot.has_looked = True
    coordinator.lengths[index] = robot.request_words if robot.request_words > TERMS else SEEN
    if request[PAST_TERMS]:
        coordinator.errors[index] = td_error(
            ptr16(state.learners[index]), request, robot.request_words
        )


@kernel
def _write_term(state: State, index: int, partner: int, cell: int, action: int) -> None:
    tell(state, index, partner)
    tell(state, index, cell)
    tell(state, index, action)
    tell(state, index, ZERO)


@kernel
def _build_graph(state: State, coordinator: Coordinator) -> bool:
    """Join the robots of every rule that applies now, and return whether any does."""
    has_edges = False
    for index in range(len(state.robots)):
        robot, learner = state.robots[index], ptr16(state.learners[index])
        if robot.is_deciding:
            entry, end = first_entry(learner, robot.cell), first_entry(learner, robot.cell + 1)
            while entry < end:
                other = learner[entry + TAG] & ROBOT_MASK
                if index < other < len(state.robots):
                    partner = state.robots[other]
                    applies = partner.is_deciding and partner.cell == learner[entry + OTHER_CELL]
                    if applies and connect(coordinator.graph, index, other):
                        _set_pair_payoffs(coordinator.graph, index, learner, entry + ROW)
                entry += learner[ENTRY_WORDS]
            if coordinator.graph.degrees[index]:
                _set_own_payoffs(coordinator, index, learner, robot.cell)
                has_edges = True
    return has_edges


@kernel
def _set_pair_payoffs(graph: Graph, index: int, learner: ptr16, row: int) -> None:
    payoffs, actions = graph.shared[index, graph.degrees[index] - 1], graph.own.shape[1]
    for action in range(actions):
        for theirs in range(actions):
            payoffs[action, theirs] = 2 * (learner[row + action * actions + theirs] - ZERO)
    mirror(graph, index)


@kernel
def _set_own_payoffs(coordinator: Coordinator, index: int, learner: ptr16, cell: int) -> None:
    for action in range(coordinator.graph.own.shape[1]):
        value = learner[FIXED_LOCAL_VALUE] or learner[local_row(learner, cell) + action]
        coordinator.graph.own[index, action] = (
            value - ZERO + _TIE_BREAK * next_random(ptr16(coordinator.stream))
        )
