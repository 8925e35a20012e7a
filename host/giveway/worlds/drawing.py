"""Draws a world for a terminal. Colour only adds to what the symbols already say."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from shutil import get_terminal_size
from types import MappingProxyType

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from giveway.files.text import printable
from giveway.worlds.floor import FREE, STEPS, Position
from giveway.worlds.names import SHARED_GOAL, robot_name
from giveway.worlds.world import World

__all__ = ["draw", "robot_colour", "robot_name"]

ZONE, PARKING, STATION, VISITOR, ARROWS = "~", "○", "◆", "&", "↑→↓←"

_COLOURS = ("deep_sky_blue1", "dark_orange", "green3", "orchid", "gold3", "medium_purple1")
_WALL_STYLE = "grey50"
_THIN_WALL_STYLE = "bold"
_MARK_STYLE = "bold red"
_FAINT = "dim"
_USUAL_CELL_WIDTH = 3

_Piece = tuple[str, str]


@dataclass(frozen=True)
class _Label:
    """What stands on a cell. `short` is one character, for cells too narrow for the text."""

    text: str
    short: str
    style: str


def robot_colour(index: int) -> str:
    """The name, in Rich's palette, of a robot's colour."""
    return _COLOURS[index % len(_COLOURS)]


def draw(
    world: World,
    robots: Sequence[Position | None] | None = None,
    marks: Mapping[Position, str] = MappingProxyType({}),
    *,
    width: int | None = None,
) -> Text:
    """The floor with its goals, and robots at their starts or where given (None is off the floor).

    `marks` are short labels, which cover goals but not robots. To fit `width` (by default the
    terminal's), cells get narrower, and then the floor is cut into strips, one below the other.
    """
    positions = [task.start for task in world.tasks] if robots is None else robots
    labels = _place_labels(world) | _goal_labels(world)
    labels |= _mark_labels(marks) | _robot_labels(positions)
    picture = _Picture(world, labels, width or get_terminal_size().columns)
    return Text("\n", no_wrap=True, overflow="crop").join(picture.lines())


def _place_labels(world: World) -> dict[Position, _Label]:
    """Label zones, one-way passages, visitors' loops, parking and stations. Later ones cover."""
    arrows: dict[Position, str] = {}
    for (x, y), (to_x, to_y) in sorted(world.one_way):
        arrows[x, y] = arrows.get((x, y), "") + ARROWS[STEPS.index((to_x - x, to_y - y))]
    texts = {cell: ZONE for zone in world.zones for cell in zone.cells}
    texts |= {cell: texts.get(cell, "") + ways for cell, ways in arrows.items()}
    texts |= {cell: VISITOR for visitor in world.visitors for cell in visitor.loop}
    texts |= dict.fromkeys(world.parking, PARKING)
    texts |= {station.cell: STATION for station in world.stations}
    return {cell: _Label(text, text[-1], "") for cell, text in texts.items()}


def _goal_labels(world: World) -> dict[Position, _Label]:
    targets = [set(task.route or filter(None, [task.goal])) for task in world.tasks]
    sharing = Counter(position for positions in targets for position in positions)
    labels = {}
    for robot, positions in enumerate(targets):
        name = robot_name(robot)
        own = _Label(name.lower() if name.isalpha() else f"*{name}", "*", robot_colour(robot))
        for position in positions:
            shared = sharing[position] > 1
            labels[position] = _Label(SHARED_GOAL, SHARED_GOAL, "bold") if shared else own
    return labels


def _mark_labels(marks: Mapping[Position, str]) -> dict[Position, _Label]:
    return {at: _Label(printable(mark), "+", _MARK_STYLE) for at, mark in marks.items() if mark}


def _robot_labels(positions: Sequence[Position | None]) -> dict[Position, _Label]:
    return {
        position: _Label(robot_name(robot), "@", f"bold grey0 on {robot_colour(robot)}")
        for robot, position in enumerate(positions)
        if position is not None
    }


class _Picture:
    """Lays a floor out as lines of text. Thin walls get a line or column only where they occur."""

    def __init__(self, world: World, labels: Mapping[Position, _Label], width: int) -> None:
        self.world, self.labels = world, labels
        self.columns = _extent({x for x, _ in world.positions}, world.width)
        self.rows = _extent({y for y, row in enumerate(world.rows) if FREE in row}, world.height)
        self.walled_east = {near for near, far in world.walls if near[1] == far[1]}
        self.walled_south = {near for near, far in world.walls if near[0] == far[0]}
        self.wall_columns = {x for x, _ in self.walled_east}
        self.wall_rows = {y for _, y in self.walled_south}
        self.margin = len(str(self.rows[-1])) + 1
        self.room = width - self.margin - 2
        # Sized for the whole fleet, so that the picture keeps still while robots come and go.
        wanted = max(_USUAL_CELL_WIDTH, len(robot_name(len(world.tasks) - 1)) + 1)
        fitting = (self.room - len(self.wall_columns)) // len(self.columns)
        self.cell_width = max(1, min(wanted, fitting))

    def lines(self) -> Iterator[Text]:
        for index, strip in enumerate(self._strips()):
            if index:
                yield Text()
            span = sum(map(self._span, strip))
            yield self._ruler(strip)
            yield Text.assemble(" " * self.margin, (f"┌{'─' * span}┐", _WALL_STYLE))
            for y in self.rows:
                yield self._framed(str(y), [piece for x in strip for piece in self._cell(x, y)])
                if y in self.wall_rows:
                    yield self._framed("", [piece for x in strip for piece in self._below(x, y)])
            yield Text.assemble(" " * self.margin, (f"└{'─' * span}┘", _WALL_STYLE))

    def _span(self, x: int) -> int:
        return self.cell_width + (x in self.wall_columns)

    def _strips(self) -> list[list[int]]:
        strips: list[list[int]] = [[]]
        used = 0
        for x in self.columns:
            if strips[-1] and used + self._span(x) > self.room:
                strips.append([])
                used = 0
            strips[-1].append(x)
            used += self._span(x)
        return strips

    def _ruler(self, strip: Sequence[int]) -> Text:
        step = 1 if len(str(strip[-1])) < self.cell_width else 5
        ruler, offset = "", self.margin + 1
        for x in strip:
            number = str(x).center(self.cell_width).rstrip()
            if x % step == 0 and offset + len(number) <= self.margin + self.room + 2:
                ruler = ruler.ljust(offset) + number
            offset += self._span(x)
        return Text.assemble((ruler, _FAINT))

    def _framed(self, number: str, pieces: Sequence[_Piece]) -> Text:
        side = ("│", _WALL_STYLE)
        return Text.assemble((f"{number} ".rjust(self.margin), _FAINT), side, *pieces, side)

    def _cell(self, x: int, y: int) -> Iterator[_Piece]:
        if not self.world.is_free((x, y)):
            yield "█" * self.cell_width, _WALL_STYLE
        else:
            label = self.labels.get((x, y), _Label("·", "·", _FAINT))
            text = label.text if cell_len(label.text) <= self.cell_width else label.short
            indent = " " * ((self.cell_width - cell_len(text)) // 2)
            yield set_cell_size(indent + text, self.cell_width), label.style
        if (x, y) in self.walled_east:
            yield "┃", _THIN_WALL_STYLE
        elif x in self.wall_columns:
            yield self._gap(1, (x, y), (x + 1, y))

    def _below(self, x: int, y: int) -> Iterator[_Piece]:
        if (x, y) in self.walled_south:
            yield "━" * self.cell_width, _THIN_WALL_STYLE
        else:
            yield self._gap(self.cell_width, (x, y), (x, y + 1))
        if {(x, y), (x, y + 1)} <= self.walled_east:
            yield "┃", _THIN_WALL_STYLE
        elif x in self.wall_columns and {(x, y), (x + 1, y)} <= self.walled_south:
            yield "━", _THIN_WALL_STYLE
        elif x in self.wall_columns:
            yield self._gap(1, (x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1))

    def _gap(self, width: int, *around: Position) -> _Piece:
        """The space between cells with no thin wall: solid inside a block, otherwise empty."""
        return (" " if any(map(self.world.is_free, around)) else "█") * width, _WALL_STYLE


def _extent(used: set[int], size: int) -> range:
    """The rows or columns to draw, without wide blocked margins such as a ROS map has."""
    return range(max(min(used) - 1, 0), min(max(used) + 2, size))
