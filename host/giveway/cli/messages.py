"""Showing an error in the terminal."""

import sys

from giveway.errors import GivewayError
from giveway.files.text import printable


def print_error(error: GivewayError) -> None:
    lines = [*f"Error: {error}".split("\n"), *getattr(error, "__notes__", ())]
    print(*map(printable, lines), sep="\n", file=sys.stderr)
