"""`giveway show`: check a world and draw what was understood."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from giveway.cli.options import ArrivalOption
from giveway.cli.world_options import (
    CellSizeOption,
    MapOption,
    RobotsOption,
    ScenOption,
    SeedOption,
    WorldArgument,
)
from giveway.errors import InputError, RunError
from giveway.files.atomic import write_atomically

_PANEL = "Real robots"


def show(
    source: WorldArgument,
    scen: ScenOption = None,
    robots: RobotsOption = None,
    map_name: MapOption = None,
    seed: SeedOption = 0,
    cell_size: CellSizeOption = None,
    chassis: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...",
            help="Lay the floor out for xrp, alvik, pololu-3pi, or a fleet file's robots.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    pdf: Annotated[
        Path | None,
        typer.Option(
            "--print",
            metavar="FILE.pdf",
            help="Write the floor plan and the camera's markers.",
            rich_help_panel=_PANEL,
        ),
    ] = None,
    arrival: ArrivalOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the world, as a .toml, .map or .scen file."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace that file if it exists.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object in place of the drawing.")
    ] = False,
) -> None:
    """Check a world and draw it.

    Example: giveway show cit --robots 4 --seed 1
    """
    from rich.console import Console

    from giveway.worlds import load_world
    from giveway.worlds.drawing import draw
    from giveway.worlds.formats.writers import file_text
    from giveway.worlds.pursuit import RULES, Pursuit
    from giveway.worlds.summary import details, facts, heading

    world = load_world(
        source, scen=scen, robots=robots, seed=seed, cell_size=cell_size, map_name=map_name
    )
    if pdf and not chassis:
        raise InputError("--print needs to know the robots' size.", "Add --chassis.")
    laid_out, advice = {}, []
    if chassis:
        from giveway.reports.floor_plan import describe, print_site, site_for

        site = site_for(world, chassis, arrival)
        laid_out = {"cell_size": site.cell_mm / 1000, "bays": site.bays}
        advice = [describe(site)]
        if pdf and (lack := print_site(site, pdf)):
            print(f"{pdf} has the plan, but no markers. {lack}", file=sys.stderr)
    if out:
        _write(out, file_text(world, out), force)
    if as_json:
        print(json.dumps(facts(world) | laid_out))
        return
    console = Console(soft_wrap=True)
    # A pipe has no width to fit.
    floor = draw(world, width=console.width if console.is_terminal else 200)
    notes = [RULES] if isinstance(world, Pursuit) else details(world)
    console.print(heading(world), floor, *notes, *advice, sep="\n")


def _write(path: Path, text: str, force: bool) -> None:
    try:
        if path.exists() and not force:
            raise InputError(f"{path} exists already.", "Name another file, or add --force.")
        write_atomically(path, text)
    except OSError as error:
        cause = f"{path} cannot be written ({error.strerror})."
        raise RunError(cause, "Try another folder.") from None
    print(f"Wrote {path}.", file=sys.stderr)
