"""The 3pi+ 2040's RP2040, as Pololu's library sees it."""

from typing import Any

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY
from giveway.emulation.simulator.on_board.hardware import clock, gpio, i2c, pio

_LEFT_REVERSE, _RIGHT_REVERSE = 11, 10
_LINE_EMITTERS, _BUMP_EMITTERS = 26, 23
_BATTERY = 26  # It shares its pin with the line sensors' emitters.
_BATTERY_FULL_SCALE_MILLIVOLTS = 11 * 3300
_PWM_COMPARE, _PWM_TOP = 0x40050098, 0x4005009C  # Of slice 7, which drives both motors.
_ENCODER_PINS = (12, 8)  # The first of each wheel's two.
_SENSOR_BITS = (6, 5, 4, 3, 2, 1, 0)  # The five line sensors and the two bumpers, left first.
_DARK_US, _BUMPER_FREE_US, _BUMPER_PRESSED_US = 1024, 400, 900


class _Memory:
    def __init__(self) -> None:
        self._words: dict[int, int] = {}

    def __setitem__(self, address: int, word: int) -> None:
        self._words[address] = word
        if address == _PWM_COMPARE:
            period = self._words[_PWM_TOP] + 1
            left = (word >> 16) / period * (-1 if gpio.levels[_LEFT_REVERSE] else 1)
            right = (word & 0xFFFF) / period * (-1 if gpio.levels[_RIGHT_REVERSE] else 1)
            BODY.power(left, right)


class _Encoder(pio.StateMachine):
    def __init__(self, wheel: int) -> None:
        self._wheel = wheel

    def put(self, _request: int) -> None:
        BODY.access()

    def get(self, buffer: Any) -> None:
        buffer[0] = -BODY.counts(self._wheel)


class _InfraredSensors(pio.StateMachine):
    """Times how long each sensor's capacitor takes to discharge, which is longer in the dark."""

    def __init__(self) -> None:
        self._fifo: list[int] = []

    def active(self, is_on: int) -> None:
        """Queue a word for each pin that falls: the pins' levels, and the microseconds left."""
        if not is_on:
            return
        BODY.access()
        times = [_DARK_US] * len(_SENSOR_BITS)
        if gpio.levels.get(_LINE_EMITTERS):
            times[:5] = [max(1, int(_DARK_US * reading)) for reading in senses.floor()]
        if gpio.levels.get(_BUMP_EMITTERS):
            times[5:] = [_BUMPER_PRESSED_US if senses.is_touching() else _BUMPER_FREE_US] * 2
        pins = 0x7F
        for time_us, bit in sorted((times[at], bit) for at, bit in enumerate(_SENSOR_BITS)):
            if time_us < _DARK_US:
                pins ^= 1 << bit
                self._fifo.append(pins << 16 | _DARK_US - time_us)
        self._fifo.append(0xFFFFFFFF)

    def rx_fifo(self) -> int:
        return len(self._fifo)

    def get(self) -> int:
        return self._fifo.pop(0)


def _state_machine(_id: int, _program: Any, in_base: gpio.Pin, **_options: Any) -> pio.StateMachine:
    if in_base.name in _ENCODER_PINS:
        return _Encoder(_ENCODER_PINS.index(in_base.name))
    return _InfraredSensors()


def _battery_level() -> float:
    if gpio.levels.get(_LINE_EMITTERS):
        return 1
    return senses.battery_millivolts() / _BATTERY_FULL_SCALE_MILLIVOLTS


class _Machine:
    Pin, PWM, ADC, I2C = gpio.Pin, gpio.PWM, gpio.ADC, i2c.I2C
    SPI = mem16 = None  # They are imported, but only the display and the LEDs use them.
    mem32 = _Memory()

    def freq(self) -> int:
        return 125_000_000


gpio.inputs[_BATTERY] = _battery_level

MODULES = {"machine": _Machine(), "rp2": pio.Rp2(_state_machine), "time": clock, "utime": clock}
