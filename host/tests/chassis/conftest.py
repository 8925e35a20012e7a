import json
import os
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

import pytest

from giveway.emulation.simulator.parameters import simulated_chassis
from giveway.emulation.simulator.simulated_fleet import simulated_fleet
from giveway.engine.replay import replay
from giveway.engine.simulation import Simulation
from giveway.methods.registry import create_method
from giveway.runs.running import Run
from giveway.runs.summary import floor_figures


@pytest.fixture
def vendor():
    """The folder of the vendors' own libraries."""
    if not (folder := os.environ.get("GIVEWAY_VENDOR")):
        pytest.skip("it needs the vendors' libraries: set GIVEWAY_VENDOR (see docs/emulation.md)")
    return Path(folder)


@pytest.fixture
def driving():
    """Starts a run on simulated robots. `figures` are those of a fleet file's chassis."""
    with ExitStack() as stack:

        def start(spec, kinds, link=None, faults=None, vendor=None, **figures):
            chassis = simulated_chassis(kinds, spec.robots, **figures)
            fleet = stack.enter_context(simulated_fleet(spec, chassis, link, faults, vendor))
            fleet.timeout_s = 20
            return Run(Simulation(create_method(spec)), fleet=fleet)

        yield start


@pytest.fixture
def finish_and_verify():
    """Finishes a run, whose robots must hold what the twin learns from the same outcomes."""

    def finish(run):
        summary = json.loads(json.dumps(run.finish().summary))
        twin = Simulation(create_method(run.simulation.method.spec))
        replay(twin, [page for _, page in run.simulation.inputs.pages()])
        assert twin.is_finished
        assert floor_figures(twin) == floor_figures(run.simulation)
        reports = run.fleet.verify(run.simulation.state)
        assert [report.tables_crc for report in reports] == [own.checksum for own in twin.tables]
        assert (summary["contacts"], summary["misplaced"]) == (0, 0)
        for member in run.fleet.members:  # A restart ends a move with no entry in the log.
            assert member.restores or len(run.fleet.room.switch_times(member.robot)) % 2 == 0
        return summary

    return finish


@pytest.fixture
def until():
    def wait(condition):
        give_up = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < give_up
            time.sleep(0.005)

    return wait


@pytest.fixture
def in_background():
    """Calls a function in a thread that cannot keep a failed test from ending."""

    def start(function, *arguments):
        future = Future()

        def work():
            try:
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future

    return start
