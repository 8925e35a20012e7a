"""Testing whether cells are slow.

A scan statistic looks for a patch, and a window of time, in which moves took longer than the same
robots' moves elsewhere. Only in and beside such a patch are single cells tested.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from giveway.methods.pcq.costs.findings import SlowCell
from giveway.methods.pcq.costs.moves import Floats
from giveway.methods.pcq.costs.recovery import recovery, weigh
from giveway.methods.pcq.costs.review import Review, neighbour_level
from giveway.methods.statistics.log_rank import Numbers

# A robot that has just become slow is late everywhere, so a patch must also stand out from the
# moves that were made since it first delayed one.
_CONCURRENT_SIGNIFICANCE = 0.01
_CUTS = (0.0, 1.5)  # A candidate is a patch of cells whose z-scores are above one of these.
_SHORT_PATH = 24  # Cells.
_MOST_CANDIDATES = 12  # That get an exact test in one scan.


class Candidate(NamedTuple):
    promise: float  # A rough score, for ranking.
    cells: tuple[int, ...]
    first_row: int
    log_choices: float


def review_cells(review: Review) -> None:
    """Clear the cells that have recovered, and add those that are significantly slow."""
    _clear_recovered(review)
    while _extend_patches(review) or _find_patch(review):
        pass
    _list_untested(review)


def _clear_recovered(review: Review) -> None:
    findings = review.findings
    for patch in review.patches.of(findings.slow_cells):
        moves = review.moves_in(patch)
        cells = [findings.slow_cells[cell] for cell in patch]
        ratios = weigh(review, cells, moves, review.usual)
        if any(cell.trial_rounds for cell in cells) and not findings.is_due(cells):
            continue  # Moves may have been quick only because the robots took turns.
        for cell in np.unique(moves.cells[ratios > 0]).tolist():
            is_here = moves.cells == cell
            if found := recovery(moves.where(is_here), ratios[is_here]):
                del findings.slow_cells[cell]
                findings.cell_rows[cell] = int(found.moves.rows[0])
                review.record("recovered", found.moves, found.p_value, [cell])


def _extend_patches(review: Review) -> bool:
    return _test_cells(review, _rim_rows(review))


def _rim_rows(review: Review) -> dict[int, int]:
    """Return the cells beside slow ones, each with the row from which its neighbour was slow."""
    findings, rows = review.findings, dict[int, int]()
    for cell in sorted(findings.slow_cells, key=lambda cell: findings.cell_rows.get(cell, 0)):
        rows |= dict.fromkeys(review.patches.beside(cell), findings.cell_rows.get(cell, 0))
    return {cell: row for cell, row in rows.items() if cell not in findings.slow_cells}


def _test_cells(review: Review, first_rows: Mapping[int, int]) -> bool:
    """Test each of these cells, from its row on, against all others. Return whether any is slow."""
    moves, findings = review.usual_moves, review.findings
    starts = np.full(review.patches.cell_count, review.row)
    starts[list(first_rows)] = list(first_rows.values())
    is_doubted = moves.rows >= starts[moves.cells]
    p_values = {}
    for cell in np.unique(moves.cells[is_doubted & review.usual.is_late(moves)]).tolist():
        is_here = is_doubted & (moves.cells == cell)
        p_value = moves.p_value(is_here, ~is_doubted)
        if p_value <= neighbour_level(int(is_here.sum())):
            p_values[cell] = p_value
    if p_values:
        tested = moves.where(is_doubted & review.patches.mask(p_values)[moves.cells])
        for cell, p_value in p_values.items():
            findings.slow_cells[cell] = SlowCell(**review.finding(p_value))
            findings.cell_rows[cell] = max(first_rows[cell], findings.cell_rows.get(cell, 0))
        review.refresh()
        review.record("slow", tested, max(p_values.values()), p_values)
    return bool(p_values)


def _find_patch(review: Review) -> bool:
    """Test the most promising candidates, and then the cells of the best significant one."""
    moves, significant = review.usual_moves, []
    windows = len(review.window_starts()) + 1  # The parts of paths count as one more.
    for candidate in sorted(_candidates(review), reverse=True)[:_MOST_CANDIDATES]:
        is_inside = review.patches.mask(candidate.cells)[moves.cells]
        is_tested = is_inside & (moves.rows >= candidate.first_row)
        log_p_value = math.log(moves.p_value(is_tested) * windows) + candidate.log_choices
        if review.is_significant(math.exp(min(log_p_value, 0))):
            is_delayed = is_tested & (moves.z_scores(moves.robots) > 0)
            onset = int(moves.rows[np.argmax(is_delayed)])
            is_since = moves.rows >= onset
            if moves.p_value(is_tested & is_since, is_since) <= _CONCURRENT_SIGNIFICANCE:
                significant.append((log_p_value, candidate.cells, candidate.first_row and onset))
    for _, cells, first_row in sorted(significant):
        if _test_cells(review, dict.fromkeys(cells, first_row)):
            review.findings.discoveries += 1
            return True
    return False


def _candidates(review: Review) -> Iterator[Candidate]:
    """Yield the sets of cells that a normal approximation, with a wide margin, leaves in doubt."""
    moves, seen = review.usual_moves, set()
    z_scores, cells = moves.z_scores(moves.robots), review.patches.cell_count
    for first_row in reversed(review.window_starts()):
        first = np.searchsorted(moves.rows, first_row)
        counts = np.bincount(moves.cells[first:], minlength=cells)
        sums = np.bincount(moves.cells[first:], z_scores[first:], cells).astype(np.float64)
        sets = _patches(review, counts, sums)
        for chosen, log_choices in chain(sets, () if first_row else _path_parts(review, sums)):
            count = int(counts[chosen].sum())
            spread = count * max(1 - count / len(z_scores), 1 / len(z_scores))
            # The approximation is far too kind to a few very late moves.
            most = count * math.log(math.e * len(z_scores) / count)
            evidence = min(float(sums[chosen].sum()) ** 2 / spread / 2, most)
            if 2 * evidence > log_choices and (key := (*chosen, count)) not in seen:
                seen.add(key)
                yield Candidate(evidence - log_choices, tuple(chosen), first_row, log_choices)


def _patches(review: Review, counts: Numbers, sums: Floats) -> Iterator[tuple[list[int], float]]:
    """Yield the patches of late cells, each with the logarithm of the number of such choices."""
    patches, is_sampled = review.patches, counts > 0
    for cut in _CUTS:
        for patch in patches.of(np.flatnonzero(sums > cut * np.sqrt(counts)).tolist()):
            if sums[patch].sum() ** 2 > (len(patch) + 3) * counts[patch].sum():
                yield patch, patches.log_choices(patch, is_sampled)


def _path_parts(review: Review, sums: Floats) -> Iterator[tuple[list[int], float]]:
    """Yield the late cells of each short path, on which two patches could hide each other."""
    moves = review.usual_moves
    is_visited = np.zeros((review.robots, len(sums)), np.bool_)
    is_visited[moves.robots, moves.cells] = True
    for path in is_visited[is_visited.sum(axis=1) <= _SHORT_PATH]:
        if late := np.flatnonzero(path & (sums > 0)).tolist():
            yield late, math.log(review.robots) + int(path.sum()) * math.log(2)


def _list_untested(review: Review) -> None:
    """Note the cells beside slow ones in which most moves, if there were any, have been late."""
    first_rows, moves = _rim_rows(review), review.usual_moves
    starts = np.zeros(review.patches.cell_count, np.int64)
    starts[list(first_rows)] = list(first_rows.values())
    moves = moves.where(moves.rows >= starts[moves.cells])
    votes = np.bincount(moves.cells, 1 - 2 * review.usual.is_late(moves), len(starts))
    review.findings.untested_cells = sorted(cell for cell in first_rows if votes[cell] <= 0)
