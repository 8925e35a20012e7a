"""The host's end of driving one robot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.chassis import Chassis
from giveway.fleet.client import Client, RefusedError
from giveway.fleet.driving.timing import WALL_CLOCK, Clock
from giveway.links import deadlines
from giveway.links.channel import Pending
from giveway_core import driving
from giveway_core.driving import ARRIVED, COUNT_MASK, LATE, MOST_MOVES, UNDER_WAY
from giveway_core.messages import MALFORMED

WIRED_SILENCE_S = 0.5
_HEARTBEATS = 4  # Within the silence that would end a move.
_CLOCK_STEP_S = 2**driving.CLOCK_SHIFT / 1000
_TRIES = 5


class Report(NamedTuple):
    """A robot's answer to an order. `giveway_core.driving` defines its fields."""

    outcome: int
    heading: int
    battery: float | None
    finished: int
    unfinished: int
    stop_cause: int
    due_s: float
    clock: int
    times_ms: tuple[int, ...]  # From a `DriveClient`, one for each move that is newly finished.

    @classmethod
    def read(cls, body: Sequence[int]) -> "Report":
        first, second, clock, *_ = *body, 0, 0, 0
        percent = first >> driving.BATTERY_SHIFT & driving.UNKNOWN_BATTERY
        return cls(
            first & driving.OUTCOME_MASK,
            first >> driving.HEADING_SHIFT & 3,
            None if percent == driving.UNKNOWN_BATTERY else percent / 100,
            first >> driving.FINISHED_SHIFT,
            second & COUNT_MASK,
            second >> driving.CAUSE_SHIFT & driving.CAUSE_MASK,
            (second >> driving.DUE_SHIFT) * driving.DUE_STEP_MS / 1000,
            clock,
            tuple(body[driving.REPORT_WORDS :]),
        )


class DriveClient:
    """Keeps one robot's permission, and gives the robot its other orders.

    Any call may be repeated after its link has failed.
    """

    def __init__(self, client: Client, chassis: Chassis, clock: Clock = WALL_CLOCK) -> None:
        self.client, self.chassis, self.clock = client, chassis, clock
        is_wireless = client.channel.link.driver.is_wireless
        # On a radio, heartbeats would take more air time than all other traffic.
        self.silence_s = chassis.silence_s or (None if is_wireless else WIRED_SILENCE_S)
        self.last = Report.read(
            [driving.UNPLACED | driving.UNKNOWN_BATTERY << driving.BATTERY_SHIFT]
        )
        self.permission: list[int] = []  # The headings of the moves that are not reported yet.
        self._offered = 0  # How many of those moves the robot may have heard of.
        self._asked_at = self._heard_at = clock.now()

    @property
    def due_at(self) -> float:
        """When `update` is next worth calling."""
        if len(self.permission) > self.last.unfinished:
            return self._heard_at
        if self.last.outcome != UNDER_WAY:
            return math.inf
        return self._asked_at + min(self.last.due_s, (self.silence_s or math.inf) / _HEARTBEATS)

    def grant(self, *headings: int) -> None:
        """Add moves to the permission. The next `update` sends them."""
        if len(self.permission) + len(headings) > MOST_MOVES:
            raise ValueError(f"a permission holds {MOST_MOVES} moves at most")
        self.permission += headings

    def update(self) -> Pending[Report]:
        """Send the permission, and drop from it what the robot has finished or has failed at."""
        times_ms: tuple[int, ...] = ()
        for _ in range(_TRIES):
            sent = len(self.permission)
            report = yield from self._permit(sent)
            times_ms += report.times_ms
            if report.unfinished + len(report.times_ms) >= sent or not self.permission:
                return report._replace(times_ms=times_ms)
        self._keep(report.unfinished)
        return report._replace(outcome=LATE, times_ms=times_ms)

    def take_back(self, keep: int = 0) -> Pending[Report]:
        """Withdraw all but the first moves. What the robot has begun or cannot brake for stays."""
        report = yield from self._permit(min(keep, len(self.permission)))
        self._keep(max(report.unfinished, keep - len(report.times_ms)))
        return report

    def finish(self) -> Pending[Report]:
        """Follow the robot until it stands. The report has the times of all moves meanwhile."""
        times_ms: tuple[int, ...] = ()
        while self.due_at < math.inf:
            self.clock.sleep(self.due_at - self.clock.now())
            report = yield from self.update()
            times_ms += report.times_ms
            if report.outcome == LATE:
                return report._replace(times_ms=times_ms)
        return self.last._replace(times_ms=times_ms)

    def go(self, *headings: int) -> Pending[Report]:
        """Drive a cell in each of these directions, and stop."""
        self.grant(*headings)
        return self.finish()

    def begin_place(self, heading: int, cell_mm: int) -> Pending[Report]:
        """Tell the robot that it stands in the middle of a cell, with this heading."""
        self._keep(0)
        return self._ask(driving.PLACE, [heading, cell_mm, round(1000 * (self.silence_s or 0))])

    def place(self, heading: int, cell_mm: int) -> Pending[Report]:
        """Place the robot, and wait while it measures its gyro's bias."""
        yield from self.begin_place(heading, cell_mm)
        return (yield from self.finish())

    def begin_retreat(self) -> Pending[Report]:
        """Have the robot drive back to the cell in which a failed move began."""
        return self._begin(driving.RETREAT)

    def retreat(self) -> Pending[Report]:
        return self.order(driving.RETREAT)

    def correct(self, ahead_mm: float, left_mm: float, angle: float) -> Pending[Report]:
        """Tell a robot that stands how far it really is from its cell's middle."""
        figures = round(10 * ahead_mm), round(10 * left_mm), round(1000 * angle)
        return self._ask(driving.CORRECT, figures)

    def order(self, kind: int, *operands: int) -> Pending[Report]:
        """Begin a manoeuvre, and wait for its end."""
        report = yield from self._begin(kind, *operands)
        return (yield from self.finish()) if report.outcome == UNDER_WAY else report

    def calibration(self) -> tuple[int, ...]:
        """Return the robot's stored calibration, if any, and have the robot use it."""
        try:
            return self.client.request(driving.CALIBRATION)
        except RefusedError as refusal:
            if refusal.reason != MALFORMED:
                raise
            raise RunError("its firmware knows of no chassis.", "Run giveway flash.") from None

    def _permit(self, moves: int) -> Pending[Report]:
        if self.last.outcome not in (UNDER_WAY, ARRIVED):  # Or no report has come yet.
            moves = 0
        word = self.last.finished | moves << driving.MOVES_SHIFT
        for move, heading in enumerate(self.permission[:moves]):
            word |= heading << driving.HEADINGS_SHIFT + 2 * move
        self._offered = max(self._offered, moves)
        return self._ask(driving.GO, [self._deadline(), word])

    def _keep(self, moves: int) -> None:
        del self.permission[moves:]
        self._offered = min(self._offered, moves)

    def _begin(self, kind: int, *operands: int) -> Pending[Report]:
        for _ in range(_TRIES):
            report = yield from self._ask(kind, [self._deadline(), *operands])
            if report.outcome != LATE:
                break
        return report

    def _deadline(self) -> int:
        """Return when an order expires on the robot's clock, so that a late one moves nothing."""
        valid_s = deadlines.ORDER_S + 4 * self.client.channel.timer.round_trip_s
        steps = min(int(valid_s / _CLOCK_STEP_S), driving.LONGEST_DEADLINE // 2)
        return self.last.clock + steps + int((self.clock.now() - self._heard_at) / _CLOCK_STEP_S)

    def _ask(self, kind: int, figures: Sequence[int]) -> Pending[Report]:
        asked_at = self.clock.now()
        reply = yield from self.client.ask(kind, [figure & 0xFFFF for figure in figures])
        self._asked_at, self._heard_at, report = asked_at, self.clock.now(), Report.read(reply)
        known = len(report.times_ms)
        new = min((report.finished - self.last.finished) & COUNT_MASK, self._offered, known)
        self.last = report._replace(times_ms=report.times_ms[known - new :])
        del self.permission[:new]
        self._offered -= new
        if report.outcome not in (UNDER_WAY, ARRIVED):
            self._keep(0)
        return self.last
