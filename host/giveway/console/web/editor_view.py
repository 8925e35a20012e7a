"""Drawing a world, trying it in the twin, and saving it."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from nicegui import ui

from giveway.console.draft import MOST_SIDE, TOOLS
from giveway.console.trial import MOST_EPISODES, run_trial
from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import FloorElement, Panel, box, button, choices, text
from giveway.errors import GivewayError
from giveway.methods import METHODS
from giveway.reports import floor_svg
from giveway.worlds import BUILT_IN, load_world

Field = TypeVar("Field", bound=ui.element)

_EMPTY, _SHOWN = "an empty floor", "the run on show"
_HINTS = {
    "Wall": "Click or drag to block cells.",
    "Erase": "Click or drag to clear cells and their thin walls.",
    "Thin wall": "Click near the side of a cell.",
    "Start": "Click where the chosen robot starts.",
    "Goal": "Click where the chosen robot must go. On a route, this moves the first station.",
}


class EditorView:
    """The Editor tab."""

    def __init__(self, state: PageState) -> None:
        self._state, self._draft = state, state.draft
        self._client = ui.context.client
        self._checked: object = None
        draft = state.draft
        with box("split"):
            with box("card stack floor-card"):
                self._floor = FloorElement(self._pick).props("paints")
            with box("stack side", "aside"):
                with box("card stack"):
                    text("Draw", "h3")
                    self._tools = choices(list(TOOLS), draft.tool, self._setter("tool"))
                    self._robot_picker = Panel(lambda numbers: self._setter("robot")(*numbers))
                    with box("row-of"):
                        button("Add robot", "add", lambda: self._do(draft.add_robot))
                        button("Remove", "remove", lambda: self._do(draft.remove_robot))
                        button("Undo", "undo", lambda: self._do(draft.undo))
                    with box("row-of"):
                        self._sides = [self._side("Width"), self._side("Height")]
                        origins = [_EMPTY, *([_SHOWN] if state.viewer else []), *BUILT_IN]
                        self._origins = _field(ui.select(origins, label="Start from"))
                        self._origins.on_value_change(lambda e: self._do(self._open, e.value))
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
                    text("Keep it", "h3")
                    self._name = _field(ui.input("Name", value=draft.document.name))
                    self._name.on_value_change(lambda event: self._do(self._rename, event.value))
                    with box("row-of"):
                        button("Save as TOML", "save", lambda: self._do(self._save))
                        button("Download", "download", lambda: self._do(self._download))

    async def refresh(self, is_full: bool) -> None:
        if not is_full:
            return
        draft, drawing = self._draft, self._draft.drawing
        (width, height), tasks = draft.size, drawing.tasks
        self._tools.value = draft.tool
        self._trial_button.set_enabled(not self._state.is_trial_running)
        await self._floor.show(
            background=floor_svg.background(drawing.rows, drawing.walls, len(tasks)),
            frames=floor_svg.static_frames(
                width, [task.start for task in tasks], [task.goal for task in tasks]
            ),
            style={"chosen": draft.robot},
            clock=f"{width} \N{MULTIPLICATION SIGN} {height} cells",
            caption=_HINTS[draft.tool],
        )
        await self._robot_picker.show(
            html=TEMPLATES.render("robot_picker", robots=len(tasks), chosen=draft.robot)
        )
        if self._checked != (drawing, draft.document.name, draft.document.origin):
            self._checked = drawing, draft.document.name, draft.document.origin
            self._sides[0].value, self._sides[1].value = width, height
            verdict, is_bad = await asyncio.to_thread(self._check)
            self._verdict.classes(replace="verdict bad" if is_bad else "verdict").set_text(verdict)

    def _check(self) -> tuple[str, bool]:
        try:
            steps = self._draft.world().lower_bound
        except GivewayError as error:
            return f"▲ {str(error)[0].upper()}{str(error)[1:]}", True
        return "✓ Ready." + (
            f" Alone, a robot needs {steps:.3g} step{'s' * (steps != 1)}." if steps else ""
        ), False

    def _side(self, label: str) -> ui.number:
        side = _field(ui.number(label, min=1, max=MOST_SIDE, precision=0)).style("max-width: 6rem")
        # Not on every key: on the way to 12, a width of 1 would cut the drawing off.
        for event in "blur", "keydown.enter", "mouseup":
            side.on(event, lambda: self._do(self._resize), args=[])
        return side

    def _resize(self) -> None:
        sides = zip(self._sides, self._draft.size, strict=True)
        self._draft.resize(*(int(side.value or old) for side, old in sides))

    def _open(self, origin: str | None) -> None:
        self._origins.value = None
        if origin == _SHOWN and self._state.viewer:
            self._draft.start_from(self._state.viewer.source.spec.world)
        elif origin:
            self._draft.start_from(None if origin == _EMPTY else load_world(origin))

    def _rename(self, name: str) -> None:
        self._draft.document.name = name

    def _pick(self, x: float, y: float, **more: Any) -> None:
        self._do(self._draft.draw, x, y, more["isDrag"])

    def _save(self) -> None:
        path = self._draft.save(Path.cwd())
        ui.notify(f"Saved to {path}. Run it with: giveway run {path.name}")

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

    def _bind(self, field: ui.select | ui.number | ui.input, name: str) -> None:
        _field(field).set_value(getattr(self._draft, name))
        field.on_value_change(lambda event: self._setter(name)(event.value))

    def _setter(self, name: str) -> Callable[[Any], None]:
        return lambda value: self._do(setattr, self._draft, name, value)

    def _do(self, action: Callable[..., object], *arguments: object) -> None:
        try:
            action(*arguments)
        except GivewayError as error:
            ui.notify(str(error), type="negative")
        self._name.value = self._draft.document.name  # "Start from" and "Undo" change it.
        self._state.request_refresh()


def _field(field: Field) -> Field:
    return field.props("dense outlined").classes("grows")
