"""The robots of a run, kept in step with their shadows on the host."""

import logging
import time
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from numpy.typing import NDArray

from giveway.engine.control import Control
from giveway.engine.loop import NO_ANSWER
from giveway.engine.orders import may_lack_robots
from giveway.engine.records import Words, columns
from giveway.engine.simulation import Simulation
from giveway.engine.state import State
from giveway.errors import InputError, RunError
from giveway.fleet import emergency_stop
from giveway.fleet.attendance import Attendance
from giveway.fleet.client import Client, Status
from giveway.fleet.dialogue import Dialogue
from giveway.fleet.fleet_file import Board
from giveway.fleet.health import description_of, health_of
from giveway.fleet.member import Member
from giveway.fleet.saves import UNCHECKED, Saves
from giveway.fleet.shadows import divergence_of, status_of
from giveway.fleet.side_by_side import interleave
from giveway.links import deadlines
from giveway.links.channel import Pending, awaited
from giveway_core.messages import EDIT, MESSAGE_WORDS, TICK

_log = logging.getLogger(__name__)


class Fleet:
    """Sends a run's ticks and edits to its robots. A client's address is its robot's number.

    A robot that restarts gets its shadow's state, and goes on.
    """

    def __init__(self, clients: Sequence[Client]) -> None:
        self.members = [Member(client) for client in clients]
        self.dialogue = Dialogue(Control())
        self.attendance = Attendance(self.members, self.dialogue, self._lose)
        self.presence = self.attendance.presence
        self.orders: deque[tuple[Any, ...]] = deque()  # For the simulation, after this slice.
        self._saves = {member: Saves(member) for member in self.members}
        self._reports: dict[Member, Status] = {}
        self._sought_at = time.monotonic()

    @property
    def timeout_s(self) -> float:
        """How long all wait for a silent robot that the run cannot do without."""
        return self.attendance.timeout_s

    @timeout_s.setter
    def timeout_s(self, seconds: float) -> None:
        self.attendance.timeout_s = seconds

    @property
    def retries(self) -> int:
        return sum(member.client.channel.retries for member in self.members)

    @property
    def boards(self) -> list[Board]:
        return [member.client.slot.board for member in self.members]

    def load(self, state: State) -> None:
        """Identify the robots that are in service, and give each its shadow's state."""
        if may_lack_robots(state):
            self.attendance.give_up_the_absent(state)
        owners: dict[str, Member] = {}
        members, each = self.attendance.in_service(state), self.attendance.each
        for member, identity in zip(members, each(members, Member.identify), strict=True):
            if (owner := owners.setdefault(identity.id, member)) is not member:
                raise InputError(
                    f"{owner} and {member} report the same ID.", "List each board once."
                )
        each(members, lambda member: member.load(state.learners[member.robot]))

    def attach(self, simulation: Simulation) -> None:
        """Give a simulation these robots' bodies. Boards without a chassis have none."""
        simulation.attach(None)

    def push(self, state: State, edits: NDArray[Any]) -> None:
        """Send edits that the shadows have already had."""
        members = self.attendance.up_to_date(state)

        def edit(member: Member) -> Pending[None]:
            own = edits[edits["robot"] == member.robot]
            for request in _edit_requests(own, member.client.packet_words):
                yield from member.client.ask(EDIT, request)

        for member, failure in interleave({member: edit(member) for member in members}):
            self.attendance.recover(member, failure, state, lambda: None)  # Its shadow has them.

    def exchange(self, state: State, received: Words) -> None:
        """Send each robot its tick, and put the length and words of its reply in `received`."""
        lengths = columns(state.robots)["request_words"].tolist()

        def tick(member: Member) -> Pending[None]:
            request = state.requests[member.robot, : lengths[member.robot]].tolist()
            reply = (yield from member.client.ask(TICK, request))[:MESSAGE_WORDS]
            received[member.robot, : 1 + len(reply)] = len(reply), *reply

        members = self.attendance.in_service(state)
        ticks = {member: tick(member) for member in members if lengths[member.robot]}
        for member, failure in interleave(ticks):
            again = partial(lambda member: awaited(tick(member)), member)
            self.attendance.recover(member, failure, state, again)
        for member in self.attendance.lost:
            received[member.robot, 0] = NO_ANSWER
        self._seek_lost_robots(state)

    def check_at_rest(self, state: State) -> bool:
        """Say hello to the robots while no ticks are made. Return whether some are needed."""
        members = self.attendance.in_service(state)
        self.presence.check()
        self._seek_lost_robots(state)
        return bool(self.orders) or any(map(self.presence.fault, members))

    def verify(self, state: State) -> list[Status]:
        """Check each robot's checksum against its shadow's, and return the robots' reports.

        For a robot that is out of service, its shadow reports.
        """
        attendance = self.attendance
        members = attendance.in_service(state)
        reports = attendance.each(
            members, lambda member: attendance.with_recovery(member, state, member.client.status)
        )
        self._reports = {m: status for m, status in zip(members, reports, strict=True) if status}
        for member, status in self._reports.items():
            if status.state_crc != zlib.crc32(state.learners[member.robot].data):
                raise self.divergence(state, member.robot)
        return [self._reports.get(m) or status_of(state.learners[m.robot]) for m in self.members]

    def save(
        self, state: State, labels: Sequence[int], host_needed_because: str | None = UNCHECKED
    ) -> None:
        """Have every robot in service write its tables to flash. It does not answer meanwhile."""

        def save(member: Member) -> None:
            write = partial(self._saves[member].write, labels[member.robot], host_needed_because)
            self.attendance.with_recovery(member, state, write)

        self.attendance.each(self.attendance.in_service(state), save)

    def save_faults(self) -> dict[int, str]:
        """Return what went wrong with each robot whose last save failed."""
        return {member.robot: own.fault for member, own in self._saves.items() if own.fault}

    def saved_states(self, labels: Sequence[int]) -> list[Words]:
        return self.attendance.each(
            self.members, lambda member: self._saves[member].read(labels[member.robot])
        )

    def health(self) -> list[dict[str, Any]]:
        """Return what the host last heard of each robot. Any thread may ask."""
        return [
            health_of(member, self._reports.get(member), saves, self.attendance.absence(member))
            for member, saves in self._saves.items()
        ]

    def stop(self, cause: str) -> None:
        """Latch every robot's emergency stop, at once. Any thread may."""
        answers = emergency_stop.stop_robots(self.boards, emergency_stop.cause_code(cause))
        if failure := self._unconfirmed(answers):
            raise failure

    def clear(self) -> None:
        """Clear the stop of every robot that answers. Another keeps it, and so cannot move."""
        if failure := self._unconfirmed(emergency_stop.clear_robots(self.boards)):
            _log.warning(f"{failure.cause} Its stop is not cleared.")

    def set_control(self, control: Control) -> None:
        """Take the run's control. A fleet that drives follows it in mid-slice too."""
        self.dialogue.control = control

    def findings(self) -> dict[str, Any]:
        """Return what this kind of fleet adds to the summary."""
        return {}

    def describe(self, reports: Sequence[Status]) -> list[dict[str, Any]]:
        return [description_of(*pair) for pair in zip(self.members, reports, strict=True)]

    def divergence(self, state: State, robot: int) -> RunError:
        """Return an error that says where a robot differs from its shadow."""
        member = next(member for member in self.members if member.robot == robot)
        read = partial(member.client.read, len(state.learners[robot]))
        return divergence_of(member, state, self.attendance.with_recovery(member, state, read))

    def _lose(self, robot: int) -> None:
        self.orders.append(("retire", robot))

    def _seek_lost_robots(self, state: State) -> None:
        """Now and then, call the robots that are lost. Without a chassis one can rejoin at once."""
        is_due = time.monotonic() >= self._sought_at + deadlines.IDLE_HELLO_EVERY_S
        if self.attendance.lost and is_due and not state.clock[0].has_bodies:
            for member in self.attendance.returned():
                _log.warning(f"{member} answers again, and rejoins.")
                self.orders.append(("restore", member.robot))
            self._sought_at = time.monotonic()

    def _unconfirmed(self, robots: Sequence[emergency_stop.Latched]) -> RunError | None:
        pairs, removed = zip(self.members, robots, strict=True), self.attendance.removed
        named = [own._replace(board=str(member)) for member, own in pairs if member not in removed]
        return emergency_stop.unconfirmed(named)


def _edit_requests(edits: NDArray[Any], packet_words: int) -> Iterator[list[int]]:
    """Join consecutive edits of one robot's list into requests of one packet, where they fit.

    A longer request would hold up the control loop of a robot that is driving.
    """
    request: list[int] = []
    for words, length in zip(edits["words"].tolist(), edits["length"].tolist(), strict=True):
        if request and len(request) + length - 1 > packet_words:
            yield request
            request = []
        request += words[1:length] if request else words[:length]
    if request:
        yield request
