"""This module serves a profile's resources, and tells a subscribed client after it has written."""

from typing import Any

from anyio import to_thread
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from ..ledger.errors import MnemologError, NotFound
from .toolset import Toolset

Context = ServerRequestContext[Any]


class Resources:
    def __init__(self, tools: Toolset) -> None:
        self._tools = tools
        self._subscribed: set[str] = set()

    def handlers(self, *, subscriptions: bool) -> dict[str, Any]:
        """As `Server` takes them. It claims a capability for each kind that it is given."""
        if not self._tools.resources():
            return {}
        reading = {
            "on_list_resources": self._list,
            "on_list_resource_templates": self._list_templates,
            "on_read_resource": self._read,
        }
        watching = {
            "on_subscribe_resource": self._subscribe,
            "on_unsubscribe_resource": self._unsubscribe,
        }
        return reading | watching if subscriptions else reading

    async def tell_of(self, tool: str, context: Context) -> None:
        """After a call that succeeded."""
        if not self._subscribed:
            return
        hints = next(each.annotations for each in self._tools.listing() if each.name == tool)
        if not (hints and hints.read_only_hint):
            for uri in list(self._subscribed):
                await context.session.send_resource_updated(uri)

    async def _list(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=self._tools.resources())

    async def _list_templates(
        self, context: Context, params: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def _read(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            return await to_thread.run_sync(self._tools.read_resource, params.uri)
        except MnemologError as error:
            code = types.INVALID_PARAMS if isinstance(error, NotFound) else types.INTERNAL_ERROR
            raise MCPError(code, str(error), error.as_json()) from error

    async def _subscribe(
        self, context: Context, params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        self._subscribed |= {each.uri for each in self._tools.resources()} & {params.uri}
        return types.EmptyResult()

    async def _unsubscribe(
        self, context: Context, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        self._subscribed.discard(params.uri)
        return types.EmptyResult()
