"""Where a run's learners live: in the twin, on emulated boards or on a lab's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.links.faults import Faults
from giveway.methods.registry import method_class

if TYPE_CHECKING:
    from giveway.fleet.fleet import Fleet

TWIN, EMULATED = "twin", "emulated"


class RunOptions(TypedDict, total=False):
    """The fields of a `Placement` but `on`, as keywords."""

    faults: Faults | None
    link: str | None
    chassis: str | None
    camera: str | None


@dataclass(frozen=True)
class Placement:
    """Where a run takes place, and the options that go with its boards."""

    on: str = TWIN
    faults: Faults | None = None
    link: str | None = None  # The kind of link that emulated boards are reached by.
    chassis: str | None = None  # What the twin's robots, or emulated boards, drive.
    camera: str | None = None  # The number of one that looks down on a lab's floor, or a video.

    @property
    def is_lab(self) -> bool:
        return self.on.lower().endswith(".toml")

    def check(self, spec: Spec) -> None:
        """Refuse options that do not go together, before anything is started."""
        emulated = option("on", EMULATED)
        if self.on != TWIN and method_class(spec.method).is_twin_only:
            raise InputError(
                f"{option('method', spec.method)} runs only in the twin: no robot could hold its "
                "tables.",
                f"Leave out {option('on', self.on)}, or choose another method.",
            )
        for name, kind in ("faults", Faults), ("link", str), ("chassis", str):
            value = getattr(self, name)
            if value is not None and not isinstance(value, kind):
                raise InputError(f"{option(name, value)} is not valid.", f"Give a {kind.__name__}.")
            if value and self.on == TWIN and name != "chassis":
                raise InputError(f"{option(name)} needs boards to act on.", f"Add {emulated}.")
        if self.chassis and self.on not in (TWIN, EMULATED):
            raise InputError(
                f"{option('chassis')} simulates bodies, in the twin or with {emulated}.",
                "A lab's robots are given their chassis in the fleet file.",
            )
        if spec.minutes and not (self.chassis or spec.takes_jobs or self._has_motors()):
            raise InputError(
                f"{option('minutes')} counts the time that robots take to drive.",
                f"Add {option('chassis', 'xrp')}, or another chassis.",
            )
        if self.camera and not self.is_lab:
            raise InputError(
                f"{option('camera')} watches a lab's floor.",
                f"Give its fleet file with {option('on')}.",
            )

    def attach(self, simulation: Simulation, fleet: "Fleet | None") -> None:
        """Give a simulation the bodies that it has here: the fleet's, the model's, or none."""
        if fleet:
            fleet.attach(simulation)
        elif self.chassis:
            from giveway.emulation.simulator.parameters import simulated_chassis
            from giveway.fleet.driving.layout import layout_of
            from giveway.fleet.driving.site import Site

            chassis = simulated_chassis(self.chassis, simulation.spec.robots)
            simulation.attach(layout_of(Site(simulation.spec, chassis), chassis))
        else:
            simulation.attach(None)

    def _has_motors(self) -> bool:
        from giveway.fleet.driving.opening import can_drive
        from giveway.fleet.fleet_file import read_fleet

        return self.is_lab and can_drive(read_fleet(Path(self.on)).robots)

    @contextmanager
    def opened(self, spec: Spec, may_lack_boards: bool = False) -> Iterator["Fleet | None"]:
        """Connect to the boards, and yield their fleet. The twin has none."""
        if self.on == TWIN:
            yield None
            return
        if self.chassis:
            from giveway.emulation.simulator.parameters import simulated_chassis
            from giveway.emulation.simulator.simulated_fleet import simulated_fleet
            from giveway.runs.own_learners import firmware_sources

            chassis = simulated_chassis(self.chassis, spec.robots)
            sources = firmware_sources([spec.method])
            with simulated_fleet(
                spec, chassis, self.link, self.faults, sources=sources
            ) as simulated:
                yield simulated
            return
        from giveway.fleet.driving.opening import can_drive, driven_fleet
        from giveway.fleet.opening import open_fleet
        from giveway.runs.boards import open_boards

        with open_boards(self.on, spec, self.link) as boards:
            if can_drive(boards):
                with driven_fleet(
                    spec, boards, self.faults, self.camera, may_lack_boards
                ) as driven:
                    yield driven
            elif self.camera:
                raise InputError(
                    f"{option('camera')}: no robot in {self.on} drives.", "Leave it out."
                )
            else:
                with open_fleet(boards, self.faults, spec.seed, may_lack_boards) as fleet:
                    yield fleet
