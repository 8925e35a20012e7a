"""Who may use the console: a browser that knows the token, on the console's own pages."""

import ipaddress
import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from giveway.console.address import is_loopback

COOKIE = "giveway"
_HEADERS = {
    # NiceGUI needs inline scripts and eval. Nothing may come from, or go to, anywhere else.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AccessControl:
    """Middleware that refuses every request without the token, the WebSocket's included.

    Browsers share cookies between ports, so the cookie is tied to `prefix`, a path that other
    servers on the machine cannot guess. The browser is opened with `one_time_token`, because
    other users can read its command line.
    """

    def __init__(
        self, app: ASGIApp, host: str, prefix: str, token: str, one_time_token: str
    ) -> None:
        self._app = app
        self._host = host
        self._prefix = prefix
        self._token = token
        self._one_time_token: str | None = one_time_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        is_own = self._is_own_host(request) and _is_own_origin(request)
        has_token = is_own and self._accept_token(request.query_params.get("token", ""))
        if not has_token and not (is_own and self._has_cookie(request)):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            refusal = "Refused. Open the address that giveway monitor printed, token and all."
            return await PlainTextResponse(refusal, 403)(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if has_token:
                    cookie = (
                        f"{COOKIE}={self._token}; Path={self._prefix}; HttpOnly; SameSite=Strict"
                    )
                    headers.append("Set-Cookie", cookie)
            await send(message)

        return await self._app(scope, receive, send_with_headers)

    def _is_own_host(self, request: HTTPConnection) -> bool:
        """Check the Host header, against DNS rebinding. Any port will do, as tunnels change it."""
        name = None
        with suppress(ValueError):
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname
            address = ipaddress.ip_address(name or "")
            return address.is_loopback or not is_loopback(self._host)
        machine = socket.gethostname().lower()
        public = (
            () if is_loopback(self._host) else (self._host.lower(), machine, f"{machine}.local")
        )
        return name in ("localhost", *public)

    def _accept_token(self, offer: str) -> bool:
        if self._one_time_token and _matches(offer, self._one_time_token):
            self._one_time_token = None
            return True
        return _matches(offer, self._token)

    def _has_cookie(self, request: HTTPConnection) -> bool:
        is_own_page = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        return is_own_page and _matches(request.cookies.get(COOKIE, ""), self._token)


def _is_own_origin(request: HTTPConnection) -> bool:
    origin = request.headers.get("origin")
    if origin is None:  # Browsers leave it out only of plain reads.
        return request.scope.get("method") in ("GET", "HEAD")
    return origin == f"http://{request.headers['host']}"


def _matches(offer: str, secret: str) -> bool:
    return secrets.compare_digest(offer.encode(errors="replace"), secret.encode())
