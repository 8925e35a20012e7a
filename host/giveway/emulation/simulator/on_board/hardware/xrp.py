"""The XRP's RP2350 controller, as XRPLib sees it."""

from typing import Any

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY
from giveway.emulation.simulator.on_board.hardware import clock, gpio, i2c, pio

_MIRRORED = (-1, 1)  # The left motor and its encoder face the other way.
_POWERED = 0.4  # Of the ADC's range. XRPLib's threshold is 0.3.


class _Encoder(pio.StateMachine):
    def __init__(self, index: int, _program: Any, in_base: gpio.Pin) -> None:
        self._wheel, self._zero = index, 0

    def exec(self, _instruction: Any) -> None:
        self._zero = BODY.counts(self._wheel)  # XRPLib's only instruction clears the count.

    def get(self) -> int:
        BODY.access()
        return _MIRRORED[self._wheel] * (BODY.counts(self._wheel) - self._zero) & 0xFFFFFFFF


class _Machine:
    Pin, PWM, ADC, I2C, Timer = gpio.Pin, gpio.PWM, gpio.ADC, i2c.I2C, clock.Timer

    def time_pulse_us(self, _pin: gpio.Pin, _level: int, timeout_us: int) -> int:
        return senses.await_echo(timeout_us) or -1

    def disable_irq(self) -> int:
        return 0  # Simulated timers never interrupt running code.

    def enable_irq(self, _state: int) -> None:
        pass


class _Sys:
    class implementation:  # noqa: N801
        _machine = "SparkFun XRP Controller with RP2350"


class _Neopixel:
    NeoPixel = None


def _drive() -> None:
    left_1, left_2, right_1, right_2 = (gpio.levels.get(pin, 0) for pin in _MOTOR_PINS)
    BODY.power(_MIRRORED[0] * (left_2 - left_1), _MIRRORED[1] * (right_2 - right_1))


_MOTOR_PINS = "MOTOR_L_IN_1", "MOTOR_L_IN_2", "MOTOR_R_IN_1", "MOTOR_R_IN_2"
gpio.listeners["MOTOR_L_IN_2"] = gpio.listeners["MOTOR_R_IN_2"] = _drive  # XRPLib sets them last.
gpio.inputs["LINE_L"] = lambda: senses.floor()[0]
gpio.inputs["LINE_R"] = lambda: senses.floor()[1]
gpio.inputs["BOARD_VIN_MEASURE"] = lambda: _POWERED if senses.charge() else 0

MODULES = {
    "machine": _Machine(),
    "neopixel": _Neopixel,
    "rp2": pio.Rp2(_Encoder),
    "sys": _Sys,
    "time": clock,
}
