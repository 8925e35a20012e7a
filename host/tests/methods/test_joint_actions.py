"""The solvers of coordination graphs, against trying every joint action."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from giveway.jit import compiled
from giveway.methods.coordination.graph import MAX_PARTNERS, connect, empty_graph, mirror
from giveway.methods.coordination.solver import solve, solver_for

seeded = settings(derandomize=True, max_examples=200, deadline=None)
SEEDS = st.integers(0, 2**32)
RANGES = st.sampled_from([1, 2, 1000])  # Small payoffs tie.


@st.composite
def any_edges(draw):
    pairs = list(combinations(range(draw(st.integers(2, 7))), 2))
    return draw(st.lists(st.sampled_from(pairs), min_size=1, unique=True))


@st.composite
def tree_edges(draw):
    names = draw(st.permutations(range(draw(st.integers(2, 8)))))
    return [(names[draw(st.integers(0, at - 1))], names[at]) for at in range(1, len(names))]


def build(edges, own, shared):
    graph = empty_graph(*own.shape)
    graph.own[:] = own
    for (robot, partner), payoffs in zip(edges, shared, strict=True):
        assert connect(graph, robot, partner)
        graph.shared[robot, graph.degrees[robot] - 1] = payoffs
        mirror(graph, robot)
    return graph


def solved(edges, actions, most, seed, width):
    """The payoff of the solver's answer, those of all joint actions, and its groups too wide."""
    random, robots = np.random.default_rng(seed), np.max(edges) + 1
    own = random.integers(-most, most + 1, (robots, actions))
    own[np.setdiff1d(range(robots), edges)] = 0  # A robot with no partner chooses for itself.
    shared = random.integers(-most, most + 1, (len(edges), actions, actions))
    graph = build(edges, own, shared)
    solver = solver_for(graph, width)
    compiled(solve)(graph, solver)
    too_wide = compiled(solve)(graph, solver)  # Again, as a solver serves every tick of a run.

    choices = np.indices([actions] * robots, sparse=True)
    totals = sum(row[choice] for row, choice in zip(own, choices, strict=True))
    for (robot, partner), payoffs in zip(edges, shared, strict=True):
        totals = totals + payoffs[choices[robot], choices[partner]]
    return totals[tuple(graph.actions)], totals, too_wide


@seeded
@given(any_edges(), st.integers(2, 5), RANGES, SEEDS)
def test_variable_elimination_is_exact(edges, actions, most, seed):
    payoff, totals, too_wide = solved(edges, actions, most, seed, width=6)
    assert (payoff, too_wide) == (totals.max(), 0)


@seeded
@given(tree_edges(), st.integers(2, 4), RANGES, SEEDS)
def test_max_plus_is_exact_on_trees(edges, actions, most, seed):
    payoff, totals, too_wide = solved(edges, actions, most, seed, width=0)
    assert (payoff, too_wide) == (totals.max(), 1)


def test_a_graph_that_is_too_wide_gets_a_good_answer_from_max_plus():
    edges, shares = list(combinations(range(6), 2)), []
    for seed in range(40):
        payoff, totals, too_wide = solved(edges, 5, 1000, seed, width=4)
        assert too_wide == 1
        shares.append(payoff / totals.max())
    assert np.mean(shares) > 0.9


@pytest.mark.parametrize("width", [0, 1])
def test_a_chain_of_255_robots_follows_its_last(width):
    own = np.zeros((255, 5))
    own[-1, 3] = 0.5
    graph = build([(robot, robot + 1) for robot in range(254)], own, [np.eye(5)] * 254)
    compiled(solve)(graph, solver_for(graph, width))
    assert set(graph.actions) == {3}


def test_a_robot_takes_no_more_partners_than_a_message_holds():
    graph = empty_graph(100, 5)
    assert sum(connect(graph, 0, partner) for partner in range(1, 100)) == MAX_PARTNERS
    assert graph.degrees.sum() == 2 * MAX_PARTNERS
