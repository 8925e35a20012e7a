"""The command line. Each command is a thin layer over a library call, which it imports late."""

import importlib
import io
import pkgutil
import signal
import sys

import typer

from giveway.cli import commands
from giveway.errors import GivewayError, command_line_spelling
from giveway.files.text import printable

app = typer.Typer(
    help="Small robots that learn when to give way to each other. Start with: giveway demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for name in (module.name for module in pkgutil.iter_modules(commands.__path__)):
    app.command()(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # So that a run which is told to end still closes its file and releases its boards.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with command_line_spelling():
            app(prog_name="giveway")
    except GivewayError as error:
        message = "\n".join(map(printable, str(error).split("\n")))
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(error.exit_code)
