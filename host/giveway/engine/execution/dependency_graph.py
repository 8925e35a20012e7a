"""The action dependency graph (Hönig et al., 2019): bodies pass each cell in the order decided.

The guard lets no closed cycle of moves through, so some move can always be granted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from giveway.engine.bodies import Times
from giveway.engine.state import NOBODY


@dataclass(slots=True)
class Move:
    """A move that has been decided, and that the body has not finished."""

    cell: int  # Where it ends.
    heading: int
    is_delivery: bool = False


class DependencyGraph:
    """Each body's queue of moves, and for each cell the robots that are to pass it, in order."""

    def __init__(self, cells: Sequence[int], headings: Sequence[int]) -> None:
        self.cells = list(cells)  # The last that each body has reached, or NOBODY.
        self.headings = list(headings)  # With which it did so.
        self.queues: list[list[Move]] = [[] for _ in cells]
        self.granted = [0] * len(cells)  # The first so many moves of each queue.
        self._visits = {cell: [robot] for robot, cell in enumerate(cells) if cell != NOBODY}

    def last_cell(self, robot: int) -> int:
        return self.queues[robot][-1].cell if self.queues[robot] else self.cells[robot]

    def last_heading(self, robot: int) -> int:
        return self.queues[robot][-1].heading if self.queues[robot] else self.headings[robot]

    def granted_cells(self, robot: int) -> list[int]:
        return [move.cell for move in self.queues[robot][: self.granted[robot]]]

    def add(self, robot: int, cell: int, heading: int) -> None:
        self.queues[robot].append(Move(cell, heading))
        self._visits.setdefault(cell, []).append(robot)

    def awaited(self, robot: int) -> int:
        """Return who must clear the cell of a robot's first move that is not granted, or NOBODY."""
        cell = self.queues[robot][self.granted[robot]].cell
        earlier = [self.cells[robot], *self.granted_cells(robot)].count(cell)
        other = self._visits[cell][earlier]
        return NOBODY if other == robot else other

    def finish(self, robot: int) -> Move:
        """End a robot's first move, which clears the cell that it began in."""
        move, visits = self.queues[robot].pop(0), self._visits[self.cells[robot]]
        del visits[0]
        if not visits:
            del self._visits[self.cells[robot]]
        self.cells[robot], self.headings[robot] = move.cell, move.heading
        self.granted[robot] -= 1
        return move

    def expected_ms(self, times: Sequence[Times], first_ms: Sequence[int | None]) -> list[int]:
        """Return when each body is expected in its last cell, waits for others included.

        `first_ms` is what is left of each move that is under way.
        """
        graph = DependencyGraph.from_json(self.to_json())
        ready = [0] * len(times)
        cleared: dict[int, int] = {}
        is_rolling = [False] * len(times)
        while driving := [robot for robot, queue in enumerate(graph.queues) if queue]:
            for robot in driving:
                graph.granted[robot], own = 0, times[robot]
                if graph.awaited(robot) != NOBODY:
                    continue
                origin, heading = graph.cells[robot], graph.headings[robot]
                move = graph.finish(robot)
                turning_ms = own.turning_ms(heading, move.heading)
                if not is_rolling[robot] and (left_ms := first_ms[robot]) is not None:
                    ready[robot] = left_ms
                else:
                    set_out = cleared.get(move.cell, 0)
                    stops = turning_ms or set_out > ready[robot] or not is_rolling[robot]
                    ready[robot] = max(ready[robot], set_out) + own.cell_ms + turning_ms
                    ready[robot] += own.stop_ms if stops else 0
                cleared[origin], is_rolling[robot] = ready[robot], True
        return ready

    def to_json(self) -> list[Any]:
        queues = [[(m.cell, m.heading, m.is_delivery) for m in queue] for queue in self.queues]
        return [self.cells, self.headings, queues, self.granted, list(self._visits.items())]

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "DependencyGraph":
        cells, headings, queues, granted, visits = fields
        graph = cls(cells, headings)
        graph.queues = [[Move(*move) for move in queue] for queue in queues]
        graph.granted = list(granted)
        graph._visits = {cell: list(robots) for cell, robots in visits}
        return graph
