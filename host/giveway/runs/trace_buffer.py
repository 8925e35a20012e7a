"""Choosing the length of a run's slices, and keeping their traces and edits for a console."""

import time
from collections import deque
from typing import Any, NamedTuple

from numpy.typing import NDArray

from giveway.engine.control import SLICE_S, Control
from giveway.engine.simulation import Slice

MOST_EDITS = 200_000  # Kept in memory, as evidence for a console that comes late.
RECENT_SLICES = 256
SAMPLE_TICKS = 16
_WATCHED_S = 2.0
_RECORDED_FACTOR = 4  # A recorded run's slices last so many times a watched one's.


class Traced(NamedTuple):
    """A traced slice, without its edits."""

    ticks: int  # Of the whole run, at the slice's end.
    progress: Slice


class TraceBuffer:
    """A run's latest traces and edits. Only its thread writes here, and never waits for readers."""

    def __init__(self, control: Control, has_boards: bool) -> None:
        self.control = control
        self.ticks = 0
        self.edits: deque[tuple[int, NDArray[Any]]] = deque()  # With how many came before.
        self.recent: deque[Traced] = deque(maxlen=RECENT_SLICES)
        self.seen_at = -_WATCHED_S
        self._has_boards = has_boards
        self._edits_seen = 0
        self._brief_ticks = 1
        self._is_sample = self._is_admitted = False
        self._began = 0.0

    @property
    def is_all_traced(self) -> bool:
        return bool(self._has_boards or self.control.pace or self.control.mode != "running")

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self.seen_at < _WATCHED_S

    def open_slice(self, ticks: int, is_usual: bool, is_recorded: bool) -> tuple[int, bool]:
        """Wait until the run may go on. Return how many ticks to run, and whether to trace them.

        A slice of the usual length is shortened, so that consoles and checkpoints keep up.
        """
        is_watched = self.is_watched
        if is_usual and (is_watched or self._has_boards):
            ticks = min(ticks, self._brief_ticks)
        elif is_usual and is_recorded:
            ticks = min(ticks, _RECORDED_FACTOR * self._brief_ticks)
        ticks = self.control.admit(ticks)
        self._began, self._is_admitted = time.monotonic(), ticks > 0
        if self.is_all_traced or not ticks:
            return ticks, True
        # Tracing all of a twin at full speed would slow it, and show no more.
        self._is_sample = is_watched and is_usual and not self._is_sample
        return (SAMPLE_TICKS, True) if self._is_sample else (ticks, is_watched and not is_usual)

    def close_slice(self, progress: Slice) -> None:
        """Keep what the slice did, and learn from its speed how long the next should be."""
        if self._is_admitted:
            self.control.report(progress.ticks, len(progress.moves) > 0)
        if progress.ticks and not self._is_sample:
            rate = progress.ticks / max(1e-6, time.monotonic() - self._began)
            self._brief_ticks = max(1, min(int(rate * SLICE_S), 4 * self._brief_ticks))
        self.ticks += progress.ticks
        if len(progress.moves):
            self.recent.append(
                Traced(self.ticks, progress._replace(edits=progress.edits[:0].copy()))
            )
        if len(progress.edits):
            self.edits.append((self._edits_seen, progress.edits))
            self._edits_seen += len(progress.edits)
            while len(self.edits) > 1 and self._edits_seen - self.edits[1][0] > MOST_EDITS:
                self.edits.popleft()
