"""Floor time in words: how long robots have driven, and on what each spent it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from giveway.runs.stored import StoredRun

ACTIVITIES = "driving", "turning", "loading", "waiting", "idle"
MOST_NAMED_ROBOTS = 3


class RobotTime(NamedTuple):
    shares: dict[str, float]  # By activity. They add up to 1.
    waited_for: str


def clock_time(seconds: float) -> str:
    """Format a duration as on a stopwatch: 0:07, 12:30 or 1:02:00."""
    hours, rest = divmod(int(seconds), 3600)
    return f"{hours}:{rest // 60:02}:{rest % 60:02}" if hours else f"{rest // 60}:{rest % 60:02}"


def latest_figures(run: StoredRun) -> dict[str, Any]:
    """Return a run's summary, or else the figures that a served run stored when it was closed."""
    return run.summary or dict(run.facts.get("figures", {}))


def robot_times(figures: Mapping[str, Any]) -> list[RobotTime]:
    """Return each robot's share of each activity, from a summary or a live run's figures."""
    found = []
    for seconds in figures.get("time_by_robot", ()):
        whole = sum(seconds[activity] for activity in ACTIVITIES) or 1
        longest = sorted(seconds["waiting_for"].items(), key=lambda item: -item[1])
        waits = (
            f"{name} ({wait:,.0f} s)" for name, wait in longest[:MOST_NAMED_ROBOTS] if wait >= 1
        )
        shares = {activity: seconds[activity] / whole for activity in ACTIVITIES}
        found.append(RobotTime(shares, ", ".join(waits)))
    return found
