"""The typed client of a run's API, for users' programs. It loads neither NumPy nor FastAPI."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from giveway.errors import RunError
from giveway.files.text import quoted
from giveway.jobs.models import Cell, Event, Job, JobState, RobotStatus
from giveway.runs.live.failures import GoneError
from giveway.runs.live.run_client import RunClient

Position = Sequence[int]
_POLL_S = 0.1


class Client(RunClient):
    """A method for each request. A refusal raises a `GivewayError` with its cause and remedy.

    Threads may share a client.
    """

    def add_job(
        self,
        drop: Position | str,
        *,
        pick: Position | str | None = None,
        robot: str | None = None,
        priority: int = 0,
        id: str | None = None,
    ) -> Job:
        """Have a robot go to `drop`, by way of `pick`. With an `id`, a repeat adds no other job."""
        body = {"id": id, "pick": pick, "drop": drop, "robot": robot, "priority": priority}
        return Job.model_validate(self._call("POST", "/jobs", body))

    def job(self, id: str) -> Job:
        return Job.model_validate(self._call("GET", f"/jobs/{_segment(id)}"))

    def jobs(self, *states: JobState, after: int = 0, limit: int | None = None) -> list[Job]:
        """Return the jobs by `number`: all, or those in some states, or so many after a number."""
        listed = self._call("GET", "/jobs", state=states, after=after, limit=limit)
        return list(map(Job.model_validate, listed))

    def cancel(self, id: str) -> Job:
        """Cancel a job. If it has been picked up, its robot takes the load back."""
        return Job.model_validate(self._call("DELETE", f"/jobs/{_segment(id)}"))

    def wait(self, id: str, timeout_s: float = math.inf) -> Job:
        """Return a job once it is done, cancelled or failed."""
        deadline = time.monotonic() + timeout_s
        while not (job := self.job(id)).has_ended:
            if time.monotonic() >= deadline:
                cause = f"Job {quoted(id)} is still {job.state} after {timeout_s:g} s."
                raise RunError(cause, job.reason or "")
            time.sleep(_POLL_S)
        return job

    def robots(self) -> list[RobotStatus]:
        return list(map(RobotStatus.model_validate, self._call("GET", "/robots")))

    def retire(self, letter: str, reason: str | None = None) -> RobotStatus:
        """Take a robot out of service where it stands. Its cells stay reserved."""
        return self._order(letter, "retire", {"reason": reason})

    def remove(self, letter: str) -> RobotStatus:
        """Confirm that a retired robot has been lifted off the floor, which frees its cells."""
        return self._order(letter, "remove", None)

    def restore(self, letter: str, cell: Position | None = None) -> RobotStatus:
        """Put a robot back in service: on a free cell, or by default where it was retired."""
        return self._order(letter, "restore", {"cell": cell})

    def closed_cells(self) -> list[Cell]:
        return self._cells("GET", "/cells", None)

    def close_cells(self, cells: Iterable[Position]) -> list[Cell]:
        """Let no robot enter these cells, and return all that are closed."""
        return self._cells("POST", "/cells/close", {"cells": list(cells)})

    def open_cells(self, cells: Iterable[Position]) -> list[Cell]:
        """Open these cells again, and return all that are still closed."""
        return self._cells("POST", "/cells/open", {"cells": list(cells)})

    def see_visitor(self, index: int, cell: Position | None) -> None:
        """Say on which cell a visitor is now, or with None that it is out of sight."""
        self.transport.request("PUT", f"/visitors/{_segment(index)}", {"cell": cell})

    def events(self, after: int | None = None) -> Iterator[Event]:
        """Return the events from this call on, or after a number. They end when the run does."""
        latest = self.status().last_event
        return self._events(latest if after is None else after)

    def _events(self, seen: int) -> Iterator[Event]:
        """Yield the events after one. A stream that breaks is opened again where it broke."""
        while True:
            is_open = False
            try:
                with self.transport.alone("GET", "/events", {"after": seen}) as stream:
                    is_open = True
                    for line in stream:
                        if line.startswith(b"data:") and line.endswith(b"\n"):
                            event = Event.model_validate_json(line[5:])
                            seen = event.number
                            yield event
            except GoneError:
                if not is_open:
                    return

    def _order(self, letter: str, name: str, body: object) -> RobotStatus:
        path = f"/robots/{_segment(letter)}/{name}"
        return RobotStatus.model_validate(self._call("POST", path, body))

    def _cells(self, method: str, path: str, body: object) -> list[Cell]:
        return [(x, y) for x, y in self._call(method, path, body)["cells"]]


def _segment(name: object) -> str:
    """Escape a name for a path. An empty one would leave the path of another request."""
    return quote(str(name) or " ", safe="", errors="replace")
