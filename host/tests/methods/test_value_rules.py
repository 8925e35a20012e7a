"""Sparse Cooperative Q-learning and Utile Coordination, on pursuit and on grids."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from giveway import InputError, Spec, load_world, read_run, run
from giveway.engine.simulation import Simulation
from giveway.methods.coordination.contexts import within
from giveway.methods.registry import create_method
from giveway.worlds import Task
from giveway_core.layout import ALPHA


@cache
def summary(world, method, episodes, evaluate=1, **settings):
    spec = Spec(load_world(world), method, episodes=episodes, evaluate=evaluate, settings=settings)
    return run(spec).summary


def rules_of(tables):
    return {
        (robot, entry.cell, entry.other, entry.other_cell): np.reshape(entry.values, (5, 5))
        for robot, own in enumerate(tables)
        for entry in own.entries
    }


def test_pursuit_has_the_paper_s_1248_coordinated_states():
    assert len(within(load_world("pursuit"), 2).cells) == 1248


def test_a_run_makes_the_paper_s_updates():
    """The update in floating point, fed with the same moves."""
    world = load_world("pursuit")
    simulation, contexts = (
        Simulation(create_method(Spec(world, "scq", episodes=20))),
        within(world, 2),
    )
    local, joint = np.full((2, 99, 5), 75.0), defaultdict(lambda: np.full((5, 5), 75.0))

    def is_coordinated(cell, other):
        return other in contexts.cells[contexts.starts[cell] : contexts.starts[cell + 1]]

    while not simulation.is_finished:
        simulation.advance(1)
        simulation.collect()
        robots, clock = simulation.state.robots, simulation.state.clock[0]
        if clock.is_running and clock.tick:
            before, actions, after = (tuple(robots[at]) for at in ("origin", "action", "cell"))
            futures = local[[0, 1], after].max(axis=1)
            if is_coordinated(*after):
                futures = np.full(2, joint[after].max() / 2)
            targets = (
                robots["signal"] / simulation.method.scale + 0.9 * futures * ~robots["is_done"]
            )
            if is_coordinated(*before):
                joint[before][actions] += 0.3 * (targets.sum() - joint[before][actions])
            else:
                local[[0, 1], before, actions] += 0.3 * (targets - local[[0, 1], before, actions])

    assert np.allclose([tables.values for tables in simulation.tables], local, atol=0.05)
    ours = {key[1::2]: half for key, half in rules_of(simulation.tables).items() if key[0] == 0}
    assert sum(values.min() < 70 for values in joint.values()) > 50
    for cells, values in joint.items():
        assert np.allclose(75 + 2 * ours[cells], values, atol=0.05)


@pytest.mark.parametrize("method", ["scq", "utile"])
def test_both_robots_hold_the_same_rule_even_when_tables_fill(method):
    world = load_world("tunnel-to-goal-3")
    result = run(Spec(world, method, episodes=1500, slip=0.1, settings={"capacity": 8}))
    rules = rules_of(result.tables)
    assert result.summary["rules_without_room"] > 0
    assert any(half.any() for half in rules.values())
    for key, half in rules.items():
        assert (half == rules[key[2:] + key[:2]].T).all()


def test_three_robots_take_the_best_joint_action():
    world = load_world("grid-game-2")
    crowded = replace(world, tasks=(Task(None, world.tasks[0].goal),) * 3)
    trained = run(Spec(crowded, "scq", episodes=300))
    rules, local = rules_of(trained.tables), [tables.values for tables in trained.tables]
    spec = Spec(crowded, "scq", episodes=0, evaluate=50, start=trained)
    simulation, most_rules = Simulation(create_method(spec)), 0

    def worth(cells, actions):
        own = sum(local[robot][cell, actions[robot]] for robot, cell in cells.items())
        keys = [(i, cells[i], j, cells[j]) for i in cells for j in cells]
        halves = [rules[key][actions[key[0]], actions[key[2]]] for key in keys if key in rules]
        return own + sum(halves), len(halves) // 2

    for _tick in range(200):
        simulation.advance(1)
        robots, clock = simulation.state.robots, simulation.state.clock[0]
        if clock.is_running and clock.tick:
            cells = {index: robot.origin for index, robot in enumerate(robots) if robot.has_acted}
            taken, count = worth(cells, robots["action"])
            assert taken == max(worth(cells, each)[0] for each in product(range(5), repeat=3))
            most_rules = max(most_rules, count)
    assert most_rules == 3


def test_alpha_halves_on_schedule_and_then_stays():
    def alpha(episodes):
        settings = {"alpha": 0.5, "halvings": 2, "half_life": 5}
        spec = Spec(load_world("isr"), "scq", episodes=episodes, evaluate=9, settings=settings)
        return {int(tables.words[ALPHA]) / 2**15 for tables in run(spec).tables}

    assert [alpha(episodes) for episodes in (4, 5, 10, 30)] == [{0.5}, {0.25}, {0.125}, {0.125}]


@pytest.mark.parametrize("method", ["scq", "utile"])
@pytest.mark.parametrize("world", ["grid-game-2", "tunnel-to-goal", "bottleneck"])
def test_they_learn_the_optimum_on_grids(world, method):
    found = summary(world, method, 5000)
    assert (found["steps"], found["conflicts"]) == (found["optimum"], 0)


def test_utile_needs_fewer_rules_than_a_distance_gives():
    given, found = (summary("bottleneck", method, 5000) for method in ("scq", "utile"))
    assert 0 < found["coordinated_states"] < given["coordinated_states"] / 2


def test_max_plus_serves_a_run_too():
    found = summary("tunnel-to-goal", "scq", 5000, width=0)
    assert found["max_plus_groups"] > 0
    assert (found["steps"], found["conflicts"]) == (found["optimum"], 0)


@pytest.mark.parametrize("distance", [1, 3])
def test_rules_lie_within_the_distance(distance):
    world = load_world("isr")
    result = run(Spec(world, "scq", episodes=200, settings={"distance": distance}))
    gaps = {world.distances(key[1])[key[3]] for key in rules_of(result.tables)}
    assert max(gaps) == distance


def test_a_list_names_the_coordinated_states(tmp_path):
    world, path = load_world("grid-game-2"), tmp_path / "states.csv"
    (x1, y1), (x2, y2) = starts = [task.start for task in world.tasks]
    path.write_text(f"x1,y1,x2,y2\n\n{x2},{y2},{x1},{y1}  # Both would step between them.\n")
    result = run(Spec(world, "scq", evaluate=1, settings={"states": str(path)}))
    assert {key[1] for key in rules_of(result.tables)} == set(map(world.cell, starts))
    assert result.summary["steps"] == result.summary["optimum"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "states.csv"),
        ("# Nothing.", "lists no cells"),
        ("0,0,1,0\n0,0,1", "2.*four whole numbers"),
        ("0,0,9,9", "giveway show"),
        ("0,0,0,0", "two different cells"),
    ],
)
def test_a_bad_list_is_refused(text, message, tmp_path):
    path = tmp_path / "states.csv"
    if text:
        path.write_text(text)
    with pytest.raises(InputError, match=message):
        run(Spec(load_world("grid-game-2"), "scq", settings={"states": str(path)}))


def test_utile_s_run_file_gives_the_evidence(tmp_path):
    run(Spec(load_world("grid-game-2"), "utile"), out=tmp_path / "utile.run")
    edits = read_run(tmp_path / "utile.run").edits
    assert edits
    assert all(edit.p_value < 0.002 and edit.mean < edit.expected for edit in edits)


def test_on_pursuit_both_leave_the_joint_action_learner_behind():
    behind = summary("pursuit", "joint-action", 50_000, 1000)["steps"]
    assert summary("pursuit", "scq", 50_000, 1000)["steps"] < 0.9 * behind
    assert summary("pursuit", "utile", 50_000, 1000)["steps"] < 20


@pytest.mark.long
def test_on_pursuit_both_come_near_the_optimum():
    given, found = (summary("pursuit", m, 500_000, 2000)["steps"] for m in ("scq", "utile"))
    assert given <= 11.5
    assert found <= 1.1 * given
