"""Giving orders to all of a fleet's chassis, and noting what goes wrong."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from giveway.engine.records import columns
from giveway.engine.state import State
from giveway.fleet.attendance import Attendance
from giveway.fleet.driving.drive_client import DriveClient, Report
from giveway.fleet.driving.operator import Operator
from giveway.fleet.driving.timing import Clock
from giveway.fleet.side_by_side import interleave
from giveway.links.channel import Pending, awaited
from giveway.worlds import Position
from giveway.worlds.names import cell_name, robot_name
from giveway_core.driving import ARRIVED, CLEAR, LATE

Order = Callable[[], Pending[Report]]


class Incident(NamedTuple):
    """A fault of one robot, as a run's summary lists it."""

    episode: int
    tick: int
    robot: int
    cause: str


class Drivers:
    """The fleet's drive clients, with the cell that each robot last reached."""

    def __init__(
        self,
        clients: Sequence[DriveClient],
        attendance: Attendance,
        operator: Operator,
        state: State,
    ) -> None:
        self.clients, self.attendance, self.operator = clients, attendance, operator
        self.state = state
        self.clock: Clock = clients[0].clock
        self.positions: dict[int, Position] = {}  # Of the robots that have been placed.
        self.incidents: list[Incident] = []
        self.faults: dict[int, str] = {}  # Of the robots that are not back in service yet.

    def is_lost(self, robot: int) -> bool:
        return self.attendance.members[robot] in self.attendance.lost

    def is_retired(self, robot: int) -> bool:
        return bool(columns(self.state.robots)["is_retired"][robot])

    def note(self, robot: int, cause: str, remedy: str = "") -> None:
        """Record an incident, and tell the operator."""
        clock = self.state.clock[0]
        self.incidents.append(Incident(int(clock.episode), int(clock.tick), robot, cause))
        self.faults[robot] = cause
        where = f" at {cell_name(self.positions[robot])}" if robot in self.positions else ""
        self.operator.advise(f"Robot {robot_name(robot)}{where}: {cause}. {remedy}".strip())

    def ask(self, orders: Mapping[int, Order]) -> dict[int, Report]:
        """Send the orders together, again after a link has failed. A lost robot has no report."""
        members, reports = self.attendance.members, dict[int, Report]()
        granted = {robot: len(self.clients[robot].permission) for robot in orders}

        def send(robot: int) -> Pending[None]:
            # An order of several exchanges may have seen moves finish before its link failed.
            unseen = (0,) * (granted[robot] - len(self.clients[robot].permission))
            report = yield from orders[robot]()
            reports[robot] = report._replace(times_ms=unseen + report.times_ms)

        tasks = {members[robot]: send(robot) for robot in orders if not self.is_lost(robot)}
        for member, failure in interleave(tasks):
            self.note(member.robot, "its link is lost", "Its cells stay reserved.")
            again = partial(lambda robot: awaited(send(robot)), member.robot)
            self.attendance.recover(member, failure, self.state, again)
            self.faults.pop(member.robot, None)
        return reports

    def carry_out(self, orders: Mapping[int, Order]) -> dict[int, Report]:
        """Begin these manoeuvres, and wait for their ends. Return the reports of any that fail."""
        reports = self.ask(orders)
        while due := {
            robot: self.clients[robot].due_at
            for robot, report in reports.items()
            if self.clients[robot].due_at < math.inf
            and report.outcome != LATE
            and not self.is_lost(robot)
        }:
            soonest = min(due.values())
            self.clock.sleep(soonest - self.clock.now())
            reports |= self.ask({r: self.clients[r].update for r in due if due[r] == soonest})
        failed = {robot: report for robot, report in reports.items() if report.outcome != ARRIVED}
        return {robot: report for robot, report in failed.items() if not self.is_lost(robot)}

    def clear_stops(self) -> None:
        attendance, state = self.attendance, self.state
        attendance.each(
            attendance.in_service(state),
            lambda each: attendance.with_recovery(each, state, partial(each.client.call, CLEAR)),
        )
