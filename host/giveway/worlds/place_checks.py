"""Checks a world's one-way passages, stations, parking places, zones and visitors."""

from collections.abc import Sequence, Sized
from itertools import pairwise

from giveway.files.reading import KeyPath
from giveway.files.text import quoted
from giveway.worlds.checks import check_free, check_probability
from giveway.worlds.floor import Floor, Position, WorldError
from giveway.worlds.limits import (
    MAX_LOAD_S,
    MAX_NAMED_STATIONS,
    MAX_STATION_NAME_LENGTH,
    MAX_STATIONS,
    MAX_VISITORS,
    MAX_ZONES,
)
from giveway.worlds.names import cell_name, station_key
from giveway.worlds.places import Station, Visitor, Zone

_KEYWORDS = ("none", "random")


def check_way_back(floor: Floor) -> None:
    """Refuse a one-way passage after which a robot could never return, to its start for one."""
    if not floor.one_way:
        return
    regions = floor.regions()
    for origin, target in sorted(floor.one_way):
        if regions[floor.cell(origin)] != regions[floor.cell(target)]:
            raise WorldError(
                f"a robot that drives one way from {cell_name(origin)} to {cell_name(target)} "
                "can never come back.",
                "Open another way back, or let robots drive both ways here.",
                ("one_way", *origin, *target),
            )


def check_stations(floor: Floor, stations: Sequence[Station]) -> None:
    _check_count(stations, MAX_NAMED_STATIONS, "stations")
    names: set[str] = set()
    owners: dict[Position, str] = {}
    for index, station in enumerate(stations):
        name, subject = quoted(station.name), ("stations", index)
        _check_name(station.name, (*subject, "name"))
        if station_key(station.name) in names:
            cause = f"two stations are called {name}."
            raise WorldError(cause, "Rename one; letter case does not count.", (*subject, "name"))
        names.add(station_key(station.name))
        check_free(floor, station.cell, f"the station {name} on", (*subject, "cell"))
        if (other := owners.setdefault(station.cell, name)) != name:
            cause = f"the stations {other} and {name} are both on {cell_name(station.cell)}."
            raise WorldError(cause, "Give each a cell of its own.", (*subject, "cell"))
        if not 0 <= station.load_s <= MAX_LOAD_S:
            cause = f"load_s must be in seconds, from 0 to {MAX_LOAD_S:,}."
            raise WorldError(cause, subject=(*subject, "load_s"))


def check_parking(floor: Floor, parking: Sequence[Position], stations: Sequence[Station]) -> None:
    _check_cells(floor, parking, "the parking place", ("parking",))
    places = set(parking)
    for station in stations:
        if station.cell in places:
            raise WorldError(
                f"the parking place {cell_name(station.cell)} is the station "
                f"{quoted(station.name)}, which a parked robot would block.",
                "Park beside it.",
                ("parking",),
            )


def check_zones(floor: Floor, zones: Sequence[Zone]) -> None:
    _check_count(zones, MAX_ZONES, "zones")
    for index, zone in enumerate(zones):
        subject = ("zones", index)
        if not zone.cells:
            raise WorldError(
                "this zone has no cells.", "Give it some, or remove it.", (*subject, "cells")
            )
        _check_cells(floor, zone.cells, "the zone's cell", (*subject, "cells"))
        check_probability(zone.slip, (*subject, "slip"))
        check_probability(zone.shared_slip, (*subject, "shared_slip"))
        if zone.episodes is not None and not 0 <= zone.episodes[0] < zone.episodes[1]:
            raise WorldError(
                "this zone exists in no episode, or before episode 0.",
                "Give its first episode and the one after its last, such as [0, 100].",
                (*subject, "episodes"),
            )


def check_visitors(floor: Floor, visitors: Sequence[Visitor], robots: int) -> None:
    _check_count(visitors, MAX_VISITORS, "visitors")
    if not visitors:
        return
    regions = floor.regions()
    for index, visitor in enumerate(visitors):
        loop, subject = visitor.loop, ("visitors", index, "loop")
        if len(loop) > MAX_STATIONS:
            cause = f"a visitor's loop takes at most {MAX_STATIONS} cells."
            raise WorldError(cause, "It walks shortest paths between them.", subject)
        for position in loop:
            check_free(floor, position, "the visitor's cell", subject)
        for here, there in pairwise(loop + loop[:1]):
            if here == there and len(loop) > 1:
                cause = f"this loop visits {cell_name(here)} twice in a row."
                remedy = "Remove one: a loop returns to its first cell by itself."
                raise WorldError(cause, remedy, subject)
            if regions[floor.cell(here)] != regions[floor.cell(there)]:
                cause = f"the visitor cannot walk from {cell_name(here)} to {cell_name(there)}."
                raise WorldError(cause, "Open a way between them, or move one.", subject)
        check_probability(visitor.dawdle, ("visitors", index, "dawdle"))
    if robots + len(visitors) > len(regions):
        cause = f"the robots and visitors do not fit on {len(regions)} free cells."
        raise WorldError(cause, "Use fewer.", ("visitors",))


def _check_count(items: Sized, limit: int, key: str) -> None:
    if len(items) > limit:
        cause = f"there are {len(items):,} {key}, over the limit of {limit:,}."
        raise WorldError(cause, "Use fewer.", (key,))


def _check_name(name: str, subject: KeyPath) -> None:
    is_plain = name.isprintable() and name == name.strip()
    if not (is_plain and 0 < len(name) <= MAX_STATION_NAME_LENGTH):
        raise WorldError(
            f"a station's name must be 1 to {MAX_STATION_NAME_LENGTH} printable characters, "
            "with no space at either end.",
            subject=subject,
        )
    if name.casefold() in _KEYWORDS:
        cause = f"{quoted(name)} means something else as a start or goal."
        raise WorldError(cause, "Give the station another name.", subject)


def _check_cells(floor: Floor, cells: Sequence[Position], what: str, subject: KeyPath) -> None:
    seen: set[Position] = set()
    for position in cells:
        check_free(floor, position, what, subject)
        if position in seen:
            cause = f"{what} {cell_name(position)} is listed twice."
            raise WorldError(cause, "Remove one.", subject)
        seen.add(position)
