"""Testing whether a robot is slower than the others, or has become so."""

import numpy as np

from giveway.methods.pcq.costs.findings import Finding
from giveway.methods.pcq.costs.moves import Moves, Usual
from giveway.methods.pcq.costs.recovery import recovery, weigh
from giveway.methods.pcq.costs.review import Review
from giveway.methods.statistics import log_rank
from giveway.methods.statistics.log_rank import Numbers

_LEAST_Z_SCORE = 3  # For an exact test to be worth making.
# A window must have so many of a robot's cells, or those of most of its moves. Less may be a patch.
_LEAST_CELLS, _MOST_MOVES = 12, 0.75


def review_robots(review: Review) -> None:
    """Clear the robots that have recovered, and add those that are significantly slow."""
    for robot in sorted(review.findings.slow_robots):
        _clear_if_recovered(review, robot)
    while _find_robot(review):
        pass


def _of_usual_robots(review: Review) -> Moves:
    moves = review.usual_moves
    return moves.where(~np.isin(moves.robots, list(review.findings.slow_robots)))


def _clear_if_recovered(review: Review, robot: int) -> None:
    findings, others = review.findings, _of_usual_robots(review)
    fleet = Usual.of(others.stages, np.zeros_like(others.robots), 1)
    usual = Usual._make(np.repeat(column, review.robots) for column in fleet)
    moves = review.usual_moves.where(review.usual_moves.robots == robot)
    if found := recovery(moves, weigh(review, [findings.slow_robots[robot]], moves, usual)):
        del findings.slow_robots[robot]
        findings.robot_rows[robot] = int(found.moves.rows[0])
        review.record("robot recovered", found.moves, found.p_value)


def _find_robot(review: Review) -> bool:
    """Compare each robot with the others in each window, and add the most significant one."""
    everyone, starts, tests = _of_usual_robots(review), review.window_starts(), []
    for first_row in starts:
        moves = everyone.where(everyone.rows >= first_row)
        counts = np.bincount(moves.robots, minlength=review.robots)
        sums = np.bincount(moves.robots, moves.z_scores(np.zeros_like(moves.robots)), review.robots)
        spread = np.sqrt(counts * (1 - counts / max(counts.sum(), 1)))
        for robot in np.flatnonzero((sums > _LEAST_Z_SCORE * spread) & (spread > 0)).tolist():
            ever = everyone.cells[everyone.robots == robot]
            tests.append((_p_value(moves, robot, ever), first_row, robot))
    if not tests or not review.is_significant(min(tests)[0] * review.robots * len(starts)):
        return False
    p_value, first_row, robot = min(tests)
    findings = review.findings
    findings.slow_robots[robot] = Finding(**review.finding(p_value))
    findings.robot_rows[robot] = max(first_row, findings.robot_rows.get(robot, 0))
    findings.discoveries += 1
    tested = everyone.where((everyone.robots == robot) & (everyone.rows >= first_row))
    review.record("slow robot", tested, p_value)
    return True


def _p_value(moves: Moves, robot: int, cells_ever: Numbers) -> float:
    """Test a robot in two ways, so that slow cells which are yet to be found cannot mislead.

    One compares it with the others on the same cells. The other needs no common cells, and takes
    only its quickest cells, which make up a quarter of its moves.
    """
    is_own = moves.robots == robot
    p_value = log_rank.p_value(moves.cells, moves.stages, is_own)
    cells, places = np.unique(moves.cells[is_own], return_inverse=True)
    if len(cells) >= _LEAST_CELLS or np.isin(cells_ever, cells).mean() >= _MOST_MOVES:
        means = np.bincount(places, moves.stages[is_own]) / np.bincount(places)
        used = ~is_own | np.isin(moves.cells, cells[means <= np.quantile(means[places], 0.25)])
        strata = np.zeros(used.sum(), np.intp)
        p_value = min(p_value, log_rank.p_value(strata, moves.stages[used], is_own[used]))
    return min(1.0, 2 * p_value)
