"""Time on the floor: its clock, what manoeuvres take, and how well a control loop keeps time."""

import math
import time
from typing import NamedTuple, Protocol

from giveway.errors import RunError
from giveway.fleet.chassis import Chassis
from giveway.fleet.client import Client
from giveway_core.driving import CONTROL_PERIOD

# What the firmware's ramps add to the time at cruising speed. They take as long on every chassis.
_STOP_MS = 200
_TURN_RAMPS_MS = 150


class Clock(Protocol):
    """The time in which bodies move, in seconds."""

    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None:
        """Let so much time pass, or none if it is negative."""


class WallClock:
    """The clock of real robots."""

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0, seconds))


WALL_CLOCK = WallClock()


class MoveTimes(NamedTuple):
    """A straight cell at cruising speed, and what the others add. A turn needs a stop as well."""

    cell_ms: int
    stop_ms: int
    turn_ms: int
    about_turn_ms: int


def move_times(chassis: Chassis, cell_mm: int) -> MoveTimes:
    """Return what a robot's manoeuvres take, from its chassis' figures."""
    ms_per_mm = 1000 / chassis.speed_mm_s
    quarter_ms = math.pi / 4 * chassis.track_mm * ms_per_mm  # Its wheels turn at cruising speed.
    return MoveTimes(
        round(cell_mm * ms_per_mm),
        _STOP_MS,
        round(quarter_ms + _TURN_RAMPS_MS),
        round(2 * quarter_ms + _TURN_RAMPS_MS),
    )


def longest_control_period_ms(client: Client) -> int | None:
    """Return the longest time between two control steps with the motors on, since start-up.

    It is None until the robot has driven. No session is needed. A robot without a chassis does not
    answer, which raises `SilenceError`.
    """
    match client.call(CONTROL_PERIOD):
        case [period_ms]:
            return period_ms or None
    raise RunError("its reply has the wrong length.", "Flash the firmware again.")
