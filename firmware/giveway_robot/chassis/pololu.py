"""The adapter for Pololu's 3pi+ 2040. Calibration finds the Hyper edition's reversed motors."""

from collections.abc import Sequence
from typing import Any

from pololu_3pi_2040_robot import robot  # type: ignore[import-not-found]

from giveway_robot.chassis.adapter import Adapter

_FULL_POWER = 6000
_FLAT_MILLIVOLTS, _FULL_MILLIVOLTS = 4000, 5400


class Chassis(Adapter):
    def __init__(self, settings: "dict[str, Any]") -> None:
        self._counts_per_turn = settings["counts_per_turn"]
        self._motors, self._encoders = robot.Motors(), robot.Encoders()
        self._lines, self._bumpers = robot.LineSensors(), robot.BumpSensors()
        self._bumpers.calibrate()
        self._battery = robot.Battery()
        imu = robot.IMU()
        imu.reset()
        imu.enable_default()
        self._gyro = imu.gyro
        self._rate = 0.0

    def drive(self, left: float, right: float) -> None:
        self._motors.set_speeds(_FULL_POWER * left, _FULL_POWER * right)

    def halt(self) -> None:
        self._motors.off()

    def wheels(self) -> "tuple[float, float]":
        left, right = self._encoders.get_counts()
        return left / self._counts_per_turn, right / self._counts_per_turn

    def turned(self, seconds: float) -> float:
        if self._gyro.data_ready():
            self._gyro.read()
            self._rate = self._gyro.last_reading_dps[2]
        return self._rate * seconds

    def floor(self) -> "Sequence[int]":
        readings: Sequence[int] = self._lines.read()
        return readings

    def is_bumped(self) -> bool:
        self._bumpers.read()
        return bool(self._bumpers.left_is_pressed() or self._bumpers.right_is_pressed())

    def battery(self) -> "float | None":
        millivolts: int = self._battery.get_level_millivolts()
        return (millivolts - _FLAT_MILLIVOLTS) / (_FULL_MILLIVOLTS - _FLAT_MILLIVOLTS)
