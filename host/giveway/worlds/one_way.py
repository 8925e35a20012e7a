"""Turns a one-way passage as it is typed, by its corners, into single moves, and back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from giveway.files.reading import KeyPath
from giveway.worlds.floor import Move, Position, WorldError
from giveway.worlds.names import cell_name


def moves_along(corners: Sequence[Position], subject: KeyPath = ()) -> Iterator[Move]:
    """Yield the moves that lead from each cell straight to the next."""
    for here, corner in pairwise(corners):
        if (here[0] == corner[0]) == (here[1] == corner[1]):
            raise WorldError(
                f"no straight line leads from {cell_name(here)} to {cell_name(corner)}.",
                "List the passage's first cell, each corner and its last cell, once each.",
                subject,
            )
        dx, dy = _direction((here, corner))
        while here != corner:
            origin, here = here, (here[0] + dx, here[1] + dy)
            yield origin, here


def passages(moves: Iterable[Move]) -> list[tuple[Position, ...]]:
    """Return the corners of passages that hold each of these moves once."""
    onward: dict[Position, list[Position]] = {}
    for origin, target in sorted(moves):
        onward.setdefault(origin, []).append(target)
    entered = {target for targets in onward.values() for target in targets}
    found = []
    for first in sorted(onward, key=entered.__contains__):
        while onward[first]:
            found.append(_follow(first, onward))
    return found


def _follow(first: Position, onward: dict[Position, list[Position]]) -> tuple[Position, ...]:
    """Take one passage out of `onward`, going straight wherever that is possible."""
    corners, ahead = [first], None
    while targets := onward.get(here := corners[-1]):
        target = ahead if ahead is not None and ahead in targets else targets[0]
        targets.remove(target)
        if target == ahead:
            corners.pop()
        corners.append(target)
        ahead = (2 * target[0] - here[0], 2 * target[1] - here[1])
    return tuple(corners)


def _direction(move: Move) -> Position:
    (x, y), (to_x, to_y) = move
    return (to_x > x) - (to_x < x), (to_y > y) - (to_y < y)
