"""Choosing which free robot takes which queued job."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from giveway.jobs.travel import Travel


class FreeRobot(NamedTuple):
    letter: str
    cell: int
    ready_s: float  # Until it has reached that cell.
    move_s: float  # For a move of the usual kind.


class Candidate(NamedTuple):
    """A queued job that can be done."""

    first_cell: int
    last_cell: int
    urgency: int
    for_robot: str | None


def assign(
    robots: Sequence[FreeRobot], jobs: Sequence[Candidate], travel: Travel
) -> list[tuple[int, int]]:
    """Pair robots with the most urgent jobs, at the least expected time. Return their indices.

    A job's own length counts only as far as a robot is slower than the quickest, or long jobs
    would always be put off.
    """
    move_s = np.array([[robot.move_s] for robot in robots])
    firsts = [job.first_cell for job in jobs]
    lengths = np.array([travel.lengths_from(robot.cell)[firsts] for robot in robots])
    seconds = np.array([[robot.ready_s] for robot in robots]) + move_s * lengths
    if np.ptp(move_s):
        carried = [travel.lengths_from(job.first_cell)[job.last_cell] for job in jobs]
        seconds += (move_s - move_s.min()) * np.array(carried)
    is_allowed = np.isfinite(seconds)
    is_allowed &= [[job.for_robot in (None, robot.letter) for job in jobs] for robot in robots]
    if not is_allowed.any():
        return []
    # One rank of urgency outweighs any sum of times. Of equal jobs, the one listed first is taken.
    ranks = np.unique([job.urgency for job in jobs], return_inverse=True)[1] + 1
    weight = len(robots) * (seconds[is_allowed].max() + 1)
    costs = seconds - weight * ranks + 1e-3 * np.arange(len(jobs)) / len(jobs)
    pairs = zip(*linear_sum_assignment(np.where(is_allowed, costs, 0)), strict=True)
    return [(int(robot), int(job)) for robot, job in pairs if is_allowed[robot, job]]
