"""The floor, with the reason for a robot's move beside it."""

import asyncio
import math
from typing import TYPE_CHECKING, Any

from nicegui import ui

from giveway.console.overlays import OVERLAYS, overlay
from giveway.console.tiles import tiles
from giveway.console.viewer import Moment, Viewer
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.timeline import Timeline
from giveway.console.web.widgets import FloorElement, Panel, box, choices, text
from giveway.console.why import Why, why
from giveway.engine.setup import closed_cells
from giveway.reports import floor_svg
from giveway.runs.interactions import Interaction, incidents
from giveway.worlds import Position
from giveway.worlds.names import robot_name

if TYPE_CHECKING:
    from giveway.console.web.page import Page

TRAIL_TICKS = 8
MOST_INCIDENTS = 12
INCIDENT_TICKS = 200  # They are looked for so far to either side.


class FloorView:
    def __init__(self, page: "Page", viewer: Viewer) -> None:
        self._page, self._viewer = page, viewer
        self._closed: set[Position] | None = None
        self._stage: dict[str, Any] = {}
        self._explained: object = None
        with box("split"):
            with box("stack"):
                self._tiles = Panel()
                with box("card stack stage"):
                    self._floor = FloorElement(self._pick)
                    ui.html(TEMPLATES.render("legend"), sanitize=False)
                    self._timeline = Timeline(viewer, page.touch)
            with box("stack side", "aside"):
                with box("card stack"):
                    text("Robot and overlay", "h3")
                    self._chips = Panel(lambda numbers: self._choose(*numbers))
                    choices(list(OVERLAYS), viewer.overlay, self._lay_over)
                self._why = Panel().classes("card")
                self._incidents = Panel(lambda numbers: self._visit(*numbers)).classes("card")

    async def refresh(self, is_thorough: bool) -> None:
        viewer, source = self._viewer, self._viewer.source
        self._timeline.play_on()
        moment = await asyncio.to_thread(lambda: viewer.moment)
        await self._floor.show(**self._scene(moment))
        # Words keep up with a floor that moves slowly enough to read them.
        shown = moment and (moment.film.episode, moment.tick)
        if is_thorough or (viewer.is_legible and shown != self._explained):
            self._explained = shown
            self._timeline.refresh(moment)
            layers, panels = await asyncio.to_thread(self._explanations, moment)
            chips = TEMPLATES.render("chips", robots=source.spec.robots, chosen=viewer.robot)
            await asyncio.gather(
                self._floor.show(**layers),
                self._chips.show(html=chips),
                *(panel.show(html=html) for panel, html in panels),
            )

    def _scene(self, moment: Moment | None) -> dict[str, object]:
        viewer, source = self._viewer, self._viewer.source
        world = source.spec.world
        closed = closed_cells(world, moment.film.episode if moment else 0)
        if closed != self._closed:
            self._closed = closed
            self._stage = floor_svg.stage(world.rows, world.walls, source.spec.robots, closed)
        if moment:
            first = max(0, moment.played - (1 if viewer.is_racing else TRAIL_TICKS))
            clip = floor_svg.clip(world, moment.film.moves[first:], moment.played - first)
        else:
            clip = floor_svg.still(
                world.width, source.standing, [task.goal for task in world.tasks]
            )
        stale = [robot.robot for robot in self._page.fleet if robot.state == "STALE"]
        looks = {
            "chosen": viewer.robot,
            "stale": stale * source.is_live,
            "glides": viewer.is_legible,
        }
        looks["trails"] = not viewer.is_racing
        is_past = source.is_live and viewer.episode is not None
        clock = f"Looking back: {viewer.clock(moment).lower()}" if is_past else viewer.clock(moment)
        return {"stage": self._stage, "clip": clip, "looks": looks, "clock": clock} | {
            "ticks": source.ticks
        }

    def _explanations(
        self, moment: Moment | None
    ) -> tuple[dict[str, str], list[tuple[Panel, str]]]:
        found = why(self._viewer, moment)
        picture_over, caption = overlay(self._viewer, moment)
        layers = {"overlay": picture_over, "caption": caption, "notes": self._notes(found)}
        return layers, [
            (self._why, TEMPLATES.render("why", why=found)),
            (self._tiles, TEMPLATES.render("tiles", tiles=tiles(self._viewer.source, moment))),
            (self._incidents, self._nearby_incidents(moment)),
        ]

    def _notes(self, found: Why) -> str:
        """The cell that is explained, and where the robots were that its entries name."""
        world, is_cell = self._viewer.source.spec.world, self._viewer.cell is not None
        if found.cell is None:
            return ""
        wording = "if {}" if is_cell else "saw {}"
        seen = {
            reason.other_cell: wording.format(robot_name(reason.other))
            for reason in found.reasons
            if reason.other_cell < len(world.positions)
        }
        picked = floor_svg.signs(world, {found.cell: ""}, "picked") if is_cell else ""
        return floor_svg.signs(world, seen, "seen") + picked

    def _nearby_incidents(self, moment: Moment | None) -> str:
        """Those of this episode. A live one may have had none yet, so also those of the last."""
        viewer, source = self._viewer, self._viewer.source
        found: list[Interaction] = []
        episode, tick = (moment.film.episode, moment.tick) if moment else (0, 0)
        if moment:
            films = [moment.film]
            if source.is_live and viewer.episode is None and len(source.traced_episodes) > 1:
                films.insert(0, source.film(source.traced_episodes[-2]))
            for film in films:
                middle = moment.played if film is moment.film else len(film.moves)
                span = max(0, middle - INCIDENT_TICKS), middle + INCIDENT_TICKS
                found += incidents(film.cut(*span), source.spec)
        passed = [each for each in found if (each.episode, each.tick) <= (episode, tick)]
        first = max(0, min(len(passed) - MOST_INCIDENTS // 2, len(found) - MOST_INCIDENTS))
        here = (
            each for each in passed if each.episode == episode and tick < each.tick + each.ticks
        )
        return TEMPLATES.render(
            "incidents",
            incidents=found[first : first + MOST_INCIDENTS],
            left_out=max(0, len(found) - MOST_INCIDENTS),
            current=next((each for each in here if each.robot == viewer.robot), None),
            episode=episode,
            is_long=moment and len(moment.film.moves) > INCIDENT_TICKS,
        )

    def _pick(self, x: float, y: float, robot: int, **_: object) -> None:
        world, position = self._viewer.source.spec.world, (math.floor(x), math.floor(y))
        if robot >= 0:
            self._viewer.robot = robot
        is_cell = robot < 0 and world.is_free(position)
        self._viewer.cell = world.cell(position) if is_cell else None
        self._page.touch()

    def _choose(self, robot: int) -> None:
        """Choosing the same robot again goes back from a cell to its move."""
        if robot == self._viewer.robot:
            self._viewer.cell = None
        self._viewer.robot = robot
        self._page.touch()

    def _lay_over(self, kind: str) -> None:
        self._viewer.overlay = kind
        self._page.touch()

    def _visit(self, episode: int, tick: int, robot: int) -> None:
        viewer = self._viewer
        viewer.robot, viewer.cell, viewer.is_playing = robot, None, False
        viewer.go(episode, tick)
        self._page.touch()
