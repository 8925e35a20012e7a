"""The orders that a run takes from outside: checking them, and having robots and bodies follow."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from giveway.engine import orders, visitors
from giveway.engine.execution.executor import Executor
from giveway.engine.spec import Spec
from giveway.engine.state import BLOCKED, NOBODY, State
from giveway.errors import InputError
from giveway.worlds.names import cell_name, robot_name


class Subject(NamedTuple):
    """The run that an order is for."""

    spec: Spec
    state: State
    executor: Executor | None


def retire(run: Subject, robot: int) -> None:
    """Take a robot out of service. Its body finishes its queue, and it keeps that cell."""
    _require_continuous(run)
    if not run.state.robots[robot].is_retired:
        orders.retire(run.state, robot)


def remove(run: Subject, robot: int) -> None:
    """Free the cells of a robot that a person has taken off the floor."""
    _require_continuous(run)
    orders.remove(run.state, robot)
    if run.executor:
        run.executor.replace(robot, NOBODY)


def restore(run: Subject, robot: int, cell: int | None = None) -> None:
    """Put a retired robot back in service: on this cell, or else on the last that it had."""
    state, executor, own = run.state, run.executor, run.state.robots[robot]
    if not own.is_retired:
        return
    cell = int(own.cell) if cell is None else cell
    is_there = own.is_on_floor and cell == own.cell
    where = cell_name(run.spec.world.positions[cell])
    if (other := int(state.occupants[cell])) not in (NOBODY, robot):
        raise InputError(f"Robot {robot_name(other)} is on {where}.", "Name a free cell.")
    if state.regions[cell] == BLOCKED and not is_there:
        raise InputError(f"{where} is closed.", "Name an open cell.")
    orders.restore(state, robot, cell)
    if executor:
        executor.schedule.wake([robot])
        if robot in executor.traffic.lost or not is_there:
            executor.replace(robot, cell)


def close_cells(run: Subject, cells: Sequence[int]) -> None:
    """Close cells. Moves that have been decided already are still driven."""
    orders.close_cells(run.spec.world, run.state, cells, orders.BY_OPERATOR)


def open_cells(run: Subject, cells: Sequence[int]) -> None:
    orders.open_cells(run.spec.world, run.state, cells, orders.BY_OPERATOR | orders.BY_OBSTACLE)


def see_visitor(run: Subject, index: int, cell: int) -> None:
    visitors.see_visitor(run.state, index, cell)


def end(run: Subject) -> None:
    orders.end_run(run.state)


def settle(run: Subject) -> None:
    """Let the bodies finish their queues."""
    if run.executor:
        run.executor.settle()


def catch_up(run: Subject) -> None:
    """Take in the time that has passed on a real floor while no slice was run."""
    if run.executor:
        run.executor.catch_up()


def stand_still(run: Subject) -> None:
    """Let the bodies finish their queues, and undo any moves that they cannot make."""
    if run.executor:
        run.executor.stand_still()


def _require_continuous(run: Subject) -> None:
    if not run.spec.is_continuous:
        raise InputError(
            f"An episode of {run.spec.world.name} needs every robot.",
            "Robots can be taken out of service on routes, and with jobs.",
        )


BY_NAME: dict[str, Callable[..., None]] = {
    "close": close_cells,
    "open": open_cells,
    **{each.__name__: each for each in (retire, remove, restore, see_visitor, end)},
    **{each.__name__: each for each in (settle, catch_up, stand_still)},
}
DRIVE = ("settle", "catch_up", "stand_still")  # Floor time passes in these.
NEED_STANDSTILL = ("remove", "restore")  # A person is on the floor.
