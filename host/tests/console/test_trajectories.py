"""What a run file keeps for replay, and that keeping it changes nothing."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from giveway import InputError, Spec, load_world, read_run, run, started
from giveway.engine.state import WAIT


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    spec = Spec(load_world("isr"), "cq", episodes=1234, evaluate=3, slip=0.05)
    path = tmp_path_factory.mktemp("trajectories") / "isr.run"
    return run(spec, out=path), read_run(path)


def test_recording_changes_no_result(recorded):
    result, _ = recorded
    unrecorded = run(result.spec)
    assert unrecorded.summary["tables_crc"] == result.summary["tables_crc"]
    assert (unrecorded.episodes == result.episodes).all()


def test_trajectories_thin_out_but_keep_both_ends(recorded):
    _, stored = recorded
    assert stored.traced_episodes == [
        *range(100),
        *range(100, 1000, 10),
        1000,
        1100,
        1200,
        1233,
        1234,
        1236,
    ]
    with pytest.raises(InputError, match="no trajectory of episode 101"):
        stored.trajectory(101)


def test_each_trajectory_agrees_with_its_episode(recorded):
    result, stored = recorded
    for number in stored.traced_episodes:
        moves, episode = stored.trajectory(number).moves, result.episodes[number]
        assert moves["tick"][:, 0].tolist() == list(range(1, episode["makespan"] + 1))
        assert moves["is_vetoed"].any(axis=1).sum() == episode["conflicts"]
        assert (moves["action"] >= 0).sum() == episode["decisions"]
        assert (moves["origin"][1:] == moves["cell"][:-1]).all()


def test_the_last_trajectory_has_the_final_tables(recorded):
    result, stored = recorded
    checksums = [tables.checksum for tables in result.tables]
    assert [tables.checksum for tables in stored.tables_after(1236)] == checksums
    assert [tables.checksum for tables in stored.tables_after(0)] != checksums


@pytest.mark.parametrize("plan", [True, False])
def test_a_trajectory_holds_what_each_choice_was_made_from(tmp_path, plan):
    run(Spec(load_world("bottleneck"), episodes=30, plan=plan), out=tmp_path / "a.run")
    trajectory = read_run(tmp_path / "a.run").trajectory(29)
    values = trajectory.moves["values"].copy()
    alone = values.argmax(axis=2)
    np.add.at(
        values,
        (trajectory.entries["tick"] - 1, trajectory.entries["robot"]),
        trajectory.entries["values"],
    )
    chosen = np.take_along_axis(values, trajectory.moves["action"][..., None], 2)[..., 0]
    has_acted = trajectory.moves["action"] >= 0
    assert (chosen == values.max(axis=2))[has_acted].all()
    assert ((trajectory.moves["action"] == WAIT) & (alone != WAIT)).any()
    assert set(trajectory.entries["is_planned"]) == {plan}


def test_a_reader_does_not_hold_up_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("giveway.runs.recorder.COMMIT_EVERY_S", 0)
    path = tmp_path / "a.run"
    spec = Spec(load_world("isr"), "cq", episodes=20)
    with started(spec, out=path) as running, closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM facts")
        running.finish()
    assert len(read_run(path).episodes) == 20


def test_recording_can_begin_late(tmp_path):
    with started(Spec(load_world("isr"), "cq", episodes=300)) as running:
        running.advance(5000)
        running.record(tmp_path / "late.run")
        result = running.finish()
    stored = read_run(tmp_path / "late.run")
    assert (stored.episodes == result.episodes).all()
    assert stored.traced_episodes[0] > 0
    assert stored.edits[0].episode < stored.traced_episodes[0]
