"""Which robots are in service: waiting for one that fails, restoring it, or going on without it."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from giveway.engine.records import columns
from giveway.engine.state import State
from giveway.errors import RunError
from giveway.fleet.dialogue import Dialogue
from giveway.fleet.member import Member
from giveway.fleet.presence import Presence
from giveway.fleet.side_by_side import in_threads
from giveway.links import deadlines
from giveway.links.channel import AtReplError, SilenceError
from giveway.links.link import LinkLostError

Answer = TypeVar("Answer")

_log = logging.getLogger(__name__)


class Attendance:
    """No tick passes while the fleet waits for a robot, so nobody moves into its cells."""

    def __init__(
        self, members: Sequence[Member], dialogue: Dialogue, on_loss: Callable[[int], None]
    ) -> None:
        """`on_loss` has a robot retired. Until it is, its shadow answers for it."""
        self.members, self._dialogue, self._on_loss = members, dialogue, on_loss
        self.timeout_s = 0.0  # How long all stand and wait for a robot that has gone silent.
        self.presence = Presence(members, lambda one: one in self.lost or one in self._out_of_date)
        self.lost: dict[Member, str] = {}  # Each that the run goes on without, and why.
        self.removed: set[Member] = set()  # These are off the floor.
        self._awaited: dict[Member, str] = {}  # What is wrong with each that is being waited for.
        self._out_of_date: set[Member] = set()  # Their shadows have gone on without them.

    def absence(self, member: Member) -> str | None:
        """Return what is wrong with a robot that does not answer. Any thread may ask."""
        return self._awaited.get(member) or self.lost.get(member) or self.presence.fault(member)

    def in_service(self, state: State) -> list[Member]:
        """Return the robots that take part. One that has rejoined first gets its shadow's state."""
        robots = columns(state.robots)
        is_retired = robots["is_retired"].tolist()
        if not (self.lost or self._out_of_date or any(is_retired)):
            return list(self.members)
        retired = {member for member in self.members if is_retired[member.robot]}
        self.removed = {member for member in retired if not robots["is_present"][member.robot]}
        rejoining, self._out_of_date = self._out_of_date - retired, retired
        for member in rejoining:
            self.lost.pop(member, None)
            try:
                if not member.answers(deadlines.HELLO_S):
                    raise SilenceError
                member.reload(state.learners[member.robot])
            except RunError as error:
                self.give_up(member, error.cause)
        return [each for each in self.members if each not in retired and each not in self.lost]

    def up_to_date(self, state: State) -> list[Member]:
        """Return the robots in service that had their shadows' states before this call."""
        behind = self._out_of_date
        return [member for member in self.in_service(state) if member not in behind]

    def give_up(self, member: Member, cause: str) -> None:
        """Take a robot out of service."""
        _log.warning(
            f"{member}: {cause} It is out of service. Its cells stay reserved until you restore "
            "it, or confirm that it is off the floor, in giveway monitor."
        )
        self.lost[member] = cause
        self._awaited.pop(member, None)
        self._on_loss(member.robot)

    def give_up_the_absent(self, state: State) -> None:
        """Take the robots out of service that cannot be started, if any other can."""

        def failure_of(member: Member) -> RunError | None:
            try:
                member.client.identify()
            except (SilenceError, LinkLostError) as error:
                return error
            return None

        members = self.in_service(state)
        failures = self.each(members, failure_of)
        for member, failure in zip(members, failures, strict=True):
            if failure and not all(failures):
                self.give_up(member, failure.cause)

    def each(self, members: Sequence[Member], task: Callable[[Member], Answer]) -> list[Answer]:
        """Do a long task with all these robots at once."""

        def stop_waiting() -> None:
            self.timeout_s = 0  # Or a thread would wait for its robot until the pause ends.

        return in_threads(members, task, stop_waiting)

    def with_recovery(
        self, member: Member, state: State, task: Callable[[], Answer]
    ) -> Answer | None:
        """Do a task with a robot, restoring the robot if need be. None if it is lost."""
        try:
            return task()
        except RunError as failure:
            return self.recover(member, failure, state, task)

    def recover(
        self, member: Member, failure: RunError, state: State, task: Callable[[], Answer]
    ) -> Answer | None:
        """Wait for a robot that has failed, restore it, and do the task again. None if it is lost.

        The timeout starts again after a pause, however long that lasts.
        """
        began = running_since = time.monotonic()
        is_absent = isinstance(failure, SilenceError | LinkLostError)
        if is_absent:
            self._awaited[member] = str(failure)
            if isinstance(failure, AtReplError):
                _log.info(f"{member} had stopped, and is started again.")
            elif self.timeout_s:
                _log.warning(f"{member} is stale, and the fleet waits for it: {failure}")
        may_go_on = is_absent and self.timeout_s and state.rules[0].is_continuous
        with member.lock, self.presence.checking():
            while True:
                is_silent = may_go_on and not (
                    isinstance(failure, AtReplError) or member.answers(deadlines.HELLO_S)
                )
                error = failure
                if not is_silent:
                    try:
                        answer = member.recover(failure, state.learners[member.robot], task)
                    except RunError as raised:
                        error = raised
                    else:
                        self._awaited.pop(member, None)
                        return answer
                self._awaited[member], now = str(error), time.monotonic()
                if self._dialogue.control.mode != "running":
                    running_since = now
                is_overdue = may_go_on and now - running_since >= deadlines.LOST_ROBOT_S
                if is_overdue and self._has_company(member, since=began):
                    self.give_up(member, error.cause)
                    return None
                if not is_absent or now - running_since >= self.timeout_s:
                    raise member.explain(error, now - began if is_absent else 0) from None
                time.sleep(0.2)

    def returned(self) -> list[Member]:
        """Return the lost robots, still on the floor, that answer again."""
        lost = [member for member in self.lost if member in self._out_of_date - self.removed]
        return [member for member in lost if member.answers(0)]

    def _has_company(self, member: Member, since: float) -> bool:
        """Whether another robot has been heard since. If none has, the fault is the host's."""
        others = set(self.members) - {member} - self.lost.keys()
        return any((other.client.channel.last_heard or 0) > since for other in others)
