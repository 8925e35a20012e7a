"""How each robot has spent the floor time."""

from dataclasses import dataclass, replace
from typing import Any, Self

from giveway.engine.execution.traffic import Traffic
from giveway.engine.records import columns
from giveway.engine.state import NOBODY, State
from giveway.worlds.names import robot_name

# What a robot is doing. A number from 0 up is the robot for which it waits.
WAITING, DRIVING, TURNING, LOADING, IDLE = -1, -2, -3, -4, -5
_NAMES = {DRIVING: "driving", TURNING: "turning", LOADING: "loading", IDLE: "idle"}


def activities_of(state: State, traffic: Traffic, watched: list[list[int]]) -> list[int]:
    """Return what each robot is doing. One that has chosen to wait has those that it `watched`."""
    graph, activities = traffic.graph, []
    tasks = columns(state.robots)[["is_loading", "goal", "is_done", "is_retired"]].tolist()
    for robot, (is_loading, goal, is_done, is_retired) in enumerate(tasks):
        if robot in traffic.moving:
            activities.append(DRIVING)
        elif graph.queues[robot]:
            activities.append(WAITING if graph.granted[robot] else graph.awaited(robot))
        elif is_loading or goal == NOBODY or is_done or is_retired:
            activities.append(LOADING if is_loading else IDLE)
        else:
            activities.append(watched[robot][0] if watched[robot] else WAITING)
    return activities


@dataclass
class TimeUse:
    """Totals over a whole run, without the returns to the starts."""

    activities: list[int]
    since_ms: list[int]
    totals_ms: list[dict[int, int]]  # For each robot, by activity.
    deliveries: int = 0
    moves: int = 0  # With the returns.
    first_move_ms: int | None = None
    last_move_ms: int = 0

    @classmethod
    def blank(cls, robots: int, floor_ms: int) -> Self:
        return cls([IDLE] * robots, [floor_ms] * robots, [{} for _ in range(robots)])

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        totals = [{int(key): ms for key, ms in own.items()} for own in fields["totals_ms"]]
        return replace(cls(**fields), totals_ms=totals)

    @property
    def floor_seconds(self) -> float:
        """From the first move to the last."""
        return max(0, self.last_move_ms - (self.first_move_ms or 0)) / 1000

    def begin(self, activities: list[int], floor_ms: int) -> None:
        """Take what each robot does from now on."""
        for robot, (activity, last) in enumerate(zip(activities, self.activities, strict=True)):
            if activity != last:
                totals = self.totals_ms[robot]
                totals[last] = totals.get(last, 0) + floor_ms - self.since_ms[robot]
                self.activities[robot], self.since_ms[robot] = activity, floor_ms
        if self.first_move_ms is None and DRIVING in activities:
            self.first_move_ms = floor_ms

    def count_move(self, robot: int, turning_ms: int, floor_ms: int) -> None:
        """Take a finished move, so much of which was a turn."""
        totals, self.last_move_ms = self.totals_ms[robot], floor_ms
        totals[DRIVING] = totals.get(DRIVING, 0) - turning_ms
        totals[TURNING] = totals.get(TURNING, 0) + turning_ms

    def seconds(self, robot: int, floor_ms: int) -> dict[str, Any]:
        """Return a robot's seconds by activity, and its waits by the robot that it waited for."""
        totals, now = self.totals_ms[robot].copy(), self.activities[robot]
        totals[now] = totals.get(now, 0) + floor_ms - self.since_ms[robot]
        waits = {other: ms for other, ms in sorted(totals.items()) if other >= WAITING and ms}
        return {name: totals.get(activity, 0) / 1000 for activity, name in _NAMES.items()} | {
            "waiting": sum(waits.values()) / 1000,
            "waiting_for": {robot_name(o): ms / 1000 for o, ms in waits.items() if o != WAITING},
        }
