"""What every request passes before its route: its turn, the token, and the limit on its body."""

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from giveway.runs.live import limits
from giveway.runs.live.failures import TokenError, failure_response
from giveway.runs.live.listening import has_token
from giveway.runs.live.pacing import Pacer

# A browser cannot send the token for a page. These hold nothing of the run.
PUBLIC_PATHS = "/docs", "/openapi.json"
_NO_TOKEN = TokenError(
    "The token is missing or wrong.",
    "Send the header Authorization: Bearer TOKEN, with the token that giveway serve printed.",
)
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
]


class Gate:
    """Middleware for the whole API. It takes any body as JSON, whatever its declared type."""

    def __init__(self, app: ASGIApp, token: str, pacer: Pacer) -> None:
        self._app = app
        self._token = token
        self._pacer = pacer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"]) | {b"content-type": b"application/json"}
        is_trusted = has_token(headers.get(b"authorization", b""), self._token)
        if not (is_trusted and (scope["method"], scope["path"]) == ("POST", "/api/stop")):
            await self._pacer.wait_for_turn()
        body_bytes = 0

        async def receive_within_limit() -> Message:
            nonlocal body_bytes
            message = await receive()
            body_bytes += len(message.get("body", b""))
            if body_bytes > limits.MAX_BODY_BYTES:
                raise HTTPException(413, f"The body is over {limits.MAX_BODY_BYTES:,} bytes.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                closing = [] if is_trusted else [(b"connection", b"close")]
                message["headers"] = [*message.get("headers", ()), *_HEADERS, *closing]
            await send(message)

        app = self._app
        if not (is_trusted or scope["path"].startswith(PUBLIC_PATHS)):
            challenge = {"WWW-Authenticate": "Bearer"}
            app = Response(*failure_response(_NO_TOKEN), challenge, "application/json")
        scope["headers"] = list(headers.items())
        await app(scope, receive_within_limit, send_with_headers)
