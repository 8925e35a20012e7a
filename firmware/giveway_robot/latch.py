"""The emergency stop. Every robot has one, whether or not it has motors."""

from collections.abc import Callable

from giveway_core.driving import BY_COMMAND, CAUSE_MASK, CLEAR, NOT_STOPPED, STOP
from giveway_robot.session import Session


class Latch:
    """Answers STOP and CLEAR, and keeps the first cause of a stop."""

    def __init__(self, session: Session) -> None:
        self.cause = NOT_STOPPED
        self.on_stop: Callable[[], None] = lambda: None
        self._id = tuple(session.id)
        session.calls[STOP] = self._stop
        session.calls[CLEAR] = self._clear

    def trip(self, cause: int) -> None:
        self.cause = self.cause or cause or BY_COMMAND

    def _stop(self, body: "tuple[int, ...]") -> "tuple[int, ...]":
        self.trip(body[0] & CAUSE_MASK if body else BY_COMMAND)
        self.on_stop()
        return self._id + (self.cause,)

    def _clear(self, _body: "tuple[int, ...]") -> "tuple[int, ...]":
        self.cause = NOT_STOPPED
        return self._id + (self.cause,)
