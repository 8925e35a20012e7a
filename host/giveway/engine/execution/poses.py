"""Where the bodies are thought to be between two cells, for a console and for traces."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from giveway.engine.bodies import BodyPose, Layout
from giveway.engine.execution.dependency_graph import DependencyGraph, Move
from giveway.engine.records import columns
from giveway.engine.state import NOBODY, TracedBody


class Course(NamedTuple):
    """One body at its last report."""

    cell: int
    heading: int
    set_out_ms: int
    granted: list[Move]


def pose_of(layout: Layout, robot: int, course: Course, now_ms: int) -> BodyPose:
    """Return a body's pose, if it has driven on as its chassis promises."""
    x, y = layout.positions[course.cell]
    if not course.granted:
        return BodyPose(robot, x, y, course.heading, ())
    granted = tuple(layout.positions[move.cell] for move in course.granted)
    times, heading = layout.times[robot], course.granted[0].heading
    driven_ms = now_ms - course.set_out_ms - times.turning_ms(course.heading, heading)
    share, (next_x, next_y) = min(1.0, max(0.0, driven_ms / times.cell_ms)), granted[0]
    return BodyPose(robot, x + share * (next_x - x), y + share * (next_y - y), heading, granted)


def traced_bodies(poses: Iterable[BodyPose], graph: DependencyGraph, floor_ms: int) -> NDArray[Any]:
    """Return a `TracedBody` for each robot. One that is off the floor has no x and y."""
    traced = columns(TracedBody.zeros(len(graph.cells)))
    traced["floor_ms"], traced["granted"] = floor_ms, NOBODY
    traced["x"] = traced["y"] = math.nan
    places = traced[["x", "y", "heading"]]
    for robot, x, y, heading, granted in poses:
        places[robot] = x, y, heading
        traced["granted"][robot, : len(granted)] = graph.granted_cells(robot)
    return traced
