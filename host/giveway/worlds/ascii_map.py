"""Reads the map that a person draws in a world file: cells, thin walls, starts and goals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from giveway.files.reading import Location
from giveway.files.text import quoted
from giveway.worlds.floor import BLOCKED, FREE, Position, Wall, check_free_cells, check_size
from giveway.worlds.names import SHARED_GOAL, cell_name

_LETTER = re.compile(r"[A-Za-z]")
_UNKNOWN = re.compile(r"[^.#A-Za-fh-z]")
_WALL_LINE = re.compile(r"[-\s]+")
_REMEDIES = {
    " ": "Write a row without spaces, with '.' for each free cell.",
    "-": "Thin walls go on a line of their own, with only '-' and spaces.",
    "|": "A thin wall between columns goes in a list: walls = [[[0, 0], [1, 0]]].",
    "g": "G is the shared goal, so the robot after F is H, and its goal is h.",
}
_SYMBOLS = "Use '.' for a free cell, '#' for a blocked one, A for a start and a for its goal."


@dataclass(frozen=True)
class _MapLine:
    """A line of the map without the spaces around it, and where it begins in the file."""

    text: str
    indent: int
    location: Location

    @property
    def is_wall(self) -> bool:
        return _WALL_LINE.fullmatch(self.text) is not None


@dataclass
class AsciiMap:
    """A map's rows and thin walls, and each letter's cell and location in the file."""

    rows: list[str] = field(default_factory=list)
    walls: set[Wall] = field(default_factory=set)
    letters: dict[str, Position] = field(default_factory=dict)
    locations: dict[str, Location] = field(default_factory=dict)


def read_ascii_map(drawing: str, file_lines: Sequence[str], key: Location) -> AsciiMap:
    """Read the value of a world file's `map`, which is written at `key`."""
    _check_limits(drawing)
    lines = list(_lines(drawing, file_lines, key))
    drawn = AsciiMap()
    for index, line in enumerate(lines):
        if line.is_wall:
            around = lines[max(index - 1, 0) : index + 2]
            _add_walls(drawn, line, [row for row in around if not row.is_wall])
        else:
            _add_row(drawn, line)
    return drawn


def _check_limits(drawing: str) -> None:
    """Refuse a map that is too large, before any work is done for each cell."""
    rows = [row for row in map(str.strip, drawing.split("\n")) if row and "-" not in row]
    check_size(max(map(len, rows), default=0), len(rows))
    check_free_cells(sum(len(row) - row.count(BLOCKED) for row in rows))


def _lines(drawing: str, file_lines: Sequence[str], key: Location) -> Iterator[_MapLine]:
    """The lines that are not blank. Each is looked up in the file, after the one before."""
    candidates = enumerate(file_lines[key.line - 1 :], key.line)
    for raw in filter(str.strip, drawing.split("\n")):
        text = raw.strip()
        found = (
            Location(key.file, number, line.rindex(text) + 1)
            for number, line in candidates
            if text in (line.partition("=")[2] if number == key.line else line)
        )
        # A map spelled with escapes does not stand in the file as it reads.
        yield _MapLine(text, len(raw[: raw.index(text)].expandtabs(4)), next(found, key))


def _add_row(drawn: AsciiMap, line: _MapLine) -> None:
    if unknown := _UNKNOWN.search(line.text):
        remedy = _REMEDIES.get(unknown[0], _SYMBOLS)
        cause = f"unknown symbol {quoted(unknown[0])} in the map."
        raise line.location.shifted(unknown.start()).error(cause, remedy)
    if drawn.rows and len(line.text) != len(drawn.rows[0]):
        raise line.location.shifted(min(len(line.text), len(drawn.rows[0]))).error(
            f"the map is ragged: this row has {len(line.text)} cells, and the first has "
            f"{len(drawn.rows[0])}.",
            "Make them equally long, with '.' or '#'.",
        )
    for match in _LETTER.finditer(line.text):
        letter, location = match[0], line.location.shifted(match.start())
        if letter in drawn.letters:
            raise location.error(
                f"{letter} is drawn twice, here and at {cell_name(drawn.letters[letter])}.",
                f"Use each letter once: A is a start, a its goal, and {SHARED_GOAL} a shared goal.",
            )
        drawn.letters[letter] = (match.start(), len(drawn.rows))
        drawn.locations[letter] = location
    drawn.rows.append(_LETTER.sub(FREE, line.text))


def _add_walls(drawn: AsciiMap, line: _MapLine, rows: Sequence[_MapLine]) -> None:
    if len(rows) != 2:
        raise line.location.error("a line of '-' must lie between two rows.", "Remove this one.")
    above, below = rows
    if above.indent != below.indent or "\t" in line.text:
        raise line.location.error(
            "it is unclear which cells these thin walls separate.",
            "Indent the rows above and below alike, with spaces.",
        )
    y, offset = len(drawn.rows), line.indent - above.indent
    if offset < 0 or offset + len(line.text) > len(above.text):
        location = line.location.shifted(0 if offset < 0 else len(line.text) - 1)
        raise location.error(
            "this '-' is beside the map.", "Put it under the cell that it walls off."
        )
    for x, (dash, cell) in enumerate(zip(" " * offset + line.text, drawn.rows[-1], strict=False)):
        if dash == "-" and cell == FREE:
            drawn.walls.add(((x, y - 1), (x, y)))
