"""Doing independent jobs in worker processes. A job's result never depends on where it ran."""

import signal
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

import joblib

from giveway.engine.spec import Spec
from giveway.errors import RunError
from giveway.methods.registry import with_pinned_method
from giveway.runs.running import Result, run, started

Value = TypeVar("Value")
Progress = Callable[[int], None]  # Takes the number of jobs that are done.

_SUMMARY: Callable[[Result], Any] = attrgetter("summary")


def sweep(
    specs: Sequence[Spec],
    reduce: Callable[[Result], Value] = _SUMMARY,
    *,
    progress: Progress | None = None,
    workers: int | None = None,
) -> list[Value]:
    """Run each spec in the twin, and return what `reduce` keeps of it: by default its summary."""
    specs = list(map(with_pinned_method, specs))
    jobs = [partial(_reduced, spec, reduce) for spec in specs]
    return run_jobs(jobs, like=specs, progress=progress, workers=workers)


def run_jobs(
    jobs: Sequence[Callable[[], Value]],
    *,
    like: Iterable[Spec] = (),
    progress: Progress | None = None,
    workers: int | None = None,
) -> list[Value]:
    """Return the jobs' results, in the jobs' order. The options are those of `completed`."""
    values = {}
    with closing(completed(jobs, like=like, workers=workers)) as results:
        for index, value in results:
            values[index] = value
            if progress:
                progress(len(values))
    return [values[index] for index in range(len(jobs))]


def completed(
    jobs: Sequence[Callable[[], Value]],
    *,
    like: Iterable[Spec] = (),
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[int, Value], None, None]:
    """Yield each job's index and result, as it ends. An error or an interruption stops the rest.

    `like` are runs like those that the jobs make. Each of their methods is first compiled by one
    worker, so that the others find it in the cache. By default there is a worker for each core;
    `scheduler` is the address of a Dask cluster to use instead.
    """
    if scheduler is not None and jobs:
        from giveway.sweeps.cluster import on_cluster

        yield from on_cluster(jobs, scheduler)
        return
    workers = workers or joblib.cpu_count()
    if min(workers, len(jobs)) <= 1:
        yield from enumerate(job() for job in jobs)
        return
    kinds = {(spec.method, type(spec.world)): spec for spec in like}
    if len(kinds) < len(jobs):
        list(_in_workers([partial(_compile, spec) for spec in kinds.values()], workers))
    yield from _in_workers(jobs, workers)


def _in_workers(
    jobs: Sequence[Callable[[], Value]], workers: int
) -> Generator[tuple[int, Value], None, None]:
    pool = joblib.Parallel(
        workers,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,  # Else large arrays arrive read-only, which Numba compiles anew for.
        initializer=_leave_interrupts_to_the_parent,
    )
    results = pool(joblib.delayed(_numbered)(*job) for job in enumerate(jobs))
    try:
        for result in results:  # noqa: UP028, as `yield from` would close it, with a warning.
            yield result
    except BrokenExecutor:
        raise RunError(
            "A worker process died, most likely for lack of memory.", "Use fewer workers."
        ) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # That jobs were cancelled.
            results.close()


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _numbered(index: int, job: Callable[[], Value]) -> tuple[int, Value]:
    return index, job()


def _reduced(spec: Spec, reduce: Callable[[Result], Value]) -> Value:
    return reduce(run(spec))


def _compile(spec: Spec) -> None:
    with started(replace(spec, jobs=spec.jobs[:1])) as running:
        running.advance(2)
