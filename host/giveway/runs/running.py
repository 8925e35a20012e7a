"""Carrying out a run: on the twin, on emulated boards or on a fleet."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from giveway.engine.control import Control, check_pace
from giveway.engine.orders import may_lack_robots
from giveway.engine.simulation import Simulation, Slice
from giveway.engine.spec import Spec, Trained
from giveway.engine.standalone import host_needed_because
from giveway.errors import InputError, RunError
from giveway.files.database import BusyError
from giveway.files.text import quoted
from giveway.jobs.dispatcher import Dispatcher
from giveway.jobs.manager import FleetManager
from giveway.jobs.relay import dispatcher_of, relay_orders
from giveway.links import deadlines
from giveway.links.announcements import LOOPBACK
from giveway.methods.diagnosis import diagnosed
from giveway.methods.registry import create_method
from giveway.runs.json_values import json_values
from giveway.runs.live.heartbeat import Heartbeat
from giveway.runs.live.listening import AddressError
from giveway.runs.live.registry import Endpoint
from giveway.runs.live.server import serving
from giveway.runs.placement import TWIN, Placement, RunOptions
from giveway.runs.recorder import READER_TIMEOUT_S, Recorder, check_new, create, sole_writer
from giveway.runs.recording import recording
from giveway.runs.resting import Rest
from giveway.runs.storage import default_file, stored_placement, task_labels
from giveway.runs.summary import summarise
from giveway.runs.trace_buffer import TraceBuffer
from giveway.worlds.names import robot_name

if TYPE_CHECKING:
    from giveway.fleet.fleet import Fleet

TWIN_SLICE_STEPS = 2**20
LIVE_SLICE_TICKS = 32
SLICE_LIMIT_S = 0.25  # Planning ends a slice early once it has taken so long.
VERIFY_EVERY_TICKS = 512
SAVE_EVERY_S = 600  # A flash sector lasts about 100,000 erases: years of running, at this rate.


@dataclass(frozen=True, eq=False)
class Result(Trained):
    """A finished run: what it learned, its summary and its episodes."""

    summary: dict[str, Any]
    episodes: NDArray[Any]  # A structured array: those of learning, then those of evaluation.


class Run:
    """A run that its caller advances, slice by slice."""

    def __init__(
        self, simulation: Simulation, place: Placement | None = None, fleet: "Fleet | None" = None
    ) -> None:
        self.simulation = simulation
        self.place = place or Placement()
        self.on = self.place.on
        self.fleet = fleet
        self.recorder: Recorder | None = None
        self.control = Control()
        self.trace_buffer = TraceBuffer(self.control, has_boards=fleet is not None)
        self._dispatcher = dispatcher_of(simulation)
        health = fleet.health if fleet else tuple
        self.manager = FleetManager(simulation, self._dispatcher, self.control.wake, health)
        self.rest = Rest(simulation, self.control, fleet)
        self.heartbeat = Heartbeat(fleet, self.control) if fleet else None
        self.episodes: list[NDArray[Any]] = []  # Those of each slice that ended any.
        self.closing = ExitStack()
        self.closing.callback(self.manager.journal.close)
        self.closing.callback(self.manager.close)
        self._endpoint: Endpoint | None = None
        self._unverified_ticks = 0
        self._next_save = time.monotonic() + SAVE_EVERY_S
        self._result: Result | None = None
        if fleet:
            fleet.load(simulation.state)
            fleet.set_control(self.control)
        self.place.attach(simulation, fleet)

    def record(self, path: Path) -> None:
        """Keep the run in a new file, with its episodes and latest edits so far."""
        self.closing.enter_context(sole_writer(path))
        with self.diagnosed():
            create(path, self.simulation, on=self.on, place=stored_placement(self.place))
        recorder = self.closing.enter_context(recording(self, path))
        recorder.catch_up(self.episodes, [edits for _, edits in self.trace_buffer.edits])

    def save(self) -> None:
        """Commit the run file, and have the robots write their tables to flash. Between slices."""
        if self.recorder:
            with self.diagnosed():
                self.recorder.commit()
        self._save_robots()
        failed = self.fleet.save_faults() if self.fleet else {}
        if faults := [f"Robot {robot_name(robot)}: {fault}" for robot, fault in failed.items()]:
            kept = f" The run is saved in {self.recorder.path}." if self.recorder else ""
            raise RunError(f"Not every robot has saved.{kept}", " ".join(faults))

    def diagnosed(self) -> AbstractContextManager[None]:
        """Return a context in which a failure of a user's method names its file and line."""
        return diagnosed(self.simulation.spec.method, RunError)

    def start_server(self, host: str = LOOPBACK, port: int = 0, preload: bool = False) -> Endpoint:
        """Serve the run's HTTP API, unless that is done already. This user's consoles find it.

        With `preload`, the first request does not have to wait for FastAPI to be loaded.
        """
        if not self._endpoint:
            self._endpoint = self.closing.enter_context(serving(self, host, port, preload))
        return self._endpoint

    def try_to_start_server(self) -> None:
        with suppress(OSError, AddressError):  # With no cache folder or loopback, none can watch.
            self.start_server()

    def advance(self, ticks: int | None = None) -> Slice:
        """Run a slice of at most so many ticks, once `control` allows.

        By default the run chooses the length. The result does not depend on where slices end.
        A new order ends the wait, and a served fleet at rest makes no ticks unless it is told to.
        """
        simulation = self.simulation
        has_news = ticks or self._dispatcher.has_orders or self._dispatcher.sightings
        if self.rest.is_resting and not has_news and self.control.mode == "running":
            self.rest.wait()
            self._commit_jobs()
            return simulation.collect()._replace(ticks=0)
        is_live = bool(self.fleet or simulation.spec.serves)
        usual = LIVE_SLICE_TICKS if is_live else TWIN_SLICE_STEPS // simulation.spec.robots
        seconds, cut = math.inf if ticks else SLICE_LIMIT_S, None
        ticks, trace = self.trace_buffer.open_slice(
            ticks or usual, is_usual=not ticks, is_recorded=bool(self.recorder)
        )
        if self.recorder:
            trace |= self.recorder.trace_recorder.is_tracing
            cut = self.recorder.trace_recorder.cut
        is_whole = False
        try:
            with self.diagnosed():
                self.rest.end()
                relay_orders(simulation, self._dispatcher)
                simulation.advance(ticks, self.fleet, trace=trace, cut=cut, seconds=seconds)
            self._commit_jobs()
            is_whole = True
        finally:
            progress = simulation.collect()
            if len(progress.episodes):
                self.episodes.append(progress.episodes)
            self.trace_buffer.close_slice(progress)
            if self.recorder:
                with self.diagnosed():
                    self.recorder.add(progress, is_whole)
        self.rest.note_slice(progress.ticks)
        if self.rest.is_resting and self.recorder:
            self.recorder.commit(may_put_off=True)
        self._unverified_ticks += progress.ticks
        if self.fleet and self._unverified_ticks >= VERIFY_EVERY_TICKS:
            self.fleet.verify(simulation.state)
            self._unverified_ticks = 0
        if time.monotonic() >= self._next_save:
            self._save_robots()
        return progress

    def finish(self, watch: "Callable[[Run], None] | None" = None) -> Result:
        """Run to the end, calling `watch` after every slice."""
        while not self.simulation.is_finished:
            self.advance()
            if watch:
                watch(self)
        with self.diagnosed():
            self._result = self._result or self._summarise()
        return self._result

    def _commit_jobs(self) -> None:
        """Store what has become of jobs. A list in the twin waits for the next checkpoint.

        Nothing outside depends on that one, and it then resumes to the very same result.
        """
        if self.fleet or self.simulation.spec.serves or not self.recorder:
            with suppress(BusyError):
                self.manager.journal.commit(0)

    def _save_robots(self) -> None:
        self._next_save = time.monotonic() + SAVE_EVERY_S
        if self.fleet:
            simulation = self.simulation
            self.fleet.save(
                simulation.state, task_labels(simulation), host_needed_because(simulation)
            )

    def _summarise(self) -> Result:
        simulation, fleet = self.simulation, self.fleet
        episodes = np.concatenate(self.episodes)
        checksums = [tables.checksum for tables in simulation.tables]
        links: dict[str, Any] = {"retries": 0}
        if fleet:
            reports = fleet.verify(simulation.state)
            self._save_robots()
            checksums = [status.tables_crc for status in reports]
            links = {"retries": fleet.retries, "boards": fleet.describe(reports)}
            links |= fleet.findings()
        summary = summarise(simulation, self.on, episodes, checksums) | links
        if simulation.spec.takes_jobs:
            self.manager.journal.commit(READER_TIMEOUT_S)
            summary |= self.manager.figures()
        learned = simulation.tables, json_values(simulation.method.knowledge())
        return Result("an earlier run", simulation.spec, *learned, summary, episodes)


@contextmanager
def started(
    spec: Spec,
    on: str | Path = TWIN,
    *,
    out: str | Path | None = None,
    pace: float | None = None,
    attachable: bool = False,
    **options: Unpack[RunOptions],
) -> Iterator[Run]:
    """Set a run up. On leaving, its boards are released and its file is closed, however it went.

    `pace` is the most ticks a second. `giveway monitor` finds a run that is `attachable`.
    A served run, or one on a lab's robots, is recorded even without `out`, in the data folder.
    """
    if not isinstance(spec, Spec):
        raise InputError(f"{quoted(spec)} is not a Spec.", "Give Spec(load_world(...), ...).")
    check_pace(pace)
    place = Placement(str(on), **options)
    if out is not None:
        command = "serve" if spec.serves else "run"
        check_new(Path(out), f" To continue its run, use giveway {command} --resume {out}.")
    place.check(spec)
    with launched(new_simulation(spec), place, pace) as run:
        if out is not None or place.is_lab or spec.serves:
            run.record(default_file() if out is None else Path(out))
        if attachable:
            run.try_to_start_server()
        yield run


def new_simulation(spec: Spec) -> Simulation:
    """Load and compile the spec's method, and prepare the first episode."""
    method = create_method(spec)
    with diagnosed(method.spec.method, InputError):
        dispatcher = Dispatcher(method)
        simulation = Simulation(method)
    simulation.dispatcher = dispatcher  # Only now: its first call has to wait for any bodies.
    return simulation


@contextmanager
def launched(simulation: Simulation, place: Placement, pace: float | None) -> Iterator[Run]:
    """Open the place's boards, and yield a run of the simulation on them."""
    with place.opened(simulation.spec, may_lack_robots(simulation.state)) as fleet:
        run = Run(simulation, place, fleet)
        run.control.set_pace(pace)
        if fleet:
            fleet.timeout_s = deadlines.SILENT_ROBOT_S
        with run.closing:
            yield run


def run(
    spec: Spec,
    on: str | Path = TWIN,
    *,
    out: str | Path | None = None,
    watch: Callable[[Run], None] | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Learn and evaluate as `spec` says, on "twin", "emulated", "cortex-m0" or a fleet file."""
    with started(spec, on, out=out, **options) as running:
        return running.finish(watch)
