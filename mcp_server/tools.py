"""Lists and calls the operations as tools."""

from collections.abc import Iterator, Mapping
from typing import cast

import msgspec
from mcp import types

from ..commands.arguments import nearest
from ..commands.catalog import OPERATIONS, PROFILES
from ..commands.execution import execute
from ..commands.limits import BUDGET_BYTES_DEFAULT
from ..commands.operation import Read, WideRead
from ..commands.schema import description, input_schema
from ..commands.workspace import Workspace
from ..ledger.errors import InvalidInput, MnemologError, quoted
from .abridging import abridged


class Tools:
    def __init__(self, workspace: Workspace, profile: str = "full") -> None:
        self._workspace = workspace
        self._offered = {
            name: each for name, each in OPERATIONS.items() if name in PROFILES[profile]
        }

    def listing(self) -> list[types.Tool]:
        return [
            types.Tool(
                name=name,
                description=description(operation),
                input_schema=input_schema(operation),
                annotations=types.ToolAnnotations(
                    read_only_hint=issubclass(operation, Read),
                    destructive_hint=operation.destructive,
                ),
            )
            for name, operation in self._offered.items()
        ]

    def is_brief(self, name: str) -> bool:
        return name in self._offered and self._offered[name].brief

    def call(
        self, name: str, arguments: Mapping[str, object], meta: Mapping[str, object] | None = None
    ) -> types.CallToolResult:
        try:
            operation = self._offered.get(name)
            if operation is None:
                hint = nearest(name, self._offered)
                raise InvalidInput(f"there is no tool {quoted(name)}; {hint}see tools/list")
            if issubclass(operation, WideRead) and arguments.get("max_bytes") is None:
                arguments = {**arguments, "max_bytes": BUDGET_BYTES_DEFAULT}
            result = execute(self._workspace, operation, arguments, [*_sessions_in(meta or {})])
            return _reply(result if issubclass(operation, Read) else abridged(result))
        except MnemologError as error:
            return _reply(error.as_json(), is_error=True)


def _sessions_in(meta: Mapping[str, object]) -> Iterator[str]:
    """Some hosts name their conversation in a call's `_meta`, at the top or one level down."""
    nested = (cast("dict[str, object]", each) for each in meta.values() if isinstance(each, dict))
    for key, value in (item for level in (meta, *nested) for item in level.items()):
        name = key.rpartition("/")[2].replace("_", "").lower()
        if name in ("threadid", "sessionid") and isinstance(value, str):
            yield value


def _reply(content: object, *, is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(type="text", text=msgspec.json.encode(content).decode())
    return types.CallToolResult(content=[text], is_error=is_error)
