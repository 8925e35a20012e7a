"""Multi-agent path finding, delivered as rows and augmented entries that need no clock."""

from giveway.planning.planner import find_paths, optimum, plan
from giveway.planning.policy import Policy, Table
from giveway.planning.problem import NoPlan, Problem
from giveway.planning.timing import Timing

__all__ = ["NoPlan", "Policy", "Problem", "Table", "Timing", "find_paths", "optimum", "plan"]
