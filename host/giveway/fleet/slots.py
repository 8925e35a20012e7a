"""A robot's place in a fleet, and which board may fill it."""

from collections.abc import Sequence

from giveway.errors import InputError, RunError
from giveway.fleet.fleet_file import Board, read_fleet


def listed_with(board: Board) -> Sequence[Board]:
    """Return the boards that its fleet file lists now, or none if the file is invalid."""
    try:
        return read_fleet(board.origin.file).robots if board.origin else []
    except InputError:
        return []


class Slot:
    """Remembers which board is a given robot, and decides whether another may replace it."""

    def __init__(self, board: Board, all_slots: Sequence["Slot"] = ()) -> None:
        self.board = board
        self.id = board.id
        self._all_slots = all_slots
        self._has_been_filled = False

    def refresh(self) -> bool:
        """Read the fleet file again. Return whether it now names another board for this slot."""
        listed, place = listed_with(self.board), self.board.origin and self.board.origin.place
        if place is None or place >= len(listed):
            return False
        new = listed[place]
        is_new = new.id not in (None, self.board.id, *(slot.id for slot in self._all_slots))
        if is_new and new.link == self.board.link:
            self.board, self.id = new, new.id
        return self.board is new

    def belongs_to_another(self, unique_id: str) -> bool:
        known = (*(slot.id for slot in self._all_slots), *(b.id for b in listed_with(self.board)))
        return unique_id not in (self.id, self.board.id) and unique_id in known

    def admit(self, unique_id: str) -> None:
        """Accept the board that has answered, or raise.

        A board without motors may take over at a port. One that drives has to be named in the file.
        """
        if self.id not in (None, unique_id):
            if self.belongs_to_another(unique_id):
                raise RunError(
                    f"another robot, {unique_id}, has its port.", "Plug this one in again."
                )
            if self.board.chassis or not self._has_been_filled:
                raise RunError(
                    f"its port holds the board {unique_id}, and not {self.id}.",
                    "If that is its replacement, write the new id in the fleet file.",
                )
        self.id, self._has_been_filled = unique_id, True
