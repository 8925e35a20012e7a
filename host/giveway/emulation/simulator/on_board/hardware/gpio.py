"""`Pin`, `PWM` and `ADC`. A robot's module wires them to the body through these tables."""

from collections.abc import Callable
from typing import Any

from giveway.emulation.simulator.on_board.body import BODY

levels: "dict[Any, float]" = {}  # From 0 to 1. A PWM output's is its duty.
inputs: "dict[Any, Callable[[], float]]" = {}  # What the body applies to a pin, from 0 to 1.
listeners: "dict[Any, Callable[[], None]]" = {}  # Called when the firmware sets a pin.
irq_handlers: "dict[Any, Callable[[Any], None]]" = {}


def _set(name: Any, level: float) -> None:
    levels[name] = level
    if name in listeners:
        listeners[name]()


class Pin:
    IN, OUT, PULL_UP, PULL_DOWN, IRQ_RISING, IRQ_FALLING = range(6)
    board = None  # No optional pin is fitted.

    def __init__(self, name: Any, mode: int = IN, pull: Any = None, value: Any = None) -> None:
        self.name = name
        self.value(value)

    def init(self, mode: int, value: int = 0) -> None:
        _set(self.name, value)

    def value(self, level: "int | None" = None) -> int:
        if level is not None:
            _set(self.name, int(level))
        return int(inputs[self.name]() if self.name in inputs else levels.get(self.name, 0))

    def irq(self, handler: "Callable[[Any], None]", trigger: int, hard: bool = False) -> None:
        irq_handlers[self.name] = handler


class PWM:
    def __init__(self, pin: Pin, freq: int = 0, duty_u16: int = 0) -> None:
        self._name = pin.name

    def freq(self, hertz: int) -> None:
        pass

    def duty_u16(self, duty: int) -> None:
        _set(self._name, duty / 65535)


class ADC:
    def __init__(self, pin: Pin) -> None:
        self._name = pin.name

    def read_u16(self) -> int:
        BODY.access()
        return int(65535 * inputs[self._name]())
