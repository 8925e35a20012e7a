"""Opening a server's port, and choosing and checking the API's token."""

import os
import re
import secrets
import socket

from giveway.errors import InputError, option

_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class AddressError(InputError):
    """A server cannot listen at the address that it was given."""


def listening_socket(host: str, port: int) -> socket.socket:
    """Listen on a port, or with 0 on any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        if not host:
            raise OSError("no address was given")
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError, OverflowError) as error:
        raise AddressError(
            f"{option('host', host)} {option('port', port)}: cannot listen there ({error}).",
            "Name an address of this machine and a free port, or leave both out.",
        ) from None


def check_address(host: str, port: int) -> None:
    """Raise an `InputError` if a server could not listen there."""
    listening_socket(host, port).close()


def local_url(listener: socket.socket) -> str:
    """Return the URL by which this machine reaches a listening socket."""
    host, port, *_ = listener.getsockname()
    host = _WILDCARDS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def new_token() -> str:
    """Return `GIVEWAY_TOKEN` if it is set, and otherwise a random token."""
    token = os.environ.get("GIVEWAY_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[A-Za-z0-9._~+/=-]{16,256}", token):
        raise InputError(
            "GIVEWAY_TOKEN is not 16 to 256 letters, digits or signs out of ._~+/=-",
            "Unset it, or draw one with: python -c 'import secrets; print(secrets.token_hex())'",
        )
    return token


def has_token(authorization: bytes, token: str) -> bool:
    """Return whether the value of an Authorization header holds the token."""
    scheme, _, offer = authorization.strip().partition(b" ")
    return scheme.lower() == b"bearer" and secrets.compare_digest(offer.strip(), token.encode())
