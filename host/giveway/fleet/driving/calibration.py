"""Calibrating a robot with a person's help: directions, wheel size, track and line sensors."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.driving.drive_client import DriveClient
from giveway.fleet.driving.outcomes import cause_of, remedy_for
from giveway.links.channel import awaited
from giveway_core import driving

RUN_MM = 1000
SPIN_DEGREES = 720
_MIN_TURNS = 0.02
_MIN_GYRO_DEGREES = 1.0
_MIN_CONTRAST = 0.3  # Of the darkest reading.
_SIDES = ("left", "right")


class Assistant:
    """The person who places the robot and measures its moves."""

    def prepare(self, instruction: str) -> None:
        """Give an instruction, and return once it is carried out. The robot moves next."""
        raise NotImplementedError

    def rolled_forwards(self, side: str) -> bool:
        raise NotImplementedError

    def distance_mm(self) -> float:
        raise NotImplementedError

    def overshoot_degrees(self) -> float:
        raise NotImplementedError

    def sensors_ahead_mm(self, usual: float) -> float:
        raise NotImplementedError


@dataclass
class Calibration:
    """The figures that calibration finds."""

    wheel_mm: float
    track_mm: float
    sensors_ahead_mm: float
    motor_signs: list[int] = field(default_factory=lambda: [1, 1])
    encoder_signs: list[int] = field(default_factory=lambda: [1, 1])
    gyro_gain: float = 0
    floor_and_tape: list[tuple[int, int]] = field(default_factory=list)

    def words(self) -> list[int]:
        """Return the figures as the robot stores them."""
        wheel, track, ahead = (
            round(length * driving.PER_MM)
            for length in (self.wheel_mm, self.track_mm, self.sensors_ahead_mm)
        )
        figures = *self.motor_signs, *self.encoder_signs, wheel, track
        readings = (reading for pair in self.floor_and_tape for reading in pair)
        gain = round(10_000 * self.gyro_gain)
        return [figure & 0xFFFF for figure in (*figures, gain, ahead, *readings)]


class _Measurements(NamedTuple):
    turns: list[float]
    gyro_degrees: float
    extremes: list[tuple[int, int]]


def calibrate(drive_client: DriveClient, assistant: Assistant) -> Calibration:
    """Measure a robot and store the result on it. If a step fails, it keeps its old calibration."""
    chassis = drive_client.chassis
    found = Calibration(chassis.wheel_mm, chassis.track_mm, chassis.sensors_ahead_mm)
    drive_client.calibration()

    def measure(kind: int, first: int, second: int) -> _Measurements:
        drive_client.client.request(driving.SET_CALIBRATION, [False, *found.words()])
        awaited(drive_client.place(0, RUN_MM))
        report = awaited(drive_client.order(kind, first, second))
        if report.outcome != driving.ARRIVED:
            remedy = remedy_for(drive_client)
            if report.stop_cause:
                remedy += " Run giveway stop --clear."
            raise RunError(f"{cause_of(report)}.", remedy.strip())
        left, right, gyro, *readings = drive_client.client.request(driving.MEASUREMENTS)
        extremes = list(zip(readings[::2], readings[1::2], strict=True))
        return _Measurements(
            [_signed(left) / 1000, _signed(right) / 1000], _signed(gyro) / 10, extremes
        )

    cruise = chassis.speed_mm_s / chassis.top_speed_mm_s
    _find_directions(found, measure, assistant, power=min(1, 1.3 * chassis.friction + cruise / 2))
    _find_wheel(found, measure, assistant)
    extremes = _find_track(found, measure, assistant)
    if chassis.lines:
        _find_floor_and_tape(found, extremes, len(chassis.sensors_left_mm))
        found.sensors_ahead_mm = assistant.sensors_ahead_mm(chassis.sensors_ahead_mm)
    drive_client.client.request(driving.SET_CALIBRATION, [True, *found.words()])
    return found


_Measure = Callable[[int, int, int], _Measurements]


def _find_directions(
    found: Calibration, measure: _Measure, assistant: Assistant, power: float
) -> None:
    gyro_signs = []
    for wheel, side in enumerate(_SIDES):
        assistant.prepare(f"Put it on the floor with room to turn, and watch its {side} wheel.")
        left, right = (round(1000 * power) * (wheel == each) for each in range(2))
        measured = measure(driving.PULSE, left, right)
        if abs(measured.turns[wheel]) < _MIN_TURNS:
            if abs(measured.turns[1 - wheel]) >= _MIN_TURNS:
                raise RunError(
                    f"its {side} motor turns the other side's encoder.", "Exchange their plugs."
                )
            raise RunError(
                f"its {side} encoder counted nothing.", "Check its battery, switch and plugs."
            )
        sign = found.motor_signs[wheel] = 1 if assistant.rolled_forwards(side) else -1
        found.encoder_signs[wheel] = sign if measured.turns[wheel] > 0 else -sign
        if abs(measured.gyro_degrees) >= _MIN_GYRO_DEGREES:
            leftwards = sign if wheel else -sign
            gyro_signs.append(leftwards if measured.gyro_degrees > 0 else -leftwards)
    if len(set(gyro_signs)) > 1:
        raise RunError("its gyro contradicts one of those two answers.", "Try again.")
    found.gyro_gain = gyro_signs[0] if len(gyro_signs) == len(_SIDES) else 0


def _find_wheel(found: Calibration, measure: _Measure, assistant: Assistant) -> None:
    assistant.prepare("Give it 1.5 m of clear floor ahead, and mark where its axle is.")
    left, right = _forwards(found, measure(driving.TRAVEL, RUN_MM, 0))
    found.wheel_mm = assistant.distance_mm() / (math.pi * (left + right) / 2)


def _find_track(
    found: Calibration, measure: _Measure, assistant: Assistant
) -> list[tuple[int, int]]:
    assistant.prepare("Put its axle over a crossing, facing exactly along a line. It turns twice.")
    measured = measure(driving.TRAVEL, 0, SPIN_DEGREES)
    left, right = _forwards(found, measured)
    degrees = SPIN_DEGREES + assistant.overshoot_degrees()
    found.track_mm = math.pi * found.wheel_mm * (right - left) / math.radians(degrees)
    if found.gyro_gain:
        found.gyro_gain = degrees / measured.gyro_degrees
    return measured.extremes


def _find_floor_and_tape(found: Calibration, extremes: list[tuple[int, int]], sensors: int) -> None:
    if len(extremes) != sensors:
        raise RunError(
            f"it has {len(extremes)} line sensors, and sensors_left_mm lists {sensors}.",
            "Correct the fleet file, and run giveway flash.",
        )
    for sensor, (light, dark) in enumerate(extremes, 1):
        if dark - light <= _MIN_CONTRAST * dark:
            raise RunError(
                f"line sensor {sensor} read only {light} to {dark} as it passed over the tape.",
                "Use matt black tape on a light floor.",
            )
    found.floor_and_tape = extremes


def _forwards(found: Calibration, measured: _Measurements) -> list[float]:
    return [turns * sign for turns, sign in zip(measured.turns, found.encoder_signs, strict=True)]


def _signed(word: int) -> int:
    return word - 2 * (word & 0x8000)
