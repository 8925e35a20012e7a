"""A robot of kind `pins`, wired as its chassis says."""

from typing import Any

from giveway_settings import SETTINGS  # type: ignore[import-not-found]

from giveway.emulation.simulator.on_board import senses
from giveway.emulation.simulator.on_board.body import BODY
from giveway.emulation.simulator.on_board.hardware import gpio

MODULES = {"machine": gpio}

_WIRING = SETTINGS["chassis"]
_PHASES = ((0, 0), (1, 0), (1, 1), (0, 1))
_counts = [0, 0]


def _power(pins: "list[Any]") -> float:
    first, second, *speed = (gpio.levels.get(pin, 0) for pin in pins)
    return (first - second) * (speed[0] if speed else 1)


def _drive() -> None:
    BODY.power(_power(_WIRING["left_motor"]), _power(_WIRING["right_motor"]))


def _send_edges(_duration: int) -> None:
    for wheel, (a, b) in enumerate((_WIRING["left_encoder"], _WIRING["right_encoder"])):
        count = BODY.counts(wheel)
        while _counts[wheel] != count:
            _counts[wheel] += 1 if count > _counts[wheel] else -1
            was_a = gpio.levels.get(a, 0)
            gpio.levels[a], gpio.levels[b] = _PHASES[_counts[wheel] % 4]
            gpio.irq_handlers[b if gpio.levels[a] == was_a else a](None)


def _wire_line_sensor(index: int, pin: Any) -> None:
    gpio.inputs[pin] = lambda: senses.floor()[index]


for _index, _pin in enumerate(_WIRING["line_sensors"]):
    _wire_line_sensor(_index, _pin)
for _motor in _WIRING["left_motor"], _WIRING["right_motor"]:
    gpio.listeners[_motor[-1]] = _drive  # The adapter sets this pin last.
BODY.after_step = _send_edges
