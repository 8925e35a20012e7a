"""A run's side of being watched: how long its slices are, and what it keeps for a console."""

import time
from collections import deque
from typing import Any, NamedTuple

from numpy.typing import NDArray

from giveway.engine.control import SLICE_S, Control
from giveway.engine.simulation import Slice

MOST_EDITS = 200_000  # Kept in memory, as evidence for a console that comes late.
RECENT_SLICES = 256
GLIMPSE_TICKS = 16
_WATCHED_S = 2.0


class Traced(NamedTuple):
    ticks: int  # Of the whole run, at the slice's end.
    progress: Slice


class TraceBuffer:
    """Only the run's thread writes here, and it never waits for a reader."""

    def __init__(self, control: Control, has_boards: bool) -> None:
        self.control = control
        self.ticks = 0
        self.edits: deque[tuple[int, NDArray[Any]]] = deque()  # With how many came before.
        self.recent: deque[Traced] = deque(maxlen=RECENT_SLICES)
        self.seen_at = -_WATCHED_S
        self._has_boards = has_boards
        self._edits_seen = 0
        self._brief_ticks = 1
        self._is_glimpse = False
        self._began = 0.0

    @property
    def is_all_traced(self) -> bool:
        return bool(self._has_boards or self.control.pace or self.control.mode != "running")

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self.seen_at < _WATCHED_S

    def open_slice(self, ticks: int, is_usual: bool) -> tuple[int, bool]:
        """Wait for the run's turn. Returns how many ticks to run, and whether to trace them."""
        is_watched = self.is_watched
        if is_usual and (is_watched or self._has_boards):
            ticks = min(ticks, self._brief_ticks)
        ticks = self.control.admit(ticks)
        self._began = time.monotonic()
        if self.is_all_traced:
            return ticks, True
        # Tracing all of a twin at full speed would slow it, and show no more.
        self._is_glimpse = is_watched and is_usual and not self._is_glimpse
        return (GLIMPSE_TICKS, True) if self._is_glimpse else (ticks, is_watched and not is_usual)

    def close_slice(self, progress: Slice) -> None:
        self.control.report(progress.ticks, len(progress.moves) > 0)
        if progress.ticks and not self._is_glimpse:
            rate = progress.ticks / max(1e-6, time.monotonic() - self._began)
            self._brief_ticks = max(1, min(int(rate * SLICE_S), 4 * self._brief_ticks))
        self.ticks += progress.ticks
        if len(progress.moves):
            self.recent.append(Traced(self.ticks, progress))
        if len(progress.edits):
            self.edits.append((self._edits_seen, progress.edits))
            self._edits_seen += len(progress.edits)
            while len(self.edits) > 1 and self._edits_seen - self.edits[1][0] > MOST_EDITS:
                self.edits.popleft()
