"""Carrying out moves in lock step. Between calls, each robot stands in a known cell."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

from giveway.engine.state import BLOCKED, State
from giveway.fleet.dialogue import Pose
from giveway.fleet.driving.drive_client import DriveClient, Report
from giveway.fleet.driving.homing import passages, wanted_cells, waves_home
from giveway.fleet.driving.operator import Operator, Placements, poses_of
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

MAX_RETREATS = 2  # In a row, before the operator is called.
IDLE_S = 3.0  # After standing for longer, any robot may have been handled.


class Incident(NamedTuple):
    """A fault of one robot, as a run's summary lists it."""

    episode: int
    tick: int
    robot: int
    cause: str


class Dispatcher(Protocol):
    """What the executor needs of the fleet."""

    def dispatch(
        self, state: State, orders: Mapping[int, Order], is_repeatable: bool
    ) -> dict[int, Report]:
        """Send the orders together. If a link fails, restore it and repeat, or else inquire."""

    def release(self, state: State) -> None:
        """Clear every robot's stop."""


class GroundTruth:
    """Hooks through which a simulator judges the moves. On real robots they do nothing."""

    def recording(self, robots: Collection[int]) -> AbstractContextManager[None]:
        """Enclose orders that these robots carry out together."""
        return nullcontext()

    def check_arrivals(self, positions: Mapping[int, Position]) -> None:
        """Take note of where these robots say that they have arrived."""


class MoveExecutor:
    """Drives groups of robots one cell at a time, and recovers those whose moves fail."""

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
        self._failures_in_a_row: Counter[int] = Counter()
        self._moved_at = time.monotonic()

    def set_up(self, state: State) -> None:
        """Have the operator place every robot where the state has it."""
        self.cells = wanted_cells(self.site, state, self.cells)
        everyone = range(len(self.drive_clients))
        self.operator.set_up({robot: (self._position(robot), NORTH) for robot in everyone})
        self._release(state)
        self._recover(state, self._place(state, dict.fromkeys(everyone, NORTH)))
        self._check_poses(state)

    def poses(self) -> list[Pose]:
        """Return the cell in which each robot last stood, and its heading, after `set_up`."""
        return [] if BLOCKED in self.cells else poses_of(self._placements(self._headings()))

    def drive_to_state(self, state: State) -> None:
        """Drive every robot to where the state has it, as at the start of an episode."""
        if BLOCKED in self.cells:  # No sooner, so that the run's console is open by now.
            self.set_up(state)
        wanted = wanted_cells(self.site, state, self.cells)
        was_running = self.operator.control.mode == "running"
        while self.cells != wanted:
            try:
                waves = waves_home(passages(self.site, state, self.cells), self.cells, wanted)
            except NoPlan:
                self.operator.advise("No way back was found, so the robots have to be carried.")
                out_of_place = [
                    robot for robot, cell in enumerate(wanted) if cell != self.cells[robot]
                ]
                self.cells = wanted.copy()
                self._recover(state, self._place_by_hand(state, out_of_place))
                return
            for wave in waves:
                if was_running:
                    self.operator.wait_while_paused()
                if self.move(state, wave):
                    break

    def move(self, state: State, headings: Mapping[int, int]) -> Collection[int]:
        """Drive these robots one cell each. Return those that failed, once they are back."""
        if self.operator.is_stopped:  # The stop may not have reached every robot.
            self._await_resume(state)
        self._poll_after_idle(state)
        orders = {
            robot: partial(self.drive_clients[robot].go, heading)
            for robot, heading in headings.items()
        }
        failed = self._dispatch(state, orders)
        self._moved_at = time.monotonic()
        arrived = headings.keys() - failed
        for robot in arrived:
            self.cells[robot] = int(self.site.neighbours[self.cells[robot], headings[robot]])
            self._failures_in_a_row[robot] = 0
        self.moves += len(arrived)
        self.ground_truth.check_arrivals({robot: self._position(robot) for robot in arrived})
        self._recover(state, failed)
        self._check_poses(state)
        return failed.keys()

    def note(self, state: State, robot: int, cause: str, remedy: str = "") -> None:
        """Record an incident, and tell the operator."""
        clock = state.clock[0]
        self.incidents.append(Incident(int(clock.episode), int(clock.tick), robot, cause))
        self.faults[robot] = cause
        where = cell_name(self._position(robot))
        self.operator.advise(f"Robot {robot_name(robot)} at {where}: {cause}. {remedy}".strip())

    def _poll_after_idle(self, state: State) -> None:
        """After the fleet has stood for a while, recover any robot that was picked up."""
        tick_s = sum(
            drive_client.client.channel.timer.round_trip_s for drive_client in self.drive_clients
        )
        if time.monotonic() - self._moved_at > IDLE_S + 4 * tick_s:
            orders = {
                robot: drive_client.report for robot, drive_client in enumerate(self.drive_clients)
            }
            self._wait_while_held(state)  # It may have been paused, to see to a stale robot.
            self._recover(state, self._dispatch(state, orders, is_repeatable=True))
            self._wait_while_held(state)
            self._check_poses(state)

    def _recover(self, state: State, failures: dict[int, Report]) -> None:
        """Return failed robots to their cells, by retreat or by hand. Nothing else moves."""
        while failures:
            for robot, report in failures.items():
                self._failures_in_a_row[robot] += report.outcome != STOPPED
                self.note(state, robot, cause_of(report), remedy_for(self.drive_clients[robot]))
                if report.outcome == STOPPED and self.operator.is_stopped:
                    del self.faults[robot]  # The run's own stop is no fault of the robot's.
            stuck = [
                robot
                for robot, report in failures.items()
                if report.outcome >= STALLED or self._failures_in_a_row[robot] > MAX_RETREATS
            ]
            is_stopped = any(report.stop_cause for report in failures.values())
            if is_stopped and not stuck:
                self._await_resume(state)
            failed_again = self._place_by_hand(state, stuck) if stuck else {}
            orders = {
                robot: self.drive_clients[robot].retreat
                for robot, report in failures.items()
                if robot not in stuck and report.outcome != LATE
            }
            self._wait_while_held(state)
            failures = failed_again | self._dispatch(state, orders)
        self.faults.clear()
        self.operator.notes.clear()

    def _await_resume(self, state: State) -> None:
        self.operator.wait()
        self._release(state)

    def _release(self, state: State) -> None:
        """Clear the robots' stops. That waits for stale robots, so a pause or stop may come."""
        self._dispatcher.release(state)
        self._wait_while_held(state)

    def _wait_while_held(self, state: State) -> None:
        self.operator.wait_while_paused()
        if self.operator.is_stopped:
            self._await_resume(state)

    def _place_by_hand(self, state: State, robots: Collection[int]) -> dict[int, Report]:
        headings = {robot: self.drive_clients[robot].last.heading for robot in robots}
        self.operator.put(self._placements(headings))
        self._release(state)
        for robot in robots:
            self._failures_in_a_row[robot] = 0
        return self._place(state, headings)

    def _check_poses(self, state: State) -> None:
        """With a camera, correct robots that have drifted, and have distant ones put back."""
        while self.pose_checker:
            out_of_place, drifts = self.pose_checker.inspect(self._placements(self._headings()))
            orders = {
                robot: partial(self.drive_clients[robot].correct, *off)
                for robot, off in drifts.items()
            }
            self._dispatch(state, orders, is_repeatable=True)  # A failure shows at its next move.
            if not out_of_place:
                return
            for robot, cause in out_of_place.items():
                self.note(state, robot, cause)
            self._recover(state, self._place_by_hand(state, out_of_place))

    def _place(self, state: State, headings: Mapping[int, int]) -> dict[int, Report]:
        orders = {
            robot: partial(self.drive_clients[robot].place, heading, self.site.cell_mm)
            for robot, heading in headings.items()
        }
        return self._dispatch(state, orders, is_repeatable=True)

    def _dispatch(
        self, state: State, orders: Mapping[int, Order], is_repeatable: bool = False
    ) -> dict[int, Report]:
        """Send the orders, and return the reports of those that failed."""
        with self.ground_truth.recording(orders.keys()):
            reports = self._dispatcher.dispatch(state, orders, is_repeatable)
        return {robot: report for robot, report in reports.items() if report.outcome != ARRIVED}

    def _headings(self) -> dict[int, int]:
        return {robot: client.last.heading for robot, client in enumerate(self.drive_clients)}

    def _position(self, robot: int) -> Position:
        return self.site.positions[self.cells[robot]]

    def _placements(self, headings: Mapping[int, int]) -> Placements:
        return {robot: (self._position(robot), heading) for robot, heading in headings.items()}
