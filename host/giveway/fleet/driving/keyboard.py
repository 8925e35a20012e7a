"""Reading standard input without blocking, so that no reader outlives the question it was for."""

import os
import sys

if sys.platform == "win32":
    import msvcrt

    def _waiting_text() -> str | None:
        if not sys.stdin.isatty():
            return None
        return msvcrt.getwche().replace("\r", "\n") if msvcrt.kbhit() else ""

else:
    import select

    def _waiting_text() -> str | None:
        if not select.select([sys.stdin], [], [], 0)[0]:
            return ""
        return os.read(sys.stdin.fileno(), 1024).decode(errors="replace") or None


class Keyboard:
    """The lines that are typed from now on. Those in a pipe count whenever they were written."""

    def __init__(self) -> None:
        self.is_closed = False
        self._text = ""
        while self._read() and sys.stdin.isatty():
            self._text = ""

    def lines(self) -> list[str]:
        """Return the lines that have been completed since the last call."""
        self._read()
        *lines, self._text = self._text.split("\n")
        return lines

    def _read(self) -> bool:
        try:
            text = _waiting_text() if sys.stdin else None
        except (OSError, ValueError):
            text = None
        self.is_closed = text is None
        self._text += text or ("\n" if self.is_closed and self._text else "")
        return bool(text)
