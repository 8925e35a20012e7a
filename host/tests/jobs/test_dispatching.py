"""Who gets which job, and what becomes of it."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest

from giveway import InputError, ListedJob, Spec, load_world, read_run, run, started
from giveway.engine.setup import move_table
from giveway.jobs import manager
from giveway.jobs.assignment import Candidate, FreeRobot, assign
from giveway.jobs.dispatcher import NO_WAY_TIMEOUT_S
from giveway.jobs.errors import ConflictError, InvalidRequestError, NotFoundError, QueueFullError
from giveway.jobs.models import JobRequest
from giveway.jobs.travel import Travel
from giveway.worlds import Task


def test_the_nearest_robot_loads_at_each_station_and_then_parks(shop, world):
    shop.post("a", "counter", pick="Shelf")
    assert shop.until("a", "carrying").picked_s == 7 + 3
    assert (shop.cell("A"), shop.manager.robots()[0].job) == ((2, 0), "a")
    job = shop.until("a", "done")
    assert (job.robot, job.ended_s, shop.cell("A")) == ("A", 10 + 8 + 2, (6, 4))
    shop.advance(20)
    assert {shop.cell("A"), shop.cell("B")} <= set(world.parking)
    states = [event.job.state for event in shop.manager.events(0)]
    assert states == ["queued", "assigned", "carrying", "done"]


@pytest.mark.parametrize("chassis", ["xrp", "alvik"])
def test_a_job_is_picked_and_done_only_where_the_body_is(open_shop, chassis):
    shop = open_shop(chassis=chassis)
    shop.post("a", "counter", pick="shelf")
    picked = shop.until("a", "carrying")
    cell_s = shop.run.simulation.state.bodies[0].cell_ms / 1000
    assert picked.picked_s > 7 * cell_s + 3
    assert shop.until("a", "done").ended_s > picked.picked_s + 8 * cell_s + 2


def test_learned_costs_decide_who_is_quickest(shop, world, monkeypatch):
    factors = np.ones(len(world.positions))
    factors[world.cell((0, 4))] = 20
    method = shop.run.simulation.method
    monkeypatch.setattr(method, "time_factors", lambda: (factors, np.ones(2)))
    shop.post("a", (1, 4))
    assert shop.until("a", "assigned").robot == "B"


def test_an_assignment_takes_the_most_urgent_at_the_least_time(world):
    cells, chance = len(world.positions), random.Random(1)
    travel = Travel(move_table(world), np.zeros(cells, bool), np.ones(cells))
    for _ in range(40):
        robots = [FreeRobot(letter, chance.randrange(cells), 0, 1) for letter in "ABC"]
        jobs = [Candidate(chance.randrange(cells), 0, chance.randrange(3), None) for _ in range(5)]

        def badness(pairs, robots=robots, jobs=jobs):
            steps = sum(world.distances(jobs[j].first_cell)[robots[r].cell] for r, j in pairs)
            return sorted(-jobs[j].urgency for _, j in pairs), steps

        every = (list(enumerate(chosen)) for chosen in itertools.permutations(range(5), 3))
        assert badness(assign(robots, jobs, travel)) == min(map(badness, every))


def test_a_robots_jobs_go_by_priority_and_then_in_order(shop):
    for name, cell, priority in ("far", (8, 0), 0), ("near", (0, 4), 0), ("urgent", (4, 0), 1):
        shop.post(name, cell, robot="a", priority=priority)
    shop.until("near", "done")
    jobs = sorted(shop.manager.jobs(), key=lambda job: job.ended_s)
    assert [(job.id, job.robot) for job in jobs] == [("urgent", "A"), ("far", "A"), ("near", "A")]


def test_urgent_jobs_cannot_keep_another_waiting_for_ever(open_shop, world):
    shop = open_shop(world=replace(world, tasks=world.tasks[:1]))
    shop.post("patient", (8, 0))
    for number in range(65):
        shop.post(f"urgent-{number}", "counter", priority=1)
        shop.advance(2)
    assert 60 <= shop.manager.job("patient").assigned_s < 125


def test_the_same_request_again_is_the_same_job(shop):
    first = shop.post("a", "counter")
    shop.until("a", "done")
    again, is_new = shop.manager.post(JobRequest(id="a", drop=(6, 4)))
    assert (again.number, again.state, is_new) == (first.number, "done", False)
    with pytest.raises(ConflictError, match="another job"):
        shop.post("a", "shelf")
    assert shop.post(None, "shelf").id != shop.post(None, "shelf").id


def test_what_cannot_be_done_is_refused(open_shop, world, monkeypatch):
    rows = (*world.rows[:-1], ".##.####.")
    walls = frozenset({((3, 4), (3, 5))})
    on_route = Task((4, 0), (4, 1), ((4, 1), (4, 3)))
    shop = open_shop(world=replace(world, rows=rows, walls=walls, tasks=(*world.tasks, on_route)))
    shop.manager.close_cells([(8, 0)])
    shop.manager.retire("B")
    for fields, kind, cause in [
        ({"drop": "countr"}, InvalidRequestError, "Did you mean counter"),
        ({"drop": (1, 1)}, InvalidRequestError, "is a wall"),
        ({"drop": (-1, 10**30)}, InvalidRequestError, "outside"),
        ({"drop": (3, 5)}, InvalidRequestError, "walled off"),
        ({"drop": "shelf", "pick": (3, 5)}, InvalidRequestError, "No way leads"),
        ({"drop": "shelf", "robot": "Z"}, InvalidRequestError, "no robot 'Z'"),
        ({"drop": "shelf", "robot": "C"}, InvalidRequestError, "has a route"),
        ({"drop": "shelf", "robot": "B"}, ConflictError, "out of service"),
        ({"drop": (8, 0)}, ConflictError, "is closed"),
    ]:
        with pytest.raises(kind, match=cause):
            shop.post("a", **fields)
    with pytest.raises(NotFoundError):
        shop.manager.job("a")
    monkeypatch.setattr(manager, "MAX_OPEN_JOBS", 1)
    shop.post("a", "shelf")
    with pytest.raises(QueueFullError):
        shop.post("b", "shelf")


@pytest.mark.parametrize("state", ["queued", "assigned", "carrying"])
def test_cancelling(shop, state):
    shop.post("a", "counter", pick="shelf", robot="A")
    shop.until("a", state)
    shop.advance(3 * (state != "queued"))
    job = shop.manager.cancel("a")
    assert (job.state, job.is_loaded) == ("cancelled", state == "carrying")
    shop.post("next", (4, 4), robot="A")
    shop.until("next", "assigned")
    if state == "carrying":
        assert shop.cell("A") == (2, 0)
        assert shop.manager.job("a").reason == "The load is back at shelf."
    shop.until("next", "done")
    assert shop.manager.cancel("a").state == "cancelled"
    with pytest.raises(ConflictError, match="has ended"):
        shop.manager.cancel("next")


def test_a_retired_robots_job_goes_to_another_which_goes_round_it(shop):
    shop.post("a", (0, 0), pick=(0, 2))
    shop.advance(2)
    assert shop.manager.retire("A").service == "retired"
    assert shop.until("a", "done").robot == "B"
    assert shop.cell("A") == (0, 3)


@pytest.mark.parametrize("remedy", ["restore", "remove", None])
def test_a_load_on_a_retired_robot_is_reported(shop, remedy):
    shop.post("a", "counter", pick="shelf")
    shop.until("a", "carrying")
    shop.manager.retire("A")
    shop.advance(30)
    assert "A is out of service, with the load" in shop.manager.job("a").reason
    if remedy:
        getattr(shop.manager, remedy)("A")
    job = shop.until("a", "done" if remedy == "restore" else "failed", NO_WAY_TIMEOUT_S + 20)
    assert (job.robot, job.is_loaded) == ("A", remedy is None)
    assert (job.reason is None) == (remedy == "restore")


def test_a_robot_keeps_its_cell_until_it_is_off_the_floor_and_can_rejoin(shop):
    with pytest.raises(ConflictError, match="in service"):
        shop.manager.remove("A")
    shop.manager.retire("A")
    shop.post("a", (0, 5))
    shop.advance(30)
    assert "a retired robot bars it" in shop.manager.job("a").reason
    assert shop.manager.remove("A").cell is None
    assert shop.until("a", "done").robot == "B"
    with pytest.raises(ConflictError, match=r"Robot B is on \[0, 5\]"):
        shop.manager.restore("A")
    assert shop.manager.restore("A", (8, 0)).cell == (8, 0)
    shop.post("b", (7, 0))
    assert shop.until("b", "done", 3).robot == "A"


def test_a_robot_on_a_route_can_be_retired_and_restored(world):
    route = (0, 0), (8, 0)
    tasks = tuple(Task(task.start, route[0], route) for task in world.tasks)
    with started(Spec(replace(world, tasks=tasks), episodes=1, max_ticks=150)) as running:
        running.advance(3)
        cell = running.manager.retire("A").cell
        running.advance(60)
        assert running.manager.robots()[0].cell == cell
        before = [robot.deliveries for robot in running.simulation.state.robots]
        running.manager.restore("A")
        after = running.finish().summary["deliveries"]
        with pytest.raises(ConflictError, match="takes no jobs"):
            running.manager.post(JobRequest(drop="shelf"))
    assert before[0] == 0 < before[1]
    assert after[0] > 3


def test_a_job_waits_for_a_closed_way_but_not_for_ever(shop):
    doors = [(1, 0), (3, 0)]
    shop.manager.close_cells(doors)
    shop.post("never", "shelf")
    job = shop.until("never", "failed", NO_WAY_TIMEOUT_S + 20)
    assert job.ended_s >= NO_WAY_TIMEOUT_S
    assert "No robot has a way to shelf" in job.reason
    shop.post("later", "shelf")
    shop.advance(30)
    assert shop.manager.open_cells(doors[:1]) == doors[1:]
    assert shop.until("later", "done").reason is None


def test_a_job_fails_if_its_robot_can_never_pass_another(world, tmp_path):
    tasks = Task((0, 0), None), Task((1, 0), None)
    line = replace(world, rows=("....",), tasks=tasks, stations=(), parking=())
    jobs = ListedJob(0, (3, 0), robot="A"), ListedJob(5, (3, 0), robot="B")
    run(Spec(line, jobs=jobs), out=tmp_path / "line.run")
    first, second = read_run(tmp_path / "line.run").jobs()
    assert (first.state, second.state) == ("failed", "done")
    assert "A has no room to pass" in first.reason


def test_a_list_reports_throughput_and_waits(world):
    jobs = [ListedJob(100 * n, (0, 5 - n % 5), robot="A") for n in range(20)]
    summary = run(Spec(replace(world, parking=((0, 5), (8, 5))), jobs=jobs)).summary
    assert (summary["jobs_done"], summary["mean_wait_seconds"]) == (20, 2)
    assert summary["p95_wait_seconds"] == summary["longest_wait_seconds"] == 4
    assert summary["jobs_per_hour"] == pytest.approx(20 * 3600 / 1904, 0.002)


def test_robots_with_goals_take_jobs_but_not_with_a_papers_method():
    world = load_world("bottleneck")
    jobs = [ListedJob(0, task.start, task.goal) for task in world.tasks]
    assert run(Spec(world, jobs=jobs)).summary["jobs_done"] == len(jobs)
    with pytest.raises(InputError, match="pcq"):
        run(Spec(world, "cq", jobs=jobs))
