"""Stations, parking, one-way passages, routes, zones and visitors' loops as SVG.

A unit is a cell.
"""

from collections.abc import Iterable, Sequence
from html import escape

from giveway.worlds import Position, Station, Task, Visitor, Zone
from giveway.worlds.floor import Move

MOST_NAME_CHARACTERS = 10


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
        f'<path class="border" d="{_border(set(zone.cells))}"/></g>'
        for index, zone in enumerate(hidden)
    )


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


def _border(cells: set[Position]) -> str:
    return "".join(
        side
        for x, y in sorted(cells)
        for beside, side in (
            ((x, y - 1), f"M{x} {y}h1"),
            ((x, y + 1), f"M{x} {y + 1}h1"),
            ((x - 1, y), f"M{x} {y}v1"),
            ((x + 1, y), f"M{x + 1} {y}v1"),
        )
        if beside not in cells
    )


def _shortened(name: str) -> str:
    is_long = len(name) > MOST_NAME_CHARACTERS
    return (
        f"{name[: MOST_NAME_CHARACTERS - 4]}\N{HORIZONTAL ELLIPSIS}{name[-3:]}" if is_long else name
    )
