"""Noticing robots that fall silent while the fleet stands still, when no tick would."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from giveway.errors import RunError
from giveway.fleet.member import Member
from giveway.links import deadlines
from giveway.links.link import LinkLostError


class Presence:
    """Says hello to idle robots, and remembers which did not answer."""

    def __init__(
        self, members: Sequence[Member], is_excused: Callable[[Member], bool] = lambda _: False
    ) -> None:
        self._members, self._is_excused = members, is_excused
        self._misses: dict[Member, tuple[float, str]] = {}  # When, and how it failed.

    def fault(self, member: Member) -> str | None:
        """Return how the robot's last hello failed, unless it has been heard since."""
        missed_at, fault = self._misses.get(member, (0.0, None))
        return fault if (member.client.channel.last_heard or 0) < missed_at else None

    def check(self) -> None:
        """Say hello to all robots at once, but for those whose `lock` another thread holds."""
        with ThreadPoolExecutor(max(1, len(self._members)), "giveway-hello") as pool:
            list(pool.map(self._check, self._members))

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Keep checking in the background. In the block, use a robot only under its `lock`."""
        has_ended = threading.Event()

        def keep_checking() -> None:
            while not has_ended.wait(deadlines.IDLE_HELLO_EVERY_S):
                self.check()

        thread = threading.Thread(target=keep_checking, daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()

    def _check(self, member: Member) -> None:
        if self._is_excused(member) or not member.lock.acquire(blocking=False):
            return
        try:
            try:
                member.client.hello()
            except LinkLostError:
                member.client.channel.link.reopen(0)
                member.client.hello()
        except RunError as error:
            self._misses[member] = time.monotonic(), str(error)
        finally:
            member.lock.release()
