"""The Fleet tab: a table of each robot's health."""

import asyncio

from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import Panel


class FleetView:
    def __init__(self, state: PageState) -> None:
        self._state = state
        self._table = Panel().classes("card")

    async def refresh(self, is_full: bool) -> None:
        if is_full:
            await asyncio.to_thread(self._state.poll)
            await self._table.show(html=TEMPLATES.render("health", fleet=self._state.fleet))
