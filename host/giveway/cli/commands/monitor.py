"""`giveway monitor`: the console, on a live run or as a replay."""

import gc
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer


def monitor(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RUN]...",
            help="Run files. A second is laid over the first's curves. By default, the live runs.",
            show_default=False,
        ),
    ] = None,
    text: Annotated[bool, typer.Option("--text", help="Stay in this terminal.")] = False,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="0.0.0.0 lets a tablet on your network connect."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="By default, any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    child_of: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Watch, question and stop a live run, or replay a run file.

    Example: giveway monitor first.run
    """
    gc.disable()  # Loading makes no garbage, and looking for it delays the page.
    from giveway.console.open_runs import OpenRuns

    open_runs = OpenRuns.of(runs or [], child_of)
    if text:
        from giveway.console.terminal import show

        gc.enable()
        show(open_runs)
        return

    from giveway.console.address import listen

    address = listen(host, port)
    address.announce(browser)

    # Socket.IO would load these for transports that the console does not use: 0.2 s.
    sys.modules.update(dict.fromkeys({"aiohttp", "tornado"} - sys.modules.keys()))  # type: ignore[arg-type]
    from giveway.console.web.server import serve

    gc.freeze()
    gc.enable()
    serve(open_runs, address, until=_parent_exit() if child_of else None)


def _parent_exit() -> Callable[[], object]:
    """Return a function that waits until the parent closes this process's standard input."""
    # It reads a copy: on Windows, a blocked read of standard input holds up every later DLL.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return partial(os.read, pipe, 1)
