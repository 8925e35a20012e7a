"""`giveway monitor`: the console, on a live run or as a replay."""

import gc
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli.world_options import (
    CellSizeOption,
    MapOption,
    RobotsOption,
    ScenOption,
    SeedOption,
)
from giveway.errors import InputError


def monitor(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RUN|WORLD]...",
            help="Run files: a second is laid over the first's curves. Or a world, for the editor. "
            "By default, the live runs.",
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
    scen: ScenOption = None,
    robots: RobotsOption = None,
    map_name: MapOption = None,
    seed: SeedOption = 0,
    cell_size: CellSizeOption = None,
    child_of: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Watch, question and stop a live run, replay a run file, or edit a world.

    Example: giveway monitor first.run
    """
    gc.disable()  # Loading makes no garbage, and looking for it delays the page.
    from giveway.console.editor.draft import Draft
    from giveway.console.open_runs import OpenRuns
    from giveway.worlds import load_world

    worlds = [source for source in sources or () if _is_world(source)]
    if len(worlds) > 1:
        raise InputError("The editor opens one world at a time.", "Name only one.")
    if worlds and text:
        raise InputError("The editor needs a browser.", "Leave out --text, or use giveway show.")
    if not worlds and (scen, robots, map_name, cell_size) != (None,) * 4:
        raise InputError("--scen, --robots, --map and --cell-size describe a world.", "Name one.")
    draft = Draft()
    for source in worlds:
        world = load_world(
            source, scen=scen, robots=robots, seed=seed, cell_size=cell_size, map_name=map_name
        )
        draft = Draft.of(world, source)
    open_runs = OpenRuns.of([source for source in sources or () if source not in worlds], child_of)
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
    serve(open_runs, address, draft, until=_parent_exit() if child_of else None)


def _is_world(source: Path) -> bool:
    from giveway.worlds.formats import WORLD_SUFFIXES
    from giveway.worlds.load import built_in_names

    is_built_in = str(source).lower() in built_in_names() and not source.is_file()
    return is_built_in or source.suffix.lower() in WORLD_SUFFIXES


def _parent_exit() -> Callable[[], object]:
    """Return a function that waits until the parent closes this process's standard input."""
    # It reads a copy: on Windows, a blocked read of standard input holds up every later DLL.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return partial(os.read, pipe, 1)
