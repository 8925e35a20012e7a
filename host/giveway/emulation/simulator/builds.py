"""How one simulated robot differs from its drawing. docs/simulator.md gives the sources."""

import math
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from giveway.errors import InputError
from giveway.fleet.chassis import Chassis
from giveway.fleet.firmware.linker import link_module
from giveway_core.driving import TAPE_MM

Build = dict[str, Any]


class _Make(NamedTuple):
    counts_per_turn: float
    lag_s: float  # The motors' time constant.
    motor_spread: float = 0.06  # Of top speed and friction, between motors.
    gyro_sign: int = 1
    nose_mm: float = 0  # From the axle to its range sensor.


_MAKES = {
    "xrp": _Make(585, 0.08, nose_mm=120),
    "alvik": _Make(1800, 0.06, motor_spread=0.005, gyro_sign=-1, nose_mm=55),
    "pololu-3pi": _Make(358.3, 0.06),
    "pins": _Make(600, 0.07),
}
_HOME_MADE = {
    **{"wheel_mm": 42, "track_mm": 105, "radius_mm": 75, "counts_per_turn": 600},
    **{"left_motor": [2, 3], "right_motor": [4, 5, 6], "line_sensors": [26, 27, 28]},
    **{"left_encoder": [10, 11], "right_encoder": [12, 13]},
    **{"sensors_ahead_mm": 50, "sensors_left_mm": [15, 0, -15]},
}
_ON_BOARD = "giveway.emulation.simulator.on_board"
_PACKAGE = "giveway_body"  # On a board, "giveway" is the folder of saves.
_PATHS = {
    "boot": "boot.py",
    "alvik": "lib/arduino_alvik.py",
    "pololu": "lib/pololu_3pi_2040_robot/robot.py",
    **{name: f"lib/{_PACKAGE}/{name}.py" for name in ("body", "senses", "pins", "xrp")},
}


def simulated_chassis(names: str, robots: int, **figures: Any) -> list[Chassis]:
    """The robots take the makes in `names` by turns."""
    kinds = [name.strip().lower() for name in names.split(",")]
    if not set(kinds) <= _MAKES.keys():
        raise InputError(f"--chassis {names}: give one or more of {', '.join(_MAKES)}.")
    kinds = [kinds[robot % len(kinds)] for robot in range(robots)]
    # Real silences mean nothing to a body that lives a hundred times faster.
    figures = {"silence_s": 30} | figures
    return [Chassis.of(kind, **(_HOME_MADE if kind == "pins" else {}) | figures) for kind in kinds]


def draw_build(chassis: Chassis, random: np.random.Generator) -> Build:
    """Spreads are standard deviations, and shares unless they have a unit."""
    make = _MAKES[chassis.kind]

    def near(value: float, spread: float) -> float:
        return float(value * (1 + spread * random.normal()))

    wheel_mm = near(chassis.wheel_mm, 0.01)
    top_turns_s = chassis.top_speed_mm_s / (math.pi * chassis.wheel_mm)
    return {
        "seed": int(random.integers(2**30)),
        "radius_mm": chassis.radius_mm,
        "nose_mm": make.nose_mm,
        "wheel_mm": [near(wheel_mm, 0.004), near(wheel_mm, 0.004)],
        "track_mm": near(chassis.track_mm, 0.02),
        "counts_per_turn": make.counts_per_turn,
        "motor_signs": [1, 1],
        "encoder_signs": [1, 1],
        "top_turns_s": [near(top_turns_s, make.motor_spread) for _ in range(2)],
        "friction": [near(chassis.friction, 2 * make.motor_spread) for _ in range(2)],
        "lag_s": make.lag_s,
        "slip": 0.002,  # Drawn anew for each wheel and move, as is the next for the track.
        "scrub": 0.01,
        "gyro_gain": near(make.gyro_sign, 0.01),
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


def board_files() -> dict[str, bytes]:
    sources = {path: files(_ON_BOARD) / f"{name}.py" for name, path in _PATHS.items()}
    return {
        path: link_module(source.read_text(encoding="utf-8"))[0]
        .replace(_ON_BOARD, _PACKAGE)
        .encode()
        for path, source in sources.items()
    } | {
        f"lib/XRPLib/{name}.py": f"from {_PACKAGE}.xrp import *".encode()
        for name in ("board", "encoded_motor", "imu", "rangefinder", "reflectance")
    }
