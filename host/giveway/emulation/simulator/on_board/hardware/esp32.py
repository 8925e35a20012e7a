"""An ESP32's second thread, and the UART that it reads, under the port's rule for the GIL.

The thread runs at full speed only while the main thread has released the GIL. A sleep holds the
GIL for its last 10 ms, and then the thread gets only the few turns that the main thread's own code
gives it. The thread's work is counted in bytes that it can parse.
"""

import _thread
from collections.abc import Callable
from typing import Any

from giveway.emulation.simulator.on_board.body import BODY
from giveway.emulation.simulator.on_board.hardware import clock

_BYTES_PER_MS = 17
_STARVED_BYTES_PER_MS = 1.2  # Nine turns of 32 branches in a control period, 25 branches a byte.
_RECEIVE_BUFFER_BYTES = 256


class _Asleep(BaseException):
    """Unwinds the second thread when it sleeps."""


class Threads:
    """Stands in for `_thread` and `time`.

    The thread is resumed by calling its function again, so that the simulation is repeatable. That
    is exact for a polling loop which keeps nothing between its rounds, as the Alvik's is.
    """

    def __init__(self) -> None:
        self.allocate_lock = _thread.allocate_lock
        self.ticks_ms, self.ticks_diff = clock.ticks_ms, clock.ticks_diff
        self.allowance = 0  # The bytes that the thread has time for in this turn.
        self._function: Callable[[], None] | None = None
        self._is_running = False
        self._wakes_at = 0

    def stack_size(self, _size: int) -> None:
        pass

    def get_ident(self) -> int:
        return 2 if self._is_running else 1

    def start_new_thread(self, function: "Callable[..., None]", arguments: Any) -> None:
        self._function = lambda: function(*arguments)

    def sleep_ms(self, duration: int) -> None:
        if self._is_running:
            self._wakes_at = BODY.now_ms + duration
            raise _Asleep
        BODY.sleep_ms(duration)

    def run(self, duration: int) -> None:
        """Give the thread its share of so many milliseconds."""
        if self._function and BODY.now_ms >= self._wakes_at:
            rate = _STARVED_BYTES_PER_MS if BODY.is_gil_held else _BYTES_PER_MS
            self.allowance, self._is_running = round(rate * duration), True
            try:
                self._function()
                self._function = None
            except _Asleep:
                pass
            finally:
                self._is_running = False


class Uart:
    """The thread empties the receive buffer, parses what it took, and only then comes back."""

    def __init__(self, threads: Threads, transmit: "Callable[[bytes], None]") -> None:
        self.write = transmit
        self._threads = threads
        self._received = self._taken = b""

    def receive(self, data: bytes) -> None:
        """Accept bytes from the wire. Those that do not fit are lost."""
        self._received = (self._received + data)[:_RECEIVE_BUFFER_BYTES]

    def any(self) -> int:
        if len(self._taken) < self._threads.allowance:
            self._taken, self._received = self._taken + self._received, b""
        return min(len(self._taken), self._threads.allowance)

    def read(self, count: int) -> bytes:
        data, self._taken = self._taken[:count], self._taken[count:]
        self._threads.allowance -= len(data)
        return data

    def readinto(self, buffer: bytearray) -> None:
        data = self.read(min(len(buffer), self.any()))
        buffer[: len(data)] = data
