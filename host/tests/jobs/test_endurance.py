"""A fleet that works for long, through mishaps. Run with -s to see the figures."""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from giveway import Client, ListedJob, Spec, load_world, read_run, replay, run, started
from giveway.jobs.models import JobRequest
from giveway.worlds import Task, generate

WH8 = load_world(Path(__file__).parents[1] / "runs/worlds/wh8.toml")
DOCKS = [(1, 5), (5, 5), (9, 5)]
SHELVES = [(x, y) for x in (1, 2, 3, 5, 6, 7, 9) for y in (0, 2)]


def idle(world):
    return replace(world, tasks=tuple(Task(task.start, None) for task in world.tasks))


@contextmanager
def mortal_host(world_file, path):
    """Yield a client, and a function that reboots a board. Leaving kills the host."""
    command = [sys.executable, Path(__file__).with_name("mortal_host.py"), world_file, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as host:
        try:
            with closing(Client(*json.loads(host.stdout.readline()))) as client:
                yield client, lambda robot: print(robot, file=host.stdin, flush=True)
        finally:
            findings = host.communicate("\n")[0]
    assert json.loads(findings) == [0, 0], "contacts, and moves that ended astray"


class Customer:
    """Keeps some jobs open, and notes every event that it is told of."""

    def __init__(self, jobs):
        self.chance, self.jobs = random.Random(0), jobs
        self.posted, self.last_event, self.seen = 0, 0, Counter()

    @property
    def done(self):
        return sum(state == "done" for _, state in self.seen)

    def work_until(self, client, done):
        events = client.events(self.last_event)
        while self.done < done:
            while self.posted < min(self.jobs, self.done + 12):
                pick, drop = self.chance.choice(SHELVES), self.chance.choice(DOCKS)
                client.add_job(drop, pick=pick, priority=self.posted % 3, id=str(self.posted))
                self.posted += 1
            event = next(events)
            assert event.number == self.last_event + 1
            self.last_event = event.number
            if event.job:
                assert event.job.state != "failed", event.job.reason
                self.seen[event.job.id, event.job.state] += 1
        events.close()


@pytest.mark.long
def test_every_job_is_done_once_through_kills_reboots_and_retirements(tmp_path):
    """GIVEWAY_TEST_JOBS sets the number of jobs. The host is killed after every hundred."""
    customer = Customer(int(os.environ.get("GIVEWAY_TEST_JOBS", "40")))
    kills, chance = max(2, customer.jobs // 100), random.Random(1)
    (world_file := tmp_path / "world.toml").write_text(idle(WH8).to_toml(), encoding="utf-8")
    path, share = tmp_path / "day.run", customer.jobs / (kills + 1)
    for life in range(kills + 1):
        with mortal_host(world_file, path) as (client, reboot):
            customer.work_until(client, (life + 0.2) * share)
            reboot(chance.randrange(8))
            customer.work_until(client, (life + 0.5) * share)
            robot = chance.choice(client.robots())
            client.retire(robot.letter)
            time.sleep(0.3)
            client.restore(robot.letter)
            customer.work_until(client, min(customer.jobs, round((life + 1) * share)))
            time.sleep(0.2 * chance.random())
    jobs = read_run(path).jobs()
    assert [job.state for job in jobs] == ["done"] * customer.jobs
    assert {customer.seen[job.id, "done"] for job in jobs} == {1}
    replay(path)
    print(f"{len(jobs)} jobs, {kills} kills, {path.stat().st_size / 1e6:.1f} MB")


def resident_mb():
    pages = int(Path("/proc/self/statm").read_text(encoding="ascii").split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="it reads the memory in use from /proc")
def test_a_day_takes_no_more_memory_than_an_hour(tmp_path):
    """GIVEWAY_TEST_HOURS sets the floor time. Buffers fill in its first half."""
    hours, chance = float(os.environ.get("GIVEWAY_TEST_HOURS", "1")), random.Random(0)
    world, path = idle(generate.warehouse(32, 16, robots=32)), tmp_path / "day.run"
    memory, ticks = [], round(3600 * hours)
    with started(Spec(world, takes_jobs=True), out=path, pace=10**6) as running:
        for tick in range(ticks):
            if chance.random() < 0.7:
                pick, drop = chance.sample(world.positions, 2)
                running.manager.post(JobRequest(pick=pick, drop=drop))
            running.advance(1)
            if (tick + 1) % (ticks // 8) == 0:
                memory.append(round(resident_mb()))
        counts = running.manager.counts()
    size = path.stat().st_size
    print(f"{counts}, {size / 1e6:.1f} MB on disk, and in memory {memory} MB")
    assert counts["done"] > 0.65 * ticks
    assert not counts["failed"]
    assert memory[-1] < memory[3] + 20
    assert size < 25e6 + 300 * counts["done"]


@pytest.mark.parametrize(
    "chassis", [None, pytest.param("pololu-3pi", marks=pytest.mark.long)], ids=str
)
@pytest.mark.parametrize(
    "cell",
    [(4, 2), *(pytest.param(at, marks=pytest.mark.long) for at in [(4, 3), (8, 3), (4, 0)])],
    ids=str,
)
def test_the_others_keep_their_throughput_with_a_robot_dead_in_an_aisle(cell, chassis):
    chance, world = random.Random(0), idle(WH8)
    world = replace(world, tasks=(Task(cell, None), *world.tasks[1:]))
    jobs = [ListedJob(0, chance.choice(DOCKS), chance.choice(SHELVES)) for _ in range(400)]
    spec = Spec(world, jobs=jobs, minutes=4)
    with started(spec, chassis=chassis) as running:
        running.manager.retire("A")
        seven = running.finish().summary["jobs_done"] / 7
    eight = run(spec, chassis=chassis).summary["jobs_done"] / 8
    print(f"{seven:.1f} jobs each, against {eight:.1f}: {seven / eight:.0%}")
    assert seven >= 0.8 * eight
