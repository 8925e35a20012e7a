"""Nothing that a client has been told is lost, and a run repeats from its file."""

import random
import shutil
import sqlite3
import threading
from contextlib import closing, suppress

import pytest

from giveway import ListedJob, RunError, Spec, read_run, replay, resume, run, serve, started
from giveway.jobs import manager
from giveway.jobs.errors import ConflictError, EventsExpiredError


def random_order(shop, chance, name):
    cells, letter = shop.run.simulation.spec.world.positions, chance.choice("AB")
    orders = [
        *[lambda: shop.post(name, chance.choice(cells), pick=chance.choice(["shelf", None]))] * 4,
        lambda: [shop.manager.cancel(job.id) for job in shop.manager.jobs(limit=1, newest=True)],
        lambda: shop.manager.retire(letter),
        lambda: shop.manager.remove(letter),
        *[lambda: shop.manager.restore(letter, chance.choice([None, *cells[:2]]))] * 3,
        lambda: shop.manager.close_cells([chance.choice(cells)]),
        lambda: shop.manager.open_cells(cells),
    ]
    with suppress(ConflictError):
        chance.choice(orders)()


@pytest.mark.parametrize("chassis", [None, "xrp"])
def test_each_job_ends_once_however_often_the_host_dies(open_shop, world, tmp_path, chassis):
    """A copy of the file, made without warning, is what a killed host leaves behind."""
    chance, shop, events = random.Random(2), open_shop(chassis=chassis), []
    for life in range(6):
        for step in range(20):
            random_order(shop, chance, f"{life}-{step}")
            shop.advance(chance.randrange(6))
            if chance.random() < 0.1:
                shop.run.save()
        events += shop.manager.events(len(events), 10**6)
        told = shop.manager.jobs(), [robot.service for robot in shop.manager.robots()]
        shop = open_shop(shutil.copy(shop.run.recorder.path, tmp_path / f"{life}.run"))
        assert (shop.manager.jobs(), [robot.service for robot in shop.manager.robots()]) == told
        assert shop.manager.events(0, 10**6) == events
    shop.manager.open_cells(world.positions)
    for letter, cell in zip("AB", [(4, 1), (4, 3)], strict=True):
        shop.manager.restore(letter, cell)
    while not shop.run.rest.is_resting or shop.manager.jobs(["queued"]):
        shop.run.advance()
    events += shop.manager.events(len(events), 10**6)
    jobs = shop.manager.jobs()
    done = [event.job.id for event in events if event.job and event.job.state == "done"]
    assert sorted(done) == sorted(job.id for job in jobs if job.state == "done")
    assert len(done) > 15
    assert not any(job.is_open for job in jobs)
    shop.run.save()
    again = replay(shop.run.recorder.path)
    assert again.positions == shop.run.simulation.positions
    assert again.dispatcher.workload.ended["done"] == len(done)


def test_an_order_that_comes_in_mid_slice_is_replayed_there(shop, monkeypatch):
    method, chance = shop.run.simulation.method, random.Random(3)
    attend, names = method.attend, map(str, range(30))

    def interrupted(state):
        if name := next(names, None):
            random_order(shop, chance, name)
        return attend(state)

    monkeypatch.setattr(method, "attend", interrupted)
    for number in range(10):
        with suppress(ConflictError):
            shop.post(f"job-{number}", "counter", pick="shelf")
        shop.run.advance(40)
    shop.run.save()
    assert next(names, None) is None
    assert replay(shop.run.recorder.path).positions == shop.run.simulation.positions


def test_a_replay_notices_a_log_that_has_been_lost(shop):
    shop.post("a", "counter")
    shop.advance(3)
    shop.run.save()
    with closing(sqlite3.connect(shop.run.recorder.path)) as database, database:
        database.execute("DELETE FROM inputs")
    with pytest.raises(RunError, match="does not repeat"):
        replay(shop.run.recorder.path)


def test_a_list_resumes_to_the_same_result(world, tmp_path):
    spec = Spec(world, slip=0.1, jobs=[ListedJob(9 * n, "counter", "shelf") for n in range(12)])
    with started(spec, out=tmp_path / "list.run") as running:
        running.advance(50)
        running.save()
        running.advance(30)
    summaries = resume(tmp_path / "list.run").summary, run(spec).summary
    for key in "tables_crc", "jobs_per_hour", "mean_wait_seconds", "p95_wait_seconds":
        assert summaries[0][key] == summaries[1][key]
    assert [job.state for job in read_run(tmp_path / "list.run").jobs()] == ["done"] * 12
    assert replay(tmp_path / "list.run").is_finished


def test_a_job_that_cannot_be_written_is_not_taken(shop, monkeypatch):
    monkeypatch.setattr(manager, "WRITE_TIMEOUT_S", 0)
    shop.post("under way", "shelf")
    with closing(sqlite3.connect(shop.run.recorder.path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM jobs").fetchall()
        with pytest.raises(RunError, match="Close the program"):
            shop.post("a", "counter")
        shop.advance(30)
        assert shop.manager.job("under way").state == "queued"
    shop.advance(1)
    assert [(job.id, job.state) for job in shop.manager.jobs()] == [("under way", "done")]
    assert shop.post("a", "counter").number == 2


def test_only_the_latest_events_are_kept(open_shop, monkeypatch):
    monkeypatch.setattr("giveway.jobs.events.KEPT_EVENTS", 5)
    shop = open_shop()
    for number in range(8):
        shop.post(str(number), "shelf")
    assert [event.job.id for event in shop.manager.events(3, limit=2)] == ["3", "4"]
    for number in 2, 9:
        with pytest.raises(EventsExpiredError):
            shop.manager.events(number)


@pytest.mark.parametrize("chassis", [None, "xrp"])
def test_an_idle_fleet_makes_no_ticks_and_writes_nothing(open_shop, monkeypatch, chassis):
    monkeypatch.setattr("giveway.engine.control._POLL_S", 0)
    monkeypatch.setattr("giveway.runs.recorder.COMMIT_EVERY_S", 0)
    shop = open_shop(chassis=chassis)
    for name in "ab":
        shop.post(name, "counter", pick="shelf")
        for _ in range(20):
            shop.run.advance()
        assert shop.manager.job(name).state == "done"
        before = shop.run.recorder.path.read_bytes()
        assert not any(shop.run.advance().ticks for _ in range(20))
        assert shop.run.recorder.path.read_bytes() == before


def test_a_job_that_comes_during_a_pause_ends_the_rest(shop):
    while not shop.run.rest.is_resting:
        shop.run.advance()
    shop.run.control.pause()
    threading.Timer(0.05, shop.post, ["a", "shelf"]).start()
    assert shop.run.advance().ticks == 0
    shop.run.control.resume()
    assert shop.run.advance().ticks


def test_the_library_serves_and_resumes(world, tmp_path):
    path = tmp_path / "day.run"
    with serve(world, out=path) as fleet:
        fleet.pause()
        fleet.add_job("counter", pick="shelf", id="a")
    with serve(resume=path, pace=1000) as fleet:
        assert fleet.wait("a").state == "done"
    assert [job.state for job in read_run(path).jobs()] == ["done"]
    assert read_run(path).facts["figures"]["jobs_done"] == 1
