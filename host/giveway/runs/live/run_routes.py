"""The requests that stop, pause, pace and save a run. Their docstrings are shown at /docs."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from giveway.engine.control import FASTEST_PACE, SLOWEST_PACE
from giveway.runs.live.commands import Commands
from giveway.runs.live.messages import Failure, RunStatus


class Pace(BaseModel):
    pace: float | None = Field(strict=True, ge=SLOWEST_PACE, le=FASTEST_PACE)


def run_routes(commands: Commands) -> APIRouter:
    router = APIRouter()

    @router.post(
        "/stop", responses={504: {"model": Failure, "description": "A robot did not answer"}}
    )
    async def stop(cause: str = "") -> RunStatus:
        """Stop every robot at once, and hold the run until the stop is cleared."""
        await asyncio.to_thread(commands.stop, cause)  # The other routes' threads may all be busy.
        return commands.status()

    @router.post("/clear")
    def clear() -> RunStatus:
        """Lift the stop. The run stays paused."""
        commands.clear()
        return commands.status()

    @router.get("/run")
    async def status() -> RunStatus:
        """Return the run's mode, and what it asks of a person."""
        return commands.status()

    @router.post("/pause")
    async def pause() -> RunStatus:
        """Let the robots finish the moves that they were granted, and then wait."""
        commands.pause()
        return commands.status()

    @router.post("/resume")
    async def resume() -> RunStatus:
        """Go on after a pause."""
        commands.resume()
        return commands.status()

    @router.post("/step")
    async def step() -> RunStatus:
        """Make one tick, and pause."""
        commands.step()
        return commands.status()

    @router.post("/confirm")
    async def confirm(number: Annotated[int, Body(embed=True, strict=True)]) -> RunStatus:
        """Confirm that the instruction with this number has been carried out."""
        commands.confirm(number)
        return commands.status()

    @router.post("/pace")
    async def set_pace(body: Pace) -> RunStatus:
        """Make at most so many ticks a second. With null, run at full speed."""
        commands.run.control.set_pace(body.pace)
        return commands.status()

    @router.post("/save")
    def save() -> dict[str, str]:
        """Commit the run file, and have the robots write their tables to flash."""
        return {"message": commands.save()}

    return router
