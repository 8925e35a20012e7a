"""The clock of the control loop. The simulator replaces this module with its own."""

import gc
import sys
from collections.abc import Callable
from time import sleep_ms, ticks_diff, ticks_ms
from typing import Any

import machine

__all__ = ["collect_garbage", "every", "listen", "sleep_ms", "ticks_diff", "ticks_ms", "wait"]

collect_garbage = gc.collect


def wait(since: "Any", duration_ms: int) -> None:
    """Return so long after a moment."""
    # On an ESP32 a sleep of 1 to 10 ms spins while it holds the interpreter's lock, which
    # starves the thread that reads an Alvik's sensors. A sleep of 0 gives that thread a turn.
    while ticks_diff(ticks_ms(), since) < duration_ms:
        sleep_ms(0)


def listen(serve: "Callable[[int], bool]", timeout_ms: int) -> bool:
    """Spend at most so long serving the links. Return whether the host was heard."""
    return serve(timeout_ms)


def every(period_ms: int, callback: "Callable[[object], None]") -> "Callable[[], None]":
    """Start a periodic timer, and return the function that stops it, which must be kept."""
    timer = machine.Timer(0 if sys.platform == "esp32" else -1)
    timer.init(mode=machine.Timer.PERIODIC, period=period_ms, callback=callback)
    return timer.deinit
