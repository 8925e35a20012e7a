from contextlib import ExitStack
from pathlib import Path

import pytest

from giveway import Spec, load_world, resumed, started
from giveway.jobs.models import JobRequest


class Shop:
    """A served run in the twin, which the test advances itself."""

    def __init__(self, run):
        self.run, self.manager = run, run.manager

    def post(self, name, drop, **fields):
        return self.manager.post(JobRequest(id=name, drop=drop, **fields))[0]

    def until(self, name, state, ticks=200):
        """Run until the job is in this state, and return it."""
        for _ in range(ticks):
            if (job := self.manager.job(name)).state == state:
                return job
            self.run.advance(1)
        raise AssertionError(f"not {state}: {job}")

    def advance(self, ticks):
        for _ in range(ticks):
            self.run.advance(1)

    def cell(self, letter):
        return next(robot.cell for robot in self.manager.robots() if robot.letter == letter)


@pytest.fixture(scope="session")
def world():
    return load_world(Path(__file__).with_name("shop.toml"))


@pytest.fixture
def open_shop(world, tmp_path):
    """Start a served run in day.run, or resume the run in another file."""
    with ExitStack() as stack:

        def open_one(resume=None, world=world, **options):
            if resume:
                return Shop(stack.enter_context(resumed(resume)))
            spec = Spec(world, takes_jobs=True)
            return Shop(stack.enter_context(started(spec, out=tmp_path / "day.run", **options)))

        yield open_one


@pytest.fixture
def shop(open_shop):
    return open_shop()
