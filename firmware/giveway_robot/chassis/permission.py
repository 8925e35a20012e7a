"""The moves that a robot may make, and the times of those that it has made."""

from giveway_core.driving import COUNT_MASK, HEADINGS_SHIFT, MOST_MOVES, MOVES_SHIFT


class Permission:
    """A queue of headings, which the host renews while the robot drives."""

    def __init__(self) -> None:
        self.headings: list[int] = []  # The move under way comes first.
        self.finished = 0
        self.times_ms: list[int] = []  # Of the moves that the host has not counted yet.

    def renew(self, word: int, firm: int, may_extend: bool) -> None:
        """Take the host's permission in place of this one, but keep the first `firm` moves."""
        headings, times_ms = self.headings, self.times_ms
        uncounted = (self.finished - word) & COUNT_MASK
        while len(times_ms) > uncounted:
            times_ms.pop(0)
        moves = min(word >> MOVES_SHIFT & COUNT_MASK, MOST_MOVES)
        while len(headings) > max(firm, moves - uncounted):
            headings.pop()
        if may_extend and uncounted == len(times_ms):
            for move in range(uncounted + len(headings), moves):
                headings.append(word >> HEADINGS_SHIFT + 2 * move & 3)

    def finish(self, time_ms: float) -> None:
        self.headings.pop(0)
        self.times_ms.append(max(1, min(int(time_ms), 0xFFFF)))
        self.finished = (self.finished + 1) & COUNT_MASK
