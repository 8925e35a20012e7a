"""The robots of a run, kept in step with their shadows on the host."""

import logging
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from giveway.engine.control import Control
from giveway.engine.records import Words, columns
from giveway.engine.state import State
from giveway.engine.tables import Tables
from giveway.errors import GivewayError, InputError, RunError
from giveway.fleet import emergency_stop
from giveway.fleet.client import Client, Status
from giveway.fleet.dialogue import Dialogue, Pose
from giveway.fleet.fleet_file import Board
from giveway.fleet.member import Member
from giveway.fleet.presence import Presence
from giveway.fleet.saves import UNCHECKED, Saves
from giveway.links.channel import AtReplError, Pending, SilenceError, awaited
from giveway.links.link import LinkLostError
from giveway_core.layout import TABLES
from giveway_core.messages import EDIT, MESSAGE_WORDS, TICK

Answer = TypeVar("Answer")

_log = logging.getLogger(__name__)


class DivergenceError(RunError):
    """A robot has computed something other than its shadow did."""


class Fleet:
    """Sends a run's ticks and edits to its robots. A client's address is its robot's number.

    A robot that restarts gets its shadow's state, and goes on.
    """

    def __init__(self, clients: Sequence[Client]) -> None:
        self.members = [Member(client) for client in clients]
        self.timeout_s = 0.0  # How long all stand and wait for a robot that has gone silent.
        self.presence = Presence(self.members)
        self.dialogue = Dialogue(Control())
        self._saves = {member: Saves(member) for member in self.members}
        self._reports: dict[Member, Status] = {}
        self._absences: dict[Member, str] = {}  # What is wrong with each that is being waited for.

    @property
    def retries(self) -> int:
        return sum(member.client.channel.retries for member in self.members)

    @property
    def boards(self) -> list[Board]:
        return [member.client.slot.board for member in self.members]

    def load(self, state: State) -> None:
        """Identify the robots, and give each its shadow's state."""
        owners: dict[str, Member] = {}
        for member, identity in zip(self.members, self._each(Member.identify), strict=True):
            if (owner := owners.setdefault(identity.id, member)) is not member:
                raise InputError(
                    f"{owner} and {member} report the same ID.", "List each board once."
                )
        self._each(lambda member: member.load(state.learners[member.robot]))

    def push(self, state: State, edits: NDArray[Any]) -> None:
        """Send edits that the shadows have already had."""

        def edit(member: Member) -> Pending[None]:
            for request in _edit_requests(edits[edits["robot"] == member.robot]):
                yield from member.client.ask(EDIT, request)

        for member, failure in interleave({member: edit(member) for member in self.members}):
            self._recover(member, failure, state, lambda: None)  # Its shadow has them all.

    def exchange(self, state: State, received: Words) -> None:
        """Send each robot its tick, and put the length and words of its reply in `received`."""
        lengths = columns(state.robots)["request_words"].tolist()

        def tick(member: Member) -> Pending[None]:
            request = state.requests[member.robot, : lengths[member.robot]].tolist()
            reply = (yield from member.client.ask(TICK, request))[:MESSAGE_WORDS]
            received[member.robot, : 1 + len(reply)] = len(reply), *reply

        ticks = {member: tick(member) for member in self.members if lengths[member.robot]}
        for member, failure in interleave(ticks):
            again = partial(lambda member: awaited(tick(member)), member)
            self._recover(member, failure, state, again)

    def verify(self, state: State) -> list[Status]:
        """Check each robot's checksum against its shadow's, and return the robots' reports."""
        reports = self._each(
            lambda member: self._with_recovery(member, state, member.client.status)
        )
        self._reports = dict(zip(self.members, reports, strict=True))
        for member, status in zip(self.members, reports, strict=True):
            if status.state_crc != zlib.crc32(state.learners[member.robot].data):
                raise self.divergence(state, member.robot)
        return reports

    def save(
        self, state: State, labels: Sequence[int], host_needed_because: str | None = UNCHECKED
    ) -> None:
        """Have every robot write its tables to flash. It does not answer meanwhile."""
        self._each(
            lambda member: self._with_recovery(
                member,
                state,
                partial(self._saves[member].write, labels[member.robot], host_needed_because),
            )
        )

    def save_faults(self) -> dict[int, str]:
        """Return what went wrong with each robot whose last save failed."""
        return {member.robot: own.fault for member, own in self._saves.items() if own.fault}

    def saved_states(self, labels: Sequence[int]) -> list[Words]:
        return self._each(lambda member: self._saves[member].read(labels[member.robot]))

    def health(self) -> list[dict[str, Any]]:
        """Return what the host last heard of each robot. Any thread may ask."""
        return [self._health(member) for member in self.members]

    def stop(self, cause: str) -> None:
        """Latch every robot's emergency stop, at once. Any thread may."""
        self._require_answers(
            emergency_stop.stop_robots(self.boards, emergency_stop.cause_code(cause))
        )

    def clear(self) -> None:
        self._require_answers(emergency_stop.clear_robots(self.boards))

    def set_control(self, control: Control) -> None:
        """Take the run's control. A fleet that drives follows it in mid-tick too."""
        self.dialogue.control = control

    def poses(self) -> list[Pose]:
        """Return where robots that drive last stood, once they are placed. Any thread may ask."""
        return []

    def findings(self) -> dict[str, Any]:
        """Return what this kind of fleet adds to the summary."""
        return {}

    def describe(self, reports: Sequence[Status]) -> list[dict[str, Any]]:
        return [
            {
                "port": member.client.channel.link.name,
                "id": member.identity and member.identity.id,
                "firmware": member.identity and member.identity.release,
                "free_bytes": status.free_bytes,
                "capacity": status.capacity,
                "entries": status.entries,
                "retries": member.client.channel.retries,
                "restarts": member.restores,
            }
            for member, status in zip(self.members, reports, strict=True)
        ]

    def divergence(self, state: State, robot: int) -> RunError:
        """Return an error that says where a robot differs from its shadow."""
        member = next(member for member in self.members if member.robot == robot)
        shadow, clock = state.learners[robot], state.clock[0]
        words = self._with_recovery(member, state, partial(member.client.read, len(shadow)))
        places = np.flatnonzero(words != shadow)
        found = "its answer is not its shadow's"
        if len(places):
            # The tables say more than the header, which comes before them.
            at = int(min(places, key=lambda at: (at < TABLES, at)))
            part = Tables(shadow, 1).describe_word(at)
            found = f"{part} is {words[at]} on the robot and {shadow[at]} on the host"
        return DivergenceError(
            f"{member} differs from its shadow at episode {clock.episode}, tick {clock.tick}: "
            f"{found}.",
            "Flash it again, and run the hardware-in-the-loop suite.",
        )

    def _require_answers(self, robots: Sequence[emergency_stop.Latched]) -> None:
        pairs = zip(self.members, robots, strict=True)
        named = [robot._replace(board=str(member)) for member, robot in pairs]
        if failure := emergency_stop.unconfirmed(named):
            raise failure

    def _health(self, member: Member) -> dict[str, Any]:
        channel, identity = member.client.channel, member.identity
        status, saves = self._reports.get(member), self._saves[member]
        absence = self._absences.get(member) or self.presence.fault(member)
        return {
            "robot": member.robot,
            "port": channel.link.name,
            "link": channel.link.driver.kind,
            "silent_s": channel.last_heard and time.monotonic() - channel.last_heard,
            "id": identity and identity.id,
            "firmware": identity and identity.release,
            "requests": channel.requests,
            "retries": channel.retries,
            "loss": channel.timer.loss,
            "round_trip_s": channel.timer.round_trip_s,
            "free_bytes": status.free_bytes if status else identity and identity.free_bytes,
            "entries": status and status.entries,
            "capacity": status and status.capacity,
            "restarts": member.restores,
            "saved_at": saves.last_at,
            "is_stale": absence is not None,
            "battery": None,
            "fault": absence or saves.fault,
            "console": channel.console,
        }

    def _with_recovery(self, member: Member, state: State, task: Callable[[], Answer]) -> Answer:
        """Do a task with a robot, restoring the robot if need be."""
        try:
            return task()
        except RunError as failure:
            return self._recover(member, failure, state, task)

    def _recover(
        self, member: Member, failure: RunError, state: State, task: Callable[[], Answer]
    ) -> Answer:
        """Wait for a robot that has failed, restore it, and do the task again.

        No tick passes meanwhile, so nobody moves into its cells. The timeout starts
        again after a pause, however long that lasts.
        """
        began = running_since = time.monotonic()
        is_absent = isinstance(failure, SilenceError | LinkLostError)
        if is_absent:
            self._absences[member] = str(failure)
            if isinstance(failure, AtReplError):
                _log.info(f"{member} had stopped, and is started again.")
            elif self.timeout_s:
                _log.warning(f"{member} is stale, and the fleet waits for it: {failure}")
        with member.lock, self.presence.checking():
            while True:
                try:
                    answer = member.recover(failure, state.learners[member.robot], task)
                except RunError as error:
                    self._absences[member], now = str(error), time.monotonic()
                    if self.dialogue.control.mode != "running":
                        running_since = now
                    if not is_absent or now - running_since >= self.timeout_s:
                        raise member.explain(error, now - began if is_absent else 0) from None
                    time.sleep(0.2)
                else:
                    self._absences.pop(member, None)
                    return answer

    def _each(self, task: Callable[[Member], Answer]) -> list[Answer]:
        """Do a long task with all robots at once. If several fail, all are named."""

        def locked_task(member: Member) -> Answer:
            with member.lock:
                return task(member)

        with ThreadPoolExecutor(max(1, len(self.members)), "giveway-link") as pool:
            futures = [pool.submit(locked_task, member) for member in self.members]
            try:
                wait(futures)
            except KeyboardInterrupt:
                self.timeout_s = 0  # Or a thread would wait for its robot until the pause ends.
                raise
        failures = [error for f in futures if isinstance(error := f.exception(), GivewayError)]
        if failures:
            *others, last = failures
            kind = InputError if isinstance(failures[0], InputError) else RunError
            raise kind("\n".join([*map(str, others), last.cause]), last.remedy) if others else last
        return [future.result() for future in futures]


def interleave(tasks: dict[Member, Pending[None]]) -> list[tuple[Member, RunError]]:
    """Do short tasks side by side, without the cost of threads. Return those that failed."""
    failures = []
    waiting = deque(tasks)
    while waiting:
        member = waiting.popleft()
        try:
            next(tasks[member])
            waiting.append(member)
        except StopIteration:
            pass
        except RunError as error:
            failures.append((member, error))
    return failures


def _edit_requests(edits: NDArray[Any]) -> Iterator[list[int]]:
    """Join consecutive edits of one robot's list into as few requests as hold them."""
    request: list[int] = []
    for words, length in zip(edits["words"].tolist(), edits["length"].tolist(), strict=True):
        if len(request) + length > MESSAGE_WORDS:
            yield request
            request = []
        request += words[1:length] if request else words[:length]
    if request:
        yield request
