"""The API's errors, and the HTTP status of each."""

import json

from giveway.errors import GivewayError, InputError, RunError


class TokenError(InputError):
    """The token is missing or wrong."""


class BusyError(RunError):
    """A limit has been reached. The same request may succeed later."""


class GoneError(RunError):
    """The run has ended."""


class SilentError(RunError):
    """The run is there, but does not answer."""


class UnconfirmedError(RunError):
    """A robot did not answer a stop, or the clearing of one."""


# An error has the status of the first class that it belongs to.
ERRORS: dict[int, type[GivewayError]] = {
    401: TokenError,
    410: GoneError,
    429: BusyError,
    504: UnconfirmedError,
    422: InputError,
    409: RunError,
}


def status_of(error: GivewayError) -> int:
    return next((status for status, kind in ERRORS.items() if isinstance(error, kind)), 409)


def failure_body(error: GivewayError) -> bytes:
    return json.dumps({"cause": error.cause, "remedy": error.remedy}).encode()
