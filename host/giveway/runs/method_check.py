"""Checks that a method keeps the promises on which resuming, comparing and boards rely."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.errors import GivewayError, RunError
from giveway.methods.diagnosis import definition_place, diagnosed
from giveway.methods.registry import create_method, method_class, with_pinned_method
from giveway.runs import checkpoint
from giveway.runs.placement import EMULATED, TWIN
from giveway.runs.running import Result, Run, new_simulation, run
from giveway.runs.stored import read_run

_INTERRUPTIONS = 8
_SHORT_TICKS = 1000  # Interpreted kernels and boards are slow, so they get about so many.


class Verdict(NamedTuple):
    """The outcome of one check."""

    check: str
    fault: str | None  # None if it passed.


def check_method(spec: Spec, on: str | Path = EMULATED) -> list[Verdict]:
    """Run the spec in several ways that must agree. With `on` "twin", it tries no boards."""
    spec = with_pinned_method(spec)
    checks = _Checks(spec)
    wanted: dict[str, Callable[[], None]] = {
        "gives the same result twice, and can be recorded": checks.repeats,
        "resumes from checkpoints": checks.resumes,
        "learns nothing in evaluation": checks.freezes,
        "gives the same result uncompiled, within its arrays": checks.interprets,
    }
    if on != TWIN and not method_class(spec.method).is_twin_only:
        wanted["gives the same result on boards"] = lambda: checks.runs_on(on)
    return list(_verdicts(spec, wanted))


def _verdicts(spec: Spec, checks: dict[str, Callable[[], None]]) -> Iterator[Verdict]:
    for name, check in checks.items():
        try:
            with diagnosed(spec.method, RunError):
                check()
        except GivewayError as error:
            yield Verdict(name, str(error))
        else:
            yield Verdict(name, None)


class _Checks:
    def __init__(self, spec: Spec) -> None:
        self._spec, self._expected = spec, run(spec)
        ticks = np.cumsum(self._expected.episodes["makespan"])
        self._ticks = int(ticks[-1]) + len(ticks)  # Closing an episode takes one.
        episodes = min(spec.episodes, 1 + int(np.searchsorted(ticks, _SHORT_TICKS)))
        self._short = replace(spec, episodes=episodes, evaluate=1)

    def repeats(self) -> None:
        with TemporaryDirectory(prefix="giveway-") as folder:
            result = run(self._spec, out=Path(folder, "check.run"))
            read_run(Path(folder, "check.run"))
        self._compare(result, "Seed random numbers from spec.seed, and keep no global state.")

    def resumes(self) -> None:
        simulation, episodes = new_simulation(self._spec), []
        while not simulation.is_finished:
            simulation.advance(self._ticks // _INTERRUPTIONS + 1)
            episodes.append(simulation.collect().episodes)
            archive = checkpoint.capture(simulation)
            simulation = new_simulation(self._spec)
            checkpoint.restore(simulation, archive)
        resumed = Run(simulation)
        resumed.episodes = episodes
        remedy = "Keep whatever changes in `memory`, or in `state_dict` and `load_state_dict`."
        self._compare(resumed.finish(), remedy)

    def freezes(self) -> None:
        longer = run(replace(self._spec, evaluate=self._spec.evaluate + 10))
        first = run(replace(self._spec, evaluate=0)) if self._spec.episodes else self._expected
        if _checksums(longer) != _checksums(first):
            raise self._error(
                "its tables change.", "Test the tick's FROZEN flag, and the clock's `is_frozen`."
            )

    def interprets(self) -> None:
        with np.errstate(over="ignore"):  # Hashes overflow on purpose.
            result = Run(Simulation(create_method(self._short), is_compiled=False)).finish()
        remedy = "Convert array elements with int() before doing arithmetic on them."
        self._compare(result, remedy, run(self._short))

    def runs_on(self, on: str | Path) -> None:
        remedy = "Keep the update rule's intermediate values within 31 bits."
        self._compare(run(self._short, on), remedy, run(self._short))

    def _compare(self, found: Result, remedy: str, expected: Result | None = None) -> None:
        expected = expected or self._expected
        if len(differing := np.flatnonzero(found.episodes != expected.episodes)):
            raise self._error(f"episode {differing[0] + 1:,} goes differently.", remedy)
        if _checksums(found) != _checksums(expected) or found.knowledge != expected.knowledge:
            raise self._error("it learns something else.", remedy)

    def _error(self, fault: str, remedy: str) -> RunError:
        return RunError(f"{definition_place(self._spec.method)}: {fault}", remedy)


def _checksums(result: Result) -> list[int]:
    return [tables.checksum for tables in result.tables]
