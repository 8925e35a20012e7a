"""Stations, parking, one-way passages, routes, zones and visitors' loops as SVG.

A unit is a cell.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from giveway.worlds import Position, Station, Task, Visitor, Zone
from giveway.worlds.floor import Move

MOST_NAME_CHARACTERS = 9


def squares(cells: Iterable[Position], kind: str) -> str:
    """Return a shape that covers these cells."""
    return f'<path class="{kind}" d="{"".join(f"M{x} {y}h1v1h-1z" for x, y in cells)}"/>'


def label(at: tuple[float, float], words: object) -> str:
    """Return text in the middle of a cell."""
    return f'<text x="{at[0] + 0.5:g}" y="{at[1] + 0.5:g}" dy=".36em">{escape(str(words))}</text>'


def one_way(moves: Iterable[Move]) -> str:
    """Return an arrowhead on each side of a cell that may be crossed only in one direction."""
    heads = []
    for (x, y), (to_x, to_y) in sorted(moves):
        dx, dy = to_x - x, to_y - y
        tip = f"{x + 0.5 + 0.6 * dx:g} {y + 0.5 + 0.6 * dy:g}"
        heads.append(f"M{tip}l{(dy - dx) / 5:g} {(dx - dy) / 5:g} {-0.4 * dy:g} {-0.4 * dx:g}z")
    return f'<path class="one-way" d="{"".join(heads)}"/>'


def station_names(stations: Sequence[Station]) -> str:
    return "".join(label(station.cell, _shortened(station.name)) for station in stations)


def parking(cells: Sequence[Position]) -> str:
    signs = "".join(label(cell, "P") for cell in cells)
    return f'<g class="parking">{squares(cells, "cells")}{signs}</g>'


def zones(hidden: Sequence[Zone], chosen: int | None = None) -> str:
    """Return each zone's cells, with a line round them."""
    return "".join(
        f'<g class="zone{" chosen" * (index == chosen)}">{squares(zone.cells, "cells")}'
        f'<path class="border" d="{_border(zone)}"/></g>'
        for index, zone in enumerate(hidden)
    )


def outer_sides(zone: Zone) -> list[tuple[Position, Position]]:
    """Return the two ends of each side of a cell that lies on a zone's edge."""
    sides = Counter(
        (min(corner, end), max(corner, end))
        for x, y in zone.cells
        for corner in ((x, y), (x + 1, y + 1))
        for end in ((x + 1, y), (x, y + 1))
    )
    return [side for side, cells in sides.items() if cells == 1]


def loops(visitors: Sequence[Visitor], chosen: int | None) -> str:
    """Return the numbered corners of each visitor's loop."""
    return "".join(
        _loop(visitor.loop, "visitor-loop" + " chosen" * (index == chosen))
        for index, visitor in enumerate(visitors)
    )


def routes(tasks: Sequence[Task], chosen: int) -> str:
    """Return the numbered stations of the chosen robot's route, and a faint line for the others."""
    return "".join(
        _loop(task.route, "route" + " chosen" * (robot == chosen), is_numbered=robot == chosen)
        for robot, task in enumerate(tasks)
        if task.route
    )


def _loop(cells: Sequence[Position], kind: str, is_numbered: bool = True) -> str:
    line = " ".join(f"{x}.5,{y}.5" for x, y in cells)
    numbers: dict[Position, list[str]] = {}
    for number, cell in enumerate(cells if is_numbered else (), 1):
        numbers.setdefault(cell, []).append(str(number))
    marks = "".join(
        f'<circle cx="{cell[0]}.5" cy="{cell[1]}.5" r=".17"/>{label(cell, ",".join(visits))}'
        for cell, visits in numbers.items()
    )
    return f'<g class="loop {kind}"><polygon points="{line}"/><g class="stops">{marks}</g></g>'


def _border(zone: Zone) -> str:
    return "".join(f"M{x} {y} {to_x} {to_y}" for (x, y), (to_x, to_y) in outer_sides(zone))


def _shortened(name: str) -> str:
    is_long = len(name) > MOST_NAME_CHARACTERS
    return (
        f"{name[: MOST_NAME_CHARACTERS - 4]}\N{HORIZONTAL ELLIPSIS}{name[-3:]}" if is_long else name
    )
