"""One browser's page: the header with its stop, the tabs, and the loop that keeps them fresh."""

import asyncio
import time
from contextlib import suppress

from nicegui import ui

from giveway.console.attachment import Attachment
from giveway.console.draft import Draft
from giveway.console.open_runs import OpenRuns
from giveway.console.source import MODES, Source
from giveway.console.viewer import Viewer
from giveway.console.web.controls import Controls
from giveway.console.web.editor_view import EditorView
from giveway.console.web.floor_view import FloorView
from giveway.console.web.learning_view import LearningView
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import Panel, View, box, text
from giveway.errors import GivewayError
from giveway.reports.health import Vitals

FRAME_S = 0.09
THOROUGH_S = 0.5
# For a run that races: the browser may share its cores, and more would show no more.
RACING_FRAME_S = 0.125
RACING_THOROUGH_S = 1.0
TABS = "Floor", "Learning", "Fleet", "Editor"


class Page:
    def __init__(self, open_runs: OpenRuns, draft: Draft) -> None:
        self.open_runs, self.draft = open_runs, draft
        self.place = self._latest = open_runs.latest
        self.viewer = Viewer(open_runs.sources[self.place]) if open_runs.sources else None
        self.tab = TABS[0]
        self.fleet: list[Vitals] = []
        self.rival = (
            1 if len(open_runs.sources) > 1 and not open_runs.latest else None
        )  # In the curves.
        self._client = ui.context.client
        self._touched = asyncio.Event()
        self._built: object = None
        self._built_tab = self.tab
        self._view: View | None = None
        self._showings = 0
        self._trouble = ""
        ui.colors(primary="#0b62a4", negative="#c1121f")
        self._frame = box("console")
        ui.keyboard(lambda event: self._controls.press(event), ignore=["input", "textarea"])
        self._build()

    def touch(self) -> None:
        """Someone did something, so refresh at once."""
        self._touched.set()

    def show(self, place: int, tab: str | None = None) -> None:
        self.place, self.viewer = place, Viewer(self.open_runs.sources[place])
        self.tab = tab or self.tab
        self._showings += 1
        self.touch()

    async def keep_fresh(self) -> None:
        thorough_at = 0.0
        while not self._client.is_deleted:
            began = time.monotonic()
            is_thorough = self._touched.is_set() or began >= thorough_at
            self._touched.clear()
            try:
                if self._client.has_socket_connection:
                    await self._refresh(is_thorough)
            except GivewayError as error:  # A run file was damaged or deleted meanwhile.
                if self._trouble != str(error):
                    self._trouble = str(error)
                    ui.notify(self._trouble, type="negative", timeout=0, close_button=True)
            is_racing = self.viewer and self.viewer.is_racing
            if is_thorough:
                thorough_at = began + (RACING_THOROUGH_S if is_racing else THOROUGH_S)
            next_frame = began + (RACING_FRAME_S if is_racing else FRAME_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._touched.wait(), next_frame - time.monotonic())

    async def _refresh(self, is_thorough: bool) -> None:
        if self._built != self._layout():
            self._build()
            is_thorough = True
        elif self._built_tab != self.tab:
            self._build_view()
            is_thorough = True
        source = self.viewer and self.viewer.source
        if isinstance(source, Attachment):
            await asyncio.to_thread(source.refresh)
        self._controls.refresh()
        if self._view:
            await self._view.refresh(is_thorough)
        if source:
            self._mode.set_text(MODES[source.mode])
            self._mode.classes(replace=f"mode {source.mode}")
            alarming = self.fleet if source.mode != "replay" else []
            await self._alerts.show(html=TEMPLATES.render("alerts", source=source, fleet=alarming))
        if is_thorough:
            await asyncio.to_thread(self.look_around)

    def look_around(self) -> None:
        self.open_runs.glance_around()
        if self.viewer:
            self.fleet = self.viewer.source.fleet()

    def _layout(self) -> object:
        """What the page was built for. It moves on to a new run, unless it shows a live one."""
        sources = self.open_runs.sources
        if sources and (self._latest != self.open_runs.latest or not self.viewer):
            self._latest = self.open_runs.latest
            if not (self.viewer and self.viewer.source.is_live):
                self.show(self._latest)
        if self.viewer:
            self.viewer.source = sources[self.place]
        return self._showings, list(sources)

    def _build(self) -> None:
        self._built = self._layout()
        source = self.viewer.source if self.viewer else None
        self._frame.clear()
        with self._frame:
            self._header(source)
            with box("bar row-of", "nav"):
                with ui.tabs() as tabs:
                    for name in TABS:
                        ui.tab(name)
                tabs.props("no-caps active-color=primary").set_value(self.tab)
                tabs.on_value_change(lambda event: self._turn_to(str(event.value)))
                self._controls = Controls(self)
            self._alerts = Panel(lambda numbers: self._controls.order("clear")).classes("alerts")
            self._main = box("view", "main")
        self._controls.refresh()
        self._build_view()

    def _build_view(self) -> None:
        """The rest stays, so that neither the focus nor a click on a control is lost."""
        self._built_tab = self.tab
        self._main.clear()
        with self._main:
            self._view = self._opened_view()

    def _header(self, source: Source | None) -> None:
        with box("top", "header").props(f"data-place={self.place}"):
            text("giveway", "span", "brand")
            with box("grows"):
                text(source.title if source else "No run yet", "h1")
                text(source.subtitle if source else "Waiting for one to start", classes="faint")
            if len(self.open_runs.sources) > 1:
                runs = ui.select(self.open_runs.names, label="Run", value=self.place)
                runs.props("dense dark outlined").on_value_change(lambda e: self.show(e.value))
            self._mode = text("", "span").props("role=status")
            text("STOP", "button", "stop").props('aria-label="Emergency stop"')

    def _opened_view(self) -> View | None:
        if self.tab == "Editor":
            return EditorView(self)
        if not self.viewer:
            with box("card stack empty"):
                text("No run is going on", "h2")
                text("Start one in a terminal, and it appears here. Or draw a world in the Editor.")
                text("giveway run bottleneck --plan off --pace 6", "pre")
            return None
        if self.tab == "Fleet":
            return FleetView(self)
        return (FloorView if self.tab == "Floor" else LearningView)(self, self.viewer)

    def _turn_to(self, tab: str) -> None:
        self.tab = tab
        self.touch()


class FleetView:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._table = Panel().classes("card")

    async def refresh(self, is_thorough: bool) -> None:
        if is_thorough:
            await asyncio.to_thread(self._page.look_around)
            await self._table.show(html=TEMPLATES.render("health", fleet=self._page.fleet))
