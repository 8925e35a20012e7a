"""A fleet whose robots drive."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from giveway.engine.control import Control
from giveway.engine.simulation import Simulation
from giveway.engine.state import State
from giveway.errors import InputError
from giveway.fleet.chassis import Chassis
from giveway.fleet.client import Client
from giveway.fleet.dialogue import HEADINGS
from giveway.fleet.driving.board_bodies import BoardBodies
from giveway.fleet.driving.camera_check import CameraCheck
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.driving.drivers import Drivers
from giveway.fleet.driving.layout import layout_of
from giveway.fleet.driving.operator import Operator
from giveway.fleet.driving.timing import WALL_CLOCK, Clock
from giveway.fleet.emergency_stop import cause_name, stop_robots
from giveway.fleet.fleet import Fleet
from giveway.fleet.saves import UNCHECKED
from giveway_core.driving import BY_HOST, READINGS, UNDER_WAY

if TYPE_CHECKING:
    from giveway.fleet.driving.camera.pose_checker import PoseChecker


class DrivenFleet(Fleet):
    """A fleet that gives its simulation bodies."""

    drivers: Drivers  # These two exist once it is loaded.
    bodies: BoardBodies

    def __init__(
        self,
        clients: Sequence[Client],
        chassis: Sequence[Chassis],
        operator: Operator,
        clock: Clock = WALL_CLOCK,
        pose_checker: "PoseChecker | None" = None,
    ) -> None:
        super().__init__(clients)
        self.drive_clients = [
            DriveClient(client, own, clock) for client, own in zip(clients, chassis, strict=True)
        ]
        self._operator, self._pose_checker = operator, pose_checker
        self._simulation: Simulation | None = None

    def load(self, state: State) -> None:
        super().load(state)
        self.drivers = Drivers(self.drive_clients, self.attendance, self._operator, state)
        self.bodies = BoardBodies(self.drivers, self.orders)
        if self._pose_checker:
            self.bodies.watch(CameraCheck(self.drivers, self._pose_checker))
        robots = [member.robot for member in self.attendance.in_service(state)]
        # A killed host may have left them a permission, which they finish first.
        self.drivers.carry_out({robot: self.drive_clients[robot].update for robot in robots})
        for robot in robots:
            if cause := self.drive_clients[robot].last.stop_cause:
                self._operator.advise(
                    f"{self.members[robot]} was stopped by {cause_name(cause)}. "
                    "Going on clears that."
                )
        self.require_calibration(state)

    def require_calibration(self, state: State) -> None:
        for member in self.attendance.in_service(state):
            drive_client = self.drive_clients[member.robot]
            words = self.attendance.with_recovery(member, state, drive_client.calibration)
            if words is not None and len(words) < READINGS + drive_client.chassis.lines:
                raise InputError(f"{member} has not been calibrated.", "Run giveway calibrate.")

    def attach(self, simulation: Simulation) -> None:
        self._simulation = simulation
        chassis = [drive_client.chassis for drive_client in self.drive_clients]
        simulation.attach(layout_of(self._operator.site, chassis), self.bodies)

    def set_control(self, control: Control) -> None:
        super().set_control(control)
        self.drivers.operator.dialogue, self.drivers.operator.presence = (
            self.dialogue,
            self.presence,
        )
        control.before_hold = self._hold

    def save(
        self, state: State, labels: Sequence[int], host_needed_because: str | None = UNCHECKED
    ) -> None:
        """A robot cannot steer while it writes its flash, so all come to a stand first."""
        self._settle()
        super().save(state, labels, host_needed_because)

    def health(self) -> list[dict[str, Any]]:
        return [
            health
            | {
                "battery": drive_client.last.battery,
                "heading": HEADINGS[drive_client.last.heading],
                "fault": health["fault"] or self.drivers.faults.get(robot),
            }
            for robot, (health, drive_client) in enumerate(
                zip(super().health(), self.drive_clients, strict=True)
            )
        ]

    def findings(self) -> dict[str, Any]:
        return {"incidents": [incident._asdict() for incident in self.drivers.incidents]}

    @contextmanager
    def stopping_at_end(self) -> Iterator[None]:
        """Stop the robots if any is still driving when the block ends, however it does."""
        try:
            yield
        finally:
            pairs = zip(self.members, self.drive_clients, strict=True)
            drivers = [own for member, own in pairs if member not in self.attendance.lost]
            if any(own.permission or own.last.outcome == UNDER_WAY for own in drivers):
                stop_robots(self.boards, BY_HOST)

    def _lose(self, robot: int) -> None:
        """Its body reports that it is lost, so that the executor reserves its cells."""

    def _settle(self) -> None:
        simulation = self._simulation
        if simulation and simulation.executor and simulation.executor.may_drive:
            simulation.order("settle")

    def _hold(self) -> None:
        self._settle()
        self.bodies.hold()
