"""What a click or a drag on the editor's floor does."""

import math
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from giveway.console.editor.drawing import Drawing, Kind, with_route
from giveway.worlds import Position, Station, Visitor, Zone
from giveway.worlds.floor import BLOCKED, FREE
from giveway.worlds.one_way import moves_along

NEW_ITEMS: dict[Kind, Any] = {"zones": Zone((), slip=0.8), "visitors": Visitor(dawdle=0.3)}


class Tool(NamedTuple):
    hint: str
    kind: Kind = "tasks"  # The list whose chosen item is shown beside it.


TOOLS = {
    "Wall": Tool("Click or drag to block cells."),
    "Erase": Tool("Click or drag to clear cells of everything but starts and goals."),
    "Thin wall": Tool("Click near the side of a cell."),
    "One way": Tool("Drag along the passage. Or click its corners, and the last one twice."),
    "Start": Tool("Click where the chosen robot starts."),
    "Goal": Tool("Click where the chosen robot must go. On a route, this moves the first station."),
    "Route": Tool("Click where the chosen robot goes next. Click the last one to take it back."),
    "Station": Tool("Click to add a named station, or to choose one.", "stations"),
    "Parking": Tool("Click or drag to add or remove parking places."),
    "Zone": Tool("Click or drag to add or remove cells of the chosen zone.", "zones"),
    "Visitor": Tool("Click the corners of its loop. Click the last to take it back.", "visitors"),
}


class Tools:
    """The chosen tool, and the robot, station, zone and visitor that the tools work on."""

    def __init__(self) -> None:
        self.tool = "Wall"
        self.chosen: dict[Kind, int] = {"tasks": 0, "stations": 0, "zones": 0, "visitors": 0}
        self.passage_end: Position | None = None  # Of the one-way passage that is being drawn.
        self._was_drag = False
        self._is_adding = True  # A drag goes on adding or removing, as its press did.

    @property
    def kind(self) -> Kind:
        return TOOLS[self.tool].kind

    def take(self, tool: str) -> None:
        self.tool, self.passage_end = tool, None

    def item(self, drawing: Drawing) -> Any:
        """Return the chosen task, station, zone or visitor, or None if there is none."""
        items = getattr(drawing, self.kind)
        return items[self.chosen[self.kind]] if items else None

    def with_item(self, drawing: Drawing, item: object | None) -> Drawing:
        return drawing.with_item(self.kind, self.chosen[self.kind], item)

    def use(self, drawing: Drawing, x: float, y: float, is_drag: bool) -> Drawing:
        """Return the drawing after using the tool at a point."""
        at = math.floor(x), math.floor(y)
        if self._was_drag and not is_drag:
            self.passage_end = None
        self._was_drag = is_drag
        if not drawing.contains(at):
            return drawing
        match self.tool:
            case "Wall":
                return drawing if drawing.is_used(at) else drawing.with_cell(at, BLOCKED)
            case "Erase":
                return drawing.with_cell(at, FREE).only_where(lambda cell: cell != at)
            case "Thin wall" if not is_drag:
                return _toggle_wall(drawing, at, x - at[0] - 0.5, y - at[1] - 0.5)
            case "Start" | "Goal" if drawing.is_free(at) or not is_drag:
                return self._move(drawing.with_cell(at, FREE), at)
            case "One way" | "Parking" | "Zone" if drawing.is_free(at):
                return self._paint(drawing, at, is_drag)
            case "Route" | "Station" | "Visitor" if drawing.is_free(at) and not is_drag:
                return self._place(drawing, at)
        return drawing

    def _move(self, drawing: Drawing, at: Position) -> Drawing:
        task = self.item(drawing)
        if self.tool == "Start":
            return self.with_item(drawing, replace(task, start=at))
        route = task.route and (at, *task.route[1:])
        return self.with_item(drawing, replace(task, goal=at, route=route))

    def _paint(self, drawing: Drawing, at: Position, is_drag: bool) -> Drawing:
        if self.tool == "One way":
            return self._extend_passage(drawing, at)
        if self.tool == "Parking":
            return replace(drawing, parking=self._painted(drawing.parking, at, is_drag))
        zone = self.item(drawing) or NEW_ITEMS["zones"]
        return self.with_item(drawing, replace(zone, cells=self._painted(zone.cells, at, is_drag)))

    def _painted(
        self, cells: tuple[Position, ...], at: Position, is_drag: bool
    ) -> tuple[Position, ...]:
        if not is_drag:
            self._is_adding = at not in cells
        others = tuple(cell for cell in cells if cell != at)
        return (*others, at) if self._is_adding else others

    def _extend_passage(self, drawing: Drawing, at: Position) -> Drawing:
        end, self.passage_end = self.passage_end, None if at == self.passage_end else at
        if end is None or not drawing.contains(end) or (end[0] == at[0]) == (end[1] == at[1]):
            return drawing
        moves = {move for move in moves_along([end, at]) if all(map(drawing.is_free, move))}
        return replace(drawing, one_way=drawing.one_way - {(b, a) for a, b in moves} | moves)

    def _place(self, drawing: Drawing, at: Position) -> Drawing:
        item = self.item(drawing)
        if self.tool == "Route":
            route = item.route or tuple(filter(None, [item.goal]))
            return self.with_item(drawing, with_route(item, _extended(route, at)))
        if self.tool == "Visitor":
            visitor = item or NEW_ITEMS["visitors"]
            return self.with_item(drawing, replace(visitor, loop=_extended(visitor.loop, at)))
        cells = [station.cell for station in drawing.stations]
        self.chosen["stations"] = cells.index(at) if at in cells else len(cells)
        taken = {station.name.casefold() for station in drawing.stations}
        name = next(name for number in count(1) if (name := f"station {number}") not in taken)
        return drawing if at in cells else self.with_item(drawing, Station(name, at))


def _extended(loop: tuple[Position, ...], at: Position) -> tuple[Position, ...]:
    """Add a cell to a loop, or take its last one back. A loop closes by itself."""
    if loop[-1:] == (at,):
        return loop[:-1]
    return loop if loop[:1] == (at,) else (*loop, at)


def _toggle_wall(drawing: Drawing, at: Position, dx: float, dy: float) -> Drawing:
    step = (1 if dx > 0 else -1, 0) if abs(dx) > abs(dy) else (0, 1 if dy > 0 else -1)
    near, far = sorted([at, (at[0] + step[0], at[1] + step[1])])
    if drawing.contains(near) and drawing.contains(far):
        return replace(drawing, walls=drawing.walls ^ {(near, far)})
    return drawing
