"""The robots on the floor. Between any two calls, each stands in the middle of a known cell."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from giveway.engine.state import BLOCKED, State
from giveway.fleet.driving.drive_client import DriveClient, Report
from giveway.fleet.driving.homing import passages, wanted_cells, waves_home
from giveway.fleet.driving.operator import Operator, Stances
from giveway.fleet.driving.outcomes import cause_of, remedy_for
from giveway.fleet.driving.site import Site
from giveway.links.channel import Pending
from giveway.planning import NoPlan
from giveway.worlds import Position
from giveway.worlds.floor import NORTH
from giveway.worlds.names import cell_name, robot_name
from giveway_core.driving import ARRIVED, LATE, STALLED, STOPPED

if TYPE_CHECKING:
    from giveway.fleet.driving.camera.pose_checker import PoseChecker

Order = Callable[[], Pending[Report]]

RETREATS = 2  # In a row, before a person is called.
BREAK_S = 3.0  # After standing for longer, any robot may have been handled.


class Incident(NamedTuple):
    episode: int
    tick: int
    robot: int
    cause: str


class Dispatcher(Protocol):
    def dispatch(self, state: State, orders: Mapping[int, Order], again: bool) -> dict[int, Report]:
        """Give the orders at once. If a link fails, bring it back and repeat, or only inquire."""

    def release(self, state: State) -> None:
        """Clear every robot's stop."""


class GroundTruth:
    """One who knows the truth, as only a simulator can."""

    def watching(self, robots: Collection[int]) -> AbstractContextManager[None]:
        return nullcontext()

    def expect(self, positions: Mapping[int, Position]) -> None:
        pass


class MoveExecutor:
    def __init__(
        self,
        drive_clients: Sequence[DriveClient],
        dispatcher: Dispatcher,
        operator: Operator,
        ground_truth: GroundTruth,
    ) -> None:
        self.drive_clients, self.operator, self.ground_truth = drive_clients, operator, ground_truth
        self.site: Site = operator.site
        self.pose_checker: PoseChecker | None = None
        self.cells = [BLOCKED] * len(drive_clients)
        self.moves = 0
        self.incidents: list[Incident] = []
        self.faults: dict[int, str] = {}  # Of the robots that are not yet back in their cells.
        self._dispatcher = dispatcher
        self._failures: Counter[int] = Counter()
        self._moved_at = time.monotonic()

    def set_up(self, state: State) -> None:
        self.cells = wanted_cells(self.site, state, self.cells)
        everyone = range(len(self.drive_clients))
        self.operator.set_up({robot: (self._position(robot), NORTH) for robot in everyone})
        self._dispatcher.release(state)
        self._bring_back(state, self._place(state, dict.fromkeys(everyone, NORTH)))
        self._inspect(state)

    def gather(self, state: State) -> None:
        wanted, control = wanted_cells(self.site, state, self.cells), self.operator.control
        was_running = control and control.mode == "running"
        while self.cells != wanted:
            try:
                waves = waves_home(passages(self.site, state, self.cells), self.cells, wanted)
            except NoPlan:
                self.operator.tell("No way back was found, so the robots have to be carried.")
                astray = [robot for robot, cell in enumerate(wanted) if cell != self.cells[robot]]
                self.cells = wanted.copy()
                self._bring_back(state, self._by_hand(state, astray))
                return
            for wave in waves:
                if was_running:
                    self.operator.sit_out_a_pause()
                if self.move(state, wave):
                    break

    def move(self, state: State, headings: Mapping[int, int]) -> Collection[int]:
        if self.operator.is_stopped:  # The stop may not have reached every robot.
            self._await_clearance(state)
        self._call_the_roll(state)
        orders = {
            robot: partial(self.drive_clients[robot].go, way) for robot, way in headings.items()
        }
        failed = self._troubles(state, orders)
        self._moved_at = time.monotonic()
        arrived = headings.keys() - failed
        for robot in arrived:
            self.cells[robot] = int(self.site.neighbours[self.cells[robot], headings[robot]])
            self._failures[robot] = 0
        self.moves += len(arrived)
        self.ground_truth.expect({robot: self._position(robot) for robot in arrived})
        self._bring_back(state, failed)
        self._inspect(state)
        return failed.keys()

    def note(self, state: State, robot: int, cause: str, remedy: str = "") -> None:
        clock = state.clock[0]
        self.incidents.append(Incident(int(clock.episode), int(clock.tick), robot, cause))
        self.faults[robot] = cause
        where = cell_name(self._position(robot))
        self.operator.tell(f"Robot {robot_name(robot)} at {where}: {cause}. {remedy}".strip())

    def _call_the_roll(self, state: State) -> None:
        """After a pause none drives until all that were picked up are back."""
        tick_s = sum(
            drive_client.client.channel.timer.round_trip_s for drive_client in self.drive_clients
        )
        if time.monotonic() - self._moved_at > BREAK_S + 4 * tick_s:
            orders = {
                robot: drive_client.report for robot, drive_client in enumerate(self.drive_clients)
            }
            self._bring_back(state, self._troubles(state, orders, again=True))
            self._inspect(state)

    def _bring_back(self, state: State, troubles: dict[int, Report]) -> None:
        """Nothing else moves meanwhile, so the cells on both sides of each are its own."""
        while troubles:
            for robot, report in troubles.items():
                self._failures[robot] += report.outcome != STOPPED
                self.note(state, robot, cause_of(report), remedy_for(self.drive_clients[robot]))
                if report.outcome == STOPPED and self.operator.is_stopped:
                    del self.faults[robot]  # The run's own stop is no fault of the robot's.
            stranded = [
                robot
                for robot, report in troubles.items()
                if report.outcome >= STALLED or self._failures[robot] > RETREATS
            ]
            is_stopped = any(report.stop_cause for report in troubles.values())
            if is_stopped and not stranded:
                self._await_clearance(state)
            unsettled = self._by_hand(state, stranded) if stranded else {}
            orders = {
                robot: self.drive_clients[robot].retreat
                for robot, report in troubles.items()
                if robot not in stranded and report.outcome != LATE
            }
            troubles = unsettled | self._troubles(state, orders)
        self.faults.clear()

    def _await_clearance(self, state: State) -> None:
        self.operator.wait()
        self._dispatcher.release(state)

    def _by_hand(self, state: State, robots: Collection[int]) -> dict[int, Report]:
        headings = {robot: self.drive_clients[robot].last.heading for robot in robots}
        self.operator.put(self._stances(headings))
        self._dispatcher.release(state)
        for robot in robots:
            self._failures[robot] = 0
        return self._place(state, headings)

    def _inspect(self, state: State) -> None:
        while self.pose_checker:
            headings = {
                robot: drive_client.last.heading
                for robot, drive_client in enumerate(self.drive_clients)
            }
            astray, drifts = self.pose_checker.inspect(self._stances(headings))
            orders = {
                robot: partial(self.drive_clients[robot].correct, *off)
                for robot, off in drifts.items()
            }
            self._troubles(state, orders, again=True)  # Any will show at the robot's next move.
            if not astray:
                return
            for robot, cause in astray.items():
                self.note(state, robot, cause)
            self._bring_back(state, self._by_hand(state, astray))

    def _place(self, state: State, headings: Mapping[int, int]) -> dict[int, Report]:
        orders = {
            robot: partial(self.drive_clients[robot].place, heading, self.site.cell_mm)
            for robot, heading in headings.items()
        }
        return self._troubles(state, orders, again=True)

    def _troubles(
        self, state: State, orders: Mapping[int, Order], again: bool = False
    ) -> dict[int, Report]:
        with self.ground_truth.watching(orders.keys()):
            reports = self._dispatcher.dispatch(state, orders, again)
        return {robot: report for robot, report in reports.items() if report.outcome != ARRIVED}

    def _position(self, robot: int) -> Position:
        return self.site.positions[self.cells[robot]]

    def _stances(self, headings: Mapping[int, int]) -> Stances:
        return {robot: (self._position(robot), way) for robot, way in headings.items()}
