"""Keeping slow cells and slow robots from being taken for stuck robots."""

import numpy as np

from giveway.methods.pcq.costs.review import Review
from giveway.methods.pcq.monitor import Monitor, known_failure_rate
from giveway.methods.statistics.sequential import STUCK_THRESHOLD, evidence_at_rate

_MARGIN = 2  # Times are rough, so moves may take this many times as long as has been learned.
_USUAL_MOVES = 3  # A cell is beyond doubt after so many moves, if none was late.


def update_stuck_test(review: Review, monitor: Monitor) -> None:
    """Set how often moves are known to fail, and withdraw the verdicts that this explains.

    On a floor that has slow cells, any cell that is not beyond doubt may be as slow as the worst.
    """
    findings, moves = review.findings, review.moves
    monitor.failure_rates[:] = 0
    if times := [each.time for each in (*findings.slow_cells.values(), *findings.shared_zones)]:
        count = review.patches.cell_count
        is_doubted = np.bincount(moves.cells, minlength=count) < _USUAL_MOVES
        is_doubted[moves.cells[moves.stages > 0]] = True
        is_doubted[[cell for zone in findings.shared_zones for cell in zone.cells]] = True
        monitor.failure_rates[is_doubted] = 1 - 1 / (_MARGIN * max(times))
    for robot, status in enumerate(monitor.robots):
        finding = findings.slow_robots.get(robot)
        status.failure_rate = 1 - 1 / (_MARGIN * finding.time) if finding else 0
        rate = known_failure_rate(monitor, status, status.stuck_cell)
        is_explained = rate > 0 and status.longest_stuck * evidence_at_rate(rate) < STUCK_THRESHOLD
        if status.longest_stuck and is_explained and not status.is_stuck:
            monitor.fleet[0].stuck_findings -= status.stuck_findings
            status.stuck_findings = status.longest_stuck = 0
            status.was_ever_stuck = False
