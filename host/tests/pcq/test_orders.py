"""pcq under orders: idle robots, retired robots and closed cells."""

import random

import pytest

from giveway import Spec
from giveway.engine import orders
from giveway.engine.simulation import Simulation
from giveway.engine.state import NOBODY
from giveway.methods.registry import create_method
from giveway.planning.pebble_motion import unreachable_stop
from giveway.worlds import parse_world


def floor(rows, starts, keys="", tables=""):
    robots = ", ".join(f'{{start = {list(start)}, goal = "none"}}' for start in starts)
    return parse_world(f'map = """\n{rows}\n"""\nrobots = [{robots}]\n{keys}\n{tables}', "test")


def serving(world, **options):
    return Simulation(create_method(Spec(world, takes_jobs=True, **options)))


def advance(simulation, ticks):
    simulation.advance(ticks)
    simulation.collect()
    assert simulation.state.episodes[0].conflicts == 0


def ticks_to_reach(simulation, robot, position, limit=60):
    orders.send(simulation.state, robot, simulation.spec.world.cell(position))
    for tick in range(1, limit):
        advance(simulation, 1)
        if simulation.state.robots[robot].goal == NOBODY:
            assert simulation.positions[robot] == position
            return tick
    return None


def test_idle_robots_stay_where_they_are():
    simulation = serving(floor("....\n....", [(0, 0), (2, 1)]))
    advance(simulation, 20)
    assert simulation.positions == [(0, 0), (2, 1)]


def test_idle_robots_drive_to_the_parking_places_and_keep_them():
    world = floor(".....\n.....", [(0, 0), (3, 1)], "parking = [[3, 1], [4, 1]]")
    simulation = serving(world)
    advance(simulation, 20)
    assert simulation.positions == [(4, 1), (3, 1)]


def test_an_idle_robot_leaves_a_corridor_that_another_needs():
    simulation = serving(floor(".......\n####.##", [(0, 0), (2, 0)]))
    assert ticks_to_reach(simulation, 0, (6, 0)) == 6
    assert simulation.positions[1] == (4, 1)


def test_a_robot_loads_and_then_leaves_its_station():
    station = '[[stations]]\nname = "dock"\ncell = [3, 0]\nload_s = 4'
    simulation = serving(floor("....\n....", [(0, 0), (0, 1)], tables=station))
    assert ticks_to_reach(simulation, 0, (3, 0)) == 3 + 4
    advance(simulation, 3)
    assert simulation.positions[0] != (3, 0)


@pytest.mark.parametrize("cause", ["closed", "retired"])
def test_robots_go_round_a_cell_until_it_is_free_again(cause):
    world = floor(".....\n.###.\n.....", [(0, 0), (2, 0)])
    simulation, cells = serving(world), [world.cell((2, 0))]
    orders.retire(simulation.state, 1)
    if cause == "closed":
        orders.remove(simulation.state, 1)
        orders.close_cells(world, simulation.state, cells, orders.BY_OPERATOR)
    assert ticks_to_reach(simulation, 0, (4, 0)) == 8
    orders.remove(simulation.state, 1)
    orders.open_cells(world, simulation.state, cells, orders.BY_OPERATOR)
    assert ticks_to_reach(simulation, 0, (0, 0)) == 4


def test_a_robot_leaves_a_cell_that_is_closed_under_it():
    world = floor("...\n...", [(1, 0), (0, 0)])
    simulation = serving(world)
    orders.close_cells(world, simulation.state, [world.cell((1, 0))], orders.BY_OPERATOR)
    assert ticks_to_reach(simulation, 1, (2, 0)) <= 6
    assert simulation.positions[0] != (1, 0)


def test_a_goal_without_room_to_pass_is_reported():
    simulation = serving(floor("....", [(0, 0), (1, 0)]))
    assert ticks_to_reach(simulation, 0, (3, 0)) is None
    assert simulation.method.cut_off_robots() == [0]


def test_the_fleet_goes_on_after_all_were_retired():
    world = floor("...", [(0, 0)])
    simulation = serving(world)
    orders.remove(simulation.state, 0)
    advance(simulation, 12)
    orders.restore(simulation.state, 0, world.cell((1, 0)))
    assert ticks_to_reach(simulation, 0, (2, 0)) == 1


def test_every_possible_goal_is_reached_whatever_is_ordered(seeds, solvable_spec):
    for seed in seeds[::4]:
        draw = random.Random(seed)
        drawn = solvable_spec(seed, draw.randint(2, 4)).world
        world = floor("\n".join(drawn.rows), [task.start for task in drawn.tasks])
        simulation = serving(world, seed=seed, slip=draw.choice([0, 0.2]))
        for _ in range(6):
            give_random_orders(draw, simulation)
            advance(simulation, draw.choice([1, 3, 300]))
        for _ in range(8):
            advance(simulation, 50)
        assert not reachable_goals(simulation), f"seed {seed}"


def give_random_orders(draw, simulation):
    world, state = simulation.spec.world, simulation.state
    cells = range(len(world.positions))
    for index, robot in enumerate(state.robots):
        free = [cell for cell in cells if state.occupants[cell] in (NOBODY, index)]
        if robot.is_retired:
            orders.restore(state, index, draw.choice(free))
        elif draw.random() < 0.15:
            draw.choice([orders.retire, orders.remove])(state, index)
        elif draw.random() < 0.7:
            orders.send(state, index, draw.choice(cells))
    orders.open_cells(world, state, cells, orders.BY_OPERATOR)
    orders.close_cells(world, state, draw.sample(cells, draw.randint(0, 1)), orders.BY_OPERATOR)


def reachable_goals(simulation):
    """List the robots that still have a goal to which the others could make way."""
    state = simulation.state
    working = [robot for robot in state.robots if not robot.is_retired]
    shut = [robot.cell for robot in state.robots if robot.is_retired and robot.is_on_floor]
    shut += state.closures.nonzero()[0].tolist()
    if any(robot.cell in shut for robot in working):
        return []
    neighbours = simulation.spec.world.neighbours.copy()
    for cell in shut:
        neighbours[cell], neighbours[neighbours == cell] = -1, -1
    cells = [int(robot.cell) for robot in working]
    return [
        robot
        for robot in working
        if robot.goal != NOBODY
        and not unreachable_stop(neighbours, cells, [[robot.goal] * (r is robot) for r in working])
    ]
