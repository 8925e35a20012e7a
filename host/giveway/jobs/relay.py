"""Passing orders on to a simulation between two slices, and so into its input log."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np

from giveway.engine.inputs import logged_orders
from giveway.engine.orders import BY_OPERATOR
from giveway.engine.simulation import Simulation
from giveway.engine.state import BLOCKED, NOBODY
from giveway.errors import InputError
from giveway.jobs.dispatcher import DISPATCH, TAKEN, Dispatcher
from giveway.jobs.models import Cell
from giveway.jobs.workload import Order, RobotService

_log = logging.getLogger(__name__)


def dispatcher_of(simulation: Simulation) -> Dispatcher:
    """Return the simulation's dispatcher, which it is given if it has none yet."""
    if not isinstance(simulation.dispatcher, Dispatcher):
        simulation.dispatcher = Dispatcher(simulation.method)
    return simulation.dispatcher


def relay_orders(simulation: Simulation, dispatcher: Dispatcher) -> None:
    """Make the robots' services, the closed cells and the visitors what has been asked."""
    world = simulation.spec.world
    for index in list(dispatcher.sightings):
        position = dispatcher.sightings.pop(index)
        simulation.order("see_visitor", index, world.cell(position) if position else NOBODY)
    if not dispatcher.has_orders:
        return
    with dispatcher.lock:
        dispatcher.has_orders = False
        services, wanted = list(dispatcher.workload.robots), dispatcher.workload.closed
    cells = set(map(world.cell, wanted))
    closed = set(np.flatnonzero(simulation.state.closures & BY_OPERATOR).tolist())
    for name, changed in ("open", closed - cells), ("close", cells - closed):
        if changed:
            simulation.order(name, sorted(changed))
    due = [(robot, own) for robot, own in enumerate(services) if dispatcher.is_due(robot, own)]
    # Robots leave the floor first, since others may be put in their places.
    for robot, service in sorted(due, key=lambda each: each[1].service != "removed"):
        try:
            _set_service(simulation, robot, service, dispatcher.is_to_be_placed(robot, service))
        except InputError as error:
            _log.warning(str(error))
    simulation.order(DISPATCH, [[robot, service.version] for robot, service in due])


def log_taken_orders(simulation: Simulation, dispatcher: Dispatcher) -> None:
    """Log the orders that have changed the workload. Call it before every checkpoint."""
    with dispatcher.lock:
        taken, dispatcher.taken = dispatcher.taken, []
    if taken:
        simulation.order(TAKEN, taken)


def taken_orders(pages: Iterable[bytes]) -> Iterator[tuple[int, Order]]:
    """Read back what `log_taken_orders` has logged."""
    for name, arguments in logged_orders(pages):
        if name == TAKEN:
            yield from arguments[0]


def _set_service(
    simulation: Simulation, robot: int, wanted: RobotService, is_to_be_placed: bool
) -> None:
    own = simulation.state.robots[robot]
    if (is_to_be_placed or wanted.service != "working") and not own.is_retired:
        simulation.order("retire", robot)
    if (is_to_be_placed or wanted.service == "removed") and own.is_on_floor:
        simulation.order("remove", robot)
    if wanted.service == "removed":
        return
    if is_to_be_placed and wanted.cell:
        simulation.order("restore", robot, _free_cell(simulation, wanted.cell))
        if wanted.service == "retired":
            simulation.order("retire", robot)
    elif wanted.service == "working" and own.is_retired:
        simulation.order("restore", robot, None)


def _free_cell(simulation: Simulation, position: Cell) -> int:
    """Return this cell, or the nearest free one if another robot has taken it meanwhile."""
    world = simulation.spec.world
    steps = world.distances(world.cell(position), is_two_way=True)
    state = simulation.state
    is_free = (state.occupants == NOBODY) & (state.regions != BLOCKED) & (steps >= 0)
    return int(np.argmin(np.where(is_free, steps, len(steps))))
