"""Measuring a robot, with a person and a ruler: directions, wheel size, track and line sensors."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.driving.outcomes import cause_of, remedy_for
from giveway.links.channel import awaited
from giveway_core import driving

RUN_MM = 1000
SPIN_DEGREES = 720
_LEAST_TURNS = 0.02
_LEAST_GYRO_DEGREES = 1.0
_LEAST_CONTRAST = 0.3  # Of the darkest reading.
_SIDES = ("left", "right")


class Assistant:
    """Whoever has the ruler."""

    def prepare(self, instruction: str) -> None:
        """Return once it is done. The robot moves next."""
        raise NotImplementedError

    def rolled_forwards(self, side: str) -> bool:
        raise NotImplementedError

    def distance_mm(self) -> float:
        raise NotImplementedError

    def overshoot_degrees(self) -> float:
        raise NotImplementedError

    def sensors_ahead_mm(self, usual: float) -> float:
        raise NotImplementedError

    def watching(self) -> AbstractContextManager[None]:
        return nullcontext()


@dataclass
class Calibration:
    wheel_mm: float
    track_mm: float
    sensors_ahead_mm: float
    motor_signs: list[int] = field(default_factory=lambda: [1, 1])
    encoder_signs: list[int] = field(default_factory=lambda: [1, 1])
    gyro_gain: float = 0
    floor_and_tape: list[tuple[int, int]] = field(default_factory=list)

    def words(self) -> list[int]:
        wheel, track, ahead = (
            round(length * driving.PER_MM)
            for length in (self.wheel_mm, self.track_mm, self.sensors_ahead_mm)
        )
        figures = *self.motor_signs, *self.encoder_signs, wheel, track
        readings = (reading for pair in self.floor_and_tape for reading in pair)
        gain = round(10_000 * self.gyro_gain)
        return [figure & 0xFFFF for figure in (*figures, gain, ahead, *readings)]


class _Measures(NamedTuple):
    turns: list[float]
    gyro_degrees: float
    extremes: list[tuple[int, int]]


def calibrate(drive_client: DriveClient, assistant: Assistant) -> Calibration:
    """The robot keeps its earlier calibration unless every step succeeds."""
    chassis = drive_client.chassis
    found = Calibration(chassis.wheel_mm, chassis.track_mm, chassis.sensors_ahead_mm)
    drive_client.calibration()

    def measure(kind: int, first: int, second: int) -> _Measures:
        drive_client.client.request(driving.SET_CALIBRATION, [False, *found.words()])
        with assistant.watching():
            awaited(drive_client.place(0, RUN_MM))
            report = awaited(drive_client.order(kind, first, second))
        if report.outcome != driving.ARRIVED:
            remedy = remedy_for(drive_client) + " Run giveway stop --clear." * bool(
                report.stop_cause
            )
            raise RunError(f"{cause_of(report)}. {remedy.strip()}")
        left, right, gyro, *readings = drive_client.client.request(driving.MEASUREMENTS)
        extremes = list(zip(readings[::2], readings[1::2], strict=True))
        return _Measures(
            [_signed(left) / 1000, _signed(right) / 1000], _signed(gyro) / 10, extremes
        )

    cruise = chassis.speed_mm_s / chassis.top_speed_mm_s
    _find_directions(found, measure, assistant, power=min(1, 1.3 * chassis.friction + cruise / 2))
    _find_wheel(found, measure, assistant)
    extremes = _find_track(found, measure, assistant)
    if chassis.lines:
        _find_shades(found, extremes, len(chassis.sensors_left_mm))
        found.sensors_ahead_mm = assistant.sensors_ahead_mm(chassis.sensors_ahead_mm)
    drive_client.client.request(driving.SET_CALIBRATION, [True, *found.words()])
    return found


_Measure = Callable[[int, int, int], _Measures]


def _find_directions(
    found: Calibration, measure: _Measure, assistant: Assistant, power: float
) -> None:
    gyro_signs = []
    for wheel, side in enumerate(_SIDES):
        assistant.prepare(f"Put it on the floor with room to turn, and watch its {side} wheel.")
        left, right = (round(1000 * power) * (wheel == each) for each in range(2))
        seen = measure(driving.PULSE, left, right)
        if abs(seen.turns[wheel]) < _LEAST_TURNS:
            is_crossed = abs(seen.turns[1 - wheel]) >= _LEAST_TURNS
            raise RunError(
                f"its {side} motor turns the other side's encoder. Exchange their plugs."
                if is_crossed
                else f"its {side} encoder counted nothing. Check its battery, switch and plugs."
            )
        way = found.motor_signs[wheel] = 1 if assistant.rolled_forwards(side) else -1
        found.encoder_signs[wheel] = way if seen.turns[wheel] > 0 else -way
        if abs(seen.gyro_degrees) >= _LEAST_GYRO_DEGREES:
            leftwards = way if wheel else -way
            gyro_signs.append(leftwards if seen.gyro_degrees > 0 else -leftwards)
    if len(set(gyro_signs)) > 1:
        raise RunError("its gyro contradicts one of those two answers. Try again.")
    found.gyro_gain = gyro_signs[0] if len(gyro_signs) == len(_SIDES) else 0


def _find_wheel(found: Calibration, measure: _Measure, assistant: Assistant) -> None:
    assistant.prepare("Give it 1.5 m of clear floor ahead, and mark where its axle is.")
    left, right = _forwards(found, measure(driving.TRAVEL, RUN_MM, 0))
    found.wheel_mm = assistant.distance_mm() / (math.pi * (left + right) / 2)


def _find_track(
    found: Calibration, measure: _Measure, assistant: Assistant
) -> list[tuple[int, int]]:
    assistant.prepare("Put its axle over a crossing, facing exactly along a line. It turns twice.")
    seen = measure(driving.TRAVEL, 0, SPIN_DEGREES)
    left, right = _forwards(found, seen)
    degrees = SPIN_DEGREES + assistant.overshoot_degrees()
    found.track_mm = math.pi * found.wheel_mm * (right - left) / math.radians(degrees)
    if found.gyro_gain:
        found.gyro_gain = degrees / seen.gyro_degrees
    return seen.extremes


def _find_shades(found: Calibration, extremes: list[tuple[int, int]], sensors: int) -> None:
    if len(extremes) != sensors:
        raise RunError(f"it has {len(extremes)} line sensors, and sensors_left_mm lists {sensors}.")
    for sensor, (light, dark) in enumerate(extremes, 1):
        if dark - light <= _LEAST_CONTRAST * dark:
            raise RunError(
                f"line sensor {sensor} read only {light} to {dark} as it passed over the tape. "
                "Use matt black tape on a light floor."
            )
    found.floor_and_tape = extremes


def _forwards(found: Calibration, seen: _Measures) -> list[float]:
    return [turns * sign for turns, sign in zip(seen.turns, found.encoder_signs, strict=True)]


def _signed(word: int) -> int:
    return word - 2 * (word & 0x8000)
