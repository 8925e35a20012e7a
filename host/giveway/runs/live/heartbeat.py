"""Noticing a robot that falls silent while its run is paused, when no tick would."""

import time
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from giveway.engine.control import Control
from giveway.errors import RunError

if TYPE_CHECKING:
    from giveway.fleet.fleet import Fleet
    from giveway.fleet.member import Member

EVERY_S = 2.0


class Heartbeat:
    """Says hello to a paused run's robots. One may stay away for the whole pause."""

    def __init__(self, fleet: "Fleet", control: Control) -> None:
        self._fleet = fleet
        self._control = control
        self._absences: dict[int, tuple[float, str]] = {}  # By robot: when, and how it failed.
        self._last_call: Future[None] | None = None
        self._called_at = time.monotonic()

    def health(self) -> list[dict[str, Any]]:
        """Return the fleet's health, with silent robots marked stale. Schedule the next hello."""
        is_due = time.monotonic() >= self._called_at + EVERY_S
        if is_due and self._is_paused and (not self._last_call or self._last_call.done()):
            for member in self._fleet.members:
                self._last_call = self._control.between_slices(partial(self._call, member))
        reports = self._fleet.health()
        for report in reports:
            missed_at, fault = self._absences.get(report["robot"], (0.0, ""))
            if fault and time.monotonic() - (report["silent_s"] or 0) < missed_at:
                report.update(is_stale=True, fault=report["fault"] or fault)
        return reports

    @property
    def _is_paused(self) -> bool:
        return self._control.mode != "running"

    def _call(self, member: "Member") -> None:
        from giveway.links.link import LinkLostError

        try:
            try:
                if self._is_paused:
                    member.client.hello()
            except LinkLostError:
                member.client.channel.link.reopen(0)
                member.client.hello()
        except RunError as error:
            self._absences[member.robot] = time.monotonic(), str(error)
        self._called_at = time.monotonic()
