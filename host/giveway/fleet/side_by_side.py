"""Doing a task with many robots at once."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from giveway.errors import GivewayError, InputError, RunError
from giveway.fleet.member import Member
from giveway.links.channel import Pending

Answer = TypeVar("Answer")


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


def in_threads(
    members: Sequence[Member], task: Callable[[Member], Answer], on_interrupt: Callable[[], None]
) -> list[Answer]:
    """Do a long task with all these robots at once. If several fail, all are named."""

    def locked_task(member: Member) -> Answer:
        with member.lock:
            return task(member)

    with ThreadPoolExecutor(max(1, len(members)), "giveway-link") as pool:
        futures = [pool.submit(locked_task, member) for member in members]
        try:
            wait(futures)
        except KeyboardInterrupt:
            on_interrupt()
            raise
    failures = [error for f in futures if isinstance(error := f.exception(), GivewayError)]
    if failures:
        *others, last = failures
        kind = InputError if isinstance(failures[0], InputError) else RunError
        raise kind("\n".join([*map(str, others), last.cause]), last.remedy) if others else last
    return [future.result() for future in futures]
