"""`giveway reproduce`: the papers' experiments, with the published figures beside ours."""

import json
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli.options import JsonOption
from giveway.cli.progress import progress_bar


def reproduce(
    name: Annotated[
        str | None, typer.Argument(help="An experiment, as --list names them. By default, all.")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Runs for each figure. Each experiment has its default."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Draw the curves and maps there, as PNG.")
    ] = None,
    is_listing: Annotated[bool, typer.Option("--list", help="Only name the experiments.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run the papers' experiments on all cores, and print the published figures beside ours.

    Example: giveway reproduce table-5.1 --out figures
    """
    from rich.console import Console

    from giveway.reproduce import find_experiments, output
    from giveway.reproduce import reproduce as run

    chosen = find_experiments(name)
    if is_listing:
        titles = {each.name: f"{each.title}. {each.source}" for each in chosen}
        lines = (f"{key:<15}{title}" for key, title in titles.items())
        print(json.dumps(titles) if as_json else "\n".join(lines))
        return
    if out:
        output.prepare_folder(out, chosen)
    console, objects = Console(stderr=as_json, highlight=False), {}
    for experiment in chosen:
        with progress_bar(experiment.name, 100) as show:
            findings = run(experiment.name, seeds, lambda done, total: show(100 * done // total))
        count = seeds or experiment.seeds
        console.print(output.as_text(experiment, count, findings))
        paths = output.save_figures(experiment, findings, out) if out else []
        for path in paths:
            console.out(f"Drew {path}")
        objects[experiment.name] = output.as_object(experiment, count, findings)
        objects[experiment.name]["figures"] = list(map(str, paths))
    if as_json:
        print(json.dumps(objects))
