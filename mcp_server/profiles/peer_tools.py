"""This module translates a peer's tool calls into our operations, and the results back."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import msgspec
from mcp import types
from msgspec import Struct

from ...commands.execution.execute import execute
from ...commands.runtime.json_schema import description
from ...commands.runtime.operation import Operation
from ...commands.runtime.results import Result
from ...commands.runtime.workspace import Workspace
from ...ledger.errors import NotFound, quoted
from ...ledger.record import Author
from ..toolset import Json, Toolset, json_reply
from .arguments import Arguments, flat_schema, parse

R = TypeVar("R", bound=Result)

WARNINGS_MAX = 10


class Reply(Struct, frozen=True):
    content: object
    """A string is sent as it is, a tuple as one block for each item, anything else as JSON."""
    structured: dict[str, Any] | None = None
    """It is sent only by a tool that declares its `output`."""


class _Queued(Exception):
    """The write waits in the outbox, so there is no result to translate."""


class OperationRunner:
    """The runner executes the operations of one tool call, and gathers their warnings."""

    def __init__(self, workspace: Workspace, caller: Author | None = None) -> None:
        self._caller = caller
        self.workspace = workspace
        self.warnings: list[str] = []

    def __call__(self, operation: type[Operation[R]], /, **arguments: object) -> R:
        result = execute(self.workspace, operation, arguments, caller=self._caller)
        self.warnings += result.warnings
        if result.queued:
            raise _Queued
        return result


class PeerTool(Arguments):
    """A peer's tool has its arguments as fields, and its description as the docstring."""

    tool: ClassVar[str]
    read_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False
    bounded_work: ClassVar[bool] = False
    output: ClassVar[type[Arguments] | None] = None
    """The shape of its structured content, where the peer lists one."""

    def answer(self, run: OperationRunner) -> Reply:
        """A write runs one operation, so that it is one commit."""
        raise NotImplementedError


class PeerResource(Struct, frozen=True):
    uri: str
    name: str
    description: str
    read: Callable[[OperationRunner], object]
    """Its result is sent as JSON."""


class Profile(Struct, frozen=True):
    instructions: str
    tools: Sequence[type[PeerTool]]
    resources: Sequence[PeerResource] = ()


def tools_in(module: Mapping[str, Any]) -> list[type[PeerTool]]:
    """Lists the tools that a profile's module declares, in their order there."""
    classes = (each for each in module.values() if isinstance(each, type))
    return [each for each in classes if issubclass(each, PeerTool) and hasattr(each, "tool")]


class PeerTools(Toolset):
    """This toolset serves the tools and resources of a peer's profile."""

    def __init__(self, workspace: Workspace, profile: Profile) -> None:
        super().__init__(workspace, {each.tool: each for each in profile.tools})
        self.instructions = profile.instructions
        self._resources = {each.uri: each for each in profile.resources}

    def _describe(self, tool: type[PeerTool]) -> types.Tool:
        return types.Tool(
            name=tool.tool,
            description=description(tool),
            input_schema=flat_schema(tool),
            output_schema=_output_schema(tool),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only,
                destructive_hint=tool.destructive,
                idempotent_hint=tool.read_only or tool.destructive,
                open_world_hint=False,
            ),
        )

    def _run(
        self, tool: type[PeerTool], arguments: Json, meta: Json, caller: Author | None
    ) -> types.CallToolResult:
        run = OperationRunner(self._workspace, caller)
        try:
            reply = parse(tool, tool.tool, arguments).answer(run)
        except _Queued:
            queued = {"queued": True, "warnings": run.warnings}
            return json_reply(queued).model_copy(update={"structured_content": queued})
        content: Any = reply.content
        blocks: list[object] = [*content] if type(content) is tuple else [content]
        if run.warnings:  # the peer's shape has no room for them
            blocks.append({"warnings": run.warnings[-WARNINGS_MAX:]})
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=_text(block)) for block in blocks],
            structured_content=reply.structured if tool.output else None,
        )

    def resources(self) -> list[types.Resource]:
        return [
            types.Resource(
                uri=uri, name=each.name, description=each.description, mime_type="application/json"
            )
            for uri, each in self._resources.items()
        ]

    def read_resource(self, uri: str) -> types.ReadResourceResult:
        if uri not in self._resources:
            raise NotFound(f"there is no resource {quoted(uri)}; see resources/list")
        text = _text(self._resources[uri].read(OperationRunner(self._workspace)))
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=uri, mime_type="application/json", text=text)]
        )


def _output_schema(tool: type[PeerTool]) -> dict[str, Any] | None:
    if tool.output is None:
        return None
    schema = flat_schema(tool.output)
    if not tool.read_only:  # a queued write has none of the keys, and clients check
        del schema["required"]
    return schema


def _text(content: object) -> str:
    return content if isinstance(content, str) else msgspec.json.encode(content).decode()
