"""Emulated boards in simulated bodies, calibrated and placed as a lab's would be."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from giveway.emulation.fleets import EmulatedFleet, emulated_fleet
from giveway.emulation.simulator.air_time import charge_air_time
from giveway.emulation.simulator.board_files import board_files, wiring
from giveway.emulation.simulator.operator import SimulatedAssistant, SimulatedOperator
from giveway.emulation.simulator.parameters import Parameters, draw_parameters
from giveway.emulation.simulator.room import Room
from giveway.engine import streams
from giveway.engine.records import Words
from giveway.engine.simulation import Simulation
from giveway.engine.spec import Spec
from giveway.engine.state import State
from giveway.fleet.chassis import Chassis
from giveway.fleet.client import Client
from giveway.fleet.driving.calibration import calibrate
from giveway.fleet.driving.driven_fleet import DrivenFleet
from giveway.fleet.driving.site import Site
from giveway.fleet.firmware.build import Sources
from giveway.fleet.link_factory import LinkFactory
from giveway.links.faults import Faults

_HEAP_BYTES = 512 * 1024  # The physics lives there too.
_VENDOR_HEAP_BYTES = 1024 * 1024  # The libraries are compiled on the board.
_BODIES_STREAM = 100


class SimulatedFleet(DrivenFleet):
    """A driven fleet that calibrates itself, and reports what its bodies really did."""

    def __init__(
        self, clients: Sequence[Client], lab: EmulatedFleet, chassis: Sequence[Chassis], room: Room
    ) -> None:
        super().__init__(clients, chassis, SimulatedOperator(room), room)
        self.lab, self.room = lab, room

    def load(self, state: State) -> None:
        super().load(state)
        self.bodies.check_arrivals = self.room.check_arrivals

    def attach(self, simulation: Simulation) -> None:
        super().attach(simulation)
        simulation.order("settle")  # That places them at once, as there is no person to wait for.

    def exchange(self, state: State, received: Words) -> None:
        self.room.episode = int(state.clock[0].episode)
        super().exchange(state, received)

    def require_calibration(self, state: State) -> None:
        for robot, drive_client in enumerate(self.drive_clients):
            if not self.members[robot].identity:  # It is retired, and may rejoin.
                self.members[robot].reload(state.learners[robot])
            if not drive_client.calibration():
                calibrate(drive_client, SimulatedAssistant(self.room, robot))
        self.room.reset_statistics()

    def findings(self) -> dict[str, Any]:
        room = self.room
        return super().findings() | {
            "contacts": room.contacts,
            "misplaced": room.misplaced,
            "least_gap_mm": round(room.least_gap_mm, 1)
            if math.isfinite(room.least_gap_mm)
            else None,
            "worst_offset_mm": round(room.worst_offset_mm, 1),
            "driving_seconds": round(self.bodies.driving_s, 1),
        }


@contextmanager
def simulated_lab(
    spec: Spec,
    chassis: Sequence[Chassis],
    link: str | None = None,
    overrides: Parameters | None = None,
    vendor: Path | None = None,
    sources: Sources | None = None,
) -> Iterator[tuple[EmulatedFleet, Room]]:
    """Start flashed boards in simulated bodies, which are neither calibrated nor placed.

    `overrides` replace parameters of every body. With `vendor`, the folder of the vendors'
    libraries, those run in place of the stand-ins.
    """
    site, random = Site(spec, chassis), streams.generator(spec.seed, _BODIES_STREAM)
    bodies = [draw_parameters(own, random) | (overrides or {}) for own in chassis]
    files = board_files([own.kind for own in chassis], vendor)
    heap_bytes = _VENDOR_HEAP_BYTES if vendor else _HEAP_BYTES
    with closing(Room(site, bodies, random)) as room:
        settings = [
            {
                "chassis": own.for_board(),
                "body": body | {"room": room.address(robot)},
                "wiring": wiring(own.kind, bool(vendor)),
            }
            for robot, (own, body) in enumerate(zip(chassis, bodies, strict=True))
        ]
        count = len(chassis)
        with emulated_fleet(count, link, "unix", settings, files, heap_bytes, sources) as lab:
            room.folders = [emulator.folder for emulator in lab.emulators]
            yield lab, room


@contextmanager
def simulated_fleet(
    spec: Spec,
    chassis: Sequence[Chassis],
    link: str | None = None,
    faults: Faults | None = None,
    vendor: Path | None = None,
    sources: Sources | None = None,
) -> Iterator[SimulatedFleet]:
    """Start simulated robots, and connect to them."""
    with (
        simulated_lab(spec, chassis, link, vendor=vendor, sources=sources) as (lab, room),
        LinkFactory(faults, spec.seed) as link_factory,
    ):
        clients = link_factory.clients(lab.boards)
        charge_air_time(clients, room, bool(faults))
        fleet = SimulatedFleet(clients, lab, chassis, room)
        with fleet.stopping_at_end():
            yield fleet
