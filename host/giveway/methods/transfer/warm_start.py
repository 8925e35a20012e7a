"""Deciding which robots of a new run keep their tables from the earlier one."""

from dataclasses import replace

from giveway.engine.spec import Spec, Trained


def has_same_task(spec: Spec, robot: int, start: Trained) -> bool:
    """Return whether the earlier run had this robot, on this map and with this goal."""
    world, earlier = spec.world, start.spec.world
    return (
        (world.rows, world.walls) == (earlier.rows, earlier.walls)
        and robot < len(earlier.tasks)
        and world.tasks[robot].goal == earlier.tasks[robot].goal
    )


def for_new_fleet(spec: Spec, start: Trained) -> Trained:
    """Return the earlier run with this run's robots, so that a fleet may have changed in size."""
    return replace(start, spec=replace(start.spec, world=spec.world, order=None))
