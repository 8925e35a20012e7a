"""Clearing one robot's way on random tight floors, against a search of all moves of all robots."""

import random

from giveway.planning.pebble_motion import clear_way, unreachable_stop
from giveway.worlds.floor import Floor


def after(paths, starts, neighbours):
    """Make the moves in their order, and return where the robots end."""
    cells = list(starts)
    for _, robot, cell in sorted(
        (tick, robot, cell)
        for robot, path in paths.items()
        for cell, tick in zip(path.cells[1:], path.ticks[1:], strict=True)
    ):
        assert cell in set(neighbours[cells[robot]].tolist()) - set(cells)
        cells[robot] = cell
    return cells


def test_the_way_is_cleared_whenever_that_is_possible(
    world_seeds, tight_floor, one_way_floor, reachable_cells
):
    possible = missed = 0
    for seed in range(3 * len(world_seeds)):
        generator, has_ways_back = random.Random(seed), seed % 3 > 0
        floor = Floor("tight", tight_floor(generator, generator.randint(4, 12)), frozenset())
        floor, size = one_way_floor(generator, floor, has_ways_back), len(floor.positions)
        starts = generator.sample(range(size), generator.randint(1, size - 1))
        reachable = reachable_cells(floor, starts, 0)
        for goal in set(range(size)) - {starts[0]}:
            paths = clear_way(floor.neighbours, dict(enumerate(starts)), 0, goal)
            assert paths is None or after(paths, starts, floor.neighbours)[0] == goal, seed
            stops = [[goal], *[[]] * len(starts)]
            is_refused = unreachable_stop(floor.neighbours, starts, stops) == (0, goal)
            if has_ways_back:
                assert is_refused == (paths is None) == (goal not in reachable), seed
            elif goal in reachable:
                assert not is_refused, seed
                possible, missed = possible + 1, missed + (paths is None)
    print(f"Where passages may have no way back, {missed} of {possible} ways were missed")
    assert missed <= 0.1 * possible


def test_on_a_one_way_loop_the_others_are_pushed_ahead():
    lap = [(0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 2), (2, 2), (1, 2), (0, 2), (0, 1)]
    one_way = frozenset(zip(lap, lap[1:] + lap[:1], strict=True))
    ring = Floor("ring", ("....", ".##.", "...."), frozenset(), one_way=one_way)
    cells = [ring.cell(position) for position in lap]
    paths = clear_way(ring.neighbours, {0: cells[0], 1: cells[2]}, 0, cells[7])
    assert [paths[robot].cells.tolist() for robot in range(2)] == [cells[:8], cells[2:9]]


def test_a_route_with_no_way_back_to_its_first_station_is_refused():
    corridor = Floor("corridor", ("....",), frozenset(), one_way=frozenset([((1, 0), (2, 0))]))
    assert unreachable_stop(corridor.neighbours, [0], [[1, 3]]) == (0, 1)
    assert unreachable_stop(corridor.neighbours, [0], [[2, 3]]) is None
