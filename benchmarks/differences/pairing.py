"""Sends each call to our server and to a peer, and keeps the differences."""

import json
import random
import warnings
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mcp import Client, MCPError, types

from .comparison import Comparison, Difference, Exchange, Noise, Rules

AWKWARD = (
    "Zoë Åström",
    "東京 オフィス",
    "C++",
    "C#",
    'say "hi"; DROP TABLE x',
    "a.*b (c) [d] \\e",
    "100% <b>sure</b> & more",
    "🚀 launch",
    "שלום עולם",
    "__proto__",
    "null",
    '["looks", "like JSON"]',
)
SECRET = "postgres://app:hunter22@db/app"


def masks_a_secret(difference: Difference) -> bool:
    if difference.is_only_ours("*.more_blocks"):
        return SECRET in json.dumps(difference.call.arguments)
    masked = SECRET.replace("hunter22", "[masked URL password]")
    return (difference.ours, difference.theirs) == (masked, SECRET)


@dataclass(frozen=True)
class Each:
    """An argument that each side has its own value for: an id or a time."""

    ours: Any
    theirs: Any


class Pair:
    def __init__(self, clients: list[Client], notices: list[Counter[str]], noise: Noise) -> None:
        """In both lists, ours comes first."""
        self._clients = dict(zip(("ours", "theirs"), clients, strict=True))
        self._notices = notices
        self._comparison = Comparison(noise)
        self._last: Exchange | None = None
        self.called: list[str] = []
        self.differences: list[Difference] = []

    async def call(self, tool: str, /, **arguments: Any) -> Exchange:
        replies: list[Any] = []
        for side, client in self._clients.items():
            try:
                replies.append(_content(await client.call_tool(tool, _for(side, arguments))))
            except MCPError as error:
                replies.append({"refused": str(error)})
        self.called.append(tool)
        self._last = Exchange(tool, _for("theirs", arguments), *replies, self._last)
        return self._compared(self._last)

    async def list_tools(self) -> list[str]:
        """Compares the listings, and returns the peer's tools."""
        listings = [(await client.list_tools()).tools for client in self._clients.values()]
        shapes = [{tool.name: _signature(tool) for tool in tools} for tools in listings]
        return list(self._compared(Exchange("tools", {}, *shapes)).theirs)

    async def subscribe(self, uri: str) -> None:
        with warnings.catch_warnings(action="ignore"):  # the newest protocol has another way
            for client in self._clients.values():
                await client.subscribe_resource(uri)

    async def read_resources(self) -> None:
        """Compares them, and how often each side has said that they changed."""
        sides: list[Any] = []
        for client in self._clients.values():
            listed = (await client.list_resources()).resources
            read = [(await client.read_resource(each.uri)).contents[0] for each in listed]
            sides.append([[each.uri, each.mime_type, _decoded(each)] for each in read])
        self._compared(Exchange("resources", {}, *sides))
        self._compared(Exchange("notifications", {}, *self._notices))

    def _compared(self, exchange: Exchange) -> Exchange:
        self.differences += self._comparison.differences(exchange)
        return exchange


Script = Callable[[Pair, random.Random, int], Awaitable[None]]
"""Makes that many seeded calls, and then reads the whole state."""


@dataclass(frozen=True)
class Peer:
    name: str
    profile: str
    noise: Noise
    rules: Rules
    script: Script
    probes: Sequence[Callable[[Pair], Awaitable[None]]]
    """Short histories after which the two stores differ on purpose, so no script can go on."""


def _for(side: str, value: Any) -> Any:
    match value:
        case Each():
            return getattr(value, side)
        case dict():
            return {key: _for(side, item) for key, item in value.items()}
        case list():
            return [_for(side, item) for item in value]
        case _:
            return value


def _decoded(block: Any) -> Any:
    try:
        return json.loads(block.text)
    except ValueError:
        return block.text


def _content(result: types.CallToolResult) -> Any:
    """The decoded text, with whatever else the result holds."""
    block, *more = result.content
    text = _decoded(block)
    if result.is_error:
        return {"refused": getattr(block, "text", "")}
    if isinstance(text, dict) and "error" in text:
        return {"refused": json.dumps(text), "as_success": True}
    if result.structured_content is not None:
        text = {"text": text, "structured": result.structured_content}
    return text | {"more_blocks": [_decoded(each) for each in more]} if more else text


def _signature(tool: types.Tool) -> dict[str, Any]:
    output = tool.output_schema and _shape(tool.output_schema, tool.output_schema)
    return {"input": _shape(tool.input_schema, tool.input_schema), "output": output}


def _shape(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    """What a caller has to know of a schema, however it is spelled."""
    default = schema.get("default")
    schema = next(each for each in schema.get("anyOf", [schema]) if each.get("type") != "null")
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    shape = {"type": schema.get("type"), "default": None if default in ("", []) else default}
    if schema.get("items"):
        shape["items"] = _shape(schema["items"], root)
    shape["fields"] = {
        name: _shape(each, root) | {"required": name in schema.get("required", ())}
        for name, each in schema.get("properties", {}).items()
    }
    return shape
