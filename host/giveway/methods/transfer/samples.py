"""A run's augmented states, counted by the other robot's offset, as samples to learn from."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.engine.grid import COLLISION_REWARD
from giveway.engine.guard import drop_claims, veto_conflicts
from giveway.engine.records import Ints, Records
from giveway.engine.setup import move_table
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import BLOCKED, NOBODY, Robot
from giveway.jit import compiled, kernel
from giveway.methods.line_of_sight import lines_of_sight
from giveway.worlds.floor import STEPS

REACH = 4  # How far a robot sees: twice as far as a conflict can come from.
SIDE = 2 * REACH + 1
MOVES = np.array([*STEPS, (0, 0)])  # Each action's x and y.

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Counts(NamedTuple):
    """How many of a floor's situations are of each kind.

    Arrays are by dy + REACH and dx + REACH, and some then by own action and by the other's.
    """

    states: Floats  # Pairs of cells that are in sight of each other.
    augmented: Floats  # Those of them that have an entry.
    costs: Floats  # By action: what those entries take off the local value, summed.
    cost_samples: Floats  # How many entries that sum is over.
    moves: Floats  # By both actions: the states in which neither leads into a wall.
    conflicts: Floats  # Those of them that are augmented, and that the guard would veto.


class Samples(NamedTuple):
    """Indices into an array of `Counts`, a row for each sample."""

    situations: NDArray[np.intp]
    is_dangerous: Flags


def count_situations(run: Trained, robots: Iterable[int]) -> Counts:
    """Count the situations of these robots, each with every other robot of the run."""
    spec, actions = run.spec, run.spec.actions
    moves = move_table(spec.world)[:, :actions].copy()
    in_sight = lines_of_sight(spec.world, REACH)
    in_sight[:, REACH, REACH] = False
    states, open_moves = _possible(spec, moves != BLOCKED, in_sight)
    by_action = (SIDE, SIDE, actions)
    counts = Counts(*map(np.zeros, [states.shape] * 2 + [by_action] * 2 + [open_moves.shape] * 2))
    positions, pair = np.array(spec.world.positions), Robot.zeros(2)
    floor = np.full((2, len(moves)), NOBODY, np.int32)
    for robot in robots:
        counts.states[:] += states * (spec.robots - 1)
        counts.moves[:] += open_moves * (spec.robots - 1)
        local = run.tables[robot].values
        for entry in run.tables[robot].entries:
            x, y = positions[entry.other_cell] - positions[entry.cell] + REACH
            if 0 <= x < SIDE and 0 <= y < SIDE and in_sight[entry.cell, y, x]:
                conflicts = np.zeros((actions, actions), np.bool_)
                cells = entry.cell, entry.other_cell
                compiled(_find_conflicts)(pair, floor, moves, cells, spec.may_exchange, conflicts)
                # The other actions' values differ for reasons that belong to this floor alone.
                is_risky = conflicts.any(axis=1)
                cost = np.clip(np.array(entry.values) - local[entry.cell], COLLISION_REWARD, 0)
                counts.augmented[y, x] += 1
                counts.costs[y, x] += cost * is_risky
                counts.cost_samples[y, x] += is_risky
                counts.conflicts[y, x] += conflicts
    return counts


def symmetrised(counts: Counts) -> Counts:
    """Add every rotation and reflection, so that what a corridor taught holds in any direction."""
    actions = counts.moves.shape[-1]
    return Counts(*(np.sum(list(_images(array, actions)), axis=0) for array in counts))


def balanced(total: Floats, dangerous: Floats, size: int, seed: int) -> Samples:
    """Draw as many dangerous samples as safe ones, in proportion to their counts, and shuffle."""
    draws = np.random.default_rng(seed)
    kinds = [array.ravel() for array in (dangerous, np.maximum(total - dangerous, 0))]
    drawn = [draws.choice(total.size, size // 2, p=kind / kind.sum()) for kind in kinds]
    order = draws.permutation(size // 2 * 2)
    situations = np.column_stack(np.unravel_index(np.concatenate(drawn)[order], total.shape))
    return Samples(situations, order < size // 2)


def all_situations(array: Floats) -> NDArray[np.intp]:
    """Return every index of an array, a row for each, in order."""
    return np.indices(array.shape).reshape(array.ndim, -1).T


def _possible(spec: Spec, is_open: Flags, in_sight: Flags) -> tuple[Floats, Floats]:
    """Count the pairs of cells in sight at each offset, and their moves that hit no wall."""
    world = spec.world
    moves = np.zeros((SIDE, SIDE, spec.actions, spec.actions))
    xs, ys = np.array(world.positions).T
    numbers = np.zeros((world.height, world.width), int)
    numbers[ys, xs] = range(len(xs))
    for y, x in np.ndindex(SIDE, SIDE):
        cells = in_sight[:, y, x]
        others = numbers[ys[cells] + y - REACH, xs[cells] + x - REACH]
        moves[y, x] = is_open[cells].T.astype(float) @ is_open[others]
    return in_sight.sum(axis=0, dtype=float), moves


def _images(array: Floats, actions: int) -> Iterator[Floats]:
    """Yield an array's eight rotations and reflections, with its actions turned to match."""
    moves = MOVES[:actions].tolist()
    for sx, sy, is_swapped in product((1, -1), (1, -1), (False, True)):
        image: NDArray[Any] = array[::sy, ::sx]
        turned = [[sx * x, sy * y] for x, y in moves]
        if is_swapped:
            image, turned = image.swapaxes(0, 1), [[y, x] for x, y in turned]
        for axis in range(2, array.ndim):
            image = image.take([turned.index(move) for move in moves], axis)
        yield image


@kernel
def _find_conflicts(
    pair: Records[Robot],
    floor: Ints,
    moves: Ints,
    cells: tuple[int, int],
    may_exchange: bool,
    conflicts: Flags,
) -> None:
    """Ask the guard about every two moves from these cells. `floor` is all NOBODY, and stays so."""
    occupants, claims = floor[0], floor[1]
    for index in range(2):
        pair[index].cell, pair[index].is_on_floor = cells[index], True
        occupants[cells[index]] = index
    for own in range(len(conflicts)):
        for other in range(len(conflicts)):
            pair[0].target, pair[1].target = moves[cells[0], own], moves[cells[1], other]
            if pair[0].target != BLOCKED and pair[1].target != BLOCKED:
                for index in range(2):
                    pair[index].is_vetoed = pair[index].is_held = False
                veto_conflicts(pair, occupants, claims, may_exchange)
                drop_claims(pair, claims)
                conflicts[own, other] = pair[0].is_vetoed
    occupants[cells[0]] = occupants[cells[1]] = NOBODY
