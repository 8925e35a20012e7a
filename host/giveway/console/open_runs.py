"""The runs that one console has open."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from giveway.console.attachment import Attachment
from giveway.console.source import Replay, Source
from giveway.errors import GivewayError, InputError
from giveway.runs.live.client import stop_live_runs
from giveway.runs.live.registry import Endpoint, endpoints

NO_PROCESS = -1
LOOK_EVERY_S = 0.2
CLOSING_LOOKS = 15  # A run that was killed never closes its file.


class OpenRuns:
    """A live run keeps its place when it ends and its file takes over."""

    def __init__(self, welcomes: int | None = None) -> None:
        """It takes in every new live run, or those of the process that it `welcomes`."""
        self.sources: list[Source] = []
        self.latest = 0  # The place of the run that a page opens with.
        self._welcomes = welcomes
        self._met: set[Endpoint] = set()
        self._closing: dict[int, int] = {}
        self._turn = threading.Lock()
        self._looked_at = -LOOK_EVERY_S

    @classmethod
    def of(cls, paths: list[Path], process: int | None = None) -> "OpenRuns":
        """With these run files, or else the live runs. A file still being written is live."""
        open_runs = cls(NO_PROCESS if paths else process)
        live = {endpoint.file: endpoint for endpoint in endpoints() if endpoint.file}
        for path in paths:
            endpoint = live.get(str(path.resolve()))
            open_runs.add(Attachment(endpoint) if endpoint else Replay(path))
        if not paths:
            open_runs.look_around()
        return open_runs

    @property
    def names(self) -> dict[int, str]:
        return {place: source.name for place, source in enumerate(self.sources)}

    def add(self, source: Source) -> int:
        self.sources.append(source)
        return self.sources.index(source)

    def glance_around(self) -> None:
        """Have `look_around` done meanwhile: a run that does not answer must hold up no page."""
        if not self._turn.locked():
            threading.Thread(target=self.look_around, daemon=True).start()

    def look_around(self) -> None:
        """Attach to new runs, and turn those that have ended into replays."""
        with self._turn:
            if time.monotonic() - self._looked_at < LOOK_EVERY_S:
                return
            live = endpoints()
            for place, source in enumerate(self.sources):
                if isinstance(source, Attachment) and source.endpoint not in live:
                    source.refresh()
                    if source.file and not source.is_live:
                        self._close(place, source.file)
            for endpoint in live:
                if endpoint not in self._met and self._welcomes in (None, endpoint.process):
                    with suppress(GivewayError):  # It has ended since, or is suspended.
                        self.latest = self.add(Attachment(endpoint))
                        self._met.add(endpoint)
            self._looked_at = time.monotonic()

    def stop(self, place: int, cause: str) -> list[str]:
        """Stop the run in this place if it is live, and otherwise every run that has boards."""
        source = self.sources[place] if 0 <= place < len(self.sources) else None
        if isinstance(source, Attachment) and source.is_live:
            source.order("stop", cause)
            return [source.name]
        return stop_live_runs(cause)

    def _close(self, place: int, file: Path) -> None:
        looks = self._closing[place] = self._closing.get(place, 0) + 1
        if looks <= CLOSING_LOOKS:
            with suppress(InputError):  # Deleted since. What was seen of it stays.
                replay = Replay(file)
                if replay.run.status != "unfinished" or looks == CLOSING_LOOKS:
                    self.sources[place] = replay
