"""`giveway serve`: a fleet that takes jobs over HTTP, until it is interrupted."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from giveway.cli import options
from giveway.cli.world_options import (
    WORLD_HELP,
    CellSizeOption,
    MapOption,
    RobotsOption,
    ScenOption,
    SeedOption,
)
from giveway.errors import InputError

_PLACE = "Where it runs"
_KEPT_ON_RESUMING = "settings", "seed", "start", "scen", "robots", "cell_size", "map_name"


def _place(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=_PLACE)


def serve(
    context: typer.Context,
    source: Annotated[
        str | None, typer.Argument(metavar="WORLD", help=WORLD_HELP, show_default=False)
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Record to this new file, and not in the data folder."),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Go on with a served run and its jobs.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 admits the network.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="By default, any free one.")
    ] = 0,
    monitor: Annotated[bool, typer.Option("--monitor", help="Open the console.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the address and the token as one JSON object.")
    ] = False,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="capacity=N,...", help="pcq's settings.")
    ] = None,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="RUN", help="Start from what a run learned.")
    ] = None,
    seed: SeedOption = 0,
    on: Annotated[
        str | None, _place("PLACE", "twin (the default), emulated, or a fleet's .toml file.")
    ] = None,
    chassis: Annotated[
        str | None, _place("NAME,...", "Simulate an xrp, alvik, pololu-3pi or pins.")
    ] = None,
    link: Annotated[
        str | None, _place("NAME", "Reach emulated boards by serial, radio, udp or espnow.")
    ] = None,
    faults: Annotated[
        list[str] | None, _place("loss=P,...", "Faults of frames, as in run.")
    ] = None,
    camera: Annotated[str | None, _place("SOURCE", "A camera's number, or a video file.")] = None,
    pace: Annotated[
        float | None, _place("TICKS", "At most so many a second. By default, a speed to watch.")
    ] = None,
    scen: ScenOption = None,
    robots: RobotsOption = None,
    cell_size: CellSizeOption = None,
    map_name: MapOption = None,
) -> None:
    """Run a fleet that takes jobs over HTTP, until Ctrl-C.

    Example: giveway serve shop.toml --out shop.run --port 8000
    """
    import giveway
    from giveway.console.launch import open_console
    from giveway.runs.live.listening import check_address
    from giveway.runs.serving import served

    check_address(host, port)
    if not (source or resume):
        raise InputError("No world is named.", "Name one, or give --resume RUN.")
    if resume:
        _refuse_changes(context)
    spec = None
    if source:
        world = giveway.load_world(
            source, scen=scen, robots=robots, seed=seed, cell_size=cell_size, map_name=map_name
        )
        earlier = giveway.read_run(start) if start else None
        inherited = earlier.settings_for("pcq") if earlier else {}
        chosen = inherited | options.assignments("--set", settings)
        spec = giveway.Spec(
            world, "pcq", seed=seed, settings=chosen, start=earlier, plan=True, takes_jobs=True
        )
    injected = giveway.Faults.parse(options.assignments("--faults", faults)) if faults else None
    place: dict[str, Any] = {"faults": injected, "link": link, "chassis": chassis, "camera": camera}
    with served(spec, on, out=out, resume=resume, pace=pace, **place) as running:
        endpoint = running.start_server(host, port, preload=True)
        url, token = endpoint.url, endpoint.token
        if as_json:
            print(json.dumps({"url": url, "token": token, "file": endpoint.file}), flush=True)
        else:
            print(f"Serving {endpoint.title} at {url}\nThe token is {token}")
            print(f"{url}/docs lists the requests. Press Ctrl-C to end.", flush=True)
        if monitor:
            open_console(running, host)
        running.finish()


def _refuse_changes(context: typer.Context) -> None:
    for parameter in context.command.params:
        source = context.get_parameter_source(str(parameter.name))
        if parameter.name in _KEPT_ON_RESUMING and source and source.name != "DEFAULT":
            raise InputError(f"{parameter.opts[0]}: a resumed run keeps its own.", "Leave it out.")
