"""The FastAPI application of one run: its routes, its OpenAPI page, and its error responses."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from giveway.errors import GivewayError
from giveway.files.text import printable, quoted
from giveway.jobs.errors import InvalidRequestError, NotFoundError
from giveway.runs.live.commands import Commands
from giveway.runs.live.console_feed import console_routes
from giveway.runs.live.event_routes import event_routes
from giveway.runs.live.failures import TooLargeError, failure_response
from giveway.runs.live.gate import Gate
from giveway.runs.live.job_routes import floor_routes, job_routes
from giveway.runs.live.messages import Failure
from giveway.runs.live.pacing import Pacer
from giveway.runs.live.run_routes import run_routes

MOST_PROBLEMS = 3
_SEE_DOCS = "The page /docs describes every request."


def create_app(commands: Commands, token: str, pacer: Pacer) -> ASGIApp:
    async def refuse_changes_after_the_end(request: Request) -> None:
        if request.method != "GET":
            commands.require_live()

    api = APIRouter(
        prefix="/api",
        # The gate checks the token. This only gives the page its Authorize button.
        dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(refuse_changes_after_the_end)],
        responses={"4XX": {"model": Failure, "description": "Refused, with the cause"}},
        generate_unique_id_function=lambda route: route.name,
    )
    api.include_router(job_routes(commands.run.manager, pacer), tags=["Jobs"])
    api.include_router(floor_routes(commands.run.manager, pacer), tags=["The floor"])
    api.include_router(event_routes(commands, pacer), tags=["Events"])
    api.include_router(run_routes(commands), tags=["The run"])
    api.include_router(console_routes(commands, pacer), prefix="/console", include_in_schema=False)
    app = FastAPIOffline(
        title="giveway",
        version=version("giveway"),
        description="Press Authorize, and give the token that `giveway serve` printed.",
        redoc_url=None,
        redirect_slashes=False,
        static_url="/docs/files",
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            GivewayError: _refused,
            RequestValidationError: _invalid,
            HTTPException: _unroutable,
        },
    )
    app.include_router(api)
    return Gate(app, token, pacer)


async def _refused(_request: Request, error: GivewayError) -> Response:
    return Response(*failure_response(error), media_type="application/json")


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    cause = " ".join(dict.fromkeys(map(_problem, error.errors()[:MOST_PROBLEMS])))
    return await _refused(request, InvalidRequestError(cause, _SEE_DOCS))


async def _unroutable(request: Request, error: HTTPException) -> Response:
    cause = f"{error.detail.rstrip('.')}."
    kind: type[GivewayError] = TooLargeError if error.status_code == 413 else InvalidRequestError
    if error.status_code in (404, 405):
        cause = f"There is no request {request.method} {quoted(request.scope['path'])}."
        kind = NotFoundError
    body, _ = failure_response(kind(cause, _SEE_DOCS))
    return Response(body, error.status_code, error.headers, "application/json")


def _problem(error: Mapping[str, Any]) -> str:
    """Describe one of pydantic's validation errors in a sentence."""
    part, *path = error["loc"]
    if error["type"] == "json_invalid":
        return f"The body is not JSON: {error['ctx']['error']}, at character {path[0]}."
    if path[:1] in (["pick"], ["drop"]):
        return f"{path[0]}: It should be a cell, as [x, y], or a station's name."
    place = printable(".".join(map(str, path)))[:60] or f"The {part}"
    return f"{place}: {error['msg'].removeprefix('Value error, ')}."
