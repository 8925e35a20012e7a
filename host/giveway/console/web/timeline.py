"""Scrubbing through episodes and ticks: those of a run file, or the latest of a live run."""

import time
from collections.abc import Callable
from typing import Any

from nicegui import ui

from giveway.console.viewer import Snapshot, Viewer
from giveway.console.web.widgets import box, button, text

TICKS_A_SECOND = 5
LONGEST_PLAYBACK_S = 40  # A longer one plays faster.


class Timeline:
    """The play button and the two sliders below the floor."""

    def __init__(self, viewer: Viewer, request_refresh: Callable[[], None]) -> None:
        self._viewer, self._request_refresh = viewer, request_refresh
        self._played_at = time.monotonic()
        with box("row-of timeline"):
            self._button("One tick back", "chevron_left", lambda: viewer.advance(-1))
            self._play = self._button("Play", "play_arrow", self._play_or_pause)
            self._button("One tick on", "chevron_right", lambda: viewer.advance(1))
            with box("contents") as episodes:
                self._episodes = self._slider("Episode", viewer.go_to_index)
            episodes.set_visibility(not viewer.source.spec.is_one_episode)
            self._ticks = self._slider("Tick", self._go_to_tick)
            self._live = button("Back to live", None, lambda: self._do(viewer.follow))

    def advance_playback(self) -> None:
        viewer, now = self._viewer, time.monotonic()
        if not viewer.is_playing or not (snapshot := viewer.snapshot):
            self._played_at = now
            return
        pace = max(TICKS_A_SECOND, len(snapshot.trajectory.moves) / LONGEST_PLAYBACK_S)
        if ticks := int((now - self._played_at) * pace):
            self._played_at += ticks / pace
            viewer.advance(ticks)

    def refresh(self, snapshot: Snapshot | None) -> None:
        viewer = self._viewer
        icon, label = ("pause", "Hold") if viewer.is_playing else ("play_arrow", "Play")
        if self._play.icon != icon:
            self._play.props(f"aria-label={label}").set_icon(icon)
        self._live.set_visibility(viewer.source.is_live and viewer.episode is not None)
        if not viewer.is_slow:  # Both rest at their ends, which spares the browser.
            for slider in self._episodes, self._ticks:
                slider.value = slider.props["max"]
        elif snapshot:
            _set(self._episodes, viewer.index, len(viewer.source.traced_episodes) - 1)
            _set(self._ticks, snapshot.played, len(snapshot.trajectory.moves))

    def _play_or_pause(self) -> None:
        viewer = self._viewer
        viewer.is_playing = not viewer.is_playing
        snapshot = viewer.snapshot
        is_at_end = snapshot and viewer.index == len(viewer.source.traced_episodes) - 1
        if (
            viewer.is_playing
            and snapshot
            and is_at_end
            and snapshot.played == len(snapshot.trajectory.moves)
        ):
            viewer.go(snapshot.trajectory.episode)

    def _go_to_tick(self, played: int) -> None:
        if snapshot := self._viewer.snapshot:
            self._viewer.go(snapshot.trajectory.episode, Snapshot(snapshot.trajectory, played).tick)

    def _button(self, label: str, icon: str, action: Callable[[], None]) -> ui.button:
        return button("", icon, lambda: self._do(action)).props(f'dense aria-label="{label}"')

    def _slider(self, label: str, go: Callable[[int], None]) -> ui.slider:
        text(label, "span", "faint")
        slider = ui.slider(min=0, max=1, value=0).props(f"aria-label={label}")
        return slider.on("update:model-value", lambda e: self._do(go, int(e.args)), throttle=0.05)

    def _do(self, action: Callable[..., None], *arguments: Any) -> None:
        action(*arguments)
        self._request_refresh()


def _set(slider: ui.slider, value: int, most: int) -> None:
    if slider.props["max"] != max(1, most):
        slider.props["max"] = max(1, most)
    slider.value = value
