"""This module makes the MCP server for a profile, and runs it on stdio."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

import anyio
from anyio import to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ..commands.admin.background_embedding import Backlog
from ..commands.execution.catalog import PEER_PROFILES
from ..commands.runtime.callers import mcp_caller
from ..commands.runtime.workspace import Workspace
from ..ledger.lock import WouldWait, impatiently
from ..ledger.record import Author
from .open_folder import OpenFolder
from .pipes import Pipes, are_pipes
from .resources import Resources
from .tools import Tools
from .toolset import Toolset


def tools_for(workspace: Workspace, profile: str) -> Toolset:
    """Imports a peer's profile only if it is asked for."""
    if profile not in PEER_PROFILES:
        return Tools(workspace, profile)
    from .profiles.peer_tools import PeerTools

    return PeerTools(workspace, import_module(f".profiles.{profile}", __package__).PROFILE)


def make_server(
    workspace: Workspace, profile: str, backlog: Backlog, *, lasting: bool = False
) -> Server[Any]:
    """Only a `lasting` connection to one client has subscriptions, and that client's project."""
    tools = tools_for(workspace, profile)
    resources, folder = Resources(tools), OpenFolder(workspace)

    async def list_tools(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools.listing())

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if lasting:
            await folder.follow(context, params.meta or {})
        result = await run(params, caller(context, params))
        if not result.is_error:
            await resources.tell_of(params.name, context)
        return result

    def caller(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Author:
        client = context.session.client_params
        notes = workspace.data_dir if lasting else None  # over HTTP, it is not our parent
        return mcp_caller(client.client_info.name if client else "", params.meta or {}, notes)

    async def run(params: types.CallToolRequestParams, caller: Author) -> types.CallToolResult:
        call = partial(tools.call, params.name, params.arguments or {}, params.meta, caller)
        try:
            if tools.is_bounded(params.name):  # going to a thread and back would add a tenth to it
                with suppress(WouldWait), impatiently():
                    return call()
            return await to_thread.run_sync(call)  # it may wait for a lock while the client pings
        finally:
            backlog.nudge()

    server: Server[Any] = Server(
        "mnemolog",
        version=version("mnemolog"),
        instructions=tools.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        **resources.handlers(subscriptions=lasting),
    )
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, folder.forget
    )
    server.middleware.clear()  # the SDK's only one opens a tracing span for each call
    return server


def serve_stdio(workspace: Workspace, profile: str) -> None:
    """Serve until stdin closes."""
    backlog = Backlog(workspace)
    server = make_server(workspace, profile, backlog, lasting=True)

    async def serve() -> None:
        pipes: Any = Pipes() if are_pipes() else None
        # With no pipes of ours, the SDK keeps stray output off stdout while this is open. Hence
        # the backlog, which loads native libraries, stops inside it.
        async with stdio_server(pipes, pipes) as (read, write):
            try:
                await server.run(read, write, server.create_initialization_options())
            finally:
                backlog.stop()

    anyio.run(serve)
