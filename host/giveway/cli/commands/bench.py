"""`giveway bench`: the figures for speed, memory and the cost of learning."""

import json
from typing import Annotated

import typer

from giveway.bench import NAMES, Options, benchmark
from giveway.cli.options import JsonOption
from giveway.errors import InputError, RunError


def bench(
    name: Annotated[str | None, typer.Argument(help=f"{', '.join(NAMES)}. By default all.")] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="Measure this method.")] = None,
    is_quick: Annotated[
        bool, typer.Option("--quick", help="Run at a small size, only to see that it works.")
    ] = False,
    episodes: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="The length of learning's runs. By default 1000."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the twin, an emulated Cortex-M0, the links, the console, jobs and learning.

    Example: giveway bench mcu --json
    """
    if episodes and name != "learning":
        raise InputError(
            "--episodes applies only to the benchmark learning.",
            f"Leave it out, or run: giveway bench learning --episodes {episodes}",
        )
    results, failures = {}, []
    for each in [name] if name else NAMES:
        try:
            results[each] = benchmark(each).measure(Options(method, is_quick, episodes))
        except RunError as error:  # A missing emulator must not cost the other figures.
            failures.append(f"{each}: {error}")
        else:
            if not as_json:
                print(benchmark(each).describe(results[each]), end="\n\n", flush=True)
    if as_json and results:
        print(json.dumps(results[name] if name else results))
    if failures:
        raise RunError("\n".join(failures))
