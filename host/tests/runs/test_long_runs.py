"""A long run's file stops growing, and its checkpoint keeps up."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from giveway import Spec, load_world, read_run, resume, run, started
from giveway.engine.simulation import Simulation
from giveway.methods.registry import create_method
from giveway.runs import recorder, retention

SPEC = Spec(load_world(Path(__file__).with_name("worlds") / "wh8.toml"), episodes=1, max_ticks=60)


def test_edits_are_bounded_and_every_entry_keeps_its_evidence(tmp_path, monkeypatch):
    run(SPEC, out=tmp_path / "whole.run")
    everything = read_run(tmp_path / "whole.run").edits
    monkeypatch.setattr(retention, "FIRST_EDITS", 20)
    monkeypatch.setattr(retention, "LATEST_EDITS", 10)
    with started(SPEC, out=tmp_path / "pruned.run") as running:
        for _ in range(4):
            running.advance(10)
            running.save()
        running.advance(10)
    resume(tmp_path / "pruned.run")
    stored = read_run(tmp_path / "pruned.run")
    entries = [(robot, e) for robot, own in enumerate(stored.tables) for e in own.entries]
    assert len(stored.edits) <= 20 + 2 * 10 + len(entries) < len(everything) / 10
    assert stored.edits_removed == len(everything) - len(stored.edits)
    assert (stored.edits[:20], stored.edits[-10:]) == (everything[:20], everything[-10:])
    assert stored.edits_gap[0] == everything[19][:2]
    latest = {(e.robot, e.cell, e.other, e.other_cell): e for e in everything}
    assert entries
    for robot, entry in entries:
        assert latest[robot, entry.cell, entry.other, entry.other_cell] in stored.edits


def test_slow_planning_ends_a_slice_early_and_changes_nothing():
    simulation, slices = Simulation(create_method(SPEC)), []
    while not simulation.is_finished:
        simulation.advance(10**6, seconds=0)
        slices.append(simulation.collect())
    assert len(slices) > 10
    assert sum(each.ticks for each in slices) == SPEC.max_ticks + 1
    assert [own.checksum for own in simulation.tables] == [o.checksum for o in run(SPEC).tables]


def test_checkpoints_are_made_within_an_episode(tmp_path, monkeypatch):
    """On a clock by which each plan takes a tenth of a second, at most a second is ever at risk."""
    now, path = [time.monotonic()], tmp_path / "day.run"
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    captures = [now[0]]
    capture = recorder.checkpoint.capture
    monkeypatch.setattr(
        recorder.checkpoint, "capture", lambda each: captures.append(now[0]) or capture(each)
    )
    with started(SPEC, out=path) as running:
        attend = running.simulation.method.attend

        def slowly(state):
            now[0] += 0.1
            assert now[0] - captures[-1] <= 1.001
            return attend(state)

        running.simulation.method.attend = slowly
        running.finish()
    assert len(captures) > 3


@pytest.mark.parametrize(
    "loss",
    [
        "episodes WHERE episode = 3",
        "episodes WHERE episode > 3",
        "edits WHERE rowid = 1",
        "edits",
        "films WHERE episode = 0",
        "checkpoint",
    ],
)
def test_a_file_that_has_lost_rows_is_not_resumed(giveway, tmp_path, loss):
    path = tmp_path / "a.run"
    with started(Spec(load_world("isr"), plan=False, episodes=40), out=path) as running:
        while running.simulation.episode < 10:
            running.advance(20)
        running.save()
    with closing(sqlite3.connect(path)) as database, database:
        assert database.execute(f"DELETE FROM {loss}").rowcount
    before = path.read_bytes()
    code, _, error = giveway("run", "--resume", path)
    assert code == 2
    assert f"lost rows of its table {loss.split()[0]}" in error
    assert path.read_bytes() == before
