"""The client's calls about the run itself. `giveway stop` loads only these, to start quickly."""

import json
from contextlib import suppress
from typing import Any, Self

from giveway.runs.live.failures import GoneError
from giveway.runs.live.messages import Instruction, RunStatus
from giveway.runs.live.transport import Transport

_STOP_RETRIES = 2


class RunClient:
    """Stops, pauses, paces and saves a run."""

    def __init__(
        self, url: str, token: str, name: str | None = None, stop_url: str | None = None
    ) -> None:
        """`name` stands for the run in error messages. Stops go to `stop_url`, if it is given."""
        self.url, self.token = url, token
        self.transport = Transport(url, token, name)
        self._stopper = Transport(stop_url or url, token, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.transport.close()

    def stop(self, cause: str | None = None) -> RunStatus:
        """Stop every robot at once, and hold the run until the stop is cleared."""
        for _ in range(_STOP_RETRIES):
            with suppress(GoneError):  # A flooded run drops connections that have sent nothing yet.
                return self._stop(cause)
        return self._stop(cause)

    def clear(self) -> RunStatus:
        """Lift the stop. The run stays paused."""
        return _status(self._call("POST", "/clear"))

    def status(self) -> RunStatus:
        return _status(self._call("GET", "/run"))

    def pause(self) -> RunStatus:
        return _status(self._call("POST", "/pause"))

    def resume(self) -> RunStatus:
        return _status(self._call("POST", "/resume"))

    def step(self) -> RunStatus:
        """Make one tick, and pause."""
        return _status(self._call("POST", "/step"))

    def confirm(self, number: int) -> RunStatus:
        """Confirm that the status's instruction with this number has been carried out."""
        return _status(self._call("POST", "/confirm", {"number": number}))

    def pace(self, ticks_a_second: float | None) -> RunStatus:
        """Make at most so many ticks a second, or with None run at full speed."""
        return _status(self._call("POST", "/pace", {"pace": ticks_a_second}))

    def save(self) -> str:
        """Save the run and the robots' tables, and return a sentence that says where."""
        return str(self._call("POST", "/save")["message"])

    def _stop(self, cause: str | None) -> RunStatus:
        with self._stopper.alone("POST", "/stop", {"cause": cause}) as response:
            return _status(json.load(response))

    def _call(self, method: str, path: str, body: object = None, **query: object) -> Any:
        return json.loads(self.transport.request(method, path, body, query))


def _status(fields: dict[str, Any]) -> RunStatus:
    fields["instruction"] = fields["instruction"] and Instruction(**fields["instruction"])
    return RunStatus(**fields)
