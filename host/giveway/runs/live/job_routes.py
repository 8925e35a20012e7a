"""The requests about jobs, robots, cells and visitors. Their docstrings are shown at /docs."""

from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from giveway.errors import RunError
from giveway.jobs.manager import MAX_REASON_LENGTH, FleetManager
from giveway.jobs.models import Cell, Job, JobRequest, JobState, RobotStatus
from giveway.runs.live.failures import UnavailableError
from giveway.runs.live.pacing import Outcome, Pacer

JOBS_AT_ONCE = 100  # A list is read in parts, so that the run never waits long for its file.
_EVERY_JOB = 2**62


class NewJob(JobRequest):
    """A job to do. A place is a cell, as [x, y], or a station's name."""

    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a body that is built late.


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Cells(_Body):
    cells: list[Cell]


class Retirement(_Body):
    reason: str | None = Field(None, min_length=1, max_length=MAX_REASON_LENGTH)


class Restoration(_Body):
    cell: Cell | None = None


class Sighting(_Body):
    cell: Cell | None


async def _call(pacer: Pacer, method: Callable[..., Outcome], *arguments: Any) -> Outcome:
    try:
        return await pacer.in_worker(partial(method, *arguments))
    except RunError as error:
        raise UnavailableError(error.cause, error.remedy) from None


def job_routes(manager: FleetManager, pacer: Pacer) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.post("", status_code=201, responses={200: {"description": "It was posted before"}})
    async def add_job(request: NewJob, response: Response) -> Job:
        """Add a job. It is in the run file before this answers."""
        job, is_new = await _call(pacer, manager.post, request)
        response.status_code = 201 if is_new else 200
        return job

    @router.get("", response_model=list[Job])
    async def list_jobs(
        state: Annotated[list[JobState], Query(default_factory=list)],
        after: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int | None, Query(ge=1)] = None,
    ) -> Response:
        """List the jobs by `number`: all, or those in some states, or so many after a number."""

        def read_part(after: int, left: int) -> tuple[list[Job], str]:
            jobs = manager.jobs(set(state), after, min(left, JOBS_AT_ONCE))
            return jobs, ",".join(job.model_dump_json() for job in jobs)

        async def parts(jobs: list[Job], text: str, left: int) -> AsyncIterator[str]:
            yield f"[{text}"
            while len(jobs) == JOBS_AT_ONCE and (left := left - len(jobs)):
                await pacer.wait_for_turn()
                jobs, text = await _call(pacer, read_part, jobs[-1].number, left)
                yield text and f",{text}"
            yield "]"

        limit = limit or _EVERY_JOB
        first = await _call(pacer, read_part, after, limit)
        return StreamingResponse(parts(*first, limit), media_type="application/json")

    @router.get("/{job_id}")
    async def get_job(job_id: str) -> Job:
        """Return one job as it stands."""
        return await _call(pacer, manager.job, job_id)

    @router.delete("/{job_id}")
    async def cancel_job(job_id: str) -> Job:
        """Cancel a job. If it has been picked up, its robot takes the load back."""
        return await _call(pacer, manager.cancel, job_id)

    return router


def floor_routes(manager: FleetManager, pacer: Pacer) -> APIRouter:
    router = APIRouter()

    @router.get("/robots")
    async def list_robots() -> list[RobotStatus]:
        """Return each robot's cell, heading, job, battery and fault."""
        return await _call(pacer, manager.robots)

    @router.post("/robots/{letter}/retire")
    async def retire_robot(letter: str, body: Retirement | None = None) -> RobotStatus:
        """Take a robot out of service where it stands. Its cells stay reserved."""
        reasons = [body.reason] if body and body.reason else []
        return await _call(pacer, manager.retire, letter, *reasons)

    @router.post("/robots/{letter}/remove")
    async def remove_robot(letter: str) -> RobotStatus:
        """Confirm that a retired robot has been lifted off the floor, which frees its cells."""
        return await _call(pacer, manager.remove, letter)

    @router.post("/robots/{letter}/restore")
    async def restore_robot(letter: str, body: Restoration | None = None) -> RobotStatus:
        """Put a robot back in service: on a free cell, or by default where it was retired."""
        return await _call(pacer, manager.restore, letter, body.cell if body else None)

    @router.get("/cells")
    async def list_closed_cells() -> Cells:
        """Return the cells that are closed by request."""
        return Cells(cells=await _call(pacer, manager.closed_cells))

    @router.post("/cells/close")
    async def close_cells(body: Cells) -> Cells:
        """Let no robot enter these cells, and return all that are closed."""
        return Cells(cells=await _call(pacer, manager.close_cells, body.cells))

    @router.post("/cells/open")
    async def open_cells(body: Cells) -> Cells:
        """Open these cells again, and return all that are still closed."""
        return Cells(cells=await _call(pacer, manager.open_cells, body.cells))

    @router.put("/visitors/{index}", status_code=204)
    async def see_visitor(index: int, body: Sighting) -> None:
        """Say on which cell a visitor is now, or with null that it is out of sight."""
        await _call(pacer, manager.see_visitor, index, body.cell)

    return router
