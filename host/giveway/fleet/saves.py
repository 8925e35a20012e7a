"""The tables in a robot's flash, as the host has them written and read."""

import logging
import os
import time
from dataclasses import dataclass

import numpy as np

from giveway.engine.records import Words
from giveway.errors import InputError
from giveway.fleet.client import RefusedError
from giveway.fleet.member import Member
from giveway.links.codec import halves, whole
from giveway_core.saving import NOT_SAVED, NOTHING_SAVED, REASON_WORDS, RESTORE, SAVE

UNCHECKED = "they were never checked"

_log = logging.getLogger(__name__)


@dataclass
class Saves:
    """One robot's saves: when the last was made, and what went wrong with it."""

    member: Member
    last_at: float | None = None  # Seconds since the epoch.
    fault: str | None = None

    def write(self, label: int, host_needed_because: str | None = UNCHECKED) -> None:
        """Have the robot save its tables. A failure is only noted, as the run's file has them."""
        try:
            self.member.client.request(SAVE, [*halves(label), *_verdict(host_needed_because)])
        except RefusedError as refusal:
            if refusal.reason != NOT_SAVED:
                raise
            self.fault = (
                f"it cannot save its tables ({os.strerror(refusal.details[0])}). "
                "Delete files that you do not need from the board."
            )
            _log.warning(f"{self.member}: {self.fault}")
        else:
            self.last_at, self.fault = time.time(), None

    def read(self, label: int) -> Words:
        """Have the robot load its newest save, and return that state if it has this label."""
        member, client = self.member, self.member.client
        client.open(member.identify())
        try:
            found = client.request(RESTORE)
        except RefusedError as refusal:
            if refusal.reason != NOTHING_SAVED:
                raise
            raise InputError(f"{member} has no saved tables.", "Start from a run file.") from None
        if whole(*found[:2]) != label:
            raise InputError(
                f"{member} saved its tables for another map, task or method.",
                "Name the ones that it was trained with, and list the robots in the same order.",
            )
        return client.read(whole(*found[4:6]))


def _verdict(host_needed_because: str | None) -> list[int]:
    if host_needed_because is None:
        return [1]
    text = host_needed_because.encode("ascii", "replace")[: 2 * REASON_WORDS]
    return [0, *np.frombuffer(text + b"\0" * (len(text) % 2), "<u2").tolist()]
