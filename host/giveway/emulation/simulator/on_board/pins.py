"""Stands in for the `Pin`, `PWM` and `ADC` of a board that is wired as its chassis says."""

from collections.abc import Callable
from typing import Any

from giveway_settings import SETTINGS  # type: ignore[import-not-found]

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY, BUILD

_WIRING = SETTINGS["chassis"]
_PHASES = ((0, 0), (1, 0), (1, 1), (0, 1))
_levels: "dict[Any, float]" = {}
_handlers: "dict[Any, Callable[[Any], None]]" = {}
_counts = [0, 0]


class Pin:
    IN, OUT, PULL_UP, IRQ_RISING, IRQ_FALLING = range(5)

    def __init__(self, name: Any, mode: int = IN, pull: Any = None, value: int = 0) -> None:
        self.name = name

    def value(self, level: "int | None" = None) -> int:
        if level is not None:
            _levels[self.name] = int(level)
        return int(_levels.get(self.name, 0))

    def irq(self, handler: "Callable[[Any], None]", trigger: int, hard: bool = False) -> None:
        _handlers[self.name] = handler


class PWM:
    def __init__(self, pin: Pin, freq: int, duty_u16: int) -> None:
        self._name = pin.name

    def duty_u16(self, duty: int) -> None:
        _levels[self._name] = duty / 65535
        BODY.power(_power(_WIRING["left_motor"]), _power(_WIRING["right_motor"]))


class ADC:
    def __init__(self, pin: Pin) -> None:
        self._index = _WIRING["line_sensors"].index(pin.name)

    def read_u16(self) -> int:
        BODY.access()
        return int(65535 * senses.floor()[self._index])


def _power(pins: "list[Any]") -> float:
    first, second, *speed = (_levels.get(pin, 0) for pin in pins)
    return (first - second) * (speed[0] if speed else 1)


def _send_edges(_duration: int) -> None:
    for wheel, (a, b) in enumerate((_WIRING["left_encoder"], _WIRING["right_encoder"])):
        count = round(BODY.counted_turns(wheel) * BUILD["counts_per_turn"])
        while _counts[wheel] != count:
            _counts[wheel] += 1 if count > _counts[wheel] else -1
            was_a = _levels.get(a, 0)
            _levels[a], _levels[b] = _PHASES[_counts[wheel] % 4]
            _handlers[b if _levels[a] == was_a else a](None)


BODY.after_step = _send_edges
