"""The floor as SVG, a unit to a cell, and its robots as numbers for floor.js to draw."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from giveway.engine.bodies import BodyPose
from giveway.engine.state import NOBODY, WAIT
from giveway.reports import place_svg
from giveway.runs.trajectories import Trajectory
from giveway.worlds import Station, Task
from giveway.worlds.floor import BLOCKED, STEPS, Floor, Move, Position, Wall
from giveway.worlds.names import robot_name

# After Okabe and Ito, darkened to carry white letters. A robot's letter says who it is.
COLOURS = "#0072b2", "#c85200", "#00805e", "#a8508a", "#8a6d00", "#5548c8", "#1f8296", "#59636e"
MOST_LABELLED_SIDE = 26
SHADES = 12
VETOED, HELD = 1, 2


class Layout(Protocol):
    """What a `World` and the editor's drawing have in common."""

    @property
    def rows(self) -> Sequence[str]: ...
    @property
    def walls(self) -> Iterable[Wall]: ...
    @property
    def one_way(self) -> Iterable[Move]: ...
    @property
    def tasks(self) -> Sequence[Task]: ...
    @property
    def stations(self) -> Sequence[Station]: ...
    @property
    def parking(self) -> Sequence[Position]: ...


def robot_colour(robot: int) -> str:
    return COLOURS[robot % len(COLOURS)]


def background(layout: Layout, closed: Iterable[Position] = ()) -> dict[str, Any]:
    """Return what floor.js draws once: the map as SVG, and the robots' names and colours."""
    rows, walls, robots = layout.rows, layout.walls, len(layout.tasks)
    width, height = len(rows[0]), len(rows)
    blocks = "".join(
        f"M{run.start()} {y}h{len(run[0])}v1h-{len(run[0])}z"
        for y, row in enumerate(rows)
        for run in re.finditer(f"{BLOCKED}+", row)
    )
    lines = [f"M{x} 0v{height}" for x in range(1, width)]
    lines += [f"M0 {y}h{width}" for y in range(1, height)]
    thin = "".join(f"M{far[0]} {far[1]}{'v' if near[1] == far[1] else 'h'}1" for near, far in walls)
    step = 1 if max(width, height) <= MOST_LABELLED_SIDE else 10
    xs = "".join(place_svg.label((x, -0.5), x) for x in range(0, width, step))
    ys = "".join(place_svg.label((-0.5, y), y) for y in range(0, height, step))
    ground = (
        f'<path class="ground" d="M0 0h{width}v{height}H0z"/>'
        f'<path class="grid" d="{"".join(lines)}"/><path class="blocks" d="{blocks}"/>'
        f"{place_svg.parking(layout.parking)}"
        f"{place_svg.squares((station.cell for station in layout.stations), 'stations')}"
        f"{place_svg.one_way(layout.one_way)}"
        f'<path class="closed" d="{"".join(f"M{x} {y}h1v1h-1zl1 1m0-1l-1 1" for x, y in closed)}"/>'
        f'<path class="thin" d="{thin}"/>'
        f'<g class="ruler by-{step}">{xs}</g><g class="ruler rows by-{step}">{ys}</g>'
    )
    names_and_colours = [[robot_name(robot), robot_colour(robot)] for robot in range(robots)]
    return {
        "width": width,
        "height": height,
        "ground": ground,
        "names": place_svg.station_names(layout.stations),
        "robots": names_and_colours,
    }


def frames(floor: Floor, trajectory: Trajectory, played: int) -> dict[str, Any]:
    """Return a frame for the start of a trajectory, and for each of its first `played` ticks.

    A frame gives each robot's place (y * width + x), goal, action and mark (VETOED or HELD), and
    each visitor's place. With chassis it also gives the bodies, as `bodies` does.
    """
    place_of = np.array(places(floor.width, (*floor.positions, None)))
    moves = trajectory.moves
    shown = np.concatenate([moves[:1], moves[:played]])
    shown["cell"][0], shown["action"][0] = shown["origin"][0], NOBODY
    marks = np.where(shown["is_vetoed"], VETOED, HELD * (shown["is_held"] | shown["hit_wall"]))
    marks[0] = 0
    is_home = (shown["action"] == WAIT) & (shown["cell"] == shown["goal"])
    visitors = np.zeros((len(shown), 0), int)
    if len(walked := trajectory.visitors):
        visitors = np.concatenate([walked["origin"][:1], walked["cell"][:played]])
    driven = {"bodies": _traced_bodies(floor, trajectory, played)} if len(trajectory.bodies) else {}
    return driven | {
        "visitors": place_of[visitors].tolist(),
        "places": place_of[np.where(shown["is_on_floor"], shown["cell"], NOBODY)].tolist(),
        "goals": place_of[shown["goal"]].tolist(),
        "actions": np.where(is_home, NOBODY, shown["action"]).tolist(),
        "marks": marks.tolist(),
    }


def static_frames(
    width: int, robots: Sequence[Position | None], goals: Sequence[Position | None]
) -> dict[str, Any]:
    """Return a single frame, of robots that have not moved."""
    idle = [NOBODY] * len(robots)
    frame = {"places": places(width, robots), "goals": places(width, goals), "visitors": []}
    return {name: [row] for name, row in (frame | {"actions": idle, "marks": idle}).items()}


def places(width: int, cells: Iterable[Position | None]) -> list[int]:
    return [at[1] * width + at[0] if at else NOBODY for at in cells]


def bodies(floor: Floor, poses: Iterable[BodyPose]) -> dict[int, list[Any]]:
    """Return, by robot, each body's x, y and heading, and the places that it has been granted."""
    return {
        pose.robot: [
            round(pose.x, 2),
            round(pose.y, 2),
            pose.heading,
            places(floor.width, (at for at in pose.granted if floor.contains(at))),
        ]
        for pose in poses
    }


def shading(floor: Floor, values: NDArray[Any], kind: str, least: float = math.inf) -> str:
    """Return a heat map of `values`, with the figures if they fit. NaN leaves a cell bare.

    The palest shade stands for the lowest value, or for `least` if that is lower.
    """
    cells = np.flatnonzero(~np.isnan(values))
    if not len(cells):
        return ""
    above = values[cells] - min(least, values[cells].min())
    shades = np.rint(above / (above.max() or 1) * SHADES)
    squares = (
        f'<path fill-opacity="{0.1 + 0.5 * shade / SHADES:.2f}" '
        f'd="{_repeated(floor, cells[shades == shade], "m-.5-.5h1v1h-1z")}"/>'
        for shade in np.unique(shades)
    )
    figures = (place_svg.label(floor.positions[cell], f"{values[cell]:.3g}") for cell in cells)
    has_room = len(cells) <= MOST_LABELLED_SIDE**2
    return f'<g class="shading {kind}">{"".join(squares)}{"".join(figures) if has_room else ""}</g>'


def arrows(floor: Floor, best: NDArray[np.bool_]) -> str:
    """Return an arrow for each true `best[cell, action]`, or two bars for waiting."""
    shapes = [
        f"l{0.34 * x:g} {0.34 * y:g}m{0.1 * y - 0.13 * x:g} {0.1 * x - 0.13 * y:g}"
        f"l{0.13 * x - 0.1 * y:g} {0.13 * y - 0.1 * x:g} "
        f"{-0.13 * x - 0.1 * y:g} {-0.13 * y - 0.1 * x:g}"
        for x, y in STEPS
    ] + ["m-.07-.11v.22m.14 0v-.22"]
    paths = (
        _repeated(floor, np.flatnonzero(at), to) for at, to in zip(best.T, shapes, strict=False)
    )
    return f'<path class="arrows" d="{"".join(paths)}"/>'


def outlines(floor: Floor, labels: dict[int, str], kind: str) -> str:
    """Return an outline round each of these cells, with its label inside."""
    squares = _repeated(floor, labels, "m-.43-.43h.86v.86h-.86z")
    names = "".join(place_svg.label(floor.positions[cell], label) for cell, label in labels.items())
    return f'<g class="outlines {kind}"><path d="{squares}"/>{names}</g>'


def _traced_bodies(floor: Floor, trajectory: Trajectory, played: int) -> list[object]:
    """Return each frame's bodies. The first frame has none, and so shows the robots' cells."""
    cells = floor.positions
    fields = trajectory.bodies[:played][["x", "y", "heading"]].tolist()
    granted = trajectory.bodies["granted"][:played].tolist()
    is_on_floor = trajectory.moves["is_on_floor"]
    poses = (
        (
            BodyPose(robot, x, y, heading, tuple(cells[c] for c in own if 0 <= c < len(cells)))
            for robot, ((x, y, heading), own) in enumerate(zip(*row, strict=True))
            if is_on_floor[tick, robot]
        )
        for tick, row in enumerate(zip(fields, granted, strict=True))
    )
    return [None, *(bodies(floor, row) for row in poses)]


def _repeated(floor: Floor, cells: Iterable[int], shape: str) -> str:
    return "".join(f"M{x}.5 {y}.5{shape}" for x, y in map(floor.positions.__getitem__, cells))
