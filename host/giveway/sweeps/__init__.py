"""Many runs at once, on all cores or on a Dask cluster, and the confidence in their means.

summaries = sweep([Spec(world, "cq", seed=seed) for seed in range(10)])
print(interval(summary["steps"] for summary in summaries))
"""

from giveway.sweeps.comparison import Standing, compare
from giveway.sweeps.contender_grid import Contender, contenders
from giveway.sweeps.intervals import Interval, interval
from giveway.sweeps.parallel import completed, run_jobs, sweep

__all__ = [
    "Contender",
    "Interval",
    "Standing",
    "compare",
    "completed",
    "contenders",
    "interval",
    "run_jobs",
    "sweep",
]
