"""Multi-agent path finding, delivered as rows and augmented entries that need no clock."""

from giveway.planning.planner import find_paths, optimum, plan
from giveway.planning.policy import Policy, Table
from giveway.planning.problem import NoPlan, Problem

__all__ = ["NoPlan", "Policy", "Problem", "Table", "find_paths", "optimum", "plan"]
