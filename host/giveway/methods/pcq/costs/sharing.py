"""CQ-learning's own test: is a move slower while another robot is in a certain place?

Robots that always travel together cannot tell a slow patch from one that is slow when shared. So
where nearly all late moves had company, they take turns as a trial, until the test can decide.
Company counts on a patch's rim too, where the zone may go on although no move has shown it.
"""

from operator import itemgetter
from statistics import fmean

import numpy as np

from giveway.methods.pcq.costs.findings import SharedZone
from giveway.methods.pcq.costs.moves import Flags, Moves
from giveway.methods.pcq.costs.recovery import recovery, weigh
from giveway.methods.pcq.costs.review import Review, neighbour_level
from giveway.methods.statistics import log_rank

# Taking turns costs one robot a crossing's time. Below this factor, sharing costs the two less.
WORTH_TURNS = 1.5
_CAUTION = 0.4  # Times the level for a single cell, since a zone in error keeps robots waiting.
_TRIAL_SHARE = 0.8  # Of a patch's late moves that had company, for a trial to be made.
_LARGEST_TRIAL = 16  # Cells. A larger group has company by chance, and would hold many robots up.
_TRIAL_ROUNDS = 4  # At most, as a mean over a patch's cells.


def review_shared_zones(review: Review) -> None:
    """Dissolve the zones that are no longer slow when shared, and extend the others."""
    for zone in list(review.findings.shared_zones):
        if not review.findings.is_due([zone]):
            zone.confirmed_row = review.row  # Only a trial can show that sharing has become quick.
        if not _dissolve(review, zone):
            while _extend(review, zone):
                pass


def _dissolve(review: Review, zone: SharedZone) -> bool:
    moves = review.moves_in(zone.cells)
    shared = moves.where(review.has_company(moves, zone.cells))
    ratios = weigh(review, [zone], shared, review.usual)
    is_new = shared.rows >= zone.confirmed_row
    if found := recovery(shared.where(is_new), ratios[is_new]):
        review.findings.shared_zones.remove(zone)
        review.findings.cell_rows |= dict.fromkeys(zone.cells, int(found.moves.rows[0]))
        review.record("no longer slow when shared", found.moves, found.p_value, zone.cells)
    return found is not None


def review_slow_patches(review: Review) -> None:
    """Test whether each slow patch is slow only when shared, or else set up a trial of that."""
    findings, trials = review.findings, []
    patches = review.patches.of(findings.slow_cells)
    for patch in patches:
        if all(cell in findings.slow_cells for cell in patch):
            places = [*patches, *(zone.cells for zone in findings.shared_zones)]
            group = _with_partner(review, patch, places)
            if not _test(review, group, len(places)) and _is_worth_a_trial(review, patch, group):
                trials.append(group)
    slow = findings.slow_cells
    findings.turn_trials = [group for group in trials if any(cell in slow for cell in group)]


def _with_partner(review: Review, patch: list[int], places: list[list[int]]) -> list[int]:
    """Return a patch, and the other place, if any, that had a robot in most late moves alone."""
    moves = review.moves_in(patch)
    late = moves.where(review.usual.is_late(moves))
    alone = late.where(~review.has_company(late, review.patches.around(patch)))
    counts = [
        int(review.has_company(alone, review.patches.around(place)).sum()) for place in places
    ]
    is_partner = max(counts) >= max(2, _TRIAL_SHARE * len(alone.rows))
    return sorted({*patch, *places[int(np.argmax(counts))]}) if is_partner else patch


def _test(review: Review, group: list[int], choices: int) -> bool:
    """Compare moves with and without company, robot by robot and cell by cell."""
    findings = review.findings
    moves = review.moves_in(findings.slow_cells.keys() & group)  # The rest is a zone already.
    is_near = review.has_company(moves, review.patches.around(group))
    _, strata = np.unique(moves.cells * review.robots + moves.robots, return_inverse=True)
    tests = []
    for is_shared in review.has_company(moves, group), is_near:
        used = is_shared | ~is_near
        p_value = log_rank.p_value(strata[used], moves.stages[used], is_shared[used])
        tests.append((p_value, moves.where(is_shared)))
    (p_value, shared), alone = min(tests, key=itemgetter(0)), moves.where(~is_near)
    if p_value * choices * len(tests) > _CAUTION * neighbour_level(max(1, len(shared.times))):
        return False
    if shared.times.mean() < WORTH_TURNS * alone.times.mean():
        return False
    joined = [zone for zone in findings.shared_zones if not set(group).isdisjoint(zone.cells)]
    zone = SharedZone(
        **review.finding(p_value),
        cells=sorted(set(group).union(*(zone.cells for zone in joined))),
        time=review.time_of(shared),
        samples=len(shared.times),
        alone_time=review.time_of(alone),
        alone_samples=len(alone.times),
    )
    findings.shared_zones = [*(each for each in findings.shared_zones if each not in joined), zone]
    findings.discoveries += 1
    for cell in group:
        findings.slow_cells.pop(cell, None)  # One that is slow alone too will be found again.
    review.record("slow when shared", shared, p_value, zone.cells)
    while _extend(review, zone):
        pass
    return True


def _is_worth_a_trial(review: Review, patch: list[int], group: list[int]) -> bool:
    """Return whether the robots should take turns in this round, and count it if so."""
    cells, moves = [review.findings.slow_cells[cell] for cell in patch], review.moves_in(patch)
    late = moves.where(review.usual.is_late(moves))
    alone = np.sum(~review.has_company(late, review.patches.around(group)))
    rounds = fmean(cell.trial_rounds for cell in cells)
    is_doubtful = alone < (1 - _TRIAL_SHARE) * len(late.rows)
    if not is_doubtful or rounds >= _TRIAL_ROUNDS or len(group) > _LARGEST_TRIAL:
        return False
    for cell in cells:
        cell.trial_rounds += 1
    review.is_unsettled = True
    return True


def _extend(review: Review, zone: SharedZone) -> bool:
    """Add a cell beside the zone, if moves are late with one robot there and another inside."""
    moves = review.usual_moves
    first_row = min(review.findings.cell_rows.get(cell, 0) for cell in zone.cells)
    taken = {cell for each in review.findings.shared_zones for cell in each.cells}
    for cell in sorted(set(review.patches.rim(zone.cells)) - taken):
        is_tested = _is_pair(review, moves, [cell], zone.cells)
        is_tested |= _is_pair(review, moves, zone.cells, [cell])
        is_tested &= moves.rows >= first_row
        if (is_tested & review.usual.is_late(moves)).any():
            p_value = moves.p_value(is_tested)
            if p_value <= neighbour_level(int(is_tested.sum())):
                zone.cells = sorted([*zone.cells, cell])
                review.record("slow when shared", moves.where(is_tested), p_value, zone.cells)
                return True
    return False


def _is_pair(review: Review, moves: Moves, own: list[int], others: list[int]) -> Flags:
    """Mark the moves out of the `own` cells while another robot was on one of the `others`."""
    is_pair = review.patches.mask(own)[moves.cells]
    is_pair[is_pair] = review.has_company(moves.where(is_pair), others)
    return is_pair
