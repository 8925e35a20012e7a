"""The floor, with the reason for a robot's move beside it."""

import asyncio
import math

from giveway.console.explanation import Explanation
from giveway.console.overlays import OVERLAYS, overlay
from giveway.console.tiles import tiles
from giveway.console.viewer import Snapshot, Viewer
from giveway.console.web.floor_picture import FloorPicture
from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.timeline import Timeline
from giveway.console.web.widgets import FloorElement, Panel, box, choices, text
from giveway.console.why import why
from giveway.reports import floor_svg
from giveway.reports.learned_times import time_rows
from giveway.runs.interactions import Interaction, find_interactions
from giveway.worlds.names import robot_name

MOST_TIMES = 12
MOST_INTERACTIONS = 12
INTERACTION_TICKS = 200  # They are looked for so far to either side.


class FloorView:
    """The Floor tab."""

    def __init__(self, state: PageState, viewer: Viewer) -> None:
        self._state, self._viewer = state, viewer
        self._picture = FloorPicture(viewer)
        self._explained: object = None
        with box("split"):
            with box("stack"):
                self._tiles = Panel()
                with box("card stack floor-card"):
                    self._floor = FloorElement(self._pick)
                    self._legend = Panel()
                    self._timeline = Timeline(viewer, state.request_refresh)
            with box("stack side", "aside"):
                with box("card stack"):
                    text("Robot and overlay", "h3")
                    self._robot_picker = Panel(lambda numbers: self._choose(*numbers))
                    choices(list(OVERLAYS), viewer.overlay, self._set_overlay).classes("overlays")
                with box("card") as self._times_card:
                    text("Learned times", "h3")
                    self._times = Panel()
                self._times_card.set_visibility(viewer.overlay == "Times")
                self._why = Panel().classes("card")
                self._interactions = Panel(lambda numbers: self._go_to(*numbers)).classes("card")

    async def refresh(self, is_full: bool) -> None:
        viewer, source = self._viewer, self._viewer.source
        self._timeline.advance_playback()
        snapshot = await asyncio.to_thread(lambda: viewer.snapshot)
        await self._floor.show(**self._picture.parts(snapshot, self._state.fleet))
        # Words keep up with a floor that moves slowly enough to read them.
        shown = snapshot and (snapshot.trajectory.episode, snapshot.tick)
        if is_full or (viewer.is_slow and shown != self._explained):
            self._explained = shown
            self._timeline.refresh(snapshot)
            layers, panels = await asyncio.to_thread(self._explanations, snapshot)
            picker = TEMPLATES.render(
                "robot_picker", robots=source.spec.robots, chosen=viewer.robot
            )
            await asyncio.gather(
                self._floor.show(**layers),
                self._robot_picker.show(html=picker),
                *(panel.show(html=html) for panel, html in panels),
            )

    def _explanations(
        self, snapshot: Snapshot | None
    ) -> tuple[dict[str, str], list[tuple[Panel, str]]]:
        found = why(self._viewer, snapshot)
        overlay_svg, caption = overlay(self._viewer, snapshot)
        layers = {"overlay": overlay_svg, "caption": caption, "notes": self._notes(found)}
        has_bodies = bool(self._viewer.poses or (snapshot and snapshot.floor_s is not None))
        return layers, [
            (self._why, TEMPLATES.render("why", why=found)),
            (self._tiles, TEMPLATES.render("tiles", tiles=tiles(self._viewer.source, snapshot))),
            (self._times, self._learned_times(snapshot)),
            (
                self._legend,
                TEMPLATES.render(
                    "floor_legend", world=self._viewer.source.spec.world, has_bodies=has_bodies
                ),
            ),
            (self._interactions, self._nearby_interactions(snapshot)),
        ]

    def _learned_times(self, snapshot: Snapshot | None) -> str:
        viewer, source, rows = self._viewer, self._viewer.source, []
        if viewer.overlay == "Times":
            if "learned_times" not in source.figures():
                return TEMPLATES.render("times", rows=None)
            episode = snapshot.trajectory.episode if snapshot else 0
            rows = time_rows(source.spec.world, viewer.learned_times(snapshot), episode, source.on)
        return TEMPLATES.render("times", rows=rows, most_rows=MOST_TIMES)

    def _notes(self, found: Explanation) -> str:
        """Outline the cell that is explained, and the cells that its entries name."""
        world, is_cell = self._viewer.source.spec.world, self._viewer.cell is not None
        if found.cell is None:
            return ""
        wording = "if {}" if is_cell else "saw {}"
        seen = {
            reason.other_cell: wording.format(robot_name(reason.other))
            for reason in found.reasons
            if reason.other_cell < len(world.positions) and reason.other < len(world.tasks)
        }
        picked = floor_svg.outlines(world, {found.cell: ""}, "picked") if is_cell else ""
        return floor_svg.outlines(world, seen, "seen") + picked

    def _nearby_interactions(self, snapshot: Snapshot | None) -> str:
        """List this episode's waits and conflicts, and in a live run the last episode's too."""
        viewer, source = self._viewer, self._viewer.source
        found: list[Interaction] = []
        episode, tick = (snapshot.trajectory.episode, snapshot.tick) if snapshot else (0, 0)
        if snapshot:
            trajectories = [snapshot.trajectory]
            if source.is_live and viewer.episode is None and len(source.traced_episodes) > 1:
                trajectories.insert(0, source.trajectory(source.traced_episodes[-2]))
            for trajectory in trajectories:
                middle = (
                    snapshot.played if trajectory is snapshot.trajectory else len(trajectory.moves)
                )
                span = max(0, middle - INTERACTION_TICKS), middle + INTERACTION_TICKS
                found += find_interactions(trajectory.cut(*span), source.spec)
        passed = [each for each in found if (each.episode, each.tick) <= (episode, tick)]
        first = max(0, min(len(passed) - MOST_INTERACTIONS // 2, len(found) - MOST_INTERACTIONS))
        here = (
            each for each in passed if each.episode == episode and tick < each.tick + each.ticks
        )
        return TEMPLATES.render(
            "interactions",
            interactions=found[first : first + MOST_INTERACTIONS],
            left_out=max(0, len(found) - MOST_INTERACTIONS),
            current=next((each for each in here if each.robot == viewer.robot), None),
            episode=episode,
            spec=source.spec,
            is_long=snapshot and len(snapshot.trajectory.moves) > INTERACTION_TICKS,
        )

    def _pick(self, x: float, y: float, robot: int, **_: object) -> None:
        world, position = self._viewer.source.spec.world, (math.floor(x), math.floor(y))
        if robot >= 0:
            self._viewer.robot = robot
        is_cell = robot < 0 and world.is_free(position)
        self._viewer.cell = world.cell(position) if is_cell else None
        self._state.request_refresh()

    def _choose(self, robot: int) -> None:
        """Choose a robot. Choosing it again goes back from a cell to its move."""
        if robot == self._viewer.robot:
            self._viewer.cell = None
        self._viewer.robot = robot
        self._state.request_refresh()

    def _set_overlay(self, kind: str) -> None:
        self._viewer.overlay = kind
        self._times_card.set_visibility(kind == "Times")
        self._state.request_refresh()

    def _go_to(self, episode: int, tick: int, robot: int) -> None:
        viewer = self._viewer
        viewer.robot, viewer.cell, viewer.is_playing = robot, None, False
        viewer.go(episode, tick)
        self._state.request_refresh()
