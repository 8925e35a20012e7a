"""The bodies' permissions: granting moves, following their progress, and recovering failures."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from giveway.engine.bodies import (
    LOST,
    MOVED,
    OBSTRUCTED,
    RECOVERED,
    STANDS,
    Bodies,
    BodyPose,
    Layout,
)
from giveway.engine.execution.dependency_graph import DependencyGraph, Move
from giveway.engine.execution.poses import Course, pose_of
from giveway.engine.state import MOST_GRANTED, NOBODY
from giveway.worlds.floor import NORTH


class Finished(NamedTuple):
    """A move that a body has made."""

    robot: int
    origin: int
    move: Move
    turning_ms: int  # As promised.
    straight_ms: int  # As measured.


class News(NamedTuple):
    elapsed_ms: int
    finished: list[Finished]


class Failures(NamedTuple):
    """What is left of some failures once the bodies have been brought back. Both are by robot."""

    obstacles: dict[int, int]  # The cell that it could not enter.
    lost: dict[int, list[int]]  # The cells that it may have gone on to.


class Traffic:
    """A body is granted a cell only when all before it are wholly inside their next cells.

    After a failure the others drive on as far as they can. Then the failed one is brought back,
    while nothing else moves.
    """

    def __init__(self, layout: Layout, bodies: Bodies, cells: Sequence[int]) -> None:
        self._layout, self.bodies = layout, bodies
        self.graph = DependencyGraph(cells, [NORTH] * len(cells))
        self.moving: set[int] = set()
        self.unplaced = {robot for robot, cell in enumerate(cells) if cell != NOBODY}
        self.lost: set[int] = set()  # Until it is placed again.
        self._now_ms = 0
        self._set_out_ms = [0] * len(cells)  # When each began its present move.
        self._halted: set[int] = set()  # It has failed, and gets no grant until all are recovered.
        self._failed: set[int] = set()  # Those of them that are not back yet.
        self._obstacles: dict[int, int] = {}
        self._courses = [Course(cell, NORTH, 0, []) for cell in cells]

    @property
    def is_interrupted(self) -> bool:
        return bool(self._halted)

    @property
    def is_still(self) -> bool:
        """Whether every body stands in a cell, but for those that are lost."""
        return not (self.moving or self._halted)

    def place(self) -> None:
        """Have the bodies put down that are not on their cells yet."""
        if self.unplaced:
            cells, headings = self.graph.cells, self.graph.headings
            self.bodies.place({r: (cells[r], headings[r]) for r in sorted(self.unplaced)})
            self.unplaced = set()

    def grant(self, barred: Collection[int]) -> None:
        """Grant every move whose cell is clear, and is not one of these."""
        self.place()
        graph, grants = self.graph, dict[int, list[int]]()
        for robot, queue in enumerate(graph.queues):
            while graph.granted[robot] < min(len(queue), MOST_GRANTED):
                move = queue[graph.granted[robot]]
                if graph.awaited(robot) != NOBODY or move.cell in barred or robot in self._halted:
                    break
                if not graph.granted[robot]:
                    self._set_out_ms[robot] = self._now_ms
                graph.granted[robot] += 1
                grants.setdefault(robot, []).append(move.heading)
        if grants:
            self.moving |= grants.keys()
            self._note_courses(grants)
            self.bodies.grant(grants)

    def wait(self, longest_ms: int, deadline: float | None) -> News | None:
        """Wait as `Bodies.wait` does, and take in the reports."""
        if not (progress := self.bodies.wait(longest_ms, deadline)):
            return None
        self._now_ms += progress.elapsed_ms
        graph, finished = self.graph, []
        for robot, event, ms in progress.reports:
            if event == MOVED:
                origin, heading = graph.cells[robot], graph.headings[robot]
                move, self._set_out_ms[robot] = graph.finish(robot), self._now_ms
                turning_ms = self._layout.times[robot].turning_ms(heading, move.heading)
                finished.append(Finished(robot, origin, move, turning_ms, ms))
                continue
            self.moving.discard(robot)
            if event == RECOVERED:
                self._failed.discard(robot)
            elif event != STANDS:
                self._halted.add(robot)
                self._failed.add(robot)
                if event == LOST:
                    self.abandon([robot])
                elif event == OBSTRUCTED and graph.granted[robot]:
                    self._obstacles[robot] = graph.queues[robot][0].cell
        self._note_courses(each.robot for each in finished)
        return News(progress.elapsed_ms, finished)

    def abandon(self, robots: Collection[int]) -> None:
        """Count these robots as lost if they have failed, so that nobody brings them back."""
        self.lost |= self._failed.intersection(robots)
        self._failed.difference_update(robots)

    def recover(self) -> Failures | None:
        """Have failed bodies brought back once all stand. When they are, say what is left."""
        graph = self.graph
        if self.moving or self._failed:
            if not self.moving:
                self.bodies.recover(sorted(self._failed))
            return None
        lost = {robot: graph.granted_cells(robot) for robot in sorted(self._halted & self.lost)}
        failures = Failures({r: c for r, c in self._obstacles.items() if r not in lost}, lost)
        for robot in self._halted:
            if graph.granted[robot]:
                graph.headings[robot], graph.granted[robot] = graph.queues[robot][0].heading, 0
        self._halted, self._obstacles = set(), {}
        self._note_courses()
        return failures

    def drop_moves(self) -> None:
        """Empty the queues, while all stand."""
        self.graph = DependencyGraph(self.graph.cells, self.graph.headings)
        self._note_courses()

    def replace(self, robot: int, cell: int, heading: int) -> None:
        """While all stand, give a body another cell, or none. It then has to be placed."""
        self.graph.cells[robot], self.graph.headings[robot] = cell, heading
        self.lost.discard(robot)
        self.unplaced.add(robot)
        self.drop_moves()

    def carry(self, cells: Sequence[int]) -> None:
        """Have the bodies carried to these cells, while all stand."""
        self.unplaced |= {r for r, cell in enumerate(cells) if cell != self.graph.cells[r]}
        self.graph.cells = list(cells)
        self.drop_moves()

    def expected_ms(self) -> list[int]:
        """Return how long each body is expected to need for its queue."""
        graph = self.graph
        left_ms = [
            max(0, self._set_out_ms[robot] - self._now_ms + self._move_ms(robot, heading, queue[0]))
            if graph.granted[robot]
            else None
            for robot, (heading, queue) in enumerate(zip(graph.headings, graph.queues, strict=True))
        ]
        return graph.expected_ms(self._layout.times, left_ms)

    def poses(self) -> list[BodyPose]:
        """Return where the bodies are, between cells by the time promised. Any thread may ask."""
        now_ms = self._now_ms + self.bodies.unreported_ms()
        courses = enumerate(self._courses)
        return [pose_of(self._layout, r, own, now_ms) for r, own in courses if own.cell != NOBODY]

    def state_dict(self) -> list[Any]:
        """What concerns failures is left out, since bodies that can fail are placed anew."""
        sets = sorted(self.moving), sorted(self.unplaced), sorted(self.lost)
        return [self.graph.to_json(), self._now_ms, self._set_out_ms, *sets]

    def load_state_dict(self, saved: list[Any]) -> None:
        graph, self._now_ms, self._set_out_ms, *sets = saved
        self.graph = DependencyGraph.from_json(graph)
        self.moving, self.unplaced, self.lost = map(set, sets)
        self._note_courses()

    def _move_ms(self, robot: int, heading: int, move: Move) -> int:
        times = self._layout.times[robot]
        turning_ms = times.turning_ms(heading, move.heading)
        return times.cell_ms + turning_ms + (times.stop_ms if turning_ms else 0)

    def _note_courses(self, robots: Iterable[int] | None = None) -> None:
        """Keep these robots' courses, or else all, in a form that other threads may read."""
        graph = self.graph
        for robot in range(len(graph.cells)) if robots is None else robots:
            granted = graph.queues[robot][: graph.granted[robot]]
            self._courses[robot] = Course(
                graph.cells[robot], graph.headings[robot], self._set_out_ms[robot], granted
            )
