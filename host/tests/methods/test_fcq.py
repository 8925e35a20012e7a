"""FCQ-learning finds the states that matter, although the reward for them comes later."""

from statistics import fmean

import pytest

from giveway import RunError, Spec, load_world, read_run, run
from giveway.engine.simulation import Simulation
from giveway.methods.registry import create_method
from giveway.methods.statistics import queues, windows


def mean(figure, world, method, **options):
    specs = (
        Spec(load_world(world), method, "thesis", episodes=20_000, seed=seed, **options)
        for seed in range(5)
    )
    return fmean(run(spec).summary[figure] for spec in specs)


@pytest.mark.parametrize(
    ("world", "order", "most"), [("bottleneck", None, 20), ("tunnel-to-goal-3", (0, 1, 2), 15.8)]
)
def test_steps_are_near_those_of_table_6_1(world, order, most):
    assert mean("steps", world, "fcq", order=order) <= most


@pytest.mark.parametrize("method", ["fcq", "fcq-ni"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_it_keeps_either_order(method, order):
    assert mean("in_order", "tunnel-to-goal", method, order=order, evaluate=10) >= 0.9


def test_cq_cannot_tell_the_orders_apart():
    kept = [
        mean("in_order", "tunnel-to-goal", "cq", order=order, evaluate=10)
        for order in [(0, 1), (1, 0)]
    ]
    assert min(kept) < 0.9


def test_robots_that_never_meet_augment_nothing(tmp_path):
    (tmp_path / "apart.toml").write_text('map = """\nA..a\n####\nB..b\n"""\n')
    spec = Spec(load_world(tmp_path / "apart.toml"), "fcq", "thesis", episodes=3000)
    assert run(spec).summary["augmented_states"] == 0


def test_every_entry_has_friedman_s_evidence(tmp_path):
    spec = Spec(load_world("grid-game-2"), "fcq", "thesis", order=(1, 0))
    run(spec, out=tmp_path / "fcq.run")
    edits = [edit for edit in read_run(tmp_path / "fcq.run").edits if edit.operation == "put"]
    assert edits
    assert all(edit.test == "Friedman" and edit.p_value < 0.01 for edit in edits)
    assert all((edit.episode + 1) % 10 == 0 for edit in edits)


def test_a_sample_is_the_return_from_an_episode_s_first_visit():
    spec = Spec(load_world("grid-game-2"), "fcq-ni", "thesis", order=(1, 0), episodes=1, seed=1)
    simulation, moves = Simulation(create_method(spec)), [[], []]
    while not simulation.is_finished:
        simulation.advance(1)
        robots = simulation.state.robots
        for index, robot in enumerate(robots):
            if simulation.state.clock[0].is_running and robot.has_acted:
                key = index, robot.origin, 1 - index, robots[1 - index].origin
                moves[index].append((key, robot.signal // simulation.method.scale))
    wanted = {}
    for own in moves:
        for at, (key, _) in enumerate(own):
            wanted.setdefault(key, sum(reward for _, reward in own[at:]))

    store = simulation.method.memory.returns.queues
    slots = {key: queues.find_slot(store.slots, queues.queue_key(*map(int, key))) for key in wanted}
    assert len(set(wanted.values())) > 3
    assert store.counts[queues.SAMPLES] - 1 == len(wanted)
    assert wanted == {key: store.samples[store.slots[at].link].value for key, at in slots.items()}


def test_samples_that_would_outgrow_memory_end_the_run(monkeypatch):
    monkeypatch.setattr(windows, "MAX_BYTES", 2**20)
    with pytest.raises(RunError, match="Use fewer robots"):
        run(Spec(load_world("cmu", robots=4), "fcq-ni", settings={"gamma": 0.95}))
