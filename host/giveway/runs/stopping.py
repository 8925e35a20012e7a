"""`giveway stop` as a library call: it stops robots, and holds this user's live runs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from giveway.errors import RunError
from giveway.fleet.emergency_stop import CAUSES, Latched, clear_robots, stop_robots, unanswered
from giveway.fleet.fleet_file import Board
from giveway.runs.live.client import GoneError, order, stop_live_runs
from giveway.runs.live.registry import endpoints
from giveway_core import driving


class Halt(NamedTuple):
    robots: list[Latched]
    runs: list[str]
    failures: list[str]


def stop(boards: Sequence[Board] = ()) -> Halt:
    """Stop these robots, and this user's runs on this machine. Neither waits for the other."""
    with ThreadPoolExecutor(1) as pool:
        runs = pool.submit(stop_live_runs, CAUSES[driving.BY_COMMAND])
        robots = stop_robots(boards, driving.BY_COMMAND)
    try:
        return Halt(robots, runs.result(), unanswered(robots))
    except RunError as error:
        return Halt(robots, [], [*unanswered(robots), str(error)])


def clear(boards: Sequence[Board] = (), resume: bool = False) -> Halt:
    """Lift the stop. Runs stay paused, unless they are to `resume`."""
    robots = clear_robots(boards)
    runs, failures = [], unanswered(robots)
    for endpoint in endpoints():
        try:
            if endpoint.has_boards and order(endpoint, "pulse", 0)["mode"] in ("stopped", "paused"):
                order(endpoint, "clear")
                if resume:
                    order(endpoint, "resume")
                runs.append(endpoint.title)
        except GoneError:
            pass
        except RunError as error:
            failures.append(str(error))
    return Halt(robots, runs, failures)
