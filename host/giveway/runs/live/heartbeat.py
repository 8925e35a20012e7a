"""Checking on a run's robots while it is held between ticks, and a console is open."""

import time
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from giveway.engine.control import Control
from giveway.links import deadlines

if TYPE_CHECKING:
    from giveway.fleet.fleet import Fleet


class Heartbeat:
    """Has a paused run's own thread check which robots are present."""

    def __init__(self, fleet: "Fleet", control: Control) -> None:
        self._fleet = fleet
        self._control = control
        self._last_check: Future[None] | None = None
        self._checked_at = time.monotonic()

    def health(self) -> list[dict[str, Any]]:
        """Return the fleet's health, and schedule a check if one is due."""
        is_due = time.monotonic() >= self._checked_at + deadlines.IDLE_HELLO_EVERY_S
        if is_due and self._is_paused and (not self._last_check or self._last_check.done()):
            self._last_check = self._control.between_slices(self._check)
        return self._fleet.health()

    @property
    def _is_paused(self) -> bool:
        return self._control.mode != "running"

    def _check(self) -> None:
        if self._is_paused:
            self._fleet.presence.check()
        self._checked_at = time.monotonic()
