"""The API's errors, and the responses that carry them to a client."""

import json

from giveway.errors import GivewayError, InputError, RunError
from giveway.jobs.errors import (
    ConflictError,
    EventsExpiredError,
    InvalidRequestError,
    NotFoundError,
    QueueFullError,
)


class TokenError(InputError):
    """The token is missing or wrong."""


class TooLargeError(InputError):
    """The request's body is over the limit."""


class BusyError(RunError):
    """A limit has been reached. The same request may succeed later."""


class UnavailableError(RunError):
    """The run could not write its file, or is ending."""


class GoneError(RunError):
    """The run has ended."""


class SilentError(RunError):
    """The run is there, but does not answer."""


class UnconfirmedError(RunError):
    """A robot did not answer a stop, or the clearing of one."""


# An error is sent as the first of these that it belongs to.
_STATUSES: dict[type[GivewayError], int] = {
    TokenError: 401,
    NotFoundError: 404,
    ConflictError: 409,
    EventsExpiredError: 410,
    TooLargeError: 413,
    InvalidRequestError: 422,
    QueueFullError: 429,
    BusyError: 429,
    UnavailableError: 503,
    GoneError: 503,
    UnconfirmedError: 504,
    InputError: 422,
    RunError: 409,
}


def failure_response(error: GivewayError) -> tuple[bytes, int]:
    """Return the body and the status of the response that reports an error."""
    kind = next((kind for kind in _STATUSES if isinstance(error, kind)), RunError)
    fields = {"error": kind.__name__, "cause": error.cause, "remedy": error.remedy}
    return json.dumps(fields).encode(), _STATUSES[kind]


def reported_error(body: bytes) -> GivewayError | None:
    """Return the error that a response reports, or None if it is not one of the API's."""
    try:
        fields = json.loads(body)
        kind = {kind.__name__: kind for kind in _STATUSES}[fields["error"]]
        return kind(fields["cause"], fields["remedy"])
    except (ValueError, TypeError, KeyError):
        return None
