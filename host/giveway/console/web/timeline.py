"""Scrubbing through episodes and ticks: those of a run file, or the latest of a live run."""

import time
from collections.abc import Callable
from typing import Any

from nicegui import ui

from giveway.console.viewer import Moment, Viewer
from giveway.console.web.widgets import box, button, text

TICKS_A_SECOND = 5
LONGEST_FILM_S = 40  # A longer one plays faster.


class Timeline:
    def __init__(self, viewer: Viewer, touch: Callable[[], None]) -> None:
        self._viewer, self._touch = viewer, touch
        self._played_at = time.monotonic()
        with box("row-of timeline"):
            self._button("One tick back", "chevron_left", lambda: viewer.advance(-1))
            self._play = self._button("Play", "play_arrow", self._play_or_hold)
            self._button("One tick on", "chevron_right", lambda: viewer.advance(1))
            self._episodes = self._slider("Episode", viewer.go_to_place)
            self._ticks = self._slider("Tick", self._go_to_tick)
            self._live = button("Back to live", None, lambda: self._do(viewer.follow))

    def play_on(self) -> None:
        viewer, now = self._viewer, time.monotonic()
        if not viewer.is_playing or not (moment := viewer.moment):
            self._played_at = now
            return
        pace = max(TICKS_A_SECOND, len(moment.film.moves) / LONGEST_FILM_S)
        if ticks := int((now - self._played_at) * pace):
            self._played_at += ticks / pace
            viewer.advance(ticks)

    def refresh(self, moment: Moment | None) -> None:
        viewer = self._viewer
        icon, label = ("pause", "Hold") if viewer.is_playing else ("play_arrow", "Play")
        if self._play.icon != icon:
            self._play.props(f"aria-label={label}").set_icon(icon)
        self._live.set_visibility(viewer.source.is_live and viewer.episode is not None)
        if not viewer.is_legible:  # Both rest at their ends, which spares the browser.
            for slider in self._episodes, self._ticks:
                slider.value = slider.props["max"]
        elif moment:
            _set(self._episodes, viewer.place, len(viewer.source.traced_episodes) - 1)
            _set(self._ticks, moment.played, len(moment.film.moves))

    def _play_or_hold(self) -> None:
        viewer = self._viewer
        viewer.is_playing = not viewer.is_playing
        moment = viewer.moment
        is_at_end = moment and viewer.place == len(viewer.source.traced_episodes) - 1
        if viewer.is_playing and moment and is_at_end and moment.played == len(moment.film.moves):
            viewer.go(moment.film.episode)

    def _go_to_tick(self, played: int) -> None:
        if moment := self._viewer.moment:
            self._viewer.go(moment.film.episode, Moment(moment.film, played).tick)

    def _button(self, label: str, icon: str, action: Callable[[], None]) -> ui.button:
        return button("", icon, lambda: self._do(action)).props(f'dense aria-label="{label}"')

    def _slider(self, label: str, go: Callable[[int], None]) -> ui.slider:
        text(label, "span", "faint")
        slider = ui.slider(min=0, max=1, value=0).props(f"aria-label={label}")
        return slider.on("update:model-value", lambda e: self._do(go, int(e.args)), throttle=0.05)

    def _do(self, action: Callable[..., None], *arguments: Any) -> None:
        action(*arguments)
        self._touch()


def _set(slider: ui.slider, value: int, most: int) -> None:
    if slider.props["max"] != max(1, most):
        slider.props["max"] = max(1, most)
    slider.value = value
