"""The input log: all that came into a run from outside, with which the twin can repeat it."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from giveway.engine.bodies import Bodies, Progress, Report

PAGE_ENTRIES = 2048

# An order is its name, episode, tick and arguments. The bodies' progress is the time that has
# passed, and then the numbers of each report.
Entry = list[Any]

ATTACH = "attach"  # Gives the robots other bodies, or none.
RESUME = "resume"  # Ends the orders between two slices.
BETWEEN_EPISODES = -1  # As an order's tick.
_SLICE_ENDED = -1  # As the time that has passed.


class InputLog:
    """Keeps entries in compressed pages, until a run file has them."""

    def __init__(self) -> None:
        self.has_open_orders = False  # No slice has begun since the last one.
        self._full_pages: list[tuple[int, bytes]] = []
        self._number = 0  # Of the page that is being filled.
        self._entries: list[Entry] = []

    def add(self, entry: Entry) -> None:
        if len(self._entries) == PAGE_ENTRIES:
            self._full_pages.append(self._open_page())
            self._number, self._entries = self._number + 1, []
        self._entries.append(entry)

    def pages(self) -> list[tuple[int, bytes]]:
        """Return the pages that have not been forgotten, by number. The last may still grow."""
        return [*self._full_pages, self._open_page()] if self._entries else []

    def forget_full_pages(self) -> None:
        self._full_pages = []

    def state_dict(self) -> list[Any]:
        return [self._number, self._entries, self.has_open_orders]

    def load_state_dict(self, saved: list[Any]) -> None:
        self._number, self._entries, self.has_open_orders = saved

    def _open_page(self) -> tuple[int, bytes]:
        return self._number, zlib.compress(
            json.dumps(self._entries, separators=(",", ":")).encode()
        )


class LoggedBodies:
    """Bodies whose progress goes into a log."""

    def __init__(self, bodies: Bodies, log: InputLog) -> None:
        self._bodies, self._log = bodies, log

    def place(self, poses: Mapping[int, tuple[int, int]]) -> None:
        self._bodies.place(poses)

    def grant(self, headings: Mapping[int, Sequence[int]]) -> None:
        self._bodies.grant(headings)

    def recover(self, robots: Sequence[int]) -> None:
        self._bodies.recover(robots)

    def wait(self, longest_ms: int, deadline: float | None) -> Progress | None:
        progress = self._bodies.wait(longest_ms, deadline)
        reports = chain.from_iterable(progress.reports if progress else ())
        self._log.add([progress.elapsed_ms if progress else _SLICE_ENDED, *reports])
        return progress

    def unreported_ms(self) -> int:
        return self._bodies.unreported_ms()


def logged_orders(pages: Iterable[bytes]) -> Iterator[tuple[str, list[Any]]]:
    """Yield the name and arguments of each order."""
    return ((entry[0], entry[3:]) for entry in entries_of(pages) if is_order(entry))


def entries_of(pages: Iterable[bytes]) -> Iterator[Entry]:
    for page in pages:
        yield from json.loads(zlib.decompress(page))


def is_order(entry: Entry) -> bool:
    return isinstance(entry[0], str)


def progress_of(entry: Entry) -> Progress | None:
    if entry[0] == _SLICE_ENDED:
        return None
    return Progress(entry[0], [Report(*entry[at : at + 3]) for at in range(1, len(entry), 3)])
