"""The twin's bodies: a move takes the time that the chassis promises, or more where it slips."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

from giveway.engine.bodies import MOVED, STANDS, Layout, Progress, Report
from giveway.engine.hidden import success_chance
from giveway.engine.state import NEVER, State
from giveway.jit import compiled

LEAST_CHANCE = 0.04  # A body is at most 25 times slower than it promises.


@dataclass(slots=True)
class _Body:
    cell: int = 0
    heading: int = 0
    permission: list[int] = field(default_factory=list)
    is_braking: bool = False
    straight_ms: int = 0  # Of the move under way.


class KinematicModel:
    """Bodies that never fail, on a simulated clock."""

    def __init__(self, layout: Layout, state: State) -> None:
        self._layout, self._state = layout, state
        self._has_slip = bool(state.rules[0].has_hidden_slip)
        self._bodies = [_Body() for _ in layout.times]
        self._now_ms = 0
        self._due_ms = [NEVER] * len(layout.times)  # When each next decides to brake, or stands.

    def place(self, poses: Mapping[int, tuple[int, int]]) -> None:
        for robot, (cell, heading) in poses.items():
            self._bodies[robot], self._due_ms[robot] = _Body(cell, heading), NEVER

    def grant(self, headings: Mapping[int, Sequence[int]]) -> None:
        for robot, added in headings.items():
            self._bodies[robot].permission += added
            if self._due_ms[robot] == NEVER:
                self._set_out(robot, self._layout.times[robot].stop_ms // 2)

    def recover(self, robots: Sequence[int]) -> None:
        raise AssertionError("the model's moves never fail")

    def wait(self, longest_ms: int, deadline: float | None) -> Progress:
        began_ms, due = self._now_ms, self._due_ms
        reports: list[Report] = []
        while not reports and (soonest := min(due)) <= began_ms + longest_ms:
            self._now_ms = soonest
            for robot in [robot for robot, due_ms in enumerate(due) if due_ms == soonest]:
                reports += self._reach(robot)
        if not reports:
            self._now_ms = began_ms + longest_ms
        return Progress(self._now_ms - began_ms, reports)

    def unreported_ms(self) -> int:
        return 0

    def state_dict(self) -> list[Any]:
        return [self._now_ms, self._due_ms, [astuple(body) for body in self._bodies]]

    def load_state_dict(self, saved: list[Any]) -> None:
        self._now_ms, self._due_ms, bodies = saved
        self._bodies = [_Body(*body) for body in bodies]

    def _set_out(self, robot: int, starting_ms: int) -> None:
        body, times, chance = self._bodies[robot], self._layout.times[robot], 1.0
        if self._has_slip and body.cell < len(self._state.moves):
            chance = max(LEAST_CHANCE, compiled(success_chance)(self._state, robot, body.cell))
        turning_ms = round(times.turning_ms(body.heading, body.permission[0]) / chance)
        body.heading, body.straight_ms = body.permission[0], round(times.cell_ms / chance)
        self._due_ms[robot] = self._now_ms + turning_ms + starting_ms + body.straight_ms

    def _reach(self, robot: int) -> list[Report]:
        """Roll through the next cell's middle if the way leads straight on, and else stop on it."""
        body, stop_ms = self._bodies[robot], self._layout.times[robot].stop_ms
        if not body.is_braking and body.permission[1:2] != [body.heading]:
            body.is_braking, self._due_ms[robot] = True, self._now_ms + stop_ms // 2
            return []
        reports = [Report(robot, MOVED, body.straight_ms)]
        body.cell = self._layout.neighbours[body.cell][body.permission.pop(0)]
        if body.permission:
            self._set_out(robot, stop_ms // 2 * body.is_braking)
        else:
            self._due_ms[robot] = NEVER
            reports.append(Report(robot, STANDS))
        body.is_braking = False
        return reports
