"""The arguments with which every command chooses a world. They map onto `load_world`."""

from pathlib import Path
from typing import Annotated

import typer

_PANEL = "World"
WORLD_HELP = (
    "A built-in name such as tunnel-to-goal, a world .toml, a Moving AI .map, a League of Robot "
    "Runners .json, or a .yaml of ROS, POGEMA or libMultiRobotPlanning."
)

WorldArgument = Annotated[str, typer.Argument(metavar="WORLD", help=WORLD_HELP, show_default=False)]
ScenOption = Annotated[
    Path | None,
    typer.Option(
        "--scen",
        metavar="FILE",
        help="Take the robots' tasks from a Moving AI scenario.",
        rich_help_panel=_PANEL,
    ),
]
RobotsOption = Annotated[
    int | None,
    typer.Option(
        "--robots",
        metavar="N",
        help="The first N tasks of a scenario or problem; otherwise N random tasks from the seed.",
        rich_help_panel=_PANEL,
    ),
]
MapOption = Annotated[
    str | None,
    typer.Option(
        "--map",
        metavar="NAME",
        help="One map of a file that holds several.",
        rich_help_panel=_PANEL,
    ),
]
CellSizeOption = Annotated[
    float | None,
    typer.Option(
        "--cell-size",
        metavar="METRES",
        help="The side of a cell. By default it suits the chassis, or is 0.3 on a ROS map.",
        rich_help_panel=_PANEL,
    ),
]
SeedOption = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, help="The same seed gives the same result.")
]
