"""Reads POGEMA's map files, which hold the rows of each map under its name."""

import re

from giveway.errors import option
from giveway.files.reading import Location
from giveway.files.text import quoted, suggestion
from giveway.files.yaml_document import YamlNode
from giveway.worlds.assignment import Instance, ListedTasks
from giveway.worlds.floor import BLOCKED, FREE, Floor, Position, WorldError, check_size
from giveway.worlds.limits import MAX_SIDE
from giveway.worlds.names import cell_name, clean_name
from giveway.worlds.tasks import Task

_START, _GOAL, _NEITHER = "@$!"  # Free cells on which only a start, only a goal, or neither lies.
_UNKNOWN = re.compile(r"[^.#@$!A-Za-z]")
_NAMES_SHOWN = 5


def is_map_file(root: YamlNode) -> bool:
    """Whether every value is text, and one begins with what looks like a map's row."""
    texts = [value.text for _, _, value in root.pairs()]
    row = re.compile(r"\s*[A-Za-z]{0,2}[.#@$!][.#@$!A-Za-z]*(\s|\Z)")
    return None not in texts and any(row.match(text or "") for text in texts)


def read_map(root: YamlNode, map_name: str | None) -> Instance:
    """Read the map of this name, which a file of one map does not need."""
    name, location, text = _choose(root, map_name)
    try:
        rows = _rows(text)
        floor_rows = tuple(re.sub(f"[^{BLOCKED}]", FREE, row) for row in rows)
        floor = Floor(clean_name(name), floor_rows, frozenset())
        symbols = {(x, y): rows[y][x] for x, y in floor.positions}
        is_marked = bool({_START, _GOAL, _NEITHER} & set(symbols.values()))
        if tasks := _lettered_tasks(symbols, location):
            if is_marked:
                cause = "the map has both letters and the marks @, $ or !."
                raise WorldError(cause, "Keep either exact tasks or possible cells.")
            return Instance(floor, tasks)
    except WorldError as error:
        raise error.at(location) from None
    starts = {position for position, symbol in symbols.items() if symbol in (FREE, _START)}
    goals = {position for position, symbol in symbols.items() if symbol in (FREE, _GOAL)}
    # POGEMA too ignores the marks if they leave no start or no goal.
    return Instance(floor, starts=starts, goals=goals) if starts and goals else Instance(floor)


def _choose(root: YamlNode, map_name: str | None) -> tuple[str, Location, str]:
    maps = [(name, location, value.text or "") for name, location, value in root.pairs()]
    if map_name is None and len(maps) == 1:
        return maps[0]
    chosen = [each for each in maps if each[0] == map_name]
    if len(chosen) > 1:
        raise chosen[1][1].error(f"two maps are called {quoted(map_name)}.", "Rename one.")
    if chosen:
        return chosen[0]
    names = [clean_name(name) for name, _, _ in maps]
    shown = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if len(names) > _NAMES_SHOWN else "")
    cause = (
        f"it holds {len(maps):,} maps."
        if map_name is None
        else f"it has no map {quoted(map_name)}.{suggestion(map_name, names[:1000])}"
    )
    raise Location(root.file).error(cause, f"Choose one with {option('map_name')}: {shown}.")


def _rows(text: str) -> list[str]:
    rows = text.split(maxsplit=MAX_SIDE)  # Any white space ends a row, as in POGEMA.
    if len(rows) > MAX_SIDE:
        raise WorldError(f"the map is over the limit of {MAX_SIDE:,} rows.", "Use a smaller map.")
    check_size(max(map(len, rows), default=0), len(rows))
    for y, row in enumerate(rows):
        if unknown := _UNKNOWN.search(row):
            raise WorldError(
                f"unknown symbol {quoted(unknown[0])} at {cell_name((unknown.start(), y))}.",
                "Use # for a blocked cell, . @ $ or ! for a free one, and a and A for a task.",
            )
        if len(row) != len(rows[0]):
            cause = f"row {y} has {len(row)} cells, and row 0 has {len(rows[0])}."
            raise WorldError(cause, "Make them equally long.")
    return rows


def _lettered_tasks(symbols: dict[Position, str], location: Location) -> ListedTasks:
    """Return a task from each lower-case letter to its capital, in alphabetical order."""
    letters: dict[str, Position] = {}
    for position, symbol in symbols.items():
        if symbol.isalpha() and letters.setdefault(symbol, position) != position:
            cells = f"{cell_name(letters[symbol])} and {cell_name(position)}"
            raise WorldError(f"{symbol} is drawn twice, at {cells}.", "Use each letter once.")
    for letter, position in letters.items():
        if letter.swapcase() not in letters:
            raise WorldError(
                f"{letter} is drawn at {cell_name(position)}, but {letter.swapcase()} is not.",
                "Draw both: in POGEMA's maps, a is a start and A its goal.",
            )
    starts = sorted(filter(str.islower, letters))
    return [(location, Task(letters[start], letters[start.upper()])) for start in starts]
