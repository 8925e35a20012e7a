"""Gives a floor its robots: with the tasks that a file lists, or with seeded random ones."""

import random
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from giveway.errors import option
from giveway.files.reading import Location
from giveway.worlds.checks import check_robot_count
from giveway.worlds.floor import Floor, Position, WorldError
from giveway.worlds.limits import MAX_TASKS
from giveway.worlds.tasks import Change, Task
from giveway.worlds.world import World

ListedTasks = Iterable[tuple[Location, Task]]  # Read lazily, so that unused ones cost nothing.


@dataclass(frozen=True)
class Instance:
    """A floor that was read from a file, and what that file says about robots."""

    floor: Floor
    tasks: ListedTasks | None = None
    starts: Container[Position] | None = None  # Where random tasks may start. None is anywhere.
    goals: Container[Position] | None = None
    caveat: str = ""  # How `tasks` differ from what the file means to the tool that defines it.


def with_tasks(world: Floor, tasks: tuple[Task, ...]) -> World:
    """The same floor with other robots. Changes to the floor stay; those to old robots go."""
    if isinstance(world, World):
        return replace(world, tasks=tasks, changes=_floor_changes(world))
    return World(
        world.name, world.rows, world.walls, tasks, cell_size=world.cell_size, one_way=world.one_way
    )


def with_first_tasks(
    floor: Floor, listed: ListedTasks, robots: int | None, file: Location
) -> World:
    """The floor with the first tasks that a file lists, or with all if `robots` is None."""
    if robots is not None:
        check_robot_count(robots)
    taken = list(islice(listed, robots or MAX_TASKS + 1))
    if len(taken) > MAX_TASKS:
        raise file.error(
            f"it lists more robots than the limit of {MAX_TASKS:,}.",
            f"Take the first few, such as with {option('robots', 16)}.",
        )
    if not taken:
        raise file.error("it has no tasks.", "Is it the right file?")
    if robots and len(taken) < robots:
        remedy = f"Give {option('robots', len(taken))} or fewer."
        raise file.error(f"it has only {len(taken)} tasks.", remedy)
    try:
        return with_tasks(floor, tuple(task for _, task in taken))
    except WorldError as error:
        match error.subject:
            case ("robots", int(robot), _):
                raise error.at(taken[robot][0]) from None
        raise error.at(file) from None


def with_random_tasks(
    world: Floor,
    robots: int,
    seed: int = 0,
    *,
    starts: Container[Position] | None = None,
    goals: Container[Position] | None = None,
) -> World:
    """The floor with distinct random starts and goals, in its largest always-connected part.

    `starts` and `goals` restrict the cells from which each is drawn.
    """
    check_robot_count(robots)
    cells = _largest_region(world)
    if len(cells) < max(robots, 2):
        raise WorldError(
            f"these tasks need {max(robots, 2)} connected free cells, and the largest part of the "
            f"floor has {len(cells)}.",
            "Ask for fewer robots, or free more cells.",
        )
    goal_cells = [cell for cell in cells if goals is None or cell in goals]
    # No robot starts on its own goal, so nobody can start on the only goal.
    start_cells = [c for c in cells if (starts is None or c in starts) and [c] != goal_cells]
    if min(len(start_cells), len(goal_cells)) < robots:
        raise WorldError(
            f"the largest part of the floor has {len(start_cells)} cells for starts and "
            f"{len(goal_cells)} for goals, which is too few for {robots} robots.",
            "Ask for fewer robots, or mark more cells.",
        )
    generator = random.Random(seed)
    origins = targets = generator.sample(start_cells, robots)
    while any(start == goal for start, goal in zip(origins, targets, strict=True)):
        targets = generator.sample(goal_cells, robots)
    return with_tasks(world, tuple(map(Task, origins, targets)))


def _largest_region(world: Floor) -> list[Position]:
    regions = world.regions({cell for change in _floor_changes(world) for cell in change.close})
    largest = np.bincount(regions[regions >= 0], minlength=1).argmax()
    return [world.positions[cell] for cell in np.flatnonzero(regions == largest).tolist()]


def _floor_changes(world: Floor) -> tuple[Change, ...]:
    changes = world.changes if isinstance(world, World) else ()
    return tuple(Change(c.episode, c.close, c.open) for c in changes if c.close or c.open)
