"""A passage that was found closed is tried again."""

from dataclasses import replace

import pytest

from giveway import Spec, run
from giveway.worlds import Change, parse_world

DOOR = parse_world('map = """\nA...a\n.###.\n.###.\n.....\n"""', "door")


@pytest.mark.parametrize("plan", [True, False])
@pytest.mark.parametrize("method", ["pcq", "pcq-ni"])
def test_a_door_that_has_reopened_is_used_again(method, plan):
    world = replace(DOOR, changes=(Change(3, close=((2, 0),)), Change(10, open=((2, 0),))))
    steps = run(Spec(world, method, episodes=20, plan=plan, settings={"retry": 5})).episodes[
        "steps"
    ]
    assert (steps[2], steps[6], steps[-1]) == (4, 10, 4)


def test_without_the_map_a_door_that_was_closed_from_the_start_is_tried_too():
    world = replace(DOOR, changes=(Change(0, close=((2, 0),)), Change(10, open=((2, 0),))))
    steps = run(Spec(world, "pcq-ni", episodes=90, settings={"retry": 5})).episodes["steps"]
    assert (steps[9], steps[-1]) == (10, 4)
