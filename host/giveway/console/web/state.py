"""What one browser tab has chosen to show. The page and its views share it."""

import asyncio

from giveway.console.editor.draft import Draft
from giveway.console.open_runs import OpenRuns
from giveway.console.viewer import Viewer
from giveway.reports.health import RobotHealth

TABS = "Floor", "Jobs", "Learning", "Fleet", "Editor"


class PageState:
    """Views change it and call `request_refresh`; the page then redraws them."""

    def __init__(self, open_runs: OpenRuns, draft: Draft) -> None:
        self.open_runs = open_runs
        self.draft = draft
        self.is_trial_running = False
        self.run_index = open_runs.latest
        self.viewer = Viewer(open_runs.sources[self.run_index]) if open_runs.sources else None
        self.tab = "Editor" if draft.document.origin else TABS[0]
        self.fleet: list[RobotHealth] = []
        # The run whose curves are laid over those on show.
        self.compared_index = 1 if len(open_runs.sources) > 1 and not open_runs.latest else None
        self.times_shown = 0
        self.refresh_requested = asyncio.Event()
        self._dismissed_restarts: dict[tuple[int, int], int] = {}  # By run and robot.

    @property
    def tabs(self) -> list[str]:
        """The tabs that suit the run on show."""
        source = self.viewer.source if self.viewer else None
        is_absent = {
            "Jobs": not (source and source.takes_orders),
            "Learning": source and source.spec.is_one_episode,  # Its curves are by episode.
        }
        return [tab for tab in TABS if not is_absent.get(tab)]

    @property
    def restarted(self) -> list[RobotHealth]:
        """The robots that have restarted since their notice was last dismissed."""
        return [
            robot
            for robot in self.fleet
            if robot.restarts > self._dismissed_restarts.get((self.run_index, robot.robot), 0)
        ]

    def dismiss_restarts(self, robot: int, restarts: int) -> None:
        self._dismissed_restarts[self.run_index, robot] = restarts
        self.request_refresh()

    def request_refresh(self) -> None:
        """Have the page redrawn at once, and in full."""
        self.refresh_requested.set()

    def show(self, run_index: int, tab: str | None = None) -> None:
        """Turn to one of the open runs."""
        self.run_index, self.viewer = run_index, Viewer(self.open_runs.sources[run_index])
        self.fleet = []
        self.times_shown += 1
        self.open_tab(tab or self.tab)

    def open_tab(self, tab: str) -> None:
        self.tab = tab
        self.request_refresh()

    def poll(self) -> None:
        """Look for new runs, and ask for the fleet's health. This may block."""
        self.open_runs.scan_in_background()
        if self.viewer:
            self.fleet = self.viewer.source.fleet()
