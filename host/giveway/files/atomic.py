"""Writing a file so that it appears whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path, *, is_private: bool = False) -> Iterator[Path]:
    """Yield an empty file to fill and close. It replaces `path` unless the block raises.

    Only its owner can ever read a private file. Raises `OSError`.
    """
    # Not in a temporary folder: on Windows the file would keep that folder's narrow permissions.
    draft = path.absolute().with_name(f".giveway-{secrets.token_hex(8)}")
    draft.touch(0o600 if is_private else 0o666, exist_ok=False)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, text: str, *, is_private: bool = False) -> None:
    """Replace a file with this text, as UTF-8. Raises `OSError`."""
    with atomic_path(path, is_private=is_private) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
