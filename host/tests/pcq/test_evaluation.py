"""A run with no learning episodes judges the stored tables, and leaves them as they are."""

from dataclasses import replace

import pytest

from giveway import Spec, load_world, run
from giveway.worlds import parse_world

ROUTES = parse_world(
    'map = """\n....\n....\n"""\nrobots = [{start = [0, 0], route = [[3, 1], [0, 0]]},'
    " {start = [3, 0], route = [[0, 1], [3, 0]]}]",
    "routes",
)
SPECS = {
    "planned": Spec(load_world("cit"), episodes=2),
    "learned": Spec(load_world("cit"), episodes=60, plan=False),
    "in stages": Spec(load_world("cmu"), episodes=2, settings={"capacity": 2}),
    "with a stall": Spec(load_world("two-robot"), episodes=2, stall=30),
    "exploring": Spec(load_world("cit"), "pcq-ni", episodes=1, max_ticks=5),
    "on routes": Spec(ROUTES, episodes=2, max_ticks=31),
    "learned on routes": Spec(ROUTES, episodes=2, max_ticks=31, plan=False),
}


def evaluated(trained, **options):
    return run(replace(trained.spec, start=trained, episodes=0, evaluate=3, **options))


@pytest.mark.parametrize("plan", [True, False])
@pytest.mark.parametrize("name", SPECS)
def test_the_tables_do_not_change(name, plan):
    trained = run(SPECS[name])
    summary = evaluated(trained, seed=7, plan=plan).summary
    assert summary["tables_crc"] == trained.summary["tables_crc"]


@pytest.mark.parametrize("name", ["planned", "learned", "in stages"])
def test_good_tables_do_as_well_as_they_did(name):
    trained = run(SPECS[name])
    summary = evaluated(trained).summary
    assert (summary["steps"], summary["conflicts"]) == (trained.episodes["steps"][-1], 0)


def test_tables_that_have_not_learned_enough_are_not_replaced_by_a_plan():
    trained = run(Spec(load_world("cit"), episodes=1, max_ticks=2, plan=False))
    assert evaluated(trained, plan=True, max_ticks=50).summary["conflicts"] > 0
