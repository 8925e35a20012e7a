"""The clock of the control loop. The simulator replaces this module with its own."""

import sys
from collections.abc import Callable
from time import sleep_ms, ticks_diff, ticks_ms

import machine

__all__ = ["every", "sleep_ms", "ticks_diff", "ticks_ms"]


def every(period_ms: int, callback: "Callable[[object], None]") -> "Callable[[], None]":
    """Start a periodic timer, and return the function that stops it, which must be kept."""
    timer = machine.Timer(0 if sys.platform == "esp32" else -1)
    timer.init(mode=machine.Timer.PERIODIC, period=period_ms, callback=callback)
    return timer.deinit
