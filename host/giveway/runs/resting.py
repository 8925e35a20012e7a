"""Letting a served fleet that has nothing to do stand still, without ticks."""

import time
from typing import TYPE_CHECKING

from giveway.engine.control import Control
from giveway.engine.records import columns
from giveway.engine.simulation import Simulation
from giveway.engine.state import NEVER, NOBODY, WAIT
from giveway.links import deadlines

if TYPE_CHECKING:
    from giveway.fleet.fleet import Fleet

STILL_SLICES = 2  # After the first, the method may yet send robots to park.


class Rest:
    """Tells when a served fleet has come to rest, and watches its boards meanwhile."""

    def __init__(self, simulation: Simulation, control: Control, fleet: "Fleet | None") -> None:
        self._simulation, self._control, self._fleet = simulation, control, fleet
        self._still_slices = 0
        self._next_hello = 0.0

    @property
    def is_resting(self) -> bool:
        return self._still_slices >= STILL_SLICES

    def end(self) -> None:
        """End a rest, if there is one. On a real floor, time has gone on meanwhile."""
        if self.is_resting:
            self._still_slices = 0
            if self._fleet and self._simulation.executor:
                self._simulation.order("catch_up")

    def note_slice(self, ticks: int) -> None:
        if ticks and self._simulation.spec.serves:
            self._still_slices = self._still_slices + 1 if self._is_still() else 0
            self._next_hello = time.monotonic() + deadlines.IDLE_HELLO_EVERY_S

    def wait(self) -> None:
        """Wait a moment for an order. A board that falls silent ends the rest."""
        self._control.wait()
        if self._fleet and time.monotonic() >= self._next_hello:
            if self._fleet.check_at_rest(self._simulation.state):
                self.end()
            self._next_hello = time.monotonic() + deadlines.IDLE_HELLO_EVERY_S

    def _is_still(self) -> bool:
        state, executor = self._simulation.state, self._simulation.executor
        robots = columns(state.robots)
        robots = robots[robots["is_on_floor"] & ~robots["is_retired"]]
        waits = (robots["goal"] == NOBODY) & robots["has_acted"] & (robots["action"] == WAIT)
        has_stopped = executor is None or executor.is_at_rest
        return bool(state.clock[0].dispatch_ms == NEVER and waits.all() and has_stopped)
