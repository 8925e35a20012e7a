"""A comparison's learning curves, with their confidence bands."""

import io
from collections.abc import Sequence
from itertools import cycle, product
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from giveway.files.text import printable
from giveway.sweeps.comparison import Standing
from giveway.sweeps.intervals import margin_factor
from giveway.sweeps.output import by_world

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_DASHES = "-", "--", "-.", (0, (1, 1))
_PLAIN = "{x:,.10g}"


def as_picture(standings: Sequence[Standing], file_format: str) -> bytes:
    """Draw a row for each world: the steps taken, and the conflicts of learning so far."""
    worlds = by_world(standings)
    with matplotlib.rc_context({"text.parse_math": False}):  # Names may hold dollar signs.
        figure = Figure((10, 0.6 + 3.2 * len(worlds)), dpi=130, layout="constrained")
        panels = figure.subplots(len(worlds), 2, squeeze=False)
        for (steps, conflicts), (world, rows) in zip(panels, worlds.items(), strict=True):
            _draw(steps, rows, "steps")
            steps.set(ylabel="steps per robot", title=printable(world))
            _scale_steps(steps, rows[0])
            _draw(conflicts, rows, "conflicts")
            conflicts.set(ylabel="conflicts so far", title=printable(world))
            _scale_conflicts(conflicts)
        figure.legend(
            handles=panels[0, 1].lines, loc="outside lower center", ncols=4, frameon=False
        )
        picture = io.BytesIO()
        figure.savefig(picture, format=file_format, bbox_inches="tight")
    return picture.getvalue()


def _draw(axes: Axes, rows: list[Standing], key: Literal["steps", "conflicts"]) -> None:
    for row, (dashes, colour) in zip(rows, cycle(product(_DASHES, _COLOURS))):
        episodes = row.outcomes[0]["curve"]["episode"]
        samples = np.array([outcome["curve"][key] for outcome in row.outcomes])
        mean, label = samples.mean(axis=0), printable(row.contender.label)
        marker = "o" if len(episodes) == 1 else None
        axes.plot(episodes, mean, color=colour, linestyle=dashes, marker=marker, label=label)
        if len(samples) > 1:
            margin = samples.std(axis=0, ddof=1) * margin_factor(len(samples))
            low = np.maximum(mean - margin, samples.min())  # A log scale cannot reach below zero.
            axes.fill_between(episodes, low, mean + margin, color=colour, alpha=0.15, linewidth=0)
    axes.set(xlabel="episode", xscale="log")
    axes.xaxis.set_major_formatter(StrMethodFormatter(_PLAIN))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _scale_steps(axes: Axes, row: Standing) -> None:
    for key, name in ("optimum", "optimum"), ("lower_bound", "alone"):
        if key in row.figures:
            line = axes.axhline(row.figures[key].mean, color="grey", linestyle=":", zorder=1)
            axes.legend([line], [name], frameon=False, loc="upper right")
            break
    low, high = axes.dataLim.intervaly
    if high > 5 * low > 0:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(StrMethodFormatter(_PLAIN))
        axes.yaxis.set_minor_formatter(NullFormatter())


def _scale_conflicts(axes: Axes) -> None:
    axes.set_yscale("symlog", linthresh=1, linscale=0.5)
    axes.set_ylim(-0.1, 1.5 * max(1, axes.dataLim.ymax))
    axes.yaxis.set_major_formatter(StrMethodFormatter(_PLAIN))
