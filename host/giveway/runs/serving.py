"""Serving a fleet that takes jobs, beside the caller's own code."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.files.text import quoted
from giveway.links.announcements import LOOPBACK
from giveway.runs.live.client import Client
from giveway.runs.live.listening import check_address
from giveway.runs.placement import TWIN, RunOptions
from giveway.runs.resuming import resumed
from giveway.runs.running import Run, started
from giveway.runs.stored import read_run
from giveway.worlds import World

SIMULATED_PACE = 6.0  # Ticks a second: quick enough to try things, and slow enough to watch.
BODY_PACE = 0.5  # For each robot with a chassis. Their ticks then keep up with real time.


@contextmanager
def serve(
    source: World | Spec | None = None,
    on: str | Path | None = None,
    *,
    out: str | Path | None = None,
    resume: str | Path | None = None,
    host: str = LOOPBACK,
    port: int = 0,
    pace: float | None = None,
    **options: Unpack[RunOptions],
) -> Iterator[Client]:
    """Run a fleet that takes jobs in another thread, and yield a client of its HTTP API.

    Leaving the block interrupts the run. `resume` continues it from its file.
    """
    check_address(host, port)
    with served(source, on, out=out, resume=resume, pace=pace, **options) as run:
        endpoint, is_leaving = run.start_server(host, port, preload=True), threading.Event()

        def keep_running() -> None:
            with closing(run.manager), suppress(KeyboardInterrupt):
                while not (is_leaving.is_set() or run.simulation.is_finished):
                    run.advance()
                run.save()

        with ThreadPoolExecutor(1, "giveway-run") as pool:
            running = pool.submit(keep_running)
            try:
                with closing(Client(endpoint.url, endpoint.token)) as client:
                    yield client
            finally:
                is_leaving.set()
                run.control.interrupt()
                running.result()  # Its failure explains that of any request.


@contextmanager
def served(
    source: World | Spec | None,
    on: str | Path | None,
    *,
    out: str | Path | None,
    resume: str | Path | None,
    pace: float | None,
    **options: Unpack[RunOptions],
) -> Iterator[Run]:
    """Set up a run that takes jobs until it is interrupted, or continue one."""
    opening: AbstractContextManager[Run]
    if resume is not None:
        _check_resumed(Path(resume), source, out)
        opening = resumed(resume, on, pace=pace, **options)
    else:
        opening = started(_served_spec(source), on or TWIN, out=out, pace=pace, **options)
    with opening as run:
        if pace is None and not run.place.is_lab:
            busy_pace = BODY_PACE * run.simulation.spec.robots * bool(run.place.chassis)
            run.control.set_pace(max(SIMULATED_PACE, busy_pace))
        if run.fleet:
            run.fleet.dialogue.has_console = True  # The API can confirm, if there is no terminal.
        yield run


def _served_spec(source: World | Spec | None) -> Spec:
    if not isinstance(source, World | Spec):
        raise InputError(
            f"{quoted(source)} is no world to serve.",
            f"Give one from load_world, a Spec, or {option('resume')}.",
        )
    spec = Spec(source, takes_jobs=True) if isinstance(source, World) else source
    if spec.jobs:
        raise InputError("A served fleet has no list of jobs.", "Use run for a list.")
    return replace(spec, takes_jobs=True)


def _check_resumed(path: Path, source: World | Spec | None, out: str | Path | None) -> None:
    spec, world = read_run(path).spec, source.world if isinstance(source, Spec) else source
    if not spec.serves:
        raise InputError(f"{path} is not a served run.", "Continue it with giveway run --resume.")
    if world is not None and world != spec.world:
        raise InputError(f"{path} was made in another world.", "Leave the world out.")
    if out is not None and Path(out).resolve() != path.resolve():
        raise InputError(f"{option('out')}: a resumed run keeps its file.", "Leave it out.")
