"""The boards for a run: emulated ones, started and flashed, or those that a fleet file lists."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from giveway.emulation import Target
from giveway.emulation.fleets import emulated_fleet
from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.fleet.fleet_file import Board, read_fleet
from giveway.runs.own_learners import firmware_sources

EMULATED: dict[str, Target] = {"emulated": "unix", "cortex-m0": "cortex-m0"}


@contextmanager
def open_boards(
    on: str,
    spec: Spec,
    link: str | None = None,
    settings: Sequence[Mapping[str, Any]] | None = None,
    files: Mapping[str, bytes] | None = None,
) -> Iterator[Sequence[Board]]:
    """Yield a flashed board for each robot. The options are `emulated_fleet`'s."""
    if on not in EMULATED:
        if link:
            raise InputError(
                f"{option('link')} is for emulated boards.", f"Give the link in {on} instead."
            )
        yield _listed_boards(on, spec)
        return
    sources = firmware_sources([spec.method])
    with emulated_fleet(spec.robots, link, EMULATED[on], settings, files, sources=sources) as fleet:
        yield fleet.boards


def _listed_boards(on: str, spec: Spec) -> Sequence[Board]:
    if not on.lower().endswith(".toml"):
        raise InputError(
            f"{option('on', on)} is no place to run.",
            f"Give twin, {', '.join(EMULATED)}, or a fleet's .toml file.",
        )
    fleet = read_fleet(Path(on))
    if len(fleet.robots) < spec.robots:
        raise InputError(
            f"{on} lists {len(fleet.robots)} robots, and {spec.world.name} needs {spec.robots}.",
            "Add [[robots]] tables, or choose a smaller world.",
        )
    if fleet.motors and spec.may_exchange:
        raise InputError(
            f"{on}: {option('rules', 'thesis')} lets robots drive through each other.",
            f"Use {option('rules', 'physical')}, or write motors = false at the top of the file "
            "if these boards cannot move.",
        )
    return fleet.robots[: spec.robots]
