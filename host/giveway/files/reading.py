"""Reading text files, and saying where in them something is wrong."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from giveway.errors import InputError

Subject = tuple[str | int, ...]  # The path to a key or table in a document.


@dataclass(frozen=True)
class Location:
    """A spot in a file. Lines and columns count from 1, as in editors; 0 is unknown."""

    file: str
    line: int = 0
    column: int = 0

    def error(self, cause: str, remedy: str = "") -> InputError:
        line = f", line {self.line}" if self.line else ""
        column = f", column {self.column}" if self.line and self.column else ""
        return InputError(f"{self.file}{line}{column}: {cause}", remedy)

    def shifted(self, columns: int) -> "Location":
        return Location(self.file, self.line, self.column + columns)


def read_text(path: Path, limit: int) -> str:
    """A UTF-8 file's text, without a byte-order mark and with plain line ends."""
    place = Location(str(path))
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise place.error("this is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise place.error(f"cannot be read ({error.strerror}). Check the path.") from None
    if len(text) > limit:
        raise place.error(f"the file is over the limit of {limit:,} bytes. Is it the right one?")
    return text


def pasted_symbol_hint(text: str, line: int) -> str:
    """Names a space or quote from a word processor, which the eye takes for a plain one."""
    pasted = re.search(
        "[\u00a0\u200b\u2018-\u201e\u202f]", "".join(text.split("\n")[line - 1 : line])
    )
    return f" The line has a {unicodedata.name(pasted[0]).lower()}: retype it." if pasted else ""
