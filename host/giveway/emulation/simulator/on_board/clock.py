"""Takes the place of the firmware's `clock`, and keeps the board in step with the room.

The room lets the board run until a moment of simulated time. There the board says where its body
has been, and serves its links while time stands still.
"""

import json
import select
import struct
from collections.abc import Callable
from typing import Any

import machine  # type: ignore[import-not-found]
import usocket  # type: ignore[import-not-found]  # The simulated radios have replaced `socket`.

from giveway.emulation.simulator.on_board.body import BODY, PARAMETERS

_HUNG_MS = 150  # Firmware that is this far past its moment has stopped listening.
_LINK_CHECK_MS = 50  # In real time, for what a radio has read but not yet handed on.


class Clock:
    def __init__(self) -> None:
        self.ticks_ms, self.sleep_ms, self.wait = BODY.ticks_ms, BODY.sleep_ms, BODY.wait
        self.collect_garbage = BODY.collect_garbage
        self._room: Any = None
        self._until_ms = 0
        self._is_answer_due = False

    def ticks_diff(self, later: int, earlier: int) -> int:
        return later - earlier

    def every(self, period_ms: int, callback: "Callable[[object], None]") -> "Callable[[], None]":
        """Start the firmware's timer. For as long as that runs, the room waits for this board."""
        stop_timer = BODY.every(period_ms, callback)
        stop_watching = BODY.every(_HUNG_MS, self._keep_in_step)
        self._room = usocket.socket(usocket.AF_UNIX, usocket.SOCK_STREAM)
        self._room.connect(struct.pack("H108s", usocket.AF_UNIX, PARAMETERS["room"].encode()))
        self._until_ms, self._is_answer_due = BODY.ticks_ms(), False
        self._poller: Any = select.poll()
        sources = [self._room, 0]
        if hasattr(machine, "UART"):  # The board has a simulated radio.
            sources.append(machine.UART.transceiver.descriptor)
        for source in sources:
            self._poller.register(source, select.POLLIN)

        def stop() -> None:
            stop_timer()
            stop_watching()
            self._room.close()

        return stop

    def listen(self, serve: "Callable[[int], bool]", timeout_ms: int) -> bool:
        """Let time pass, and serve the links once it has to stand still."""
        if timeout_ms:
            BODY.sleep_ms(0)
            BODY.wait(BODY.ticks_ms(), min(timeout_ms, self._until_ms - BODY.ticks_ms()))
        is_heard = False
        while BODY.ticks_ms() >= self._until_ms:
            self._answer(bool(timeout_ms))
            ready = self._poller.poll(_LINK_CHECK_MS)
            if len(ready) == 1 and ready[0][0] is self._room:
                self._receive()
            else:
                while serve(0):
                    is_heard, timeout_ms = True, 0
        return is_heard

    def _keep_in_step(self, _timer: object) -> None:
        while BODY.now_ms >= self._until_ms + _HUNG_MS:
            self._answer(False)
            self._receive()

    def _answer(self, is_idle: bool) -> None:
        if self._is_answer_due:
            self._is_answer_due = False
            self._room.sendall(json.dumps([is_idle, BODY.take_path()]) + "\n")

    def _receive(self) -> None:
        line = b""
        while not line.endswith(b"\n"):
            chunk = self._room.recv(512)
            if not chunk:
                raise SystemExit  # The room has gone.
            line += chunk
        since_ms, until_ms, BODY.circles, changes = json.loads(line)
        if "pose" in changes:
            BODY.epoch_ms = self._until_ms - since_ms
        if changes:
            BODY.change(changes)
        self._until_ms, self._is_answer_due = BODY.epoch_ms + until_ms, True


CLOCK = Clock()
