"""`giveway demo`: the main job, on emulated boards."""

import json
from typing import Annotated

import typer

from giveway.cli.options import JsonOption
from giveway.cli.world_options import SeedOption


def demo(
    seed: SeedOption = 0,
    monitor: Annotated[
        bool, typer.Option("--monitor", help="Also show it in the console.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Flash two emulated robots, and watch them learn to give way and to avoid a slow floor.

    Example: giveway demo
    """
    from rich.console import Console

    from giveway.cli.demo.screen import Screen
    from giveway.cli.demo.script import run_demo
    from giveway.console.launch import OpenConsole

    console = OpenConsole() if monitor else None
    with Screen(Console(stderr=as_json, soft_wrap=True)) as screen:
        results = run_demo(screen, seed, console)
    screen.show_results(results)
    if as_json:
        print(json.dumps({name: result.summary for name, result in results.items()}))
    if console:
        console.wait()
