"""The Fleet tab: each robot's health, and how it spends its time."""

import asyncio

from giveway.console.source import Source
from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import Panel, box, text
from giveway.reports.floor_time import robot_times


class FleetView:
    def __init__(self, state: PageState, source: Source) -> None:
        self._state, self._source = state, source
        with box("stack"):
            self._health = Panel().classes("card")
            with box("card") as self._time_card:
                text("Time on the floor", "h3")
                self._time = Panel()
        self._time_card.set_visibility(False)

    async def refresh(self, is_full: bool) -> None:
        if is_full:
            await asyncio.to_thread(self._state.poll)
            await self._health.show(html=TEMPLATES.render("health", fleet=self._state.fleet))
            if robots := robot_times(await asyncio.to_thread(self._source.figures)):
                self._time_card.set_visibility(True)
                await self._time.show(html=TEMPLATES.render("floor_time", robots=robots))
