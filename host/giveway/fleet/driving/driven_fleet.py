"""A fleet whose robots drive."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from giveway.engine.control import Control
from giveway.engine.state import State
from giveway.errors import InputError, RunError
from giveway.fleet.chassis import Chassis
from giveway.fleet.client import Client
from giveway.fleet.dialogue import HEADINGS, Pose
from giveway.fleet.driving.drive_client import DriveClient, Report
from giveway.fleet.driving.move_executor import GroundTruth, MoveExecutor, Order
from giveway.fleet.driving.operator import Operator
from giveway.fleet.emergency_stop import cause_name, stop_robots
from giveway.fleet.fleet import Fleet, interleave
from giveway.links.channel import Pending, awaited
from giveway_core.driving import BY_HOST, CLEAR, READINGS


class DrivenFleet(Fleet):
    """A fleet that carries out each tick's moves on the floor, through a `MoveExecutor`."""

    def __init__(
        self,
        clients: Sequence[Client],
        chassis: Sequence[Chassis],
        operator: Operator,
        ground_truth: GroundTruth | None = None,
    ) -> None:
        super().__init__(clients)
        self.drive_clients = [
            DriveClient(client, own) for client, own in zip(clients, chassis, strict=True)
        ]
        self.bodies = MoveExecutor(
            self.drive_clients, self, operator, ground_truth or GroundTruth()
        )

    def load(self, state: State) -> None:
        super().load(state)
        self.require_calibration(state)
        inquiries = {
            robot: drive_client.inquire for robot, drive_client in enumerate(self.drive_clients)
        }
        for robot, report in self.dispatch(state, inquiries, is_repeatable=True).items():
            if report.stop_cause:
                self.bodies.operator.advise(
                    f"{self.members[robot]} was stopped by {cause_name(report.stop_cause)}. "
                    "Going on clears that."
                )

    def require_calibration(self, state: State) -> None:
        for member, drive_client in zip(self.members, self.drive_clients, strict=True):
            words = self._with_recovery(member, state, drive_client.calibration)
            if len(words) < READINGS + drive_client.chassis.lines:
                raise InputError(f"{member} has not been calibrated.", "Run giveway calibrate.")

    def set_control(self, control: Control) -> None:
        super().set_control(control)
        self.bodies.operator.dialogue, self.bodies.operator.presence = self.dialogue, self.presence

    def poses(self) -> list[Pose]:
        return self.bodies.poses()

    def release(self, state: State) -> None:
        self._each(lambda each: self._with_recovery(each, state, partial(each.client.call, CLEAR)))

    def dispatch(
        self, state: State, orders: Mapping[int, Order], is_repeatable: bool
    ) -> dict[int, Report]:
        reports = {}

        def carry_out(robot: int, order: Order) -> Pending[None]:
            reports[robot] = yield from order()

        def recover(robot: int, failure: RunError) -> None:
            order = orders[robot] if is_repeatable else self.drive_clients[robot].inquire
            self.bodies.note(state, robot, "its link is lost", "Its cells stay reserved.")
            member = self.members[robot]
            self._recover(member, failure, state, lambda: awaited(carry_out(robot, order)))

        try:
            tasks = {self.members[robot]: carry_out(robot, orders[robot]) for robot in orders}
            for member, failure in interleave(tasks):
                recover(member.robot, failure)
        except BaseException:
            stop_robots(self.boards, BY_HOST)
            raise
        return reports

    def health(self) -> list[dict[str, Any]]:
        return [
            health
            | {
                "battery": drive_client.last.battery,
                "heading": HEADINGS[drive_client.last.heading],
                "fault": health["fault"] or self.bodies.faults.get(robot),
            }
            for robot, (health, drive_client) in enumerate(
                zip(super().health(), self.drive_clients, strict=True)
            )
        ]

    def findings(self) -> dict[str, Any]:
        executor = self.bodies
        return {
            "chassis": [drive_client.chassis.kind for drive_client in self.drive_clients],
            "cell_size": executor.site.cell_mm / 1000,
            "moves": executor.moves,
            "incidents": [incident._asdict() for incident in executor.incidents],
        }
