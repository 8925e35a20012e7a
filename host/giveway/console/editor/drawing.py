"""The parts of a world that the editor changes. Unlike a `World`, they may be impossible."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from itertools import groupby
from typing import Any, Literal, Self

from giveway.worlds import Change, Position, Station, Task, Visitor, World, Zone
from giveway.worlds.floor import FREE, Move, Wall

Kind = Literal["tasks", "stations", "zones", "visitors"]  # The lists whose items have settings.


@dataclass(frozen=True)
class Drawing:
    """A world's fields of the same names. Each method returns a changed copy."""

    rows: tuple[str, ...]
    walls: frozenset[Wall]
    tasks: tuple[Task, ...]
    changes: tuple[Change, ...] = ()
    one_way: frozenset[Move] = frozenset()
    stations: tuple[Station, ...] = ()
    parking: tuple[Position, ...] = ()
    zones: tuple[Zone, ...] = ()
    visitors: tuple[Visitor, ...] = ()

    @classmethod
    def of(cls, world: World) -> Self:
        return cls(*(getattr(world, field.name) for field in fields(cls)))

    @property
    def size(self) -> Position:
        return len(self.rows[0]), len(self.rows)

    def contains(self, at: Position) -> bool:
        return 0 <= at[0] < self.size[0] and 0 <= at[1] < self.size[1]

    def is_free(self, at: Position) -> bool:
        return self.rows[at[1]][at[0]] == FREE

    def is_used(self, at: Position) -> bool:
        """Whether anything needs this cell to be free."""
        lists: list[Iterable[Position | None]] = [self.parking, *self.one_way]
        lists += [(task.start, task.goal, *task.route) for task in self.tasks]
        lists += [(change.goal, *change.close) for change in self.changes]
        lists += [[station.cell] for station in self.stations]
        lists += [zone.cells for zone in self.zones] + [each.loop for each in self.visitors]
        return any(at in cells for cells in lists)

    def with_cell(self, at: Position, symbol: str) -> Self:
        (x, y), rows = at, self.rows
        return replace(
            self, rows=(*rows[:y], rows[y][:x] + symbol + rows[y][x + 1 :], *rows[y + 1 :])
        )

    def with_item(self, kind: Kind, index: int, item: object | None) -> Self:
        """Replace an item of a list, add it at the end, or remove it if it is None."""
        items = getattr(self, kind)
        part: dict[str, Any] = {kind: (*items[:index], *filter(None, [item]), *items[index + 1 :])}
        return replace(self, **part)

    def without_robot(self, gone: int) -> Self:
        """Remove a robot and what changes for it, and renumber the robots after it."""
        changes = []
        for change in self.changes:
            if change.robot is not None and change.robot > gone:
                changes.append(replace(change, robot=change.robot - 1))
            elif change.robot != gone:
                changes.append(change)
            elif change.close or change.open:
                changes.append(Change(change.episode, change.close, change.open))
        return replace(self.with_item("tasks", gone, None), changes=tuple(changes))

    def only_where(self, is_kept: Callable[[Position], bool]) -> Self:
        """Clear the other cells of all but blocks, starts and single goals."""

        def kept(cells: Iterable[Position]) -> tuple[Position, ...]:
            return tuple(filter(is_kept, cells))

        return replace(
            self,
            walls=frozenset(wall for wall in self.walls if all(map(is_kept, wall))),
            one_way=frozenset(move for move in self.one_way if all(map(is_kept, move))),
            tasks=tuple(with_route(t, kept(t.route)) if t.route else t for t in self.tasks),
            stations=tuple(station for station in self.stations if is_kept(station.cell)),
            parking=kept(self.parking),
            zones=tuple(
                replace(zone, cells=cells)
                for zone in self.zones
                if (cells := kept(zone.cells)) or not zone.cells
            ),
            visitors=tuple(
                replace(visitor, loop=loop)
                for visitor in self.visitors
                if (loop := _without_repeats(kept(visitor.loop))) or not visitor.loop
            ),
        )

    def resized(self, width: int, height: int) -> Self:
        """Add free cells, or cut cells off. Starts and goals move inside."""

        def inside(at: Position) -> Position:
            return min(at[0], width - 1), min(at[1], height - 1)

        def task_inside(task: Task) -> Task:
            start, goal = (at and inside(at) for at in (task.start, task.goal))
            return replace(task, start=start, goal=goal, route=tuple(map(inside, task.route)))

        rows = (row[:width].ljust(width, FREE) for row in (*self.rows, *[""] * height)[:height])
        drawing = replace(self, rows=tuple(rows), tasks=tuple(map(task_inside, self.tasks)))
        return drawing.only_where(drawing.contains)


def with_route(task: Task, stations: Iterable[Position]) -> Task:
    """Give a task a route. With only one station that is its goal, and with none it is idle."""
    route = _without_repeats(stations)
    return replace(task, goal=route[0] if route else None, route=route if len(route) > 1 else ())


def _without_repeats(loop: Iterable[Position]) -> tuple[Position, ...]:
    """Remove each cell that follows itself, counting the first as following the last."""
    cells = tuple(cell for cell, _ in groupby(loop))
    return cells[:-1] if len(cells) > 1 and cells[0] == cells[-1] else cells
