"""This module makes the dashboard's ASGI app: its files, its API, and the guards around both."""

import json
from dataclasses import dataclass
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...commands.admin.background_embedding import Backlog
from ...commands.runtime.workspace import Workspace
from ...commands.transcripts.readers.catalog import AGENTS, reader_of
from ...mcp_server.loopback import Guard, refusal
from .api import TOKEN_PARAMETER, Api

_HERE = Path(__file__).parent
_FOLDERS = {"static": _HERE / "static", "vendor": _HERE.parent / "vendor"}
_AGENTS_PATH = "/agents.js"

# Not left to `mimetypes`: a machine's own table can be wrong, and a browser then runs no module.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # the browser itself then refuses innerHTML
)

_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def make_app(
    workspace: Workspace, backlog: Backlog, port: int, token: str, *, read_only: bool
) -> ASGIApp:
    files = {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path
        for prefix, folder in _FOLDERS.items()
        for path in folder.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }

    def page(request: Request) -> Response:
        return Response((_FOLDERS["static"] / "index.html").read_bytes(), media_type="text/html")

    def file(request: Request) -> Response:
        if (path := files.get(request.path_params["name"])) is None:
            raise HTTPException(404)
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    api = Api(workspace, backlog, token, read_only=read_only)
    routes = [
        Route("/", page),
        Route(_AGENTS_PATH, _agents),
        Route("/api/{tool}", api.answer, methods=["GET", "POST"]),
        Route("/actions/{name}", api.act, methods=["POST"]),
        Route("/changes", api.changes),
        Route("/{name:path}", file),
    ]
    app = Starlette(routes=routes, exception_handlers={404: _not_found, 405: _wrong_method})
    public = {"/", _AGENTS_PATH, *(f"/{name}" for name in files)}  # a reload brings no token
    return _Hardened(Guard(app, port, token, parameter=TOKEN_PARAMETER, public_paths=public))


def _agents(request: Request) -> Response:
    """Gives the pages each agent's title by its name, as a module that they import."""
    titles = json.dumps({agent: reader_of(agent).TITLE for agent in AGENTS})
    return Response(f"export const AGENTS = {titles};", media_type=_MEDIA_TYPES[".js"])


def _not_found(request: Request, error: Exception) -> Response:
    return refusal(404, "not_found", "the page is at /, and the operations at /api/<tool>")


def _wrong_method(request: Request, error: Exception) -> Response:
    response = refusal(405, "wrong_method", "use GET, or POST for /api/<tool>")
    response.headers.update(error.headers or {} if isinstance(error, HTTPException) else {})
    return response


@dataclass(frozen=True)
class _Hardened:
    """This middleware puts the security headers on every reply, refusals too."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self.app(scope, receive, sending)
