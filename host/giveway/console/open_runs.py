"""The runs that one console has open."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from giveway.console.live_source import LiveSource
from giveway.console.source import Replay, Source
from giveway.errors import GivewayError, InputError
from giveway.reports.labels import distinct_labels
from giveway.runs.live.registry import Endpoint, endpoints
from giveway.runs.stopping import stop_live_runs

NO_PROCESS = -1
SCAN_EVERY_S = 0.2
MOST_REPLAY_ATTEMPTS = 15  # A run that was killed never closes its file.


class OpenRuns:
    """A list of live runs and replays. A live run that ends is replaced by its replay."""

    def __init__(self, process: int | None = None) -> None:
        """Scanning adds every new live run, or only those of one `process`."""
        self.sources: list[Source] = []
        self.latest = 0  # The index of the run that a page opens with.
        self._process = process
        self._attached: set[Endpoint] = set()
        self._replay_attempts: dict[int, int] = {}
        self._lock = threading.Lock()
        self._scanned_at = -SCAN_EVERY_S

    @classmethod
    def of(cls, paths: list[Path], process: int | None = None) -> "OpenRuns":
        """Open these run files, or else the live runs. A file still being written is live."""
        open_runs = cls(NO_PROCESS if paths else process)
        live = {endpoint.file: endpoint for endpoint in endpoints() if endpoint.file}
        for path in paths:
            endpoint = live.get(str(path.resolve()))
            open_runs.add(LiveSource(endpoint) if endpoint else Replay(path))
        if not paths:
            open_runs.scan()
        return open_runs

    @property
    def names(self) -> dict[int, str]:
        return dict(enumerate(distinct_labels(source.name for source in self.sources)))

    def add(self, source: Source) -> int:
        self.sources.append(source)
        return self.sources.index(source)

    def scan_in_background(self) -> None:
        """Scan in another thread, so that a run that does not answer holds up no page."""
        if not self._lock.locked():
            threading.Thread(target=self.scan, daemon=True).start()

    def scan(self) -> None:
        """Attach to new runs, and turn those that have ended into replays."""
        with self._lock:
            if time.monotonic() - self._scanned_at < SCAN_EVERY_S:
                return
            live = endpoints()
            for index, source in enumerate(self.sources):
                if isinstance(source, LiveSource) and source.endpoint not in live:
                    source.refresh()
                    if source.file and not source.is_live:
                        self._replace_with_replay(index, source.file)
            for endpoint in live:
                if endpoint not in self._attached and self._process in (None, endpoint.process):
                    with suppress(GivewayError):  # It has ended since, or is suspended.
                        self.latest = self.add(LiveSource(endpoint))
                        self._attached.add(endpoint)
            self._scanned_at = time.monotonic()

    def stop(self, index: int, cause: str) -> list[str]:
        """Stop the run at this index if it is live, and otherwise every run that has boards."""
        source = self.sources[index] if 0 <= index < len(self.sources) else None
        if isinstance(source, LiveSource) and source.is_live:
            source.client.stop(cause)
            return [source.name]
        return stop_live_runs(cause)

    def _replace_with_replay(self, index: int, file: Path) -> None:
        attempts = self._replay_attempts[index] = self._replay_attempts.get(index, 0) + 1
        if attempts <= MOST_REPLAY_ATTEMPTS:
            with suppress(InputError):  # Deleted since. What was seen of it stays.
                replay = Replay(file)
                if replay.run.status != "unfinished" or attempts == MOST_REPLAY_ATTEMPTS:
                    self.sources[index] = replay
