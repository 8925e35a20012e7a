"""Showing an error in the terminal."""

import sys

from giveway.errors import GivewayError
from giveway.files.text import printable


def print_error(error: GivewayError) -> None:
    message = "\n".join(map(printable, str(error).split("\n")))
    print(f"Error: {message}", file=sys.stderr)
