"""The host's end of driving one robot."""

import math
import statistics
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.chassis import Chassis
from giveway.fleet.client import Client, RefusedError
from giveway.links import deadlines
from giveway.links.channel import Pending
from giveway_core import driving
from giveway_core.messages import MALFORMED

WIRED_SILENCE_S = 0.5
_HEARTBEATS = 4  # Within the silence that would end a move.
_CLOCK_STEP_S = 2**driving.CLOCK_SHIFT / 1000
_TRIES = 5
_POLL_S = 0.05


class Report(NamedTuple):
    """A robot's answer to an order. `giveway_core.driving` defines its fields."""

    outcome: int
    heading: int
    battery: float | None
    begun: int
    clock: int
    stop_cause: int

    @classmethod
    def read(cls, body: Sequence[int]) -> "Report":
        fields, clock, cause, *_ = *body, 0, 0, 0
        percent = fields >> driving.BATTERY_SHIFT & driving.UNKNOWN_BATTERY
        return cls(
            fields & driving.OUTCOME_MASK,
            fields >> driving.HEADING_SHIFT & 3,
            None if percent == driving.UNKNOWN_BATTERY else percent / 100,
            *(fields >> driving.BEGUN_SHIFT, clock, cause),
        )


class DriveClient:
    """Gives one robot its orders. Each ends with a report, once the wheels have stopped."""

    def __init__(self, client: Client, chassis: Chassis) -> None:
        self.client, self.chassis = client, chassis
        is_wireless = client.channel.link.driver.is_wireless
        # On a radio, heartbeats would take more air time than all other traffic.
        self.silence_s = chassis.silence_s or (None if is_wireless else WIRED_SILENCE_S)
        self.last = Report.read(
            [driving.UNPLACED | driving.UNKNOWN_BATTERY << driving.BATTERY_SHIFT]
        )
        self._heard_at = time.monotonic()
        self._durations: dict[int, deque[float]] = defaultdict(lambda: deque([1.0], maxlen=9))

    def place(self, heading: int, cell_mm: int) -> Pending[Report]:
        """Tell the robot that it stands in the middle of a cell, with this heading."""
        return self._ask(driving.PLACE, [heading, cell_mm, round(1000 * (self.silence_s or 0))])

    def go(self, heading: int) -> Pending[Report]:
        """Drive one cell in this direction."""
        return self.order(driving.GO, heading=heading)

    def retreat(self) -> Pending[Report]:
        """Drive back to the cell in which a failed move began."""
        return self.order(driving.RETREAT)

    def correct(self, ahead_mm: float, left_mm: float, angle: float) -> Pending[Report]:
        """Tell the robot how far it really is from its cell's middle."""
        figures = round(10 * ahead_mm), round(10 * left_mm), round(1000 * angle)
        return self._ask(driving.CORRECT, figures)

    def order(self, kind: int, *operands: int, heading: int = 0) -> Pending[Report]:
        """Send an order that expires on the robot's clock, so that a delayed one moves nothing."""
        turn = abs((heading - self.last.heading + 1) % 4 - 1)
        for _ in range(_TRIES):
            valid_s = deadlines.ORDER_S + 4 * self.client.channel.timer.round_trip_s
            steps = min(int(valid_s / _CLOCK_STEP_S), driving.LONGEST_DEADLINE // 2)
            steps += int((time.monotonic() - self._heard_at) / _CLOCK_STEP_S)
            word = (self.last.clock + steps) << driving.DEADLINE_SHIFT | heading
            report = yield from self._ask(kind, [word, *operands], 4 * kind + turn)
            if report.outcome != driving.LATE:
                break
        return report

    def report(self) -> Pending[Report]:
        return self._ask(driving.REPORT, [])

    def inquire(self) -> Pending[Report]:
        """Find out what became of the last order, whose answer was lost, without repeating it."""
        begun = self.last.begun
        while (report := (yield from self.report())).outcome == driving.UNDER_WAY:
            time.sleep(_POLL_S)
        never_arrived = report.outcome == driving.ARRIVED and report.begun == begun
        return report._replace(outcome=driving.LATE) if never_arrived else report

    def calibration(self) -> tuple[int, ...]:
        """Return the robot's stored calibration, if any, and have the robot use it."""
        try:
            return self.client.request(driving.CALIBRATION)
        except RefusedError as refusal:
            if refusal.reason != MALFORMED:
                raise
            raise RunError("its firmware knows of no chassis.", "Run giveway flash.") from None

    def _ask(self, kind: int, figures: Sequence[int], duration_key: int = 0) -> Pending[Report]:
        """Send a request and await its report. Repeating it meanwhile is the heartbeat."""
        durations, began = self._durations[duration_key], time.monotonic()
        usual_s = 1.3 * statistics.median(durations) + 0.1
        quiet_s = min(usual_s, (self.silence_s or math.inf) / _HEARTBEATS)
        body = [figure & 0xFFFF for figure in figures]
        if kind in (driving.REPORT, driving.CORRECT):
            reply = yield from self.client.ask(kind, body)
        else:
            reply = yield from self.client.ask_slowly(kind, body, _is_over, quiet_s)
        self._heard_at = time.monotonic()
        durations.append(self._heard_at - began)
        self.last = Report.read(reply)
        return self.last


def _is_over(body: Sequence[int]) -> bool:
    return Report.read(body).outcome != driving.UNDER_WAY
