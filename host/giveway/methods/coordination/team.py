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


class Tally(Record):
    max_plus_groups: int
    rules_without_room: int


class Team(NamedTuple):
    graph: Graph
    solver: Solver
    lengths: Ints  # Of the requests that are written and not yet handed over.
    errors: Ints
    stream: Words
    tally: Records[Tally]


def new_team(spec: Spec, width: int) -> Team:
    graph = empty_graph(spec.robots, spec.actions)
    stream = np.zeros(RANDOM + 2, np.uint16)
    stream[RANDOM:] = streams.seed_words(spec.seed, streams.HOST)
    lengths, errors = np.zeros((2, spec.robots), np.int32)
    return Team(graph, solver_for(graph, width), lengths, errors, stream, Tally.zeros(1))


@kernel
def is_new_tick(team: Team, index: int) -> bool:
    """The loop senses robot by robot, but all requests are written when it comes to the first."""
    return bool(team.lengths[index] == 0)


@kernel
def hand_over(state: State, team: Team, index: int) -> None:
    state.robots[index].request_words = team.lengths[index]
    team.lengths[index] = 0


@kernel
def write_requests(state: State, team: Team) -> None:
    graph = team.graph
    for index in range(len(state.robots)):
        if state.robots[index].is_deciding or state.robots[index].awaits_reward:
            _tell_past(state, graph, index)
        graph.degrees[index] = 0
    if _build_graph(state, team):
        team.tally[0].max_plus_groups += solve(graph, team.solver)
    for index in range(len(state.robots)):
        if state.robots[index].request_words:
            _tell_present(state, team, index)
    for index in range(len(state.robots)):
        if team.lengths[index]:
            request = ptr16(state.requests[index])
            for term in range(TERMS, TERMS + request[PAST_TERMS] * TERM_WORDS, TERM_WORDS):
                request[term + PARTNER_ERROR] = team.errors[request[term + PARTNER]]


@kernel
def add_rule(state: State, team: Team, key: Key, evidence: Evidence) -> None:
    """Give both robots their halves or, if one has no room, neither."""
    if _is_full(state, key.robot) or _is_full(state, key.other):
        team.tally[0].rules_without_room += 1
    elif state.clock[0].edits_this_tick + 2 <= EDITS_PER_TICK:
        for half in (key, Key(key.other, key.other_cell, key.robot, key.cell)):
            add_entry(state, half, 0, ZERO_ROW, evidence)


@kernel
def _is_full(state: State, index: int) -> bool:
    learner = ptr16(state.learners[index])
    return learner[INDEX + learner[CELLS]] == learner[CAPACITY]


@kernel
def _tell_past(state: State, graph: Graph, index: int) -> None:
    """The graph is still that of the last move."""
    is_learning = state.robots[index].awaits_reward and not state.clock[0].is_frozen
    count = graph.degrees[index] if is_learning else 0
    open_request(state, index)
    state.requests[index, PAST_TERMS] = count
    state.robots[index].request_words = TERMS
    for slot in range(count):
        partner = graph.partners[index, slot]
        robot = state.robots[partner]
        _tell_term(state, index, partner, robot.origin, robot.action)


@kernel
def _tell_present(state: State, team: Team, index: int) -> None:
    graph, robot, request = team.graph, state.robots[index], ptr16(state.requests[index])
    request[BEST_ACTION] = graph.actions[index]
    for slot in range(graph.degrees[index]):
        partner = graph.partners[index, slot]
        _tell_term(state, index, partner, state.robots[partner].cell, graph.actions[partner])
        robot.has_looked = True
    team.lengths[index] = robot.request_words if robot.request_words > TERMS else SEEN
    if request[PAST_TERMS]:
        team.errors[index] = td_error(ptr16(state.learners[index]), request, robot.request_words)


@kernel
def _tell_term(state: State, index: int, partner: int, cell: int, action: int) -> None:
    tell(state, index, partner)
    tell(state, index, cell)
    tell(state, index, action)
    tell(state, index, ZERO)


@kernel
def _build_graph(state: State, team: Team) -> bool:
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
                    if applies and connect(team.graph, index, other):
                        _pay_pair(team.graph, index, learner, entry + ROW)
                entry += learner[ENTRY_WORDS]
            if team.graph.degrees[index]:
                _pay_alone(team, index, learner, robot.cell)
                has_edges = True
    return has_edges


@kernel
def _pay_pair(graph: Graph, index: int, learner: ptr16, row: int) -> None:
    payoffs, actions = graph.shared[index, graph.degrees[index] - 1], graph.own.shape[1]
    for action in range(actions):
        for theirs in range(actions):
            payoffs[action, theirs] = 2 * (learner[row + action * actions + theirs] - ZERO)
    mirror(graph, index)


@kernel
def _pay_alone(team: Team, index: int, learner: ptr16, cell: int) -> None:
    for action in range(team.graph.own.shape[1]):
        value = learner[FIXED_LOCAL_VALUE] or learner[local_row(learner, cell) + action]
        team.graph.own[index, action] = value - ZERO + _TIE_BREAK * next_random(ptr16(team.stream))
