"""This module runs the MCP server on streamable HTTP, for hosts that connect by URL."""

from collections.abc import Callable
from functools import partial

import anyio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ..commands.admin.background_embedding import Backlog
from ..commands.runtime.limits import REQUEST_BYTES_MAX
from ..commands.runtime.workspace import Workspace
from .loopback import Guard, Listener, refusal, replaying
from .request_limits import RequestLine
from .server import make_server

PATH = "/mcp"


def serve_http(
    workspace: Workspace, profile: str, port: int, token: str, announce: Callable[[str], None]
) -> None:
    """Serve until SIGINT or SIGTERM. `announce` is given the URL once it can be called."""
    listener = Listener(port)
    backlog = Backlog(workspace)
    # With no sessions, a host carries on across a restart, and there is nothing to expire.
    manager = StreamableHTTPSessionManager(
        make_server(workspace, profile, backlog),
        json_response=True,
        stateless=True,
        max_request_body_size=REQUEST_BYTES_MAX,
    )

    async def serve() -> None:
        app = Guard(partial(_endpoint, manager), listener.port, token)
        async with manager.run():
            await listener.serve(app, partial(announce, listener.url + PATH))

    try:
        anyio.run(serve)
    finally:
        backlog.stop()


async def _endpoint(
    manager: StreamableHTTPSessionManager, scope: Scope, receive: Receive, send: Send
) -> None:
    if scope["path"].rstrip("/") != PATH:
        return await refusal(404, "not_found", f"the server is at {PATH}")(scope, receive, send)
    body, line = await Request(scope, receive).body(), RequestLine()
    line.add(body)
    if error := line.refusal():
        return await Response(error, 400, media_type="application/json")(scope, receive, send)
    return await manager.handle_request(scope, replaying(body, receive), send)
