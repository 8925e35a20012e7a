"""Finding the moves after which a robot could be caught, with no way out.

Entries are about one visitor each, and count on a way out that another visitor or a robot may
close. A visitor would then be held for good, so the host bars such moves.
"""

from collections.abc import Collection, Sequence
from functools import cache

from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED

HORIZON = 24  # Ticks.


class Traps:
    """The visitors' likeliest paths, walked without a pause, and the ways out that they leave."""

    def __init__(self, paths: Sequence[Sequence[int]]) -> None:
        self._paths = [path for path in paths if path]
        # For each cell: the last tick in which a visitor is on it.
        self._last_visits = {
            path[tick]: tick
            for tick in range(HORIZON + 1)
            for path in self._paths
            if tick < len(path)
        }

    def actions(self, ahead: Ints, cell: int, taken: Collection[int], exit_cell: int) -> list[int]:
        """List the actions that leave no way out, unless all are such.

        Robots that rest have `taken` some cells. On `exit_cell` this robot leaves the floor.
        """

        @cache
        def escapes(origin: int, target: int, tick: int) -> bool:
            if target == BLOCKED or (target != cell and target in taken):
                return False
            for path in self._paths:
                if tick < len(path) and (
                    path[tick] == target or (path[tick - 1], path[tick]) == (target, origin)
                ):
                    return False
            if target == exit_cell or self._last_visits.get(target, 0) <= tick:
                return True
            return any(escapes(target, onward, tick + 1) for onward in ahead[target].tolist())

        targets = ahead[cell].tolist()
        if not any(target in self._last_visits for target in targets):
            return []
        has_escape = [escapes(cell, target, 1) for target in targets]
        trapped = [
            a for a, to in enumerate(targets) if to in self._last_visits and not has_escape[a]
        ]
        return trapped if any(has_escape) else []
