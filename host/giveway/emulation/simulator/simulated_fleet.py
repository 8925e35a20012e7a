"""Emulated boards in simulated bodies, calibrated and placed as a lab's would be."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from giveway.emulation.fleets import EmulatedFleet, emulated_fleet
from giveway.emulation.simulator.builds import Build, board_files, draw_build
from giveway.emulation.simulator.operator import SimulatedAssistant, SimulatedOperator
from giveway.emulation.simulator.room import Room
from giveway.engine import streams
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.fleet.chassis import Chassis
from giveway.fleet.client import Client
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.driven_fleet import DrivenFleet
from giveway.fleet.driving.site import Site
from giveway.fleet.link_factory import LinkFactory
from giveway.links.faults import Faults

_HEAP_BYTES = 512 * 1024  # The physics lives there too.
_BODIES = 100  # The purpose of their random streams.


class SimulatedFleet(DrivenFleet):
    def __init__(
        self, clients: Sequence[Client], lab: EmulatedFleet, chassis: Sequence[Chassis], room: Room
    ) -> None:
        super().__init__(clients, chassis, SimulatedOperator(room), room)
        self.lab, self.room = lab, room

    def require_calibration(self, state: State) -> None:
        for robot, drive_client in enumerate(self.drive_clients):
            if not drive_client.calibration():
                calibrate(drive_client, SimulatedAssistant(self.room, robot))
        self.room.begin_counting()

    def findings(self) -> dict[str, Any]:
        room = self.room
        return super().findings() | {
            "contacts": room.contacts,
            "misplaced": room.misplaced,
            "least_gap_mm": round(room.least_gap_mm, 1) if room.seconds else None,
            "worst_offset_mm": round(room.worst_offset_mm, 1),
            "driving_seconds": round(room.seconds, 1),
        }


@contextmanager
def simulated_lab(
    spec: Spec, chassis: Sequence[Chassis], link: str | None = None, quirks: Build | None = None
) -> Iterator[tuple[EmulatedFleet, Room]]:
    """Flashed, but neither calibrated nor placed. `quirks` replace parts of every build."""
    site, random = Site(spec, chassis), streams.generator(spec.seed, _BODIES)
    builds = [draw_build(own, random) | (quirks or {}) for own in chassis]
    settings = [
        {"chassis": own.for_board(), "build": build}
        for own, build in zip(chassis, builds, strict=True)
    ]
    with emulated_fleet(len(chassis), link, "unix", settings, board_files(), _HEAP_BYTES) as lab:
        yield lab, Room(site, builds, [emulator.folder for emulator in lab.emulators], random)


@contextmanager
def simulated_fleet(
    spec: Spec, chassis: Sequence[Chassis], link: str | None = None, faults: Faults | None = None
) -> Iterator[SimulatedFleet]:
    with (
        simulated_lab(spec, chassis, link) as (lab, room),
        LinkFactory(faults, spec.seed) as link_factory,
    ):
        yield SimulatedFleet(link_factory.clients(lab.boards), lab, chassis, room)
