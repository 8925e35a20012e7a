"""Which robots of a new run are robots of the earlier one, and so keep their tables."""

from dataclasses import replace

from giveway.engine.spec import Spec, Trained


def has_same_task(spec: Spec, robot: int, start: Trained) -> bool:
    """Whether the earlier run had this robot, on this map and with this goal."""
    world, earlier = spec.world, start.spec.world
    return (
        (world.rows, world.walls) == (earlier.rows, earlier.walls)
        and robot < len(earlier.tasks)
        and world.tasks[robot].goal == earlier.tasks[robot].goal
    )


def for_new_fleet(spec: Spec, start: Trained) -> Trained:
    """The earlier run as a veteran continues it, whoever else has come or gone."""
    return replace(start, spec=replace(start.spec, world=spec.world, order=None))
