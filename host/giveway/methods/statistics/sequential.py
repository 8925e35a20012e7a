"""Wald's sequential probability ratio test, for telling slipping wheels from a stuck robot.

Under the null hypothesis a move fails as often as moves on this floor usually do. Under the
alternative it all but always fails. Evidence is summed over a run of failures.
"""

import math

from giveway.jit import kernel

FALSE_ALARM_RATE = 1e-5
STUCK_THRESHOLD = math.log(1 / FALSE_ALARM_RATE)
_STUCK_FAILURE_RATE = 0.99


@kernel
def failure_evidence(failures: int, moves: int) -> float:
    """Return the log likelihood ratio of one more failure, after `failures` in `moves` moves."""
    return math.log(_STUCK_FAILURE_RATE * (moves + 2) / (failures + 1))


@kernel
def evidence_at_rate(failure_rate: float) -> float:
    """Return the same ratio, where moves are known to fail this often."""
    return math.log(_STUCK_FAILURE_RATE / failure_rate)
