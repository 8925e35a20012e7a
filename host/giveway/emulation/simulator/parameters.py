"""Each simulated robot's true parameters. docs/simulator.md gives their sources."""

import math
from typing import Any, NamedTuple

import numpy as np

from giveway.errors import InputError, option
from giveway.fleet.chassis import Chassis
from giveway_core.driving import TAPE_MM

Parameters = dict[str, Any]


class _Physics(NamedTuple):
    counts_per_turn: float
    lag_s: float  # The motors' time constant.
    motor_spread: float = 0.06  # Of top speed and friction, between motors.
    gyro_sign: int = 1
    nose_mm: float = 0  # From the axle to its range sensor.


_PHYSICS = {
    "xrp": _Physics(585, 0.08, nose_mm=120),
    "alvik": _Physics(1800, 0.06, motor_spread=0.005, gyro_sign=-1, nose_mm=55),
    "pololu-3pi": _Physics(358.3, 0.06),
    "pins": _Physics(600, 0.07),
}
_PINS_FIGURES = {
    **{"wheel_mm": 42, "track_mm": 105, "radius_mm": 75, "counts_per_turn": 600},
    **{"left_motor": [2, 3], "right_motor": [4, 5, 6], "line_sensors": [26, 27, 28]},
    **{"left_encoder": [10, 11], "right_encoder": [12, 13]},
    **{"sensors_ahead_mm": 50, "sensors_left_mm": [15, 0, -15]},
}


def simulated_chassis(names: str, robots: int, **figures: Any) -> list[Chassis]:
    """Return a chassis for each robot. The robots take the kinds in `names` by turns."""
    kinds = [name.strip().lower() for name in names.split(",")]
    if not set(kinds) <= _PHYSICS.keys():
        raise InputError(
            f"{option('chassis', names)} is not known.",
            f"Give one or more of {', '.join(_PHYSICS)}.",
        )
    kinds = [kinds[robot % len(kinds)] for robot in range(robots)]
    # Heartbeats cost the computer's time, and change nothing while the host is there.
    figures = {"silence_s": 30} | figures
    return [
        Chassis.of(kind, **(_PINS_FIGURES if kind == "pins" else {}) | figures) for kind in kinds
    ]


def draw_parameters(chassis: Chassis, random: np.random.Generator) -> Parameters:
    """Draw one robot's parameters. A spread is a standard deviation, relative if it has no unit."""
    physics = _PHYSICS[chassis.kind]

    def near(value: float, spread: float) -> float:
        return float(value * (1 + spread * random.normal()))

    wheel_mm = near(chassis.wheel_mm, 0.01)
    top_turns_s = chassis.top_speed_mm_s / (math.pi * chassis.wheel_mm)
    return {
        "seed": int(random.integers(2**30)),
        "radius_mm": chassis.radius_mm,
        "speed_mm_s": chassis.speed_mm_s,
        "nose_mm": physics.nose_mm,
        "wheel_mm": [near(wheel_mm, 0.004), near(wheel_mm, 0.004)],
        "track_mm": near(chassis.track_mm, 0.02),
        "counts_per_turn": physics.counts_per_turn,
        "motor_signs": [1, 1],
        "encoder_signs": [1, 1],
        "top_turns_s": [near(top_turns_s, physics.motor_spread) for _ in range(2)],
        "friction": [near(chassis.friction, 2 * physics.motor_spread) for _ in range(2)],
        "lag_s": physics.lag_s,
        "slip": 0.002,  # Drawn anew for each wheel and move, as is the next for the track.
        "scrub": 0.01,
        "gyro_gain": near(physics.gyro_sign, 0.01),
        "gyro_bias": float(random.normal()),  # Degrees a second, as are the next two.
        "gyro_drift": 0.01,  # From one move to the next.
        "gyro_noise": 0.1,
        "sensors_ahead_mm": chassis.sensors_ahead_mm + float(random.normal()),
        "sensors": [
            (left + 0.3 * float(random.normal()), near(0.15, 0.2), near(0.85, 0.05))
            for left in chassis.sensors_left_mm
        ],
        "spot_mm": 8,
        "line_noise": 0.015,
        "range_noise_mm": 3,
        "tape_mm": TAPE_MM - 1,
        "tape_error_mm": 1.5,
        "collection_ms": 17,
        "collection_every_ms": 640,  # A free heap of 96 KB, and 1.5 KB allocated in each step.
        "ranging_ms": 2,  # Apart from the wait for the echo.
        "start_up_s": 0,  # In real time.
    }
