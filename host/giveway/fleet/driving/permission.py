"""One robot's granted moves, and when it is worth an exchange to send them or to ask after them."""

import math

from giveway.fleet.driving.drive_client import DriveClient
from giveway_core.driving import ARRIVED

STANDING_POLL_S = 10.0  # A robot that stands may be picked up, or fall silent.


class Permission:
    """The moves that the executor has granted, and of whose end it has not been told."""

    def __init__(self, client: DriveClient) -> None:
        self.client = client
        self.moves: list[int] = []  # Their headings.
        self.is_driving = False  # The executor has not been told that it stands.
        self.cut_by: int | None = None  # The outcome that has withdrawn some of the moves.
        self.stops_to_be_seen = False  # For the camera: at each turn, or without tape in each cell.
        self._unsent = 0  # The last so many.
        self._asked_at = client.clock.now()

    @property
    def stands(self) -> bool:
        """Whether the robot stands in the middle of a cell."""
        return self.client.last.outcome == ARRIVED and not self.client.permission

    @property
    def due_at(self) -> float:
        """When to make an exchange. New moves wait for the next, unless the robot would brake."""
        held = self.client.permission
        if (ready := self._ready()) and (not held or held == ready[:1]):
            return -math.inf
        return min(self.client.due_at, self._asked_at + STANDING_POLL_S)

    def extend(self, headings: list[int]) -> None:
        self.moves += headings
        self._unsent += len(headings)
        self.is_driving = True

    def prepare_exchange(self) -> None:
        """Hand the client the moves that may be sent."""
        ready = self._ready()
        self.client.grant(*ready)
        self._unsent -= len(ready)
        self._asked_at = self.client.clock.now()

    def clear(self) -> None:
        self.moves, self._unsent, self.is_driving, self.cut_by = [], 0, False, None

    def _ready(self) -> list[int]:
        if self.cut_by is not None or not self._unsent:
            return []
        unsent, held = self.moves[-self._unsent :], self.client.permission
        if not self.stops_to_be_seen:
            return unsent
        if not (self.stands or (held and self.client.chassis.lines)):
            return []
        heading = held[-1] if held else unsent[0]
        straight = next((at for at, other in enumerate(unsent) if other != heading), len(unsent))
        return unsent[: straight if self.client.chassis.lines else 1]
