"""Cleaning text from users and boards, so that it stays text in terminals and spreadsheets."""

from collections.abc import Iterable
from difflib import get_close_matches

_FORMULA_STARTS = tuple("=+-@\t\r")


def printable(text: str) -> str:
    """Safe in a terminal, and on one line."""
    return "".join(character if character.isprintable() else "?" for character in text)


def spreadsheet_cell(value: object) -> object:
    """Keeps a spreadsheet from running text as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def quoted(value: object) -> str:
    """The user's own text for a message: escaped, and cut short."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, with a leading space; empty if none is near."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
