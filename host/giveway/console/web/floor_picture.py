"""What the floor element shows of a run: the map, the robots and the visitors."""

from collections.abc import Sequence
from typing import Any

from giveway.console.viewer import Snapshot, Viewer
from giveway.engine.setup import closed_cells
from giveway.reports import floor_svg
from giveway.reports.health import RobotHealth
from giveway.worlds import Position

TRAIL_TICKS = 8


class FloorPicture:
    """Makes the parts for `FloorElement.show`. It redraws the map only when cells close or open."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._closed: set[Position] | None = None
        self._background: dict[str, Any] = {}

    def parts(self, snapshot: Snapshot | None, fleet: Sequence[RobotHealth]) -> dict[str, Any]:
        viewer, source = self._viewer, self._viewer.source
        world, is_present = source.spec.world, viewer.episode is None
        closed = closed_cells(world, snapshot.trajectory.episode if snapshot else 0)
        closed |= set(source.closed if is_present else ())
        if closed != self._closed:
            self._closed, self._background = closed, floor_svg.background(world, closed)
        style = {
            "chosen": viewer.robot,
            "stale": [robot.robot for robot in fleet if robot.state == "STALE"] * source.is_live,
            "retired": list(source.retired if is_present else ()),
            "bodies": floor_svg.bodies(world, viewer.poses) if viewer.poses else None,
            "glides": viewer.is_slow or bool(viewer.poses and not viewer.is_fast),
            "trails": not viewer.is_fast,
        }
        clock = viewer.clock(snapshot)
        is_past = source.is_live and not is_present
        return {
            "background": self._background,
            "frames": self._frames(snapshot),
            "style": style,
            "clock": f"Looking back: {clock.lower()}" if is_past else clock,
            "ticks": source.ticks,
        }

    def _frames(self, snapshot: Snapshot | None) -> dict[str, Any]:
        viewer, source = self._viewer, self._viewer.source
        world = source.spec.world
        if snapshot:
            first = max(0, snapshot.played - (1 if viewer.is_fast else TRAIL_TICKS))
            part = snapshot.trajectory.cut(first, max(1, snapshot.played))
            frames = floor_svg.frames(world, part, snapshot.played - first)
        else:
            frames = floor_svg.static_frames(world.width, source.positions, source.goals)
        if viewer.episode is None and source.takes_orders and not viewer.is_fast:
            # Orders move robots, goals and visitors between ticks, too.
            present = {"places": source.positions, "goals": source.goals}
            for name, cells in (present | {"visitors": source.visitors}).items():
                frames[name][-1] = floor_svg.places(world.width, cells)
        return frames
