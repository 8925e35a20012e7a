"""The latest events, for readers that never wait for the file or for the run."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from giveway.jobs.errors import EventsExpiredError
from giveway.jobs.models import Event
from giveway.jobs.store import KEPT_EVENTS


class EventLog:
    """Holds events as JSON, by consecutive numbers. Any thread may use it."""

    def __init__(self) -> None:
        self.last = 0
        self._texts: deque[str] = deque(maxlen=KEPT_EVENTS)
        self._subscribers: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def add(self, events: Iterable[tuple[int, str]]) -> None:
        with self._lock:
            for self.last, text in events:
                self._texts.append(text)
            for callback in self._subscribers:
                callback()

    def after(self, number: int, limit: int) -> list[Event]:
        with self._lock:
            unseen = self.last - number
            if not 0 <= unseen <= len(self._texts):
                raise EventsExpiredError(
                    f"The events after {number} are not kept: this run has those from "
                    f"{self.last - len(self._texts) + 1} to {self.last}.",
                    "Read the jobs and the robots again, and go on from the latest event.",
                )
            texts = list(islice(reversed(self._texts), max(0, unseen - limit), unseen))
        return list(map(Event.model_validate_json, reversed(texts)))

    @contextmanager
    def subscribe(self, callback: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._subscribers.append(callback)
        try:
            yield
        finally:
            with self._lock:
                self._subscribers.remove(callback)
