"""Findings as text, as JSON and as pictures."""

from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from giveway.errors import InputError, RunError, option
from giveway.files.atomic import atomic_path
from giveway.reproduce.model import Experiment, Findings, Row

_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
}


def as_object(experiment: Experiment, seeds: int, findings: Findings) -> dict[str, Any]:
    return {
        "title": experiment.title,
        "source": experiment.source,
        "seeds": seeds,
        "rows": [row._asdict() | {"ours": row.ours._asdict()} for row in findings.rows],
        "claims": [claim._asdict() | {"holds": bool(claim.holds)} for claim in findings.claims],
        "notes": list(findings.notes),
    }


def as_text(experiment: Experiment, seeds: int, findings: Findings) -> RenderableType:
    claims = Table.grid(padding=(0, 2))
    for claim in findings.claims:
        verdict = Text("holds", "green") if claim.holds else Text("FAILS", "bold red")
        claims.add_row(verdict, Text.assemble(claim.text, " ", (claim.evidence, "dim")))
    return Group(
        Text(f"{experiment.name}: {experiment.title}", "bold"),
        Text(f"{experiment.source}. Mean of {seeds} seeds ± 95% interval (published value).\n"),
        _table(findings),
        Text(),
        claims,
        *(Text(f"\n{note}") for note in findings.notes),
        Text(),
    )


def prepare_folder(folder: Path, experiments: list[Experiment]) -> None:
    """Make the folder, and check before any work is done that no picture would be overwritten."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{option('out', folder)}: {error.strerror}.", "Name another folder."
        ) from None
    for experiment in experiments:
        for picture in folder.glob(f"{experiment.name}-*.png"):
            raise InputError(
                f"{option('out', folder)}: {picture.name} exists.", "Name another folder."
            )


def save_figures(experiment: Experiment, findings: Findings, folder: Path) -> list[Path]:
    import matplotlib
    from matplotlib.figure import Figure

    paths = []
    with matplotlib.rc_context(_STYLE):
        for key, draw in findings.figures.items():
            figure = Figure(layout="constrained", dpi=130)
            draw(figure)
            paths.append(folder / f"{experiment.name}-{key}.png")
            try:
                with atomic_path(paths[-1]) as draft:
                    figure.savefig(draft, format="png")
            except OSError as error:
                raise RunError(f"{paths[-1]}: {error.strerror}.", "Name another folder.") from None
    return paths


def _table(findings: Findings) -> Table:
    measures = list(dict.fromkeys(row.measure for row in findings.rows))
    lines: dict[tuple[str, str], dict[str, Text]] = {}
    for row in findings.rows:
        lines.setdefault((row.case, row.method), {})[row.measure] = _cell(row)
    table = Table(box=None, pad_edge=False)
    names = [name for case, method in lines for name in (*case.split(), method)]
    table.add_column(width=2 + max(map(len, names)))
    for measure in measures:
        table.add_column(Text(measure), justify="right", overflow="fold")
    last_case = None
    for (case, method), cells in lines.items():
        if case != last_case:
            table.add_row(Text(case, "bold"))
        table.add_row(Text(f"  {method}"), *(cells.get(measure) for measure in measures))
        last_case = case
    return table


def _cell(row: Row) -> Text:
    size = abs(row.ours.mean)
    style = ".2f" if size < 10 else ".1f" if size < 100 else ",.0f"
    ours = format(row.ours.mean if row.ours.margin == 0 else row.ours, style)
    return Text.assemble(ours, ("" if row.published is None else f" ({row.published:,g})", "cyan"))
