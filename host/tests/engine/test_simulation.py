"""A run is a pure function of its specification."""

import pickle
from dataclasses import replace

import pytest

from giveway import Spec, load_world, run
from giveway.engine.simulation import Simulation
from giveway.methods.registry import create_method
from giveway.worlds import Change, parse_world

SPECS = [
    Spec(load_world("tunnel-to-goal-3"), "cq", episodes=60, slip=0.1),
    Spec(load_world("isr"), "2observe", episodes=30),
    Spec(load_world("bottleneck"), "pcq", episodes=30, plan=False, slip=0.1),
    Spec(load_world("cit"), "pcq-ni", episodes=10, evaluate=2),
]


def finish(simulation, ticks):
    episodes = []
    while not simulation.is_finished:
        simulation.advance(ticks)
        episodes += simulation.collect().episodes.tolist()
    return episodes, simulation.state.learners.tobytes()


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.method)
def test_the_result_does_not_depend_on_where_slices_end(spec):
    assert finish(Simulation(create_method(spec)), 1) == finish(
        Simulation(create_method(spec)), 10**6
    )


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.method)
def test_a_pickled_copy_continues_exactly(spec):
    simulation = Simulation(create_method(spec))
    simulation.advance(37)
    copy = pickle.loads(pickle.dumps(simulation))
    assert finish(copy, 50) == finish(simulation, 50)


def test_another_seed_learns_other_tables():
    spec = Spec(load_world("isr"), "cq", episodes=100)
    checksums = [run(replace(spec, seed=seed)).summary["tables_crc"] for seed in (1, 1, 2)]
    assert checksums[0] == checksums[1] != checksums[2]


@pytest.mark.parametrize("spec", SPECS[:3], ids=lambda spec: spec.method)
def test_evaluation_changes_no_table_and_no_total(spec):
    plain, evaluated = run(spec).summary, run(replace(spec, evaluate=20)).summary
    for key in "tables_crc", "episodes", "agent_steps", "total_conflicts":
        assert plain[key] == evaluated[key]


def test_a_robot_that_never_arrives_counts_the_tick_limit():
    summary = run(Spec(load_world("cmu"), "independent", episodes=3, max_ticks=7)).summary
    assert (summary["steps"], summary["makespan"], summary["unfinished"]) == (7, 7, 1)
    assert summary["agent_steps"] == 2 * 3 * 7


def test_time_running_out_bootstraps_and_arrival_does_not():
    world = parse_world('map = "A.a"', "test")
    spec = Spec(world, "independent", episodes=50, settings={"alpha": 1, "epsilon": 0})
    cut_short = run(replace(spec, episodes=1, max_ticks=1, start=run(spec)))
    assert cut_short.summary["unfinished"] == 1
    assert cut_short.tables[0].values.max(axis=1)[:2] == pytest.approx([18, 20], abs=0.01)


def test_scheduled_changes_take_effect_at_their_episode():
    changes = (Change(3, robot=0, goal=(0, 4)), Change(6, robot=1, present=False))
    result = run(Spec(replace(load_world("two-robot"), changes=changes), episodes=8))
    assert result.episodes["steps"].tolist() == [10] * 3 + [8.5] * 3 + [7] * 2
    assert result.summary["lower_bound"] == 7
