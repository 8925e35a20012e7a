"""Stands in for `arduino_alvik`. Its getters give what the carrier board last sent."""

import time
from typing import Any

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY, PARAMETERS

_TOP_RPM = 70
_MOTORS_MS, _SENSORS_MS = 20, 55
_UNITS_MM = {"mm": 1, "cm": 10, "m": 1000}
_PER_TURN = {"rev": 1, "deg": 360}


class _Wheel:
    turns: "float | None" = None

    def get_position(self, unit: str = "deg") -> "float | None":
        return None if self.turns is None else self.turns * _PER_TURN[unit]


class ArduinoAlvik:
    def __init__(self) -> None:
        self.left_wheel, self.right_wheel = _Wheel(), _Wheel()
        self._gyros: Any = (None, None, None)
        self._lines: Any = (None, None, None)
        self._clearance: float | None = None
        self._motors_due = self._sensors_due = 0

    def begin(self) -> int:
        for frame in range(15):
            print("\033[2K\033[1G", end="\r")
            print(" " * frame + "\U0001f40d \U0001f916", end="")
            BODY.sleep_ms(200)
        time.sleep(PARAMETERS["start_up_s"])
        BODY.after_step = self._receive
        return 0

    def is_on(self) -> bool:
        return True

    def set_wheels_speed(self, left_speed: float, right_speed: float) -> None:
        BODY.power(left_speed / _TOP_RPM, right_speed / _TOP_RPM)

    def brake(self) -> None:
        BODY.power(0, 0)

    def get_gyros(self) -> Any:
        return self._gyros

    def get_line_sensors(self) -> Any:
        if BODY.mishap in ("lifted", "broken"):  # Simulated time stands still while it waits.
            self._read_lines()
        return self._lines

    def get_distance(self, unit: str = "cm") -> Any:
        ahead = self._clearance
        return (None if ahead is None else ahead / _UNITS_MM[unit],) * 5

    def get_battery_charge(self) -> int:
        return round(100 * senses.charge())

    def _read_lines(self) -> None:
        self._lines = tuple(int(1023 * reading) for reading in senses.floor())

    def _receive(self, _duration: int) -> None:
        self._gyros = 0.0, 0.0, BODY.rate
        if BODY.now_ms >= self._motors_due:
            self._motors_due = BODY.now_ms + _MOTORS_MS
            self.left_wheel.turns = BODY.counted_turns(0)
            self.right_wheel.turns = BODY.counted_turns(1)
        if BODY.now_ms >= self._sensors_due and BODY.mishap != "broken":
            self._sensors_due = BODY.now_ms + _SENSORS_MS
            self._read_lines()
            clearance = senses.clearance_mm()
            self._clearance = 3500 if clearance is None else max(0, clearance)
