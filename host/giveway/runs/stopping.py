"""Stopping robots and this user's live runs, as `giveway stop` does."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.emergency_stop import CAUSES, Latched, clear_robots, stop_robots, unconfirmed
from giveway.fleet.fleet_file import Board
from giveway.runs.live.failures import GoneError
from giveway.runs.live.registry import Endpoint, endpoints
from giveway.runs.live.run_client import RunClient
from giveway_core import driving


class StopResult(NamedTuple):
    """What a stop or a clear did: the robots' states, the runs' titles, and what went wrong."""

    robots: list[Latched]
    runs: list[str]
    failures: list[RunError]


def stop(boards: Sequence[Board] = ()) -> StopResult:
    """Stop these robots, and this user's runs on this machine. Neither waits for the other."""
    with ThreadPoolExecutor(1) as pool:
        runs = pool.submit(stop_live_runs, CAUSES[driving.BY_COMMAND])
        robots = stop_robots(boards, driving.BY_COMMAND)
    try:
        return StopResult(robots, runs.result(), _failures(robots))
    except RunError as error:
        return StopResult(robots, [], [*_failures(robots), error])
    except OSError:  # The folder of live runs cannot be read, so it lists none.
        return StopResult(robots, [], _failures(robots))


def clear(boards: Sequence[Board] = (), resume: bool = False) -> StopResult:
    """Lift the stop. Runs stay paused, unless they are to `resume`."""
    robots = clear_robots(boards)
    runs, failures = [], _failures(robots)
    for endpoint in endpoints():
        try:
            with _client(endpoint) as client:
                if client.status().mode in _held_modes(endpoint):
                    client.clear()
                    if resume:
                        client.resume()
                    runs.append(endpoint.title)
        except GoneError:
            pass
        except RunError as error:
            failures.append(error)
    return StopResult(robots, runs, failures)


def stop_live_runs(cause: str) -> list[str]:
    """Stop this user's runs that have boards or serve jobs, all at once, and return their titles.

    Each is held until the stop is cleared. If any could not be stopped, the others still are, and a
    `RunError` names it.
    """
    running = [endpoint for endpoint in endpoints() if endpoint.is_fleet]
    with ThreadPoolExecutor(max(1, len(running))) as pool:
        stops = {endpoint: pool.submit(_client(endpoint).stop, cause) for endpoint in running}
    errors = {endpoint: outcome.exception() for endpoint, outcome in stops.items()}
    failures = [
        str(error)
        for endpoint, error in errors.items()
        if error and (not isinstance(error, GoneError) or endpoint in endpoints())
    ]
    if failures:
        raise RunError("\n".join(failures))
    return [endpoint.title for endpoint, error in errors.items() if not error]


def _client(endpoint: Endpoint) -> RunClient:
    return RunClient(endpoint.url, endpoint.token, endpoint.name, endpoint.stop_url)


def _held_modes(endpoint: Endpoint) -> tuple[str, ...]:
    """Return the modes that `clear` acts on. A simulation that is only paused is left alone."""
    return ("stopped", "paused") if endpoint.is_fleet else ("stopped",)


def _failures(robots: Sequence[Latched]) -> list[RunError]:
    failure = unconfirmed(robots)
    return [failure] if failure else []
