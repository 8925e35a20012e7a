"""The stream of server-sent events. It only reads the run's log, so a slow reader costs nothing."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.responses import StreamingResponse

from giveway.jobs.errors import EventsExpiredError
from giveway.runs.live.commands import Commands
from giveway.runs.live.failures import BusyError
from giveway.runs.live.limits import MAX_EVENT_STREAMS, PING_EVERY_S
from giveway.runs.live.pacing import Pacer

EVENTS_AT_ONCE = 100
_CHECK_EVERY_S = 0.2  # For the run's end.


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def event_routes(commands: Commands, pacer: Pacer) -> APIRouter:
    router, room = APIRouter(), asyncio.Semaphore(MAX_EVENT_STREAMS)
    manager = commands.run.manager

    async def hold_a_place() -> AsyncIterator[None]:
        commands.require_live()
        if room.locked():
            cause = f"The run has {MAX_EVENT_STREAMS} streams of events open, which is its limit."
            raise BusyError(cause, "Close one.")
        async with room:
            yield

    @router.get("/events", response_class=EventStream, dependencies=[Depends(hold_a_place)])
    async def follow_events(
        after: Annotated[int | None, Query(ge=0)] = None,
        last_event_id: Annotated[int | None, Header(ge=0)] = None,
    ) -> EventStream:
        """Send each change of a job, a robot or the closed cells: from now, or after a number."""
        seen = next(each for each in (last_event_id, after, manager.last_event) if each is not None)
        manager.events(seen, 0)  # Refuses a number that is no longer kept.
        return EventStream(_frames(commands, pacer, seen), headers={"Cache-Control": "no-store"})

    return router


async def _frames(commands: Commands, pacer: Pacer, seen: int) -> AsyncIterator[str]:
    """Yield the events after one, until the run ends or the reader falls too far behind."""
    manager, loop, has_news = commands.run.manager, asyncio.get_running_loop(), asyncio.Event()
    ping_at = 0.0

    def notify() -> None:
        if not has_news.is_set():
            loop.call_soon_threadsafe(has_news.set)

    with manager.subscribe(notify), suppress(EventsExpiredError):
        while True:
            has_news.clear()
            is_over = commands.is_over
            if events := manager.events(seen, EVENTS_AT_ONCE):
                seen = events[-1].number
                yield "".join(
                    f"id: {each.number}\ndata: {each.model_dump_json()}\n\n" for each in events
                )
                await pacer.wait_for_turn()
            elif is_over:
                return
            elif time.monotonic() >= ping_at:
                ping_at = time.monotonic() + PING_EVERY_S
                yield ": ping\n\n"
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(has_news.wait(), _CHECK_EVERY_S)
