"""A run's figures, for a notebook or a paper. They need no display, and pyplot never sees them."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import NDArray

from giveway.engine.spec import Trained
from giveway.errors import InputError, option
from giveway.files.text import printable
from giveway.reports.floor_axes import (
    INK,
    MOST_NAMED_ROBOTS,
    draw_floor,
    draw_zones,
    has_room_for_labels,
)
from giveway.reports.floor_svg import COLOURS
from giveway.reports.floor_time import latest_figures
from giveway.reports.labels import distinct_labels
from giveway.reports.learned_times import SIMULATED, slow_times
from giveway.runs.curves import MEASURES, bound_line, bounds_of, curve_points, spans_decades
from giveway.runs.interactions import contested_cells
from giveway.runs.stored import StoredRun
from giveway.worlds import World
from giveway.worlds.floor import STEPS
from giveway.worlds.names import robot_name

if TYPE_CHECKING:
    from giveway.runs.running import Result

_SHORT_LABEL = 24  # Characters. Four such fit in a row of the legend.
_PLAIN = "{x:,.10g}"


def learning_curves(run: "StoredRun | Result", *others: "StoredRun | Result") -> Figure:
    """Plot steps, conflicts, reward and table use, with the first run's optimum or lower bound."""
    figure = Figure((10, 6), layout="constrained")
    panels = figure.subplots(2, 2).ravel()
    for axes, measure in zip(panels, MEASURES, strict=True):
        _plot_measure(axes, measure, (run, *others))
    lines = panels[0].lines
    columns = 4 if max(len(str(line.get_label())) for line in lines) <= _SHORT_LABEL else 2
    legend = figure.legend(handles=lines, loc="outside lower center", ncols=columns, frameon=False)
    for label in legend.get_texts():
        label.set_parse_math(False)  # Names may hold dollar signs.
    return figure


def learning_curve(run: "StoredRun | Result", measure: str) -> Figure:
    """Plot one of the `MEASURES`, at a size that can be read on a phone."""
    axes = Figure((4.2, 2.7), layout="constrained").subplots()
    _plot_measure(axes, measure, [run])
    if bound := axes.lines[1:]:
        axes.legend(handles=bound, frameon=False)
    return _figure_of(axes)


def lookout_map(run: Trained) -> Figure:
    """Map the augmented states at the end: how many each cell has, and whose they are."""
    world = run.spec.world
    owners: dict[int, Counter[int]] = {}
    for robot, tables in enumerate(run.tables):
        for cell in tables.entry_cells.tolist():
            owners.setdefault(cell, Counter())[robot] += 1
    counts = np.zeros(len(world.positions))
    counts[list(owners)] = [robots.total() for robots in owners.values()]
    axes = _count_map(world, counts, "YlOrBr", "Augmented entries")
    if has_room_for_labels(world) and run.spec.robots <= MOST_NAMED_ROBOTS:
        for cell, robots in owners.items():
            names = " ".join(map(robot_name, robots)) if len(robots) <= 2 else f"{len(robots)}+"
            axes.text(*world.positions[cell], names, ha="center", va="center", weight="bold")
    return _figure_of(axes)


def conflict_map(run: StoredRun) -> Figure:
    """Map the cells that vetoed moves led to, in the episodes that the file keeps move by move."""
    world, counts = (
        run.spec.world,
        contested_cells(map(run.trajectory, run.traced_episodes), run.spec),
    )
    axes = _count_map(world, counts, "Reds", "Vetoed moves")
    for cell in np.flatnonzero(counts * has_room_for_labels(world)):
        axes.text(*world.positions[cell], f"{counts[cell]:,}", ha="center", va="center", size=9)
    return _figure_of(axes)


def time_map(run: "StoredRun | Result") -> Figure:
    """Map the cells that `pcq` has found to be slow, and how many times as long they take.

    In a simulated run, dashed lines show the true zones of the last episode.
    """
    world, summary = (
        run.spec.world,
        latest_figures(run) if isinstance(run, StoredRun) else run.summary,
    )
    on = run.facts["on"] if isinstance(run, StoredRun) else summary["on"]
    axes, found = _floor_axes(world), summary.get("learned_times")
    learned = slow_times(world, found) if found else np.full(len(world.positions), np.nan)
    slow = np.flatnonzero(~np.isnan(learned))
    if len(slow):
        _shade(axes, world, learned, "Oranges", "Times as long as usual", least=1)
    else:
        axes.set_title("No cell was found to be slow", size=10)
    for cell in slow if has_room_for_labels(world) else ():
        axes.text(*world.positions[cell], f"{learned[cell]:.1f}", ha="center", va="center", size=9)
    if on in SIMULATED:
        episode = max(0, len(run.episodes) - 1)
        draw_zones(axes, [zone for zone in world.zones if zone.exists_in(episode)])
    return _figure_of(axes)


def policy_map(run: Trained, robot: int = 0) -> Figure:
    """Map each cell's value to a robot, and its best moves when it is alone."""
    if not 0 <= robot < run.spec.robots:
        raise InputError(
            f"{option('robot', robot)}: no such robot.", f"Give 0 to {run.spec.robots - 1}."
        )
    world, values = run.spec.world, run.tables[robot].values[:, : run.spec.actions]
    is_known = np.ptp(values, axis=1) > 0
    axes = _floor_axes(world)
    best_values = np.where(is_known, values.max(axis=1), np.nan)
    _shade(axes, world, best_values, "BuGn", f"Value to robot {robot_name(robot)}")
    best = (values == values.max(axis=1, keepdims=True)) & is_known[:, None]
    for step, cells in zip(STEPS, best.T, strict=False):
        xs, ys = np.array(world.positions)[cells].T
        axes.quiver(xs, ys, *step, angles="xy", units="xy", scale=2.5, width=0.045, color=INK)
    return _figure_of(axes)


def _plot_measure(axes: Axes, measure: str, runs: "Sequence[StoredRun | Result]") -> None:
    curves = [curve_points(run.spec, run.episodes) for run in runs]
    last = max(2, *(len(run.episodes) for run in runs))
    labels = distinct_labels(map(_label, runs))
    styles = cycle(zip(COLOURS, cycle(["-", "--", "-."])))
    for label, points, (colour, dashes) in zip(labels, curves, styles, strict=False):
        line = points["episode"], points[measure], dashes + "o" * (len(points) == 1)
        axes.plot(*line, color=colour, label=label)
    axes.set(title=MEASURES[measure], xlabel="Episode", xscale="log", xlim=(1, last))
    axes.xaxis.set_major_formatter(StrMethodFormatter(_PLAIN))
    axes.xaxis.set_minor_formatter(NullFormatter() if last > 9 else StrMethodFormatter(_PLAIN))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    if measure in ("conflicts", "entries"):
        highest = max(points[measure].max(initial=1) for points in curves)
        axes.set_ylim(-0.04 * highest, 1.08 * highest)
    if measure == "steps":
        name, corners = bound_line(bounds_of(runs[0].spec, runs[0].summary), last)
        if corners:
            axes.plot(*zip(*corners, strict=True), ":", color=INK, label=name)
        if spans_decades([y for line in axes.lines for y in np.asarray(line.get_ydata())]):
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_major_formatter(StrMethodFormatter(_PLAIN))
            axes.yaxis.set_minor_formatter(NullFormatter())


def _label(run: Trained) -> str:
    file = f" ({printable(PurePath(run.name).name)})" if isinstance(run, StoredRun) else ""
    return run.spec.method + file


def _figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def _floor_axes(world: World) -> Axes:
    cell = min(0.34, (7 if has_room_for_labels(world) else 10) / world.width, 6.5 / world.height)
    size = cell * world.width + 1.5, max(2.2, cell * world.height + 0.6)
    axes = Figure(size, layout="compressed").subplots()
    draw_floor(axes, world)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(12, integer=True))
    return axes


def _count_map(world: World, counts: NDArray[Any], palette: str, meaning: str) -> Axes:
    axes = _floor_axes(world)
    if counts.any():
        _shade(axes, world, np.where(counts, counts, np.nan), palette, meaning, is_count=True)
    else:
        axes.set_title(f"No {meaning.lower()}", size=10)
    return axes


def _shade(
    axes: Axes,
    world: World,
    values: NDArray[Any],
    palette: str,
    meaning: str,
    is_count: bool = False,
    least: float | None = None,
) -> None:
    grid = np.full((world.height, world.width), np.nan)
    xs, ys = np.array(world.positions).T
    grid[ys, xs] = values
    # On a small floor, the dark end is left out so that what is written on it can be read.
    span = (0.15, 0.62) if has_room_for_labels(world) else (0.4, 1)
    shades = ListedColormap(colormaps[palette](np.linspace(*span)))
    image = axes.imshow(grid, cmap=shades, vmin=0 if is_count else least, interpolation="none")
    ticks = MaxNLocator(5, integer=is_count)
    _figure_of(axes).colorbar(image, ax=axes, label=meaning, ticks=ticks, aspect=25)
