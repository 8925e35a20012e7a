"""The executor's bodies, where they are robots with boards."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from giveway.engine import bodies
from giveway.engine.bodies import Progress
from giveway.engine.state import NOBODY
from giveway.fleet.driving.camera_check import CameraCheck
from giveway.fleet.driving.drive_client import Report
from giveway.fleet.driving.drivers import Drivers, Order
from giveway.fleet.driving.permission import Permission
from giveway.fleet.driving.recovery import Recovery
from giveway.fleet.driving.site import beside
from giveway.fleet.driving.timing import WALL_CLOCK, move_times
from giveway.worlds import Position
from giveway_core.driving import ARRIVED, BUMPED, FLAT, LATE, LIFTED, OBSTRUCTED, STOPPED, UNDER_WAY

LOW_BATTERY = 0.1  # Under this charge, a robot that the run can do without is retired.
_LOOK_UP_S = 0.02  # How long a wait on a real floor can leave a stop or a task unnoticed.


class BoardBodies:
    """Sends permissions, polls each robot when it expects to end a move, and reports failures."""

    def __init__(self, drivers: Drivers, orders: deque[tuple[Any, ...]]) -> None:
        """`orders` takes those that the fleet has for its simulation."""
        self.drivers, self._orders, self._clock = drivers, orders, drivers.clock
        self.camera: CameraCheck | None = None
        # A simulator's check of where robots say that they stand.
        self.check_arrivals: Callable[[Mapping[int, Position]], None] = lambda _: None
        self.driving_s = 0.0  # With some robot under way.
        self._recovery = Recovery(drivers)
        self._permissions = [Permission(client) for client in drivers.clients]
        self._reports: list[bodies.Report] = []
        self._failures: dict[int, Report | None] = {}  # None: the camera finds it out of place.
        self._lost: set[int] = set()  # The executor has been told of these.
        self._began_s, self._reported_ms = self._clock.now(), 0
        self._held_at: float | None = self._began_s  # Until the robots are placed.

    @property
    def is_driving(self) -> bool:
        return any(permission.is_driving for permission in self._permissions)

    def watch(self, camera: CameraCheck) -> None:
        self.camera = camera
        for permission in self._permissions:
            permission.stops_to_be_seen = True

    def hold(self) -> None:
        """Stop the floor's time, until the executor goes on. Robots may be handled meanwhile."""
        if self._held_at is None:
            self._held_at = self._clock.now()

    def place(self, poses: Mapping[int, tuple[int, int]]) -> None:
        drivers, placements = self.drivers, {}
        drivers.attendance.in_service(drivers.state)
        for robot, (cell, heading) in poses.items():
            self._permissions[robot].clear()
            self._failures.pop(robot, None)
            self._lost.discard(robot)
            if cell == NOBODY:
                drivers.positions.pop(robot, None)
                drivers.operator.take_away(robot)
            else:
                placements[robot] = drivers.operator.site.positions[cell], heading
        if placements:
            self._end_hold(is_polled=False)
            self._recovery.place(placements)
            self._look()

    def grant(self, headings: Mapping[int, Sequence[int]]) -> None:
        self._end_hold()
        for robot, added in headings.items():
            self._permissions[robot].extend(list(added))
        self._update(headings)

    def recover(self, robots: Sequence[int]) -> None:
        failures = {robot: self._failures.pop(robot) for robot in robots}
        self._recovery.bring_back(
            {robot: report for robot, report in failures.items() if report},
            [robot for robot, report in failures.items() if not report],
        )
        back = [robot for robot in robots if not self.drivers.is_lost(robot)]
        self._reports += [bodies.Report(robot, bodies.RECOVERED) for robot in back]
        for robot in robots:
            self._permissions[robot].clear()
        self._poll_all()
        self._look()
        if self.drivers.operator.control.mode != "running":  # It was let go on for one step.
            self._orders.append(("catch_up",))  # An order ends the slice.

    def wait(self, longest_ms: int, deadline: float | None) -> Progress | None:
        self._end_hold()
        clock, control = self._clock, self.drivers.operator.control
        while True:
            soonest = self._update(range(len(self._permissions)))
            left_s = (longest_ms - self.unreported_ms()) / 1000
            if self._reports or left_s <= 0:
                elapsed_ms, reports, self._reports = self.unreported_ms(), self._reports, []
                self._reported_ms += elapsed_ms
                return Progress(elapsed_ms, reports)
            if deadline is not None and (
                control.has_tasks or self._orders or time.monotonic() > deadline
            ):
                return None
            if self.camera:
                self._orders += self.camera.visitor_orders()
            sleep_s = max(0.001, min(left_s, soonest - clock.now()))
            sleep_s = min(sleep_s, _LOOK_UP_S) if clock is WALL_CLOCK else sleep_s
            self.driving_s += sleep_s * self.is_driving
            clock.sleep(sleep_s)

    def unreported_ms(self) -> int:
        now = self._clock.now() if (held_at := self._held_at) is None else held_at
        passed_ms = round(1000 * (now - self._began_s - self._recovery.held_s))
        return max(0, passed_ms - self._reported_ms)

    def _end_hold(self, is_polled: bool = True) -> None:
        if self._held_at is not None:
            self._began_s += self._clock.now() - self._held_at
            self._held_at = None
            if is_polled:
                self._poll_all()
                self._look()

    def _poll_all(self) -> None:
        """Ask each robot whether it was handled. If one was, none is given a move."""
        clients = self.drivers.clients
        orders = {robot: clients[robot].update for robot in self._attended(range(len(clients)))}
        for robot, report in self.drivers.ask(orders).items():
            self._take(robot, report)

    def _attended(self, robots: Collection[int]) -> list[int]:
        """Return those of these robots that are on the floor, and may drive or are driving."""
        drivers = self.drivers
        return [
            robot
            for robot in robots
            if robot in drivers.positions
            and not (robot in self._failures or drivers.is_lost(robot))
            and (self._permissions[robot].is_driving or not drivers.is_retired(robot))
        ]

    def _update(self, robots: Collection[int]) -> float:
        """Make the exchanges that are due with these robots. Return when the next is."""
        drivers, permissions = self.drivers, self._permissions
        drivers.attendance.in_service(drivers.state)
        is_stopped, now, orders = drivers.operator.is_stopped, self._clock.now(), dict[int, Order]()
        is_astray = any(
            not report or report.outcome >= LIFTED for report in self._failures.values()
        )
        for robot in (robots := self._attended(robots)):
            permission, client = permissions[robot], drivers.clients[robot]
            if (is_stopped or is_astray) and permission.moves and permission.cut_by is None:
                # A stop may not have reached it, and a robot that was handled may be anywhere.
                permission.cut_by = STOPPED if is_stopped else ARRIVED
                orders[robot] = client.take_back
            elif permission.due_at <= now:
                permission.prepare_exchange()
                orders[robot] = client.update
        reports = drivers.ask(orders)
        for robot, report in reports.items():
            self._take(robot, report)
        if any(report.outcome == ARRIVED for report in reports.values()):
            self._look()
        for member in drivers.attendance.lost:
            if (robot := member.robot) not in self._lost:
                self._lost.add(robot)
                self._reports.append(bodies.Report(robot, bodies.LOST))
            if permissions[robot].is_driving:
                permissions[robot].clear()
                self._reports.append(bodies.Report(robot, bodies.LOST))
        return min((permissions[robot].due_at for robot in self._attended(robots)), default=now + 1)

    def _take(self, robot: int, report: Report) -> None:
        drivers, permission = self.drivers, self._permissions[robot]
        for ms in report.times_ms:
            drivers.positions[robot] = beside(drivers.positions[robot], permission.moves.pop(0))
            ms = ms or move_times(permission.client.chassis, drivers.operator.site.cell_mm).cell_ms
            self._reports.append(bodies.Report(robot, bodies.MOVED, ms))
            self._recovery.failures_in_a_row[robot] = 0
        is_spare = drivers.state.rules[0].is_continuous and not drivers.is_retired(robot)
        if report.outcome == FLAT and is_spare:
            self._recovery.note(robot, report)
            drivers.attendance.give_up(drivers.attendance.members[robot], "its battery is flat.")
        elif report.outcome not in (UNDER_WAY, ARRIVED, LATE):
            self._fail(robot, report)
        else:
            if is_spare and report.battery is not None:
                self._check_battery(robot, report.battery)
            if report.outcome == LATE:
                permission.cut_by = LATE
            if permission.stands and permission.is_driving:
                self._stand(robot, report)

    def _check_battery(self, robot: int, charge: float) -> None:
        """Retire a robot whose battery is low, unless it has been restored in spite of that."""
        drivers, cause = self.drivers, "its battery is low"
        if charge < LOW_BATTERY and robot not in drivers.faults:
            drivers.note(robot, cause, "It is retired. Charge and restore it.")
            self._orders.append(("retire", robot))
        elif charge >= LOW_BATTERY and drivers.faults.get(robot) == cause:
            del drivers.faults[robot]

    def _stand(self, robot: int, report: Report) -> None:
        permission = self._permissions[robot]
        self.check_arrivals({robot: self.drivers.positions[robot]})
        if not permission.moves:
            permission.clear()
            self._reports.append(bodies.Report(robot, bodies.STANDS))
        elif permission.cut_by is not None:
            self._fail(robot, report._replace(outcome=permission.cut_by))

    def _fail(self, robot: int, report: Report | None) -> None:
        if report and report.outcome != ARRIVED:
            self._recovery.note(robot, report)
        self._failures[robot] = report
        self._permissions[robot].clear()
        is_obstructed = report and report.outcome in (OBSTRUCTED, BUMPED)
        event = bodies.OBSTRUCTED if is_obstructed else bodies.FAILED
        self._reports.append(bodies.Report(robot, event))

    def _look(self) -> None:
        """With a camera, correct the robots that stand and have drifted, and fail distant ones."""
        if self.camera:
            robots = self._attended(range(len(self._permissions)))
            for robot in self.camera.misplaced([r for r in robots if self._permissions[r].stands]):
                self._fail(robot, None)
