"""What robots learn about each other on one floor helps on another, on every kind of board."""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from giveway import InputError, Spec, load_world, read_run, run, started
from giveway.methods.transfer.hazards import learn_hazards
from giveway.methods.transfer.samples import MOVES, REACH, SIDE, count_situations, symmetrised
from giveway.worlds import Task

KINDS = [("2observe", "gla"), ("cq", "rules"), ("cq", "network")]
DISTANCES = np.abs(np.indices((SIDE, SIDE)) - REACH).sum(axis=0)


@cache
def trained(method, world="training-grid", episodes=300, **options):
    return run(Spec(load_world(world), method, episodes=episodes, **options))


def transferred(world, method, kind, **options):
    return Spec(
        load_world(world), method, start=trained(method), settings={"transfer": kind}, **options
    )


def with_a_newcomer(source):
    world = source.spec.world
    tasks = (*world.tasks, Task(None, world.tasks[0].goal))
    return replace(source.spec, world=replace(world, tasks=tasks), start=source)


@pytest.mark.parametrize("world", ["two-robot", "cmu"])
@pytest.mark.parametrize(("method", "kind"), KINDS)
def test_transfer_halves_the_first_conflicts(world, method, kind):
    def conflicts(kind):
        specs = (transferred(world, method, kind, episodes=100, seed=seed) for seed in range(3))
        return sum(run(spec).summary["total_conflicts"] for spec in specs)

    assert conflicts(kind) < conflicts("none") / 2


@pytest.mark.parametrize("method", ["cq", "2observe"])
def test_no_transfer_is_a_run_from_scratch(method):
    spec = transferred("isr", method, "none", episodes=20)
    assert run(spec).summary["tables_crc"] == run(replace(spec, start=None)).summary["tables_crc"]


@pytest.mark.parametrize("kind", ["rules", "network"])
def test_the_training_grid_teaches_what_lies_within_two_moves(kind):
    source = trained("cq")
    costs = learn_hazards(source.spec, source, kind, hidden_units=16).costs
    in_sight = (DISTANCES > 0) & (DISTANCES <= REACH)
    assert ((costs < 0).any(axis=-1) == (DISTANCES <= 2))[in_sight].all()
    two_to_the_east = costs[REACH, REACH + 2]
    assert (two_to_the_east < 0).tolist() == [False, True, False, False, False]


def test_the_rules_that_are_reported_are_those_that_are_used():
    source = trained("cq", "isr")
    costs, findings = learn_hazards(source.spec, source, "rules", hidden_units=1)
    condition = " or ".join(findings["transfer_rules"]).replace(" = ", " == ")
    for y, x in np.argwhere((costs < 0).any(axis=-1)):
        assert eval(condition, {"dx": x - REACH, "dy": y - REACH})
    assert costs.any()
    assert not eval(condition, {"dx": REACH, "dy": 0})


def test_turning_a_conflict_leaves_it_a_conflict():
    counts = count_situations(trained("cq", "isr", rules="thesis"), range(2))
    turned = symmetrised(counts)
    assert np.count_nonzero(turned.conflicts) > np.count_nonzero(counts.conflicts) > 0
    for y, x, own, other in np.argwhere(turned.conflicts):
        assert (MOVES[own] == np.array([x, y]) - REACH + MOVES[other]).all()
    assert (turned.conflicts <= turned.moves).all()


@pytest.mark.parametrize("method", ["cq", "cq-ni"])
def test_another_world_gets_rules_by_default_and_only_where_robots_meet(method, tmp_path):
    run(trained("cq").spec, out=tmp_path / "grid.run")
    world = load_world("tunnel-to-goal")
    spec = Spec(world, method, episodes=5, start=read_run(tmp_path / "grid.run"))
    assert run(spec, out=tmp_path / "tunnel.run").summary["transfer"] == "rules"
    edits = [edit for edit in read_run(tmp_path / "tunnel.run").edits if edit.test == "transferred"]
    assert edits
    for edit in edits:
        assert world.distances(edit.cell)[edit.other_cell] <= 2
        assert min(edit.row) < 0 == max(edit.row)


def test_a_newcomer_gets_an_automaton_and_the_others_keep_their_tables():
    source = trained("2observe", "isr")
    with started(with_a_newcomer(source)) as joined:
        *trained_robots, newcomer = joined.simulation.tables
    assert [robot.checksum for robot in trained_robots] == [
        robot.checksum for robot in source.tables
    ]
    assert (newcomer.weights == source.tables[0].weights).all()
    assert not newcomer.values.any()


def test_a_newcomer_gets_the_fleets_rules():
    source = trained("cq", "two-robot")
    with started(with_a_newcomer(source)) as joined:
        assert joined.simulation.tables[1].checksum == source.tables[1].checksum
        assert joined.finish().summary["transfer"] == "rules"


def test_the_same_task_simply_continues():
    source = trained("cq", "two-robot")
    with started(replace(source.spec, start=source)) as again:
        assert again.simulation.tables[0].checksum == source.tables[0].checksum
        assert "transfer" not in again.finish().summary


@pytest.mark.parametrize(
    ("method", "source", "options", "message"),
    [
        ("cq", None, {"settings": {"transfer": "rules"}}, "Give one with start"),
        ("2observe", None, {"settings": {"transfer": "gla"}}, "Give one with start"),
        ("cq", "2observe", {}, "cannot use what 2observe learned"),
        ("cq", "cq", {"rules": "thesis"}, "--method cq --rules thesis"),
        ("cq", "independent", {}, "nothing to take"),
        ("2observe", "cq", {}, "leaves no automaton"),
    ],
)
def test_an_unsuitable_source_is_refused(method, source, options, message):
    with pytest.raises(InputError, match=message):
        run(Spec(load_world("isr"), method, start=source and trained(source), **options))


@pytest.mark.parametrize(
    ("kind", "library"), [("rules", "wittgenstein"), ("network", "threadpoolctl")]
)
def test_a_missing_extra_is_named(kind, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"giveway.methods.transfer.{kind}", raising=False)
    with pytest.raises(InputError, match=r"pip install '\.\[transfer\]'"):
        run(transferred("isr", "cq", kind))
