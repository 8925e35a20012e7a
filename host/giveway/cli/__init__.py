"""The command line. Each command is a thin layer over a library call, which it imports late."""

import errno
import importlib
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from giveway.cli import commands
from giveway.cli.messages import print_error
from giveway.errors import GivewayError, RunError, command_line_spelling

_WRITE_FAILURES = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE

app = typer.Typer(
    help="Small robots that learn when to give way to each other. Start with: giveway demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name in (module.name for module in pkgutil.iter_modules(commands.__path__)):
    app.command()(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))


def main() -> None:
    """Run the command in `sys.argv`, and turn errors into messages and exit codes."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # So that a run which is told to end still closes its file and releases its boards.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with command_line_spelling(), _checked_output():
            app(prog_name="giveway")
    except GivewayError as error:
        print_error(error)
        sys.exit(error.exit_code)


@contextmanager
def _checked_output() -> Iterator[None]:
    """Report a full disk under standard output as an error, and a closed pipe by exit code."""
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except OSError as error:
        if error.filename or error.errno not in _WRITE_FAILURES:
            raise
        # Python would otherwise try the buffered text again as it exits, with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:
            sys.exit(1)
        raise RunError(
            f"The output cannot be written ({error.strerror}).",
            "Free some space, or send it elsewhere.",
        ) from None
