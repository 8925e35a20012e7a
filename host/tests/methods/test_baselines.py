"""Learning of Coordination, the joint learners, and what all methods have in common."""

from dataclasses import replace

import pytest

from giveway import InputError, Spec, load_world, run
from giveway.engine.simulation import Simulation
from giveway.methods import METHODS
from giveway.methods.loc import coordinating_cells
from giveway.methods.registry import create_method

JOINT = ["joint-state", "joint-action"]


def learned(world, method, episodes=5000, **options):
    return run(Spec(load_world(world), method, "thesis", episodes=episodes, **options))


def test_loc_looks_where_a_collision_threatens():
    result = learned("grid-game-2", "loc", evaluate=10)
    world = result.spec.world
    starts = {world.cell(task.start) for task in world.tasks}
    assert starts & {cell for tables in result.tables for cell in coordinating_cells(tables)}
    assert result.summary["conflicts"] == result.summary["unfinished"] == 0


def test_loc_looks_less_when_looking_costs_more():
    cheap, dear = (
        learned("tunnel-to-goal", "loc", settings={"look_cost": cost}).summary["observed"]
        for cost in (0, 5)
    )
    assert dear < cheap / 2


@pytest.mark.parametrize("reach", [1, 3])
def test_loc_perceives_only_within_its_range(reach):
    result = learned("tunnel-to-goal", "loc", 200, settings={"sensor_range": reach})
    places = result.spec.world.positions
    pairs = [(places[entry.cell], places[entry.other_cell]) for entry in result.tables[0].entries]
    assert max(abs(x - u) + abs(y - v) for (x, y), (u, v) in pairs) == reach


@pytest.mark.parametrize("method", JOINT)
def test_joint_learners_find_the_best_way_through_a_small_world(method):
    summary = learned("grid-game-2", method, 20_000, evaluate=10).summary
    assert (summary["makespan"], summary["conflicts"], summary["joint_states"]) == (4, 0, 81)


@pytest.mark.parametrize("method", JOINT)
def test_a_joint_table_that_would_not_fit_is_refused_with_its_size(method):
    with pytest.raises(InputError, match=r"6 robots on 133 cells need .* values, or .* GiB"):
        run(Spec(load_world("cmu", robots=6), method))


@pytest.mark.parametrize("method", JOINT)
def test_joint_learners_run_only_in_the_twin_and_only_from_scratch(method):
    spec = Spec(load_world("grid-game-2"), method, episodes=1)
    with pytest.raises(InputError, match="twin"):
        run(spec, "emulated")
    with pytest.raises(InputError, match="Leave out start"):
        run(replace(spec, start=run(spec)))


@pytest.mark.parametrize("method", [name for name in METHODS if not name.startswith("pcq")])
def test_a_result_depends_on_the_seed_and_not_on_slices_or_evaluation(method):
    spec = Spec(load_world("tunnel-to-goal-3"), method, episodes=200, max_ticks=200)
    whole, sliced = run(spec), Simulation(create_method(replace(spec, evaluate=3)))
    while not sliced.is_finished:
        sliced.advance(37)
        sliced.collect()
    assert [each.checksum for each in sliced.tables] == [each.checksum for each in whole.tables]
    assert sliced.method.findings(sliced.tables).items() <= whole.summary.items()
    assert run(replace(spec, seed=1)).summary["tables_crc"] != whole.summary["tables_crc"]


def test_settings_for_an_unknown_method_are_refused():
    world = replace(load_world("isr"), settings={"cqq": {"window": 5}})
    with pytest.raises(InputError, match=r"\[settings.cqq\]: no such method. Did you mean cq\?"):
        run(Spec(world, "cq"))
