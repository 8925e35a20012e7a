"""Running on saved tables with no host, for robots that find their own cell and their neighbours'.

    policy = Policy()
    action = policy.act(cell, {other_robot: its_cell})

Nothing learns here, and no guard vetoes a move. So `Policy` takes only tables that the host has
found to be safe.
"""

from array import array

from giveway_core.layout import (
    ACTIONS,
    ENTRY_WORDS,
    LEARNER,
    PLANNED,
    ROBOT_MASK,
    TAG,
    ZERO,
    first_entry,
    local_row,
)
from giveway_core.messages import CELL, FLAGS, FROZEN, MESSAGE_WORDS, REWARD, SEEN
from giveway_core.saving import STANDALONE_LEARNERS
from giveway_robot import storage
from giveway_robot.tables import RefusalError, Tables

NORTH, EAST, SOUTH, WEST, WAIT = range(5)

_PRIORITISED = 2  # The learner of pcq.


class Policy:
    """The newest saved tables. Raises `OSError` if none load, `ValueError` if they need a host."""

    def __init__(self) -> None:
        self._tick = array("H", bytes(2 * MESSAGE_WORDS))
        self._reply = array("H", bytes(2 * MESSAGE_WORDS))
        self._tables = Tables(self._tick, self._reply)
        try:
            self._tables.restore(0)
        except RefusalError:
            raise OSError("no saved tables can be loaded: finish a giveway run first") from None
        if reason := self._host_needed_because():
            raise ValueError("these tables need a host: " + reason)

    def _host_needed_because(self) -> "str | None":
        tables, save = self._tables, storage.newest()
        if tables.word(LEARNER) not in STANDALONE_LEARNERS:
            return "their method uses it in every tick. Train with pcq, cq, fcq or independent"
        if save and save.verdict:
            return None if save.verdict[0] == 1 else save.reason() or "they were never checked"
        if tables.word(LEARNER) == _PRIORITISED and self._is_planned():
            return (
                "an earlier giveway saved this plan, and it may be only the last stage. "
                "Save them again: giveway run WORLD --from FLEET.toml --on FLEET.toml --episodes 1"
            )
        return None

    def _is_planned(self) -> bool:
        """Whether pcq's tables hold a plan. Its moves have the value 0, and all others less."""
        tables = self._tables
        first, end = first_entry(tables.state, 0), first_entry(tables.state, tables.cells)
        entries = range(first, end, tables.word(ENTRY_WORDS))
        rows = range(local_row(tables.state, 0), first, tables.word(ACTIONS))
        return any(tables.word(entry + TAG) & PLANNED for entry in entries) or any(
            tables.word(row + move) == ZERO for row in rows for move in range(WAIT)
        )

    def watched(self, cell: int) -> "list[int]":
        """Return the robots whose cells matter on this one. Usually there are none."""
        tables = self._tables
        if not 0 <= cell < tables.cells:
            raise ValueError("no such cell: they count from 0, over the map's free cells")
        first, end = first_entry(tables.state, cell), first_entry(tables.state, cell + 1)
        entries = range(first, end, tables.word(ENTRY_WORDS))
        return sorted({tables.word(entry + TAG) & ROBOT_MASK for entry in entries})

    def act(self, cell: int, others: "dict[int, int]") -> int:
        """Return the action on `cell`, given other robots' cells by their numbers."""
        tick, words = self._tick, SEEN
        for robot in self.watched(cell):
            if robot in others:
                tick[words], tick[words + 1] = robot, others[robot]
                words += 2
        tick[FLAGS], tick[CELL], tick[REWARD] = FROZEN, cell, 0
        self._tables.step(self._tables.state, tick, words, self._reply)
        return self._reply[0]


def cell_number(rows: "list[str]", x: int, y: int) -> int:
    """Return the number of column `x` in row `y` of a map whose walls are `#`."""
    if x < 0 or y < 0 or rows[y][x] == "#":
        raise ValueError("that is not a free cell")
    before = "".join(rows[:y]) + rows[y][:x]
    return len(before) - before.count("#")
