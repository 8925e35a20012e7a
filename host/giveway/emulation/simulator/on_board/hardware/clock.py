"""MicroPython's `time` and `machine.Timer`, in simulated time."""

from collections.abc import Callable
from math import ceil

from giveway.emulation.simulator.on_board.body import BODY

_TICKS = 1 << 30  # Ticks wrap here, on a 32-bit chip.
_polled_us = 0

sleep_ms = BODY.sleep_ms


def sleep(seconds: float) -> None:
    sleep_ms(ceil(1000 * seconds))


def sleep_us(duration: int) -> None:
    sleep_ms(ceil(duration / 1000))


def ticks_ms() -> int:
    return BODY.ticks_ms() % _TICKS


def ticks_us() -> int:
    """Return the microseconds. Each call adds a few, so that a loop which polls them ends."""
    global _polled_us
    _polled_us += 5
    return (1000 * BODY.ticks_ms() + _polled_us) % _TICKS


def ticks_diff(later: int, earlier: int) -> int:
    return (later - earlier + _TICKS // 2) % _TICKS - _TICKS // 2


class Timer:
    def __init__(self, _id: int) -> None:
        self._stop: Callable[[], None] | None = None

    def init(self, callback: "Callable[[object], None]", period: int = 0, freq: int = 0) -> None:
        self.deinit()
        self._stop = BODY.every(period or 1000 / freq, callback)

    def deinit(self) -> None:
        if self._stop:
            self._stop()
        self._stop = None
