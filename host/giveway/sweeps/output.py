"""A comparison as a table, as JSON and as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from giveway.engine.spec import Spec
from giveway.files.text import printable, spreadsheet_cell
from giveway.runs.summary import RECENT_EPISODES
from giveway.sweeps.comparison import Standing
from giveway.sweeps.intervals import CONFIDENCE

# A summary's key, its heading and its format. A column that no row has is left out.
_COLUMNS = (
    ("steps", "steps", ",.2f"),
    ("optimum", "optimum", ",.2f"),
    ("lower_bound", "alone", ",.2f"),
    ("deliveries_per_100_ticks", "deliveries\n/ 100 ticks", ",.2f"),
    ("deliveries_alone_per_100_ticks", "alone", ",.2f"),
    ("conflicts", "conflicts", ",.2f"),
    ("unfinished", "unfinished", ".1%"),
    ("in_order", "in order", ".1%"),
    ("total_conflicts", "total\nconflicts", ",.0f"),
    ("floor_minutes", "floor\nminutes", ",.0f"),
)
_YARDSTICKS = "optimum", "lower_bound", "deliveries_alone_per_100_ticks"
_UNLIMITED = 10_000


def by_world(standings: Sequence[Standing]) -> dict[str, list[Standing]]:
    worlds: dict[str, list[Standing]] = {}
    for standing in standings:
        worlds.setdefault(standing.world, []).append(standing)
    return worlds


def as_table(standings: Sequence[Standing], trial: Spec) -> str:
    """A table for each world. `trial` is any of those that were compared."""
    console = Console(width=_UNLIMITED, color_system=None)
    with console.capture() as tables:
        for world, rows in by_world(standings).items():
            console.print(_table(world, rows), "")
    seeds = len(standings[0].outcomes)
    covered = f"the last {min(RECENT_EPISODES, trial.episodes)} episodes"
    if trial.evaluate:
        covered = f"{trial.evaluate:,} evaluation episodes"
    means = f"Means of {seeds:,} seeds ± {CONFIDENCE:.0%} confidence." if seeds > 1 else "One seed."
    return re.sub(" +\n", "\n", tables.get()) + (
        f"{means} Steps per robot and conflicts per episode: {covered}.\n"
        f"Total conflicts, and floor minutes at one move a second: all {trial.episodes:,} "
        "episodes of learning."
    )


def as_json(standings: Sequence[Standing]) -> dict[str, Any]:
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
    """A line for each run, with a column for each setting and each single figure."""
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


def _table(world: str, rows: list[Standing]) -> Table:
    shown = [column for column in _COLUMNS if any(_matters(row, column[0]) for row in rows)]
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


def _matters(row: Standing, key: str) -> bool:
    if key == "lower_bound" and "optimum" in row.figures:
        return False
    if key in ("steps", "lower_bound") and "deliveries_per_100_ticks" in row.figures:
        return False  # In continuous work nobody arrives.
    return key in row.figures and (key != "unfinished" or row.figures[key].mean > 0)


def _figure(row: Standing, key: str, style: str) -> str:
    figure = row.figures.get(key)
    if figure is None:
        return ""
    return format(figure.mean if key in _YARDSTICKS else figure, style)
