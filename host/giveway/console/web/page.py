"""One browser's page: the header with its stop, the tabs, and the loop that keeps them fresh."""

import asyncio
import time
from contextlib import suppress

from nicegui import ui

from giveway.console.live_source import LiveSource
from giveway.console.source import MODES, Source
from giveway.console.web.controls import Controls
from giveway.console.web.editor_view import EditorView
from giveway.console.web.fleet_view import FleetView
from giveway.console.web.floor_view import FloorView
from giveway.console.web.jobs_view import JobsView
from giveway.console.web.learning_view import LearningView
from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import Panel, View, box, text
from giveway.errors import GivewayError

FRAME_S = 0.09
FULL_REFRESH_S = 0.5
# For a fast run: the browser may share its cores, and more would show no more.
FAST_FRAME_S = 0.125
FAST_FULL_REFRESH_S = 1.0


class Page:
    """Builds the page's elements, and redraws them from a `PageState`."""

    def __init__(self, state: PageState) -> None:
        self._state = state
        self._latest = state.open_runs.latest
        self._client = ui.context.client
        self._built: object = None
        self._built_view: object = None
        self._view: View | None = None
        self._last_error = ""
        ui.colors(primary="#0b62a4", negative="#c1121f")
        self._frame = box("console")
        ui.keyboard(lambda event: self._controls.press(event), ignore=["input", "textarea"])
        self._build()

    async def refresh_until_closed(self) -> None:
        full_at = 0.0
        while not self._client.is_deleted:
            began = time.monotonic()
            is_full = self._state.refresh_requested.is_set() or began >= full_at
            self._state.refresh_requested.clear()
            try:
                if self._client.has_socket_connection:
                    await self._refresh(is_full)
            except GivewayError as error:  # A run file was damaged or deleted meanwhile.
                if self._last_error != str(error):
                    self._last_error = str(error)
                    ui.notify(self._last_error, type="negative", timeout=0, close_button=True)
            is_fast = self._state.viewer and self._state.viewer.is_fast
            if is_full:
                full_at = began + (FAST_FULL_REFRESH_S if is_fast else FULL_REFRESH_S)
            next_frame = began + (FAST_FRAME_S if is_fast else FRAME_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._state.refresh_requested.wait(), next_frame - time.monotonic()
                )

    async def _refresh(self, is_full: bool) -> None:
        if self._built != self._layout():
            self._build()
            is_full = True
        elif self._built_view != (self._state.tab, self._state.draft):
            self._build_view()
            is_full = True
        source = self._state.viewer and self._state.viewer.source
        if isinstance(source, LiveSource):
            await asyncio.to_thread(source.refresh)
        self._controls.refresh()
        if self._view:
            await self._view.refresh(is_full)
        if source:
            self._mode.set_text(MODES[source.mode])
            self._mode.classes(replace=f"mode {source.mode}")
            await self._show_alerts(source)
        if is_full:
            await asyncio.to_thread(self._state.poll)

    async def _show_alerts(self, source: Source) -> None:
        is_replay = source.mode == "replay"
        fleet, restarted = ([], []) if is_replay else (self._state.fleet, self._state.restarted)
        alerts = TEMPLATES.render("alerts", source=source, fleet=fleet, restarted=restarted)
        await self._stop_alert.show(html=TEMPLATES.render("stop_alert", source=source))
        await self._request.show(html=TEMPLATES.render("request", source=source))
        await self._alerts.show(html=alerts)

    def _layout(self) -> object:
        """Turn to a new run unless a live one is on show, and return what the layout depends on."""
        state = self._state
        sources = state.open_runs.sources
        if sources and (self._latest != state.open_runs.latest or not state.viewer):
            self._latest = state.open_runs.latest
            if not (state.viewer and state.viewer.source.is_live):
                state.show(self._latest)
        if state.viewer:
            state.viewer.source = sources[state.run_index]
        if state.tab not in state.tabs:
            state.tab = state.tabs[0]
        return state.times_shown, list(sources), state.tabs

    def _build(self) -> None:
        self._built = self._layout()
        source = self._state.viewer.source if self._state.viewer else None
        self._frame.clear()
        with self._frame:
            self._header(source)
            with box("bar row-of", "nav"):
                with ui.tabs() as tabs:
                    for name in self._state.tabs:
                        ui.tab(name)
                tabs.props("no-caps active-color=primary").set_value(self._state.tab)
                tabs.on_value_change(lambda event: self._state.open_tab(str(event.value)))
                self._controls = Controls(self._state)
            # Apart from the other alerts, which scroll, so that its button is always in sight.
            self._stop_alert = Panel(lambda numbers: self._controls.order("clear"))
            self._alerts = Panel(lambda numbers: self._state.dismiss_restarts(*numbers))
            self._alerts.classes("alerts")
            self._request = Panel(lambda numbers: self._controls.order("confirm", *numbers))
            self._main = box("view", "main")
        self._controls.refresh()
        self._build_view()

    def _build_view(self) -> None:
        """Rebuild only the tab's view, so that neither the focus nor a click is lost."""
        self._built_view = self._state.tab, self._state.draft
        self._main.clear()
        with self._main:
            self._view = self._opened_view()

    def _header(self, source: Source | None) -> None:
        state = self._state
        with box("top", "header").props(f"data-run={state.run_index}"):
            text("giveway", "span", "brand")
            with box("grows"):
                text(source.title if source else "No run yet", "h1")
                text(source.subtitle if source else "Waiting for one to start", classes="faint")
            if len(state.open_runs.sources) > 1:
                runs = ui.select(state.open_runs.names, label="Run", value=state.run_index)
                runs.props("dense dark outlined").on_value_change(lambda e: state.show(e.value))
            self._mode = text("", "span").props("role=status")
            text("STOP", "button", "stop").props('aria-label="Emergency stop"')

    def _opened_view(self) -> View | None:
        state = self._state
        if state.tab == "Editor":
            return EditorView(state)
        if not state.viewer:
            with box("card stack empty"):
                text("No run is going on", "h2")
                text("Start one in a terminal, and it appears here. Or draw a world in the Editor.")
                text("giveway run bottleneck --plan off --pace 6", "pre")
            return None
        if state.tab == "Jobs" and isinstance(state.viewer.source, LiveSource):
            return JobsView(state, state.viewer.source, self._controls.order)
        if state.tab == "Fleet":
            return FleetView(state, state.viewer.source)
        return (FloorView if state.tab == "Floor" else LearningView)(state, state.viewer)
