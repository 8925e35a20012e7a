"""What the host knows of each robot's board and link, for a console and for the summary."""

import time
from typing import Any

from giveway.fleet.client import Status
from giveway.fleet.member import Member
from giveway.fleet.saves import Saves


def health_of(
    member: Member, status: Status | None, saves: Saves, absence: str | None
) -> dict[str, Any]:
    """Return what the host last heard of a robot."""
    channel, identity = member.client.channel, member.identity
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


def description_of(member: Member, status: Status) -> dict[str, Any]:
    """Return a board as a run's summary lists it."""
    return {
        "port": member.client.channel.link.name,
        "id": member.identity and member.identity.id,
        "firmware": member.identity and member.identity.release,
        "free_bytes": status.free_bytes,
        "capacity": status.capacity,
        "entries": status.entries,
        "retries": member.client.channel.retries,
        "restarts": member.restores,
    }
