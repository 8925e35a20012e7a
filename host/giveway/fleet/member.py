"""One robot of a fleet: identifying it, restoring it after a restart, and explaining failures."""

import threading
from collections.abc import Callable
from typing import TypeVar

from giveway.engine.records import Words
from giveway.errors import GivewayError, InputError, RunError, option
from giveway.fleet.client import Client, Identity, RefusedError, require_this_build
from giveway.links import deadlines
from giveway.links.channel import AtReplError, SilenceError
from giveway.links.codec import whole
from giveway.links.link import LinkLostError
from giveway.worlds.names import robot_name
from giveway_core.messages import NO_MEMORY, NO_SESSION, NO_TABLES

Answer = TypeVar("Answer")

MAX_RESTORES = 5  # In a row, with no request served in between.


class Member:
    """A client, with what a run knows about its robot."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.robot = client.address
        self.identity: Identity | None = None
        self.restores = 0
        self.lock = threading.RLock()  # Keeps `Presence` off a link that is in use.

    def __str__(self) -> str:
        unique_id = f", ID {self.client.slot.id}" if self.client.slot.id else ""
        return f"Robot {robot_name(self.robot)} ({self.client.channel.link.name}{unique_id})"

    def identify(self) -> Identity:
        try:
            self.identity = self.client.identify()
            self.client.slot.admit(self.identity.id)
            require_this_build(self.identity)
        except RunError as error:
            raise self.explain(error) from None
        return self.identity

    def load(self, shadow: Words) -> None:
        """Give an identified robot its first state."""
        assert self.identity
        try:
            self.client.open(self.identity)
            self.client.load(shadow)
        except RunError as error:
            try:
                self.recover(error, shadow, lambda: None)
            except RunError as failure:
                raise self.explain(failure) from None

    def answers(self, timeout_s: float) -> bool:
        """Return whether the robot's board can be heard, even if only at its REPL."""
        client = self.client
        try:
            try:
                if client.slot.refresh():
                    raise LinkLostError
                client.hello(timeout_s)
            except LinkLostError:
                client.channel.link.reopen(0)
                client.hello(timeout_s)
        except RunError as error:
            return isinstance(error, AtReplError)
        return True

    def reload(self, shadow: Words) -> None:
        """Give a robot that has been out of service its shadow's state."""
        self._open(self.client.identify(), shadow)

    def recover(self, failure: RunError, shadow: Words, task: Callable[[], Answer]) -> Answer:
        """If the robot may have lost its state, give it the shadow's, and do the task again."""
        for attempt in range(MAX_RESTORES):
            # Silence or a lost port is worth one fresh start; a restart is worth several.
            is_absent = isinstance(failure, SilenceError | LinkLostError)
            if not (_has_restarted(failure) or (is_absent and attempt == 0)):
                break
            try:
                self._restore(failure, shadow)
                return task()
            except RunError as error:
                failure = error
        raise failure from None

    def explain(self, failure: RunError, waited_s: float = 0) -> GivewayError:
        """Return the error for the user: with the robot's name, and a remedy."""
        if isinstance(failure, RefusedError) and failure.reason == NO_MEMORY:
            needed, free = whole(*failure.details[:2]), whole(*failure.details[2:])
            scattered = ", but not in one piece" if free >= needed else ""
            return InputError(
                f"{self}: the tables need {needed:,} bytes, a reserve included, and {free:,} are "
                f"free{scattered}.",
                f"Use a smaller map, or lower {option('settings')} capacity.",
            )
        cause = f"{self}: {failure.cause}"
        if waited_s >= 1:
            cause += f" The run waited {waited_s:.0f} s for it."
        if not isinstance(failure, SilenceError):
            return RunError(cause, failure.remedy)
        is_alive = isinstance(failure, AtReplError)
        remedy = "Run giveway flash." if is_alive else "Check its power and cable, and the port."
        if self.client.channel.link.driver.is_wireless:
            remedy = "Check its power. Then plug it in, and run giveway doctor."
        return RunError(cause, remedy + self.client.channel.console_excerpt)

    def _restore(self, failure: RunError, shadow: Words) -> None:
        client = self.client
        if client.slot.refresh() or isinstance(failure, LinkLostError):
            client.channel.link.reopen(deadlines.PORT_RETURN_S)
        identity = client.restart() if isinstance(failure, AtReplError) else client.identify()
        self._open(identity, shadow)
        self.restores += 1

    def _open(self, identity: Identity, shadow: Words) -> None:
        self.client.slot.admit(identity.id)
        self.identity = identity
        require_this_build(identity)
        self.client.open(identity)
        self.client.load(shadow)


def _has_restarted(failure: RunError) -> bool:
    is_empty = isinstance(failure, RefusedError) and failure.reason in (NO_SESSION, NO_TABLES)
    return is_empty or isinstance(failure, AtReplError)
