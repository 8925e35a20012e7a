"""Keeping robots from taking the host for silent while it plans, or waits for another robot."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from giveway.errors import RunError
from giveway.fleet.attendance import Attendance
from giveway.fleet.driving.drive_client import DriveClient
from giveway_core.driving import UNDER_WAY

_BEATS = 3  # Within the silence that would end a move.


class Heartbeat:
    """A thread that calls each driving robot to which nothing has been sent for a while.

    It grants nothing, so a robot whose run hangs still stops at the end of its permission.
    """

    def __init__(self, drive_clients: Sequence[DriveClient], attendance: Attendance) -> None:
        self._clients = {each: each.silence_s / _BEATS for each in drive_clients if each.silence_s}
        self._attendance = attendance
        self._has_ended = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="giveway-heartbeat", daemon=True)

    def __enter__(self) -> None:
        if self._clients:
            self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._has_ended.set()
        if self._clients:
            self._thread.join()

    def _beat(self) -> None:
        while not self._has_ended.wait(min(self._clients.values()) / 2):
            for drive_client, every_s in self._clients.items():
                client = drive_client.client
                is_due = time.monotonic() >= client.channel.last_sent + every_s
                # One that has failed may be at its REPL, where a frame would be typing.
                is_absent = self._attendance.absence(self._attendance.members[client.address])
                if is_due and drive_client.last.outcome == UNDER_WAY and not is_absent:
                    with suppress(RunError):  # The run's own thread deals with a lost link.
                        client.call_without_waiting()
