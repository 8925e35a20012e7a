"""The Jobs tab: giving robots jobs, taking them out of service, and closing cells."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from nicegui import ui

from giveway.console.live_source import LiveSource
from giveway.console.viewer import Viewer
from giveway.console.web.floor_picture import FloorPicture
from giveway.console.web.state import PageState
from giveway.console.web.templates import TEMPLATES
from giveway.console.web.widgets import FloorElement, Panel, box, button, choices, field, text
from giveway.jobs.models import MAX_PRIORITY, Job
from giveway.jobs.requests import place_name
from giveway.reports import place_svg
from giveway.worlds import Position
from giveway.worlds.names import cell_name, robot_name

SEND, CARRY, CLOSE = "Send", "Pick and drop", "Close or open"
ANY_ROBOT = -1
DOUBLE_TAP_S = 0.6
RETIRE, REMOVE, RESTORE = range(3)  # As service.html numbers its buttons.


class JobsView:
    """A floor to tap on, with the queue and the robots beside it."""

    def __init__(
        self, state: PageState, run: LiveSource, order: Callable[..., Awaitable[None]]
    ) -> None:
        self._state, self._run, self._order = state, run, order
        self._viewer = Viewer(run, robot=ANY_ROBOT)  # Its own, which always shows the present.
        self._picture = FloorPicture(self._viewer)
        self._mode = SEND if run.spec.takes_jobs else CLOSE
        self._pick_cell: Position | None = None
        self._restoring: str | None = None  # The robot whose new cell is to be tapped.
        self._last_tap: tuple[Position | None, float] = None, 0.0
        self._jobs: dict[int, Job] = {}
        with box("split"):
            with box("card stack floor-card"):
                self._floor = FloorElement(self._tap)
            with box("stack side", "aside"):
                with box("card stack") as card:
                    text("A tap on the floor", "h3")
                    choices([SEND, CARRY, CLOSE], self._mode, self._set_mode)
                    self._robot_picker = Panel(lambda numbers: self._choose(*numbers))
                    with box("row-of"):
                        self._priority = field(ui.number("Priority", value=0, precision=0))
                        self._priority.min, self._priority.max = -MAX_PRIORITY, MAX_PRIORITY
                self._queue = Panel(lambda numbers: self._cancel(*numbers)).classes("card")
                self._robots = Panel(lambda numbers: self._serve(*numbers)).classes("card")
        for element in card, self._queue:
            element.set_visibility(run.spec.takes_jobs)
        with ui.dialog() as self._dialog, box("card stack"):
            self._question, self._detail = text("", "h2", "question"), text("")
            with box("row-of"):
                self._yes = button("Yes", None, lambda: self._dialog.submit(True))
                button("No", None, lambda: self._dialog.submit(False))

    async def refresh(self, is_full: bool) -> None:
        parts = self._picture.parts(self._viewer.snapshot, self._state.fleet)
        picked = place_svg.squares(filter(None, [self._pick_cell]), "marked")
        await self._floor.show(**parts, caption=self._hint(), notes=picked)
        if is_full:
            queue = await asyncio.to_thread(self._run.workload)
            self._jobs = {job.number: job for job in queue.jobs}
            picker = TEMPLATES.render(
                "robot_picker",
                robots=self._run.spec.robots,
                chosen=self._viewer.robot,
                has_any=True,
            )
            await asyncio.gather(
                self._robot_picker.show(html=picker),
                self._queue.show(html=TEMPLATES.render("queue", queue=queue)),
                self._robots.show(
                    html=TEMPLATES.render("service", robots=queue.robots, restoring=self._restoring)
                ),
            )

    def _hint(self) -> str:
        who = self._robot_letter()
        if self._restoring:
            return f"Tap the free cell on which robot {self._restoring} is to rejoin."
        if self._mode == CLOSE:
            return "Tap a cell to close it, or to open it again."
        if self._mode == SEND:
            return f"Tap a cell to send {f'robot {who}' if who else 'the quickest robot'} there."
        if self._pick_cell:
            return f"Pick up on {cell_name(self._pick_cell)}. Now tap where to drop."
        return "Tap where to pick up."

    def _robot_letter(self) -> str | None:
        return None if self._viewer.robot == ANY_ROBOT else robot_name(self._viewer.robot)

    async def _tap(self, x: float, y: float, robot: int, **_: object) -> None:
        cell, now = (math.floor(x), math.floor(y)), time.monotonic()
        (before, then), self._last_tap = self._last_tap, (cell, now)
        if not self._run.spec.world.is_free(cell) or (cell == before and now - then < DOUBLE_TAP_S):
            return
        self._state.request_refresh()
        if letter := self._restoring:
            self._restoring = None
            await self._order("restore", letter, cell)
        elif self._mode == CLOSE:
            await self._order("open_cells" if cell in self._run.closed else "close_cells", [cell])
        elif self._mode == SEND and robot >= 0:
            self._choose(robot)
        elif self._mode == CARRY and self._pick_cell in (None, cell):
            self._pick_cell = None if self._pick_cell else cell
        else:
            pick, self._pick_cell = self._pick_cell, None
            options = {"robot": self._robot_letter(), "priority": int(self._priority.value or 0)}
            await self._order("add_job", self._place(cell), pick=self._place(pick), **options)

    def _place(self, cell: Position | None) -> Position | str | None:
        """Return the name of the station on a cell, or else the cell."""
        stations = self._run.spec.world.stations
        return next((station.name for station in stations if station.cell == cell), cell)

    def _choose(self, robot: int) -> None:
        self._viewer.robot = robot
        self._state.request_refresh()

    def _set_mode(self, mode: str) -> None:
        self._mode, self._pick_cell, self._restoring = mode, None, None
        self._last_tap = None, 0.0
        self._state.request_refresh()

    async def _is_confirmed(self, question: str, detail: str, answer: str) -> bool:
        self._question.set_text(question)
        self._detail.set_text(detail)
        self._yes.set_text(answer)
        return bool(await self._dialog)

    async def _cancel(self, number: int) -> None:
        """It asks first, since the queue's rows may have moved under the finger."""
        if job := self._jobs.get(number):
            detail = f"It goes to {place_name(job.drop)}. A load is taken back."
            if await self._is_confirmed(f"Cancel job {job.id}?", detail, "Yes, cancel it"):
                await self._order("cancel", job.id)

    async def _serve(self, robot: int, action: int, is_removed: int = 0) -> None:
        letter = robot_name(robot)
        if action == RETIRE:
            await self._order("retire", letter)
        elif action == REMOVE:
            if await self._is_confirmed(
                f"Has robot {letter} been lifted off the floor?",
                "The other robots will then drive through the cells that it held.",
                "Yes, it is off the floor",
            ):
                await self._order("remove", letter)
        elif is_removed:
            self._restoring = None if self._restoring == letter else letter
            self._state.request_refresh()
        else:
            await self._order("restore", letter)
