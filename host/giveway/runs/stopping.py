"""Stopping robots and this user's live runs, as `giveway stop` does."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.emergency_stop import CAUSES, Latched, clear_robots, stop_robots, unconfirmed
from giveway.fleet.fleet_file import Board
from giveway.runs.live.client import GoneError, order, stop_live_runs
from giveway.runs.live.registry import endpoints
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
            if endpoint.has_boards and order(endpoint, "status", 0)["mode"] in (
                "stopped",
                "paused",
            ):
                order(endpoint, "clear")
                if resume:
                    order(endpoint, "resume")
                runs.append(endpoint.title)
        except GoneError:
            pass
        except RunError as error:
            failures.append(error)
    return StopResult(robots, runs, failures)


def _failures(robots: Sequence[Latched]) -> list[RunError]:
    failure = unconfirmed(robots)
    return [failure] if failure else []
