"""A site and its robots' chassis, as the engine's executor takes them."""

from collections.abc import Sequence

from giveway.engine.bodies import Layout, Times
from giveway.fleet.chassis import Chassis
from giveway.fleet.driving.site import Site
from giveway.fleet.driving.timing import move_times


def layout_of(site: Site, chassis: Sequence[Chassis]) -> Layout:
    return Layout(
        [own.kind for own in chassis],
        [Times(*move_times(own, site.cell_mm)) for own in chassis],
        site.cell_mm,
        site.positions,
        site.neighbours.tolist(),
        [[exit_cell, *reversed(bays)] for exit_cell, bays in site.lanes.items()],
    )
