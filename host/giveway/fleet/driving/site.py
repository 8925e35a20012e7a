"""A world as it is laid out for real robots: the size of its cells, and bays to park in."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from giveway.engine.spec import Spec
from giveway.errors import InputError, option
from giveway.fleet.chassis import Chassis
from giveway.worlds import Position, World
from giveway.worlds.floor import STEPS
from giveway.worlds.names import cell_name, robot_name
from giveway.worlds.pursuit import Pursuit

MARGIN_MM = 20  # Around a robot that turns in the middle of its cell.
_ROUND_MM = 50


def bearing(heading: int) -> float:
    """Return a heading in radians anticlockwise from east."""
    return (1 - heading) * math.pi / 2


def beside(position: Position, heading: int, cells: int = 1) -> Position:
    return position[0] + cells * STEPS[heading][0], position[1] + cells * STEPS[heading][1]


class Site:
    """The world's cells and then the bays. Millimetres run east and north from [0, 0]."""

    def __init__(self, spec: Spec, chassis: Sequence[Chassis]) -> None:
        self.world = world = spec.world
        _require_drivable(spec)
        self.cell_mm = _cell_mm(world, chassis)
        self.lanes: dict[int, list[int]] = {}  # For each exit, its bays, the deepest first.
        self.positions = list(world.positions)
        neighbours = world.two_way_neighbours.tolist()
        for cell, leavers in _exits(spec).items():
            heading, last = _exit_heading(world, world.positions[cell]), cell
            for _ in range(leavers):
                bay = len(self.positions)
                self.positions.append(beside(self.positions[last], heading))
                neighbours.append([-1] * 4)
                neighbours[last][heading], neighbours[bay][(heading + 2) % 4] = bay, last
                self.lanes.setdefault(cell, []).insert(0, last := bay)
        self.neighbours = np.array(neighbours, np.int32)

    @property
    def bays(self) -> list[Position]:
        return self.positions[len(self.world.positions) :]

    def middle_mm(self, position: Position) -> tuple[float, float]:
        return position[0] * self.cell_mm, -position[1] * self.cell_mm

    def walls_mm(self) -> NDArray[np.float64]:
        """Return every side of a cell that leads nowhere, as west, south, east and north."""
        cells, headings = np.nonzero(self.neighbours < 0)
        steps = np.array(STEPS)[headings] * (1, -1)
        middles = np.array(self.positions)[cells] * (1, -1) + steps / 2
        along = np.abs(steps[:, ::-1]) / 2
        return np.asarray(np.hstack([middles - along, middles + along]) * self.cell_mm, float)


def _cell_mm(world: World, chassis: Sequence[Chassis]) -> int:
    widest = max(chassis, key=lambda each: max(each.radius_mm, each.sensors_ahead_mm))
    least = math.ceil(2 * (max(widest.radius_mm, widest.sensors_ahead_mm) + MARGIN_MM))
    if world.cell_size is None:
        return _ROUND_MM * math.ceil(least / _ROUND_MM)
    if round(1000 * world.cell_size) < least:
        raise InputError(
            f"{world.name} has cells of {world.cell_size:g} m, and robots of kind {widest.kind} "
            "would touch as they turn.",
            f"Give {option('cell_size', least / 1000)} or more.",
        )
    return round(1000 * world.cell_size)


def _require_drivable(spec: Spec) -> None:
    world = spec.world
    if isinstance(world, Pursuit):
        raise InputError("pursuit has a prey that no robot plays.", "Run it without a chassis.")
    if spec.may_exchange:
        raise InputError(
            f"{option('rules', 'thesis')} lets robots drive through each other.", "Leave it out."
        )
    for change in world.changes:
        if change.robot is not None and change.present is not None:
            raise InputError(
                f"In {world.name}, robot {robot_name(change.robot)} joins or leaves at episode "
                f"{change.episode}, and a real one would have nowhere to wait.",
                f"Remove that change, and go on in a second run, with {option('start')}.",
            )


def _exits(spec: Spec) -> Counter[int]:
    """The cells at which robots leave the floor, each with the most that leave by it."""
    exits: Counter[int] = Counter()
    for goals in _goals(spec.world):
        leavers = zip(goals, spec.stays(goals), spec.world.tasks, strict=True)
        exits |= Counter(
            goal for goal, stays, task in leavers if goal >= 0 and not stays and not task.route
        )
    return exits


def _goals(world: World) -> Iterator[list[int]]:
    """The robots' goals, at first and after each episode that changes one."""
    goals = [world.cell(task.goal) if task.goal else -1 for task in world.tasks]
    episode = 0
    for change in world.changes:
        if change.robot is not None and change.goal:
            if change.episode != episode:
                yield goals.copy()
            goals[change.robot], episode = world.cell(change.goal), change.episode
    yield goals


def _exit_heading(world: World, goal: Position) -> int:
    for heading in range(len(STEPS)):
        if not world.contains(beside(goal, heading)):
            return heading
    raise InputError(
        f"Robots leave {world.name} at {cell_name(goal)}, and real ones can park only beyond the "
        "edge of the map.",
        "Move that goal to the edge, or give each robot its own and let it stay.",
    )
