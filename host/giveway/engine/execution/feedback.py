"""What a method is told of the bodies, through `state.bodies`."""

from collections.abc import Iterable, Sequence

from giveway.engine.bodies import Layout, Times
from giveway.engine.execution.traffic import Finished, Traffic
from giveway.engine.records import columns
from giveway.engine.state import NEVER, NOBODY, State

_MOST_TIMED_MOVES = 8  # For each robot, waiting to be told to its learner.


class Feedback:
    """Keeps each body's cell and estimates current, and hands out its moves' times one by one."""

    def __init__(self, state: State, layout: Layout) -> None:
        self._state, self._times = state, layout.times
        self.timed_moves: list[list[list[int]]] = [[] for _ in layout.times]
        columns(state.bodies)[list(Times._fields)] = layout.times

    def note_cells(self, cells: Sequence[int]) -> None:
        """Take the bodies' cells. One that is off the world's floor has its robot's."""
        state = self._state
        columns(state.bodies)["cell"] = [
            cell if 0 <= cell < len(state.moves) else own
            for cell, own in zip(cells, columns(state.robots)["cell"], strict=True)
        ]

    def note_move(self, finished: Finished) -> None:
        robot, origin, move, _, straight_ms = finished
        if max(origin, move.cell) < len(self._state.moves):
            columns(self._state.bodies)["cell"][robot] = move.cell
            self.timed_moves[robot].append([origin, move.heading, straight_ms])
            del self.timed_moves[robot][:-_MOST_TIMED_MOVES]

    def begin_tick(self, asked: Iterable[int]) -> None:
        timed = columns(self._state.bodies)[
            ["timed_cell", "timed_action", "timed_ms", "promised_ms"]
        ]
        for robot in asked:
            if moves := self.timed_moves[robot]:
                timed[robot] = *moves.pop(0), self._times[robot].cell_ms

    def end_tick(self) -> None:
        columns(self._state.bodies)["timed_cell"] = NOBODY

    def estimate(self, traffic: Traffic, loaded_ms: Sequence[int], floor_ms: int) -> None:
        """Say with which heading each body will end its queue, and when it can go on."""
        bodies, robots = columns(self._state.bodies), columns(self._state.robots)
        bodies["heading"] = [traffic.graph.last_heading(robot) for robot in range(len(bodies))]
        bodies["ready_ms"] = traffic.expected_ms() + robots["load_ms"] * robots["is_loading"]
        for robot, done_ms in enumerate(loaded_ms):
            if done_ms != NEVER:
                bodies["ready_ms"][robot] = done_ms - floor_ms
