"""The Alvik's carrier board, which talks to the ESP32 as its stock firmware does."""

import struct
from math import pi
from typing import Any

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY
from giveway.emulation.simulator.on_board.hardware import esp32, gpio

_RESET, _IS_ON = 6, 13  # The ESP32's pins.
_VERSION = (1, 1, 1)
_VERSION_REPEATS = 9
_TOP_RPM, _WHEEL_MM, _TRACK_MM = 70, 34, 89
_NOTHING_AHEAD_MM = 3500


def _crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = crc >> 1 ^ (0x8C if crc & 1 else 0)
    return crc


_CRC_TABLE = bytes(map(_crc_of_byte, range(256)))


def _frame(payload: bytes) -> bytes:
    """Return a ucPack frame: "A", the length, the payload, "#" and a CRC-8."""
    crc = 0
    for byte in payload:
        crc = _CRC_TABLE[crc ^ byte]
    return b"A" + bytes((len(payload),)) + payload + bytes((ord("#"), crc))


def _packet(code: bytes, form: str, *values: float) -> bytes:
    return _frame(code + struct.pack("<" + form, *values))


# The firmware reads none of these, but they take their share of the UART and of the thread's time.
_SPEEDS = _packet(b"j", "2f", 0, 0)
_ODOMETRY = _packet(b"v", "2f", 0, 0) + _packet(b"z", "3f", 0, 0, 0)
_TOUCH = _packet(b"t", "B", 0) + _packet(b"m", "B", 0)
_COLOUR = _packet(b"c", "3h", 0, 0, 0)
_ORIENTATION = _packet(b"q", "3f", 0, 0, 0)


class _Carrier:
    def __init__(self) -> None:
        self.threads = esp32.Threads()
        self.uart = esp32.Uart(self.threads, self._obey)
        self._schedule = (
            (11, self._next_sensor),
            (20, self._motors),
            (101, self._acknowledgement),
            (11, self._imu),
            (1001, self._battery),
        )
        self.reset()

    def reset(self) -> None:
        BODY.power(0, 0)
        self._uptime_ms = self._sensor = 0
        self._versions_left = _VERSION_REPEATS
        self._zero = BODY.counted_turns(0), BODY.counted_turns(1)

    def step(self, duration: int) -> None:
        """Send what fell due in the last so many milliseconds, and let the ESP32 read it."""
        if gpio.levels.get(_RESET) and _is_on():
            before, self._uptime_ms = self._uptime_ms, self._uptime_ms + duration
            for period_ms, packets in self._schedule:
                if self._uptime_ms // period_ms > before // period_ms:
                    self.uart.receive(packets())
        self.threads.run(duration)

    def _obey(self, frame: bytes) -> None:
        payload = bytes(frame[2:-2])
        if _frame(payload) != frame or payload[:1] not in (b"J", b"V"):
            return
        left, right = struct.unpack("<2f", payload[1:])  # In rpm.
        if payload[:1] == b"V":  # In mm/s forwards, and degrees a second to the left.
            swing, rpm_per_mm_s = right * pi / 180 * _TRACK_MM / 2, 60 / (pi * _WHEEL_MM)
            left, right = (left - swing) * rpm_per_mm_s, (left + swing) * rpm_per_mm_s
        BODY.power(left / _TOP_RPM, right / _TOP_RPM)

    def _next_sensor(self) -> bytes:
        self._sensor = (self._sensor + 1) % 5
        if self._sensor == 0:
            return _packet(b"l", "3h", *(int(1023 * reading) for reading in senses.floor()))
        if self._sensor == 3:
            clearance = senses.clearance_mm()
            ahead = _NOTHING_AHEAD_MM if clearance is None else max(0, int(clearance))
            return _packet(b"f", "7h", *[ahead] * 7)
        return {1: _TOUCH, 2: _COLOUR, 4: _ORIENTATION}[self._sensor]

    def _motors(self) -> bytes:
        degrees = (360 * (BODY.counted_turns(wheel) - self._zero[wheel]) for wheel in (0, 1))
        return _SPEEDS + _packet(b"w", "2f", *degrees) + _ODOMETRY

    def _acknowledgement(self) -> bytes:
        self._versions_left -= 1
        version = _packet(b"~", "3B", *_VERSION) if self._versions_left >= 0 else b""
        return version + _packet(b"x", "B", 0)

    def _imu(self) -> bytes:
        return _packet(b"i", "6f", 0, 0, -1, 0, 0, BODY.rate)

    def _battery(self) -> bytes:
        return _packet(b"p", "f", -100 * senses.charge())  # Negative while it is not charging.


def _is_on() -> bool:
    return senses.charge() > 0


_CARRIER = _Carrier()


class _Machine:
    Pin = gpio.Pin
    I2C = None  # The library uses it only while the robot is switched off.

    def UART(self, _id: int, **_settings: Any) -> esp32.Uart:  # noqa: N802
        return _CARRIER.uart


gpio.inputs[_IS_ON] = _is_on
gpio.listeners[_RESET] = _CARRIER.reset
BODY.after_step = _CARRIER.step

MODULES = {"machine": _Machine(), "_thread": _CARRIER.threads, "time": _CARRIER.threads}
