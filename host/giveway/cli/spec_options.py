"""The options that `run` and `compare` share, and the `Spec` that they describe."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from giveway.cli.options import RULES_PANEL, ArrivalOption
from giveway.cli.world_options import CellSizeOption, MapOption, RobotsOption, ScenOption
from giveway.errors import InputError

if TYPE_CHECKING:
    from giveway.engine.spec import Spec


def _rule(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=RULES_PANEL)


@dataclass(frozen=True)
class SpecOptions:
    """The options for episodes, rules and tasks."""

    episodes: Annotated[int, typer.Option(metavar="N", help="How many episodes to learn for.")] = (
        1000
    )
    evaluate: Annotated[
        int, typer.Option(metavar="N", help="Then so many with learning and exploration off.")
    ] = 0
    minutes: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="With a chassis: end after so much floor time. On routes it replaces episodes.",
        ),
    ] = None
    rules: Annotated[
        str,
        _rule(
            "physical|thesis",
            "physical: robots may wait, but not exchange cells. thesis: the papers' rules.",
        ),
    ] = "physical"
    arrival: ArrivalOption = None
    order: Annotated[str | None, _rule("1,0", "The required order of arrival, from robot 0.")] = (
        None
    )
    slip: Annotated[float, _rule("P", "The probability that a move fails.")] = 0.0
    stall: Annotated[
        int, _rule("TICKS", "In each episode one robot, chosen at random, cannot move for so long.")
    ] = 0
    max_ticks: Annotated[
        int | None,
        _rule("N", "Per episode. By default 20 times the longest path, and at least 1,000."),
    ] = None
    jobs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Do the jobs that this CSV file lists, and then end."),
    ] = None
    scen: ScenOption = None
    robots: RobotsOption = None
    cell_size: CellSizeOption = None
    map_name: MapOption = None

    def spec(self, source: str | None, seed: int, **others: Any) -> "Spec":
        """Load the world, and return its `Spec` with these options and any other fields.

        Without a source, the world is that of the run that it starts from.
        """
        from giveway.engine.spec import Spec
        from giveway.jobs.job_file import read_jobs
        from giveway.worlds import load_world

        fields: dict[str, Any] = vars(self) | {"order": _robot_order(self.order)}
        choice = {name: fields.pop(name) for name in ("scen", "robots", "cell_size", "map_name")}
        if source:
            world = load_world(source, seed=seed, **choice)
        elif others.get("start") and not any(choice.values()):
            world = others["start"].spec.world
        else:
            raise InputError(
                "No world is named.",
                "Name one, as in giveway run bottleneck, or give --resume RUN.",
            )
        fields["jobs"] = read_jobs(self.jobs, world) if self.jobs else ()
        return Spec(world, seed=seed, **fields, **others)


def with_spec_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command each field of `SpecOptions` as an option. It gets them as `shared`."""
    own, fields = (inspect.signature(each).parameters for each in (command, SpecOptions))
    parameters = [*(own[name] for name in own if name != "shared"), *fields.values()]

    @wraps(command)
    def expanded(**values: Any) -> None:
        command(shared=SpecOptions(**{name: values.pop(name) for name in fields}), **values)

    # Typer reads both of these.
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    return expanded


def _robot_order(text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(int(robot) for robot in text.split(","))
    except ValueError:
        raise InputError(
            f"--order {text} is not valid.", "Give robots' numbers with commas, as in 1,0."
        ) from None
