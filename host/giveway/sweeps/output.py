"""A comparison as a table, as JSON and as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from giveway.engine.spec import Spec
from giveway.files.text import counted, printable, spreadsheet_cell
from giveway.runs.describe import robot_names, summarised_episodes
from giveway.sweeps.comparison import Standing
from giveway.sweeps.intervals import CONFIDENCE

# A summary's key, its heading and its format. A column that no row has is left out.
_COLUMNS = (
    ("steps", "steps", ",.2f"),
    ("optimum", "optimum", ",.2f"),
    ("lower_bound", "alone", ",.2f"),
    ("deliveries_per_100_ticks", "deliveries\n/ 100 ticks", ",.2f"),
    ("deliveries_alone_per_100_ticks", "alone", ",.2f"),
    ("deliveries_per_hour", "deliveries\n/ hour", ",.0f"),
    ("deliveries_alone_per_hour", "alone", ",.0f"),
    ("floor_seconds", "floor\nseconds", ",.1f"),
    ("fewest_deliveries", "fewest\ndeliveries", ",.0f"),
    ("longest_wait_of_all", "longest\nwait", ",.0f"),
    ("conflicts", "conflicts", ",.2f"),
    ("unfinished", "unfinished", ".1%"),
    ("in_order", "in order", ".1%"),
    ("total_conflicts", "total\nconflicts", ",.0f"),
    ("total_ticks", "total\nticks", ",.0f"),
)
_JOB_COLUMNS = (
    ("jobs_done", "jobs\ndone", ",.0f"),
    ("jobs_failed", "failed", ",.1f"),
    ("jobs_per_hour", "jobs\n/ hour", ",.1f"),
    ("mean_wait_seconds", "mean\nwait, s", ",.1f"),
    ("p95_wait_seconds", "95% wait\nat most, s", ",.1f"),
    ("floor_seconds", "floor\nseconds", ",.1f"),
    ("total_conflicts", "total\nconflicts", ",.0f"),
)
_BOUNDS = "optimum", "lower_bound", "deliveries_alone_per_100_ticks", "deliveries_alone_per_hour"
_UNLIMITED = 10_000


def by_world(standings: Sequence[Standing]) -> dict[str, list[Standing]]:
    worlds: dict[str, list[Standing]] = {}
    for standing in standings:
        worlds.setdefault(standing.world, []).append(standing)
    return worlds


def as_table(standings: Sequence[Standing], trial: Spec) -> str:
    """Return the robots that failed, and then a table for each world.

    `trial` is any of those that were compared.
    """
    console = Console(width=_UNLIMITED, color_system=None)
    with console.capture() as tables:
        if failures := [line for standing in standings for line in _failures(standing)]:
            console.print(Text("\n".join(map(printable, failures))), end="\n\n")
        for world, rows in by_world(standings).items():
            console.print(_table(world, rows), "")
    seeds = len(standings[0].outcomes)
    means = f"Means of {seeds:,} seeds ± {CONFIDENCE:.0%} confidence." if seeds > 1 else "One seed."
    return re.sub(" +\n", "\n", tables.get()) + f"{means} {_note(trial)}"


def as_json(standings: Sequence[Standing]) -> dict[str, Any]:
    """Return the object that `giveway compare --json` prints."""
    rows = [
        {
            "world": standing.world,
            "label": standing.contender.label,
            **vars(standing.contender),
            "figures": {name: figure._asdict() for name, figure in standing.figures.items()},
            "runs": standing.outcomes,
        }
        for standing in standings
    ]
    return {"confidence": CONFIDENCE, "rows": rows}


def as_csv(standings: Sequence[Standing]) -> str:
    """Return a line for each run, with a column for each setting and each single figure."""
    lines = []
    for standing in standings:
        contender = standing.contender
        who = {"world": standing.world, "label": contender.label, "method": contender.method}
        settings = {f"set_{name}": value for name, value in contender.settings.items()}
        for outcome in standing.outcomes:
            line = who | outcome["summary"] | who | settings
            line["tables_crc"] = f"0x{line['tables_crc']}"  # Else 12e34567 would become a number.
            lines.append(
                {k: spreadsheet_cell(v) for k, v in line.items() if not isinstance(v, list | dict)}
            )
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for line in lines for name in line))
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue()


def _note(trial: Spec) -> str:
    """Say what the figures cover."""
    if trial.takes_jobs:
        return "A wait is the floor time from a job's arrival until it is done."
    if trial.minutes:
        return f"Each run lasts {trial.minutes:g} minutes of floor time, at most."
    return (
        f"Steps per robot and conflicts per episode: {summarised_episodes(trial)}.\n"
        f"Total conflicts and ticks: {counted(trial.episodes, 'episode')} of learning."
    )


def _failures(standing: Standing) -> Iterator[str]:
    summaries = [outcome["summary"] for outcome in standing.outcomes]
    for key, what in ("unserved", "did not get through"), ("stuck", "got stuck"):
        if seeds := [summary[key] for summary in summaries if summary.get(key)]:
            names = robot_names(sorted({robot for robots in seeds for robot in robots}))
            yield (
                f"{standing.contender.label} on {standing.world}: {names} {what} "
                f"(in {len(seeds):,} of {counted(len(summaries), 'seed')})."
            )


def _table(world: str, rows: list[Standing]) -> Table:
    columns = _JOB_COLUMNS if "jobs" in rows[0].figures else _COLUMNS
    shown = [column for column in columns if any(_is_shown(row, column[0]) for row in rows)]
    headings = (Column(heading, justify="right") for _, heading, _ in shown)
    table = Table(
        Column(Text(printable(world))),
        *headings,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 1, 0, 0),
    )
    for row in rows:
        cells = (_figure(row, key, style) for key, _, style in shown)
        table.add_row(Text(printable(row.contender.label)), *cells)
    return table


def _is_shown(row: Standing, key: str) -> bool:
    if key == "lower_bound" and row.figures.keys() & {"optimum", "deliveries_per_100_ticks"}:
        return False
    if key.endswith("_per_100_ticks") and "floor_seconds" in row.figures:
        return False
    return key in row.figures and (key != "unfinished" or row.figures[key].mean > 0)


def _figure(row: Standing, key: str, style: str) -> str:
    figure = row.figures.get(key)
    if figure is None:
        return ""
    return format(figure.mean if key in _BOUNDS else figure, style)
