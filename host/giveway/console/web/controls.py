"""Pause, step, pace and save, for a live run. In a replay their keys play and step it."""

import asyncio

from nicegui import ui
from nicegui.events import KeyEventArguments

from giveway.console.live_source import LiveSource
from giveway.console.web.state import PageState
from giveway.console.web.widgets import box, button
from giveway.errors import GivewayError

PACES = 1, 3, 6, 20, 100, 1000
FULL_SPEED = 0


class Controls:
    """The buttons beside the tabs, and their keys."""

    def __init__(self, state: PageState) -> None:
        self._state = state
        self._client = ui.context.client
        source = state.viewer and state.viewer.source
        self._run = run = source if isinstance(source, LiveSource) else None
        self._shown: object = None
        if run:
            with box("row-of"):
                # Not one button that toggles: a double click on Pause would resume.
                self._buttons = [
                    button("Pause", "pause", lambda: self.order("pause")),
                    button("Resume", "play_arrow", lambda: self.order("resume")),
                    button("Step", "skip_next", self.step),
                ]
                self._save = button("Save", "save", lambda: self.order("save"))
                self._pace = ui.select({}, on_change=lambda event: self._set_pace(event.value))
                self._pace.props('dense outlined aria-label="Pace"').classes("pace")

    def refresh(self) -> None:
        if not (run := self._run) or self._shown == (run.mode, run.pace, run.request):
            return
        self._shown = run.mode, run.pace, run.request
        is_placing = run.request and run.request.poses
        for control in *self._buttons, self._pace:
            control.set_enabled(run.is_live and run.mode != "stopped" and not is_placing)
        self._save.set_enabled(run.is_live)
        paces = {
            pace: f"{pace:g} tick{'s' * (pace != 1)}/s"
            for pace in sorted({*PACES, run.pace or PACES[0]})
        }
        self._pace.set_options(paces | {FULL_SPEED: "Full speed"}, value=run.pace or FULL_SPEED)

    async def press(self, event: KeyEventArguments) -> None:
        is_bare = not (event.modifiers.ctrl or event.modifiers.meta or event.modifiers.alt)
        if is_bare and event.action.keydown:
            key = event.key.name.lower()
            if key == "n":
                await self.step()
            elif key == "p" and not event.action.repeat:
                await self.pause_or_resume()

    async def pause_or_resume(self) -> None:
        if self._run and self._run.is_live:
            await self.order("pause" if self._run.mode == "running" else "resume")
        elif viewer := self._state.viewer:
            viewer.is_playing = not viewer.is_playing
            self._state.request_refresh()

    async def step(self) -> None:
        if self._run and self._run.is_live:
            await self.order("step")
        elif viewer := self._state.viewer:
            viewer.advance(1)
            self._state.request_refresh()

    async def order(self, name: str, *arguments: object, **options: object) -> None:
        if self._run and self._state.viewer:
            if name in ("resume", "step", "confirm"):
                self._state.viewer.follow()
            with self._client:  # The page may be rebuilt meanwhile.
                try:
                    if message := await asyncio.to_thread(
                        self._run.order, name, *arguments, **options
                    ):
                        ui.notify(message)
                except GivewayError as error:
                    ui.notify(str(error), type="negative")
            self._state.request_refresh()

    async def _set_pace(self, pace: float | None) -> None:
        if self._run and pace is not None and (pace or None) != self._run.pace:
            await self.order("pace", pace or None)
