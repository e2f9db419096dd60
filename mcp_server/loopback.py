"""This module serves an ASGI app to this machine's user alone.

Listening on loopback is not enough: other accounts can connect, and so can any web page.
"""

import errno
import hmac
import os
import re
import secrets
import signal
import socket
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass

import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..commands.runtime.limits import REQUEST_BYTES_MAX
from ..ledger.errors import Conflict, InvalidInput

ADDRESS = "127.0.0.1"
TOKEN_VARIABLE = "MNEMOLOG_TOKEN"
TOKEN_CHARS_MIN = 16
STOP_SECONDS_MAX = 5
"""How long requests in flight get to finish after a signal."""

_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]+")


def stable_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and (len(token) < TOKEN_CHARS_MIN or not _TOKEN.fullmatch(token)):
        raise InvalidInput(
            f"{TOKEN_VARIABLE} needs {TOKEN_CHARS_MIN} or more letters, digits or ._~+/=-; "
            "make one with `openssl rand -hex 32`"
        )
    return token or None


def random_token() -> str:
    return secrets.token_urlsafe(32)


class Listener:
    """A listener takes a port on loopback at once. Given 0, it takes any free one."""

    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server((ADDRESS, port))
        except OSError as error:
            fix = "choose another with --port, or any free one with --port 0"
            if error.errno == errno.EADDRINUSE:
                raise Conflict(f"port {port} is in use; {fix}") from error
            cause = os.strerror(error.errno or 0).lower()
            raise InvalidInput(f"cannot listen on port {port}: {cause}; {fix}") from error
        # asyncio leaves this off for such a socket, and each reply would wait 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{ADDRESS}:{self.port}"

    async def serve(self, app: ASGIApp, ready: Callable[[], None]) -> None:
        """Returns after SIGINT or SIGTERM, either of which is safe to send from `ready` on."""
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=STOP_SECONDS_MAX,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, which would kill the process.
        stops = (signal.SIGINT, signal.SIGTERM)
        before = {stop: signal.signal(stop, server.handle_exit) for stop in stops}
        try:
            with self._socket:
                ready()
                await server.serve([self._socket])
        finally:
            for stop, handler in before.items():
                signal.signal(stop, handler)


@dataclass(frozen=True)
class Guard:
    """This middleware demands the right Host, no foreign Origin, the token and a bounded body.

    The token comes as a bearer token, or in the query `parameter` of that name. It is never taken
    from a cookie, which a browser sends to every port of the host. No CORS header is ever sent, so
    a browser lets no other page read a reply.
    """

    app: ASGIApp
    port: int
    token: str
    parameter: str | None = None
    public_paths: Container[str] = ()
    """Those that hold nothing of the user's, and need no token."""
    body_bytes_max: int = REQUEST_BYTES_MAX

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":  # a WebSocket would pass unchecked
            return
        request = Request(scope, receive)
        with suppress(ClientDisconnect):
            if refused := self._refusal(request):
                await refused(scope, receive, send)
            elif (body := await self._body(request)) is None:
                message = f"the request has over {self.body_bytes_max:,} bytes; split it"
                await refusal(413, "invalid_input", message)(scope, receive, send)
            else:
                await self.app(scope, replaying(body, receive), send)

    def _refusal(self, request: Request) -> Response | None:
        names = (ADDRESS, "localhost")
        ours = {f"{name}:{self.port}" for name in names} | set(names if self.port == 80 else ())
        hosts = [host.lower() for host in request.headers.getlist("host")]
        if len(hosts) != 1 or hosts[0] not in ours:  # a site's name that was rebound to loopback
            return refusal(421, "wrong_host", f"the Host must be {ADDRESS}:{self.port}")
        origins = {origin.lower() for origin in request.headers.getlist("origin")}
        if not origins <= {f"http://{host}" for host in ours}:
            return refusal(403, "wrong_origin", "a page from another origin may not call this")
        if request.scope["path"] in self.public_paths:
            return None
        expected = self.token.encode()
        if not any(hmac.compare_digest(each.encode(), expected) for each in self._tokens(request)):
            fix = "open the link that was printed at the start, or " if self.parameter else ""
            fix += "send `Authorization: Bearer TOKEN`"
            response = refusal(401, "unauthorized", f"the token is missing or wrong; {fix}")
            response.headers["WWW-Authenticate"] = "Bearer"
            return response
        return None

    def _tokens(self, request: Request) -> list[str]:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        tokens = [bearer.strip()] if scheme.lower() == "bearer" else []
        if self.parameter:
            tokens += request.query_params.getlist(self.parameter)
        return [token for token in tokens if token]

    async def _body(self, request: Request) -> bytes | None:
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > self.body_bytes_max:
                return None
        return bytes(body)


def refusal(status: int, code: str, message: str) -> Response:
    content = {"error": code, "code": code, "message": message, "retryable": False}
    return JSONResponse(content, status)


def replaying(body: bytes, receive: Receive) -> Receive:
    """For an app whose request has been read already."""
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
