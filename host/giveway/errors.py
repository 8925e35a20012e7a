"""The errors that are reported to users. Each has a cause and, where one is known, a remedy."""

from collections.abc import Iterator
from contextlib import contextmanager

# The options that the command line names differently.
_FLAGS = {"start": "from", "settings": "set", "map_name": "map"}
_is_command_line = False


class GivewayError(Exception):
    """A failure that is reported to the user as a message, without a traceback.

    `cause` says what is wrong, and where. `remedy` says what to do. Both are whole sentences.
    """

    exit_code = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}" if self.remedy else self.cause


class InputError(GivewayError):
    """A file, option or setting is wrong, and nothing was started."""

    exit_code = 2


class RunError(GivewayError):
    """Valid work could not be finished: a board died, a tool is missing, a disk filled."""


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed. Scripts can catch it as an `ImportError`."""


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name}, which comes with the extra '{extra}'.",
            f"In giveway's folder, run: pip install '.[{extra}]'",
        ) from None


def option(name: str, value: object = None) -> str:
    """Spell an option for a message: `--max-ticks 5` in a command, `max_ticks=5` in a program."""
    if not _is_command_line:
        return name if value is None else f"{name}={value!r}"
    if isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(value, tuple):
        value = ",".join(map(str, value))
    flag = f"--{_FLAGS.get(name, name).replace('_', '-')}"
    return flag if value is None else f"{flag} {value}"


@contextmanager
def command_line_spelling() -> Iterator[None]:
    """Make `option` spell options as the command line does, in every thread."""
    global _is_command_line
    before, _is_command_line = _is_command_line, True
    try:
        yield
    finally:
        _is_command_line = before
