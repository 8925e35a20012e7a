"""Drawing a world, trying it in the twin, and saving it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nicegui import ui

from giveway.console.editor.tools import TOOLS
from giveway.console.editor.trial import MOST_EPISODES, run_trial
from giveway.console.web.editor_fields import EditorFields
from giveway.console.web.state import PageState
from giveway.console.web.widgets import FloorElement, box, button, choices, field, text
from giveway.errors import GivewayError
from giveway.files.text import printable
from giveway.methods import METHODS
from giveway.reports import floor_svg, place_svg
from giveway.runs.describe import robot_names
from giveway.worlds import load_world
from giveway.worlds.formats import WORLD_SUFFIXES
from giveway.worlds.limits import MAX_SIDE
from giveway.worlds.load import built_in_names

MOST_FILES = 200
_EMPTY, _SHOWN = "an empty floor", "the run on show"


class EditorView:
    """The Editor tab."""

    def __init__(self, state: PageState) -> None:
        self._state, self._draft = state, state.draft
        self._client = ui.context.client
        self._drawn: object = None
        self._parts: dict[str, object] = {}
        self._checked: object = None
        draft = state.draft
        files = (
            path for path in sorted(Path.cwd().iterdir()) if path.suffix.lower() in WORLD_SUFFIXES
        )
        self._files = {printable(path.name): path for path in list(files)[:MOST_FILES]}
        with box("split"):
            with box("card stack floor-card"):
                self._floor = FloorElement(self._pick).props("paints")
            with box("stack side", "aside"):
                with box("card stack"):
                    text("Draw", "h3")
                    self._tools = choices(list(TOOLS), draft.tools.tool, self._take)
                    self._tools.classes("tools")
                    self._fields = EditorFields(draft, self._do)
                    with box("row-of"):
                        self._sides = [self._side("Width"), self._side("Height")]
                        button("Undo", "undo", lambda: self._do(draft.undo))
                    self._verdict = text("").props("role=status")
                with box("card stack"):
                    text("Try it", "h3")
                    with box("row-of"):
                        method = ui.select(list(METHODS), label="Method")
                        episodes = ui.number("Episodes", min=1, max=MOST_EPISODES, precision=0)
                        self._bind(method, "method")
                        self._bind(episodes, "episodes")
                    self._trial_button = button("Run in the twin", "play_arrow", self._run_trial)
                with box("card stack"):
                    text("Open and keep", "h3")
                    with box("row-of"):
                        shown = [_SHOWN] if state.viewer else []
                        origins = [_EMPTY, *shown, *self._files, *built_in_names()]
                        self._origins = field(ui.select(origins, label="Start from"))
                        self._origins.on_value_change(lambda event: self._open(event.value))
                        self._name = field(ui.input("Name", value=draft.document.name))
                        self._name.on_value_change(lambda e: self._do(self._rename, e.value))
                    with box("row-of"):
                        button("Save as TOML", "save", lambda: self._do(self._save))
                        button("Download", "download", lambda: self._do(self._download))
                    self._undrawn = text("", classes="faint")

    async def refresh(self, is_full: bool) -> None:
        if not is_full:
            return
        draft, drawing, tools = self._draft, self._draft.drawing, self._draft.tools
        self._tools.value = tools.tool
        self._trial_button.set_enabled(not self._state.is_trial_running)
        await self._fields.refresh()
        if self._drawn != (drawing, tools.tool, tools.passage_end, *tools.chosen.values()):
            self._drawn = drawing, tools.tool, tools.passage_end, *tools.chosen.values()
            self._parts = self._floor_parts()
        await self._floor.show(**self._parts)
        if self._checked != (drawing, draft.document.name, draft.document.origin):
            self._checked = drawing, draft.document.name, draft.document.origin
            self._sides[0].value, self._sides[1].value = drawing.size
            undrawn = ", ".join(draft.undrawn_parts())
            self._undrawn.set_text(undrawn and f"Not drawn, but kept: {undrawn}.")
            verdict, is_bad = await asyncio.to_thread(self._check)
            self._verdict.classes(replace="verdict bad" if is_bad else "verdict").set_text(verdict)

    def _floor_parts(self) -> dict[str, object]:
        drawing, tools = self._draft.drawing, self._draft.tools
        (width, height), tasks, robot = drawing.size, drawing.tasks, tools.chosen["tasks"]
        starts, goals = [task.start for task in tasks], [task.goal for task in tasks]
        chosen = {tools.kind: tools.chosen[tools.kind]}
        station = tools.item(drawing) if tools.kind == "stations" else None
        marked = station.cell if station else tools.passage_end
        return {
            "background": floor_svg.background(drawing),
            "frames": floor_svg.static_frames(width, starts, goals),
            "overlay": place_svg.zones(drawing.zones, chosen.get("zones")),
            "notes": place_svg.loops(drawing.visitors, chosen.get("visitors"))
            + place_svg.routes(tasks, robot)
            + place_svg.squares(filter(None, [marked]), "marked"),
            "style": {"chosen": robot},
            "clock": f"{width} \N{MULTIPLICATION SIGN} {height} cells",
            "caption": TOOLS[tools.tool].hint,
        }

    def _check(self) -> tuple[str, bool]:
        try:
            world = self._draft.world()
        except GivewayError as error:
            return f"▲ {str(error)[0].upper()}{str(error)[1:]}", True
        verdict = "✓ Ready."
        if steps := world.lower_bound:
            verdict += f" Alone, a robot needs {steps:.3g} step{'s' * (steps != 1)}."
        idle = [robot for robot, task in enumerate(world.tasks) if task.goal is None]
        if len(idle) == len(world.tasks):
            verdict += " No robot has a goal, which suits giveway serve."
        elif idle:
            verdict += f" No goal: {robot_names(idle)}."
        return verdict, False

    def _side(self, label: str) -> ui.number:
        side = field(ui.number(label, min=1, max=MAX_SIDE, precision=0))
        # Not on every key: on the way to 12, a width of 1 would cut the drawing off.
        for event in "blur", "keydown.enter", "mouseup":
            side.on(event, lambda: self._do(self._resize), args=[])
        return side

    def _resize(self) -> None:
        sides = zip(self._sides, self._draft.drawing.size, strict=True)
        self._draft.resize(*(int(side.value or old) for side, old in sides))

    async def _open(self, origin: str | None) -> None:
        self._origins.value = None
        if origin == _SHOWN and self._state.viewer:
            self._do(self._draft.start_from, self._state.viewer.source.spec.world)
        elif origin == _EMPTY:
            self._do(self._draft.start_from, None)
        elif origin:
            file = self._files.get(origin)
            with self._client:  # The page may be rebuilt meanwhile.
                try:
                    world = await asyncio.to_thread(load_world, file or origin)
                except GivewayError as error:
                    ui.notify(str(error), type="negative", multi_line=True)
                else:
                    self._do(self._draft.start_from, world, file)

    def _take(self, tool: str) -> None:
        self._do(self._draft.tools.take, tool)

    def _rename(self, name: str) -> None:
        self._draft.document.name = name

    def _pick(self, x: float, y: float, **more: Any) -> None:
        self._do(self._draft.draw, x, y, more["isDrag"])

    def _save(self) -> None:
        path = self._draft.save(Path.cwd())
        is_idle = all(task.goal is None for task in self._draft.drawing.tasks)
        command = "serve" if is_idle else "run"
        ui.notify(f"Saved to {path}. Run it with: giveway {command} {path.name}")

    def _download(self) -> None:
        ui.download.content(self._draft.world().to_toml(), self._draft.file_name)

    async def _run_trial(self) -> None:
        draft, state = self._draft, self._state
        if state.is_trial_running:
            return
        state.is_trial_running = True
        state.request_refresh()
        with self._client:  # The page may be rebuilt meanwhile.
            try:
                ui.notify("Running. A method's first run compiles for a while.")
                replay = await run_trial(draft.world(), draft.method, int(draft.episodes or 1))
                state.show(state.open_runs.add(replay), "Floor")
                if state.viewer:
                    state.viewer.is_playing = True
            except GivewayError as error:
                ui.notify(str(error), type="negative", multi_line=True)
            finally:
                state.is_trial_running = False

    def _bind(self, control: ui.select | ui.number, name: str) -> None:
        field(control).set_value(getattr(self._draft, name))
        control.on_value_change(lambda event: setattr(self._draft, name, event.value))

    def _do(self, action: Callable[..., object], *arguments: object) -> None:
        try:
            action(*arguments)
        except GivewayError as error:
            ui.notify(str(error), type="negative")
        self._name.value = self._draft.document.name  # "Start from" and "Undo" change it.
        self._state.request_refresh()
