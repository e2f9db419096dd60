"""The MCP server, and its life on stdio."""

from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
from anyio import to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ..commands.backlog import Backlog
from ..commands.workspace import Workspace
from ..ledger.errors import MnemologError, NotFound
from ..ledger.lock import WouldWait, impatiently
from .pipes import Wire, are_pipes
from .toolset import Toolset, tools_for


def make_server(workspace: Workspace, profile: str, backlog: Backlog) -> Server[Any]:
    tools = tools_for(workspace, profile)

    async def list_tools(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools.listing())

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call = partial(tools.call, params.name, params.arguments or {}, params.meta)
        try:
            if tools.is_brief(params.name):  # going to a thread and back would add a tenth to it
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
        **_resource_handlers(tools),
    )
    server.middleware.clear()  # the SDK's only one opens a tracing span for each call
    return server


def _resource_handlers(tools: Toolset) -> dict[str, Any]:
    """None for a profile with no resources, so that it does not claim the capability."""

    async def list_resources(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=tools.resources())

    async def list_templates(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        context: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            return await to_thread.run_sync(tools.read_resource, params.uri)
        except MnemologError as error:
            code = types.INVALID_PARAMS if isinstance(error, NotFound) else types.INTERNAL_ERROR
            raise MCPError(code, str(error), error.as_json()) from error

    if not tools.resources():
        return {}
    return {
        "on_list_resources": list_resources,
        "on_list_resource_templates": list_templates,
        "on_read_resource": read_resource,
    }


def serve_stdio(workspace: Workspace, profile: str) -> None:
    """Serve until stdin closes."""
    backlog = Backlog(workspace)
    server = make_server(workspace, profile, backlog)

    async def serve() -> None:
        wire: Any = Wire() if are_pipes() else None
        # With no wire of ours, the SDK keeps stray output off stdout while this is open. Hence
        # the backlog, which loads native libraries, stops inside it.
        async with stdio_server(wire, wire) as (read, write):
            try:
                await server.run(read, write, server.create_initialization_options())
            finally:
                backlog.stop()

    anyio.run(serve)
