"""The names of robots, cells and worlds in maps and messages."""

import unicodedata
from pathlib import PurePath

from giveway.files.text import printable
from giveway.worlds.limits import MAX_NAME_LENGTH

SHARED_GOAL = "G"
ROBOT_LETTERS = "ABCDEFHIJKLMNOPQRSTUVWXYZ"


def robot_name(index: int) -> str:
    """A robot's letter (G is taken by the shared goal), or its number once letters run out."""
    return ROBOT_LETTERS[index] if index < len(ROBOT_LETTERS) else str(index)


def cell_name(position: tuple[int, int]) -> str:
    return f"[{position[0]}, {position[1]}]"


def station_key(name: str) -> str:
    """Return the same text for all spellings of a name: in any letter case or Unicode form."""
    return unicodedata.normalize("NFD", name.strip()).casefold()


def world_name(file: str) -> str:
    """The name of a world that does not give its own."""
    return clean_name(PurePath(file).stem)


def clean_name(text: str) -> str:
    """Make any text a valid name for a world."""
    return printable(text[:MAX_NAME_LENGTH]) or "world"
