"""Carries bytes one way between two file descriptors, without ever blocking the bridge."""

import asyncio
import os
from collections.abc import Callable

_CHUNK_BYTES = 4096
_STALL_S = 1.0


class Relay:
    """Hands what `source` yields to `on_data`, and writes what `send` is given to `sink`.

    A slow reader holds the source back. One that has stopped reading loses bytes, as it would
    on a board's USB port.
    """

    def __init__(self, source: int, sink: int, on_data: Callable[[bytes], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._source = source
        self._sink = sink
        self._on_data = on_data
        self._backlog = b""
        self._stall: asyncio.TimerHandle | None = None
        self._sink_has_stalled = False
        os.set_blocking(source, False)
        os.set_blocking(sink, False)
        self._loop.add_reader(source, self._read)

    def send(self, data: bytes) -> None:
        self._backlog += data
        self._write()

    def close(self) -> None:
        self._stop_waiting()
        self._loop.remove_reader(self._source)

    def _read(self) -> None:
        self._on_data(os.read(self._source, _CHUNK_BYTES))

    def _write(self) -> None:
        try:
            written = os.write(self._sink, self._backlog)
        except BlockingIOError:
            written = 0
        except BrokenPipeError:
            written = len(self._backlog)
        if written:
            self._backlog = self._backlog[written:]
            self._sink_has_stalled = False
            self._stop_waiting()
        if self._sink_has_stalled:
            self._backlog = b""
        elif self._backlog and not self._stall:
            self._loop.remove_reader(self._source)
            self._loop.add_writer(self._sink, self._write)
            self._stall = self._loop.call_later(_STALL_S, self._give_up)

    def _give_up(self) -> None:
        self._sink_has_stalled = True
        self._backlog = b""
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        if self._stall:
            self._stall.cancel()
            self._stall = None
            self._loop.remove_writer(self._sink)
            self._loop.add_reader(self._source, self._read)
