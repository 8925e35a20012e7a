"""Reading text files, and saying where in them something is wrong."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from giveway.errors import InputError

MAX_NESTING = 100  # Of lists and tables in a document.

KeyPath = tuple[str | int, ...]  # The path to a key or table in a document.


@dataclass(frozen=True)
class Location:
    """A place in a file. Lines and columns count from 1, as in editors; 0 is unknown."""

    file: str
    line: int = 0
    column: int = 0

    def error(self, cause: str, remedy: str = "") -> InputError:
        """Return an error whose message begins with this location."""
        line = f", line {self.line}" if self.line else ""
        column = f", column {self.column}" if self.line and self.column else ""
        return InputError(f"{self.file}{line}{column}: {cause}", remedy)

    def shifted(self, columns: int) -> "Location":
        return Location(self.file, self.line, self.column + columns)


Line = tuple[Location, str]


def read_text(path: Path, limit: int) -> str:
    """A UTF-8 file's text, without a byte-order mark and with plain line ends."""
    location = Location(str(path))
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise location.error("this is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise location.error(f"cannot be read ({error.strerror}).", "Check the path.") from None
    if len(text) > limit:
        raise location.error(
            f"the file is over the limit of {limit:,} bytes.", "Is it the right one?"
        )
    return text


def read_lines(path: Path, limit: int, comment: str = "") -> Iterator[Line]:
    """Yield a file's stripped lines, but for blank ones and those that begin with `comment`."""
    text, number, previous, file = read_text(path, limit), 1, 0, str(path)
    skipped = f"(?!{re.escape(comment)})" if comment else ""
    for line in re.finditer(rf"(?m)^[^\S\n]*+{skipped}(\S.*)", text):
        number += text.count("\n", previous, line.start())
        previous = line.start()
        yield Location(file, number, line.start(1) - previous + 1), line[1].rstrip()


def pasted_symbol_hint(text: str, line: int) -> str:
    """A sentence, with a leading space, that names a word processor's space or quote on a line."""
    pasted = re.search(
        "[\u00a0\u200b\u2018-\u201e\u202f]", "".join(text.split("\n")[line - 1 : line])
    )
    return f" The line has a {unicodedata.name(pasted[0]).lower()}: retype it." if pasted else ""
