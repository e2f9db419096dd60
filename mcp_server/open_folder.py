"""A host may start the server anywhere, so the server asks which folder the host has open."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from ..commands.project.open_folder import is_no_project, open_folder
from ..commands.runtime.workspace import Workspace
from .tools import sessions_in
from .toolset import Json

ROOTS_SECONDS_MAX = 2


class OpenFolder:
    """This keeps the workspace of one client's server on that client's project."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._asked = False
        self._turn = anyio.Lock(fast_acquire=True)
        self._is_lost = is_no_project(workspace.project_dir)

    async def follow(self, context: ServerRequestContext[Any], meta: Json) -> None:
        """Call this before each tool. Calls that come together wait for the one answer."""
        if self._workspace.is_placed:
            return
        async with self._turn:
            if not self._asked:
                self._asked = True
                if root := self._chosen(await _roots(context)):
                    self._workspace.follow_host(root)
                    self._is_lost = False
        if self._is_lost and (noted := open_folder(sessions_in(meta))):
            self._workspace.follow_host(noted)

    async def forget(self, context: ServerRequestContext[Any], params: object) -> None:
        """The client says that its roots have changed."""
        self._asked = False

    def _chosen(self, roots: list[Path]) -> Path | None:
        around = (root for root in roots if self._workspace.project_dir.is_relative_to(root))
        return next(iter([*around, *roots]), None)


async def _roots(context: ServerRequestContext[Any]) -> list[Path]:
    session = context.session
    offered = session.client_capabilities and session.client_capabilities.roots
    if offered is not None and session.can_send_request:
        with anyio.move_on_after(ROOTS_SECONDS_MAX), suppress(MCPError, ValueError):
            result = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            paths = (unquote(urlsplit(str(root.uri)).path) for root in result.roots)
            folders = (Path(path).resolve() for path in filter(os.path.isdir, paths))
            return [folder for folder in folders if not is_no_project(folder)]
    return []
