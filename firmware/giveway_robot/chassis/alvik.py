"""The adapter for Arduino's Alvik, whose carrier board drives the wheels and sends readings."""

from collections.abc import Sequence
from typing import Any

from arduino_alvik import ArduinoAlvik  # type: ignore[import-not-found]

from giveway_robot.chassis.adapter import Adapter
from giveway_robot.chassis.clock import sleep_ms

_TOP_RPM = 70


class Chassis(Adapter):
    def __init__(self, _settings: "dict[str, Any]") -> None:
        self._alvik = alvik = ArduinoAlvik()
        alvik.begin()
        while None in self.wheels() + alvik.get_gyros() + alvik.get_line_sensors():
            sleep_ms(20)

    def drive(self, left: float, right: float) -> None:
        self._alvik.set_wheels_speed(_TOP_RPM * left, _TOP_RPM * right)

    def halt(self) -> None:
        self._alvik.brake()  # `stop` would end the thread that reads the sensors.

    def wheels(self) -> "tuple[float, float]":
        alvik = self._alvik  # Its `get_wheels_position` converts each angle twice.
        return alvik.left_wheel.get_position("rev"), alvik.right_wheel.get_position("rev")

    def turned(self, seconds: float) -> float:
        rate: float = self._alvik.get_gyros()[2]
        return rate * seconds

    def floor(self) -> "Sequence[int]":
        readings: Sequence[int] = self._alvik.get_line_sensors()
        return readings

    def clearance_mm(self) -> "float | None":
        ahead: float | None = self._alvik.get_distance("mm")[2]
        return ahead

    def battery(self) -> "float | None":
        percent = self._alvik.get_battery_charge() if self._alvik.is_on() else 0
        return None if percent is None else percent / 100
