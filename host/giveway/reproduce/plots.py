"""Learning curves, and maps of the cells in which robots look at each other."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from giveway.reports.floor_svg import robot_colour
from giveway.reproduce.model import Drawing
from giveway.reproduce.trials import BLOCK, Results, Trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which the colour-blind can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
)
GREY = "#777777"
_METHOD_COLOURS = {
    "independent": GREY,
    "joint-state": ORANGE,
    "joint-action": RED,
    "loc": PINK,
    "cq": BLUE,
    "cq-ni": SKY,
    "fcq": GREEN,
    "fcq-ni": "#7fcf6a",
    "2observe": BLUE,
}
_LABELS = {
    "steps": "Steps per robot",
    "makespan": "Steps until all have arrived",
    "conflicts": "Collisions per episode",
    "reward": "Reward per robot",
    "looks": "Decisions per episode that looked at another robot",
    "entries": "Augmented states per robot",
}
_LINEAR_UP_TO = {"conflicts": 0.1, "reward": 20, "looks": 1, "entries": 1}


def curves(results: Results, measure: str, methods: Sequence[str] | None = None) -> Drawing:
    """Return a drawing with a panel for each case, and in it each method's mean over seeds."""
    return partial(_draw_curves, results, measure, methods)


def maps(results: Results, method: str) -> Drawing:
    """Return a drawing of each case's floor, with the cells that a method augments."""
    return partial(_draw_maps, results, method)


def _panels(figure: "Figure", results: Results, height: float) -> list["Axes"]:
    columns = 2 if len(results) == 4 else 3
    rows = math.ceil(len(results) / columns)
    figure.set_size_inches(4 * columns, height * rows + 0.8)
    panels = [figure.add_subplot(rows, columns, 1 + index) for index in range(len(results))]
    for axes, case in zip(panels, results, strict=True):
        axes.set_title(case)
    return panels


def _draw_curves(
    results: Results, measure: str, methods: Sequence[str] | None, figure: "Figure"
) -> None:
    panels = _panels(figure, results, 2.9)
    for axes, case in zip(panels, results.values(), strict=True):
        for method in methods or case:
            mean = np.mean([run.curves[measure] for run in case[method].runs], axis=0)
            # Blocks widen to suit the logarithmic axis.
            edges = np.unique(np.geomspace(1, len(mean) + 1, 70).round().astype(int)) - 1
            smooth = np.add.reduceat(mean, edges[:-1]) / np.diff(edges)
            axes.plot(BLOCK * edges[1:], smooth, color=_METHOD_COLOURS[method], label=method)
        axes.set(xscale="log", xlabel="Episode")
        if measure in _LINEAR_UP_TO:
            axes.set_yscale("symlog", linthresh=_LINEAR_UP_TO[measure])
            if measure == "reward":
                axes.set_ylim(top=22)
            else:
                axes.set_ylim(bottom=0)
        else:
            axes.set_yscale("log")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(lambda value, _: f"{value:,g}")
        axes.grid(alpha=0.25)
    figure.suptitle(f"{_LABELS[measure]}, mean over seeds")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=7)


def _draw_maps(results: Results, method: str, figure: "Figure") -> None:
    from giveway.reports.floor_axes import draw_floor

    for axes, case in zip(_panels(figure, results, 2.9), results.values(), strict=True):
        draw_floor(axes, case[method].spec.world)
        axes.set_axis_off()
        _draw_confidence(axes, case[method])
    figure.suptitle(
        f"Where {method} augments. A disc's area is a robot's confidence in the cell's entries, "
        "as a mean over seeds.\n"
        "A, B and C are the starts. Small letters are goals, and G is a shared one."
    )


def _draw_confidence(axes: "Axes", trials: Trials) -> None:
    from matplotlib.patches import Wedge

    confidence = np.mean([run.confidence for run in trials.runs], axis=0)
    radii = 0.46 * np.sqrt(confidence / max(confidence.max(), 1))
    angle = 360 / len(radii)
    for robot, cell in zip(*np.nonzero(radii), strict=True):
        centre, start = trials.spec.world.positions[cell], 90 + angle * robot
        wedge = Wedge(centre, radii[robot, cell], start, start + angle)
        wedge.set(color=robot_colour(robot), alpha=0.8, linewidth=0)
        axes.add_patch(wedge)
