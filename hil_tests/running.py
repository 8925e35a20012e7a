"""Running a scenario on boards. The host computes any robot that has none."""

from contextlib import ExitStack, contextmanager

from giveway.fleet.partial_fleet import PartialFleet
from giveway.fleet.shadows import DivergenceError

from .scenarios import SCENARIOS, on_twin

SLICE_TICKS = 128


def assignments(units, robots):
    """Yield the fewest {robot: unit} that give each robot a board, and each real board a robot."""
    if units[0].emulator:
        units = units[:robots]
    size, turns = min(len(units), robots), max(len(units), robots)
    for first in range(0, turns, size):
        yield {turn % robots: units[turn % len(units)] for turn in range(first, first + size)}


@contextmanager
def loaded(name, assignment, **options):
    """The scenario's simulation, and a fleet that has its first states."""
    simulation = SCENARIOS[name].simulation()
    with ExitStack() as stack:
        clients = [
            stack.enter_context(unit.opened(robot, **options)) for robot, unit in assignment.items()
        ]
        fleet = PartialFleet(clients, simulation)
        fleet.load(simulation.state)
        yield simulation, fleet


def finish(name, simulation, fleet, slice_ticks=SLICE_TICKS):
    """Run to the end, where each board's tables must be those of a separate run on the twin."""
    while not simulation.is_finished:
        simulation.advance(slice_ticks, fleet)
        simulation.collect()
        reports = fleet.verify(simulation.state)
    expected = [on_twin(name).tables[member.robot].checksum for member in fleet.members]
    assert [status.tables_crc for status in reports] == expected


def run_scenario(name, assignment, **options):
    """Return the fleet, closed. A difference is traced to the first tick that shows it."""
    try:
        with loaded(name, assignment, **options) as (simulation, fleet):
            finish(name, simulation, fleet)
            return fleet
    except DivergenceError as error:
        found = error
    with loaded(name, assignment, **options) as (simulation, fleet):
        finish(name, simulation, fleet, slice_ticks=1)
    raise found
