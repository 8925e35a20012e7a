"""Bringing robots to their cells while all others stand: by backing up, or by a person's hand."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from giveway.fleet.driving.drive_client import Report
from giveway.fleet.driving.drivers import Drivers
from giveway.fleet.driving.operator import Placements
from giveway.fleet.driving.outcomes import cause_of, remedy_for
from giveway_core.driving import STALLED, STOPPED

MAX_RETREATS = 2  # In a row, before the operator is called.


class Recovery:
    """It also counts the time that the floor has stood for a person, which is no floor time."""

    def __init__(self, drivers: Drivers) -> None:
        self._drivers = drivers
        self.failures_in_a_row: Counter[int] = Counter()
        self.held_s = 0.0

    def note(self, robot: int, report: Report) -> None:
        """Record a failed move."""
        drivers = self._drivers
        self.failures_in_a_row[robot] += report.outcome != STOPPED
        drivers.note(robot, cause_of(report), remedy_for(drivers.clients[robot]))
        if report.outcome == STOPPED and drivers.operator.is_stopped:
            del drivers.faults[robot]  # The run's own stop is no fault of the robot's.

    def place(self, placements: Placements) -> None:
        """Have the operator put these robots down. The first time, show the whole floor."""
        drivers = self._drivers
        ask = drivers.operator.put if drivers.positions else drivers.operator.set_up
        with self._held():
            ask(placements)
        drivers.positions |= {robot: position for robot, (position, _) in placements.items()}
        failures = self._tell_places({robot: heading for robot, (_, heading) in placements.items()})
        for robot, report in failures.items():
            self.note(robot, report)
        self.bring_back(failures, ())

    def bring_back(self, failures: Mapping[int, Report], misplaced: Collection[int]) -> None:
        """Return robots that have failed, or that the camera finds astray, to their last cells."""
        drivers, operator = self._drivers, self._drivers.operator
        while failures or misplaced:
            stuck = [
                robot
                for robot, report in failures.items()
                if report.outcome >= STALLED or self.failures_in_a_row[robot] > MAX_RETREATS
            ]
            stuck, misplaced = sorted({*stuck, *misplaced}), ()
            is_stopped = operator.is_stopped or any(each.stop_cause for each in failures.values())
            if is_stopped and not stuck:
                self._await_resume()
            failed_again = self._place_by_hand(stuck) if stuck else {}
            self._wait_while_held()
            others = [robot for robot in failures if robot not in stuck]
            retreats = {robot: drivers.clients[robot].begin_retreat for robot in others}
            failures = failed_again | drivers.carry_out(retreats)
            for robot, report in failures.items():
                self.note(robot, report)
        for robot in [robot for robot in drivers.faults if not drivers.is_retired(robot)]:
            del drivers.faults[robot]
        operator.notes.clear()

    def _place_by_hand(self, robots: Collection[int]) -> dict[int, Report]:
        drivers = self._drivers
        headings = {robot: drivers.clients[robot].last.heading for robot in robots}
        with self._held():
            drivers.operator.put({r: (drivers.positions[r], way) for r, way in headings.items()})
        return self._tell_places(headings)

    def _tell_places(self, headings: Mapping[int, int]) -> dict[int, Report]:
        drivers, cell_mm = self._drivers, self._drivers.operator.site.cell_mm
        self._clear_stops()
        for robot in headings:
            self.failures_in_a_row[robot] = 0
        with self._held():
            return drivers.carry_out(
                {
                    robot: partial(drivers.clients[robot].begin_place, heading, cell_mm)
                    for robot, heading in headings.items()
                }
            )

    def _await_resume(self) -> None:
        with self._held():
            self._drivers.operator.wait()
        self._clear_stops()

    def _clear_stops(self) -> None:
        """That waits for stale robots, so a pause or a stop may come meanwhile."""
        self._drivers.clear_stops()
        self._wait_while_held()

    def _wait_while_held(self) -> None:
        with self._held():
            self._drivers.operator.wait_while_paused()
        if self._drivers.operator.is_stopped:
            self._await_resume()

    @contextmanager
    def _held(self) -> Iterator[None]:
        began = self._drivers.clock.now()
        yield
        self.held_s += self._drivers.clock.now() - began
