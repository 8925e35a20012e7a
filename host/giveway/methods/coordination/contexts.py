"""The pairs of cells on which two robots may coordinate: those within a distance, or in a list."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.files.reading import Location, read_text
from giveway.jit import kernel
from giveway.worlds import World
from giveway.worlds.floor import WorldError
from giveway.worlds.limits import MAX_WORLD_BYTES
from giveway.worlds.pursuit import Pursuit


class Contexts(NamedTuple):
    """A set of pairs of cells, as a sparse matrix in compressed rows."""

    starts: Ints  # For each cell, and one more: where its partners' cells begin.
    cells: Ints  # In ascending order for each cell.


@kernel
def is_context(contexts: Contexts, cell: int, other_cell: int) -> bool:
    low, end = contexts.starts[cell], contexts.starts[cell + 1]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if contexts.cells[middle] < other_cell:
            low = middle + 1
        else:
            high = middle
    return bool(low < end and contexts.cells[low] == other_cell)


def within(world: World, distance: int) -> Contexts:
    """Return the cells at most `distance` moves apart. In pursuit, add those near the prey."""
    count = len(world.positions)
    pairs = np.arange(count) * (count + 1)
    for _move in range(distance):
        cells, ends = np.divmod(pairs, count)
        onward = world.two_way_neighbours[ends]
        pairs = np.union1d(pairs, (cells[:, None] * count + onward)[onward >= 0])
    if isinstance(world, Pursuit):
        near = np.flatnonzero(world.prey_distances <= distance)
        pairs = np.union1d(pairs, near[:, None] * count + near)
    return _contexts(count, *np.divmod(pairs, count))


def listed(world: World, path: Path) -> Contexts:
    """Read pairs from a file with x1,y1,x2,y2 on each line. Either robot may be on either cell."""
    pairs = []
    for number, line in enumerate(read_text(path, MAX_WORLD_BYTES).splitlines(), 1):
        fields = re.findall(r"""[^\s,;()\[\]"]+""", line.partition("#")[0].lower())
        if fields and fields != ["x1", "y1", "x2", "y2"]:
            pairs.append(_pair(world, fields, Location(str(path), number)))
    if not pairs:
        raise Location(str(path)).error("it lists no cells.", "Write x1,y1,x2,y2 on each line.")
    return _contexts(len(world.positions), *np.array(pairs).T)


def _pair(world: World, fields: list[str], place: Location) -> tuple[int, int]:
    try:
        x1, y1, x2, y2 = map(int, fields)
        cells = world.cell((x1, y1)), world.cell((x2, y2))
    except WorldError as error:
        raise place.error(error.cause, "Look at the map with giveway show.") from None
    except ValueError:
        raise place.error(
            "this is not a pair of cells.", "Write four whole numbers: x1,y1,x2,y2."
        ) from None
    if cells[0] == cells[1]:
        raise place.error("two robots are never on one cell.", "Name two different cells.")
    return cells


def _contexts(count: int, cells: NDArray[np.int64], others: NDArray[np.int64]) -> Contexts:
    differ = cells != others
    pairs = np.union1d((cells * count + others)[differ], (others * count + cells)[differ])
    starts = np.searchsorted(pairs, np.arange(count + 1) * count)
    return Contexts(starts.astype(np.int32), (pairs % count).astype(np.int32))
