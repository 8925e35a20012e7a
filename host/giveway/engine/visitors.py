"""The grid game with visitors, who are seen but never give way.

It wraps the grid game, so a run without visitors compiles none of this. Visitors pass each other,
and ignore one-way rules and closed cells.
"""

from itertools import pairwise

import numpy as np

from giveway.engine import grid
from giveway.engine.guard import hold
from giveway.engine.records import Ints, Records
from giveway.engine.state import BLOCKED, NOBODY, VISITOR, State, Visitor
from giveway.engine.streams import below, uniform
from giveway.jit import kernel
from giveway.worlds import Position, World

STEP_MS = 1000  # With bodies, the least floor time between two ticks: a visitor's step.


def new_visitors(world: World) -> tuple[Records[Visitor], Ints]:
    """Return the world's visitors, off the floor, and the cells of their loops, end to end."""
    visitors = Visitor.zeros(len(world.visitors))
    loops: list[int] = []
    for visitor, given in zip(visitors, world.visitors, strict=True):
        cells = loop_cells(world, given.loop)
        visitor.first_place, visitor.places, visitor.dawdle = len(loops), len(cells), given.dawdle
        visitor.origin = visitor.cell = visitor.target = NOBODY
        loops += cells
    return visitors, np.array(loops, np.int32)


def loop_cells(world: World, corners: tuple[Position, ...]) -> list[int]:
    """Return the cells of one round. Of equally short paths, it takes the one that is north first.

    The order is that of the actions: north, east, south, west.
    """
    neighbours, cells = world.two_way_neighbours, []
    for cell, end in pairwise(map(world.cell, corners + corners[:1])):
        distances = world.distances(end, is_two_way=True)
        while cell != end:
            cells.append(cell)
            beside = [near for near in neighbours[cell].tolist() if near != BLOCKED]
            cell = min(beside, key=distances.__getitem__)
    return cells or [world.cell(corner) for corner in corners[:1]]


def see_visitor(state: State, index: int, cell: int) -> None:
    """Say where a real visitor is now, or NOBODY if it is out of sight. Call it between ticks.

    From then on that visitor moves only by this call.
    """
    visitor = state.visitors[index]
    visitor.places, visitor.cell = 0, cell


@kernel
def begin(state: State) -> None:
    """Place the robots, and then each visitor that has a loop on a random free place of it."""
    grid.begin(state)
    for index in range(len(state.visitors)):
        if state.visitors[index].places:
            state.visitors[index].cell = NOBODY
    for index in range(len(state.visitors)):
        visitor = state.visitors[index]
        free = 0
        for place in range(visitor.places):
            free += _is_free(state, state.loops[visitor.first_place + place])
        drawn = below(state.stream, free)
        for place in range(visitor.places):
            cell = state.loops[visitor.first_place + place]
            drawn -= _is_free(state, cell)
            if drawn < 0:
                visitor.place, visitor.cell = place, cell
                break
        visitor.origin, visitor.is_held = visitor.cell, False


@kernel
def play(state: State) -> None:
    """Carry out the robots' actions and the visitors' steps."""
    permit_moves(state)
    conclude_moves(state)


@kernel
def permit_moves(state: State) -> None:
    """Give robots and visitors their targets, and hold those that may not go there."""
    grid.permit_moves(state)
    for index in range(len(state.visitors)):
        visitor = state.visitors[index]
        visitor.origin = visitor.target = visitor.cell
        visitor.is_held = False
        if visitor.places and visitor.cell != NOBODY and uniform(state.stream) >= visitor.dawdle:
            visitor.target = state.loops[visitor.first_place + (visitor.place + 1) % visitor.places]
    has_changed = True
    while has_changed:  # A robot that is held may bar another visitor.
        has_changed = False
        for index in range(len(state.visitors)):
            has_changed |= _hold_if_barred(state, state.visitors[index])
        for index in range(len(state.visitors)):
            visitor = state.visitors[index]
            end = visitor.cell if visitor.is_held else visitor.target
            has_changed |= _veto_those_who_want(state, end)


@kernel
def conclude_moves(state: State) -> None:
    """Make the moves and steps that were not held, and give the rewards."""
    clock, count = state.clock[0], len(state.visitors)
    for index in range(count):
        visitor = state.visitors[index]
        if visitor.target != visitor.cell and not visitor.is_held:
            visitor.cell, visitor.place = visitor.target, (visitor.place + 1) % visitor.places
        if clock.is_traced:
            traced = state.traced_visitors[clock.moves_traced // len(state.robots) * count + index]
            traced.origin, traced.cell = visitor.origin, visitor.cell
            traced.is_held = visitor.is_held
    grid.conclude_moves(state)


@kernel
def _is_free(state: State, cell: int) -> bool:
    is_free = state.occupants[cell] == NOBODY
    for index in range(len(state.visitors)):
        is_free &= state.visitors[index].cell != cell
    return bool(is_free)


@kernel
def _hold_if_barred(state: State, visitor: Visitor) -> bool:
    """Hold a visitor if the robot in its way stays, or would exchange cells with it."""
    is_walking = visitor.target != visitor.cell and not visitor.is_held
    if not is_walking or state.occupants[visitor.target] == NOBODY:
        return False
    index = state.occupants[visitor.target]
    robot = state.robots[index]
    if not (robot.is_held or robot.target == robot.cell or robot.target == visitor.cell):
        return False
    visitor.is_held = True
    _veto(state, index)
    return True


@kernel
def _veto_those_who_want(state: State, cell: int) -> bool:
    """Veto the moves into this cell. Return whether there were any that had not been vetoed."""
    has_vetoed = False
    for index in range(len(state.robots)):
        robot = state.robots[index]
        if robot.is_on_floor and robot.target == cell != robot.cell and not robot.is_vetoed:
            _veto(state, index)
            has_vetoed = True
    return has_vetoed


@kernel
def _veto(state: State, index: int) -> None:
    robot = state.robots[index]
    if not robot.is_vetoed:
        robot.is_vetoed, robot.rival = True, VISITOR
        hold(state.robots, state.claims, index)
