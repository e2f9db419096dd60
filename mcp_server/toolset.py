"""This module holds what the tools of every profile share, ours and the peers' alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import msgspec
from mcp import types

from ..commands.runtime.arguments import nearest
from ..commands.runtime.workspace import Workspace
from ..ledger.errors import InvalidInput, MnemologError, NotFound, quoted
from ..ledger.record import Author

Json = Mapping[str, object]


class Toolset(ABC):
    """A toolset lists and calls the tools of one profile. Each tool is a class, found by name."""

    instructions: str

    def __init__(self, workspace: Workspace, offered: Mapping[str, Any]) -> None:
        self._workspace = workspace
        self._offered = offered

    def listing(self) -> list[types.Tool]:
        return [self._describe(tool) for tool in self._offered.values()]

    def is_bounded(self, name: str) -> bool:
        """Tells whether the tool takes no longer as the store grows."""
        return name in self._offered and self._offered[name].bounded_work

    def call(
        self, name: str, arguments: Json, meta: Json | None = None, caller: Author | None = None
    ) -> types.CallToolResult:
        """A refusal is a result with `is_error`."""
        try:
            if name not in self._offered:
                hint = f"{nearest(name, self._offered)}see tools/list"
                raise InvalidInput(f"there is no tool {quoted(name)}; {hint}")
            return self._run(self._offered[name], arguments, meta or {}, caller)
        except MnemologError as error:
            return json_reply(error.as_json(), is_error=True)

    def resources(self) -> list[types.Resource]:
        return []

    def read_resource(self, uri: str) -> types.ReadResourceResult:
        raise NotFound(f"there is no resource {quoted(uri)}; this profile has only tools")

    @abstractmethod
    def _describe(self, tool: Any) -> types.Tool: ...

    @abstractmethod
    def _run(
        self, tool: Any, arguments: Json, meta: Json, caller: Author | None
    ) -> types.CallToolResult: ...


def json_reply(content: object, *, is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(type="text", text=msgspec.json.encode(content).decode())
    return types.CallToolResult(content=[text], is_error=is_error)
