"""Cleaning text from users and boards, so that it stays text in terminals and spreadsheets."""

from collections.abc import Iterable
from difflib import get_close_matches

_FORMULA_STARTS = tuple("=+-@\t\r")


def printable(text: str) -> str:
    """Replace control characters with "?", so that the text is one line and safe in a terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def spreadsheet_cell(value: object) -> object:
    """Escape text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def quoted(value: object) -> str:
    """Quote a user's value for a message, escaped and cut short."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def counted(count: int, noun: str) -> str:
    """Return a number with its noun: "1 episode", "2,000 episodes"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, with a leading space; empty if none is near."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
