"""What a server needs of a profile, and the way to each profile."""

from collections.abc import Mapping
from importlib import import_module
from typing import Protocol

from mcp import types

from ..commands.execution.catalog import PEER_PROFILES
from ..commands.runtime.workspace import Workspace


class Toolset(Protocol):
    @property
    def instructions(self) -> str: ...

    def listing(self) -> list[types.Tool]: ...

    def is_bounded(self, name: str) -> bool:
        """Whether the tool's work is in proportion to its arguments, and never to the store."""
        ...

    def call(
        self, name: str, arguments: Mapping[str, object], meta: Mapping[str, object] | None = None
    ) -> types.CallToolResult:
        """A refusal is a result with `is_error`."""
        ...

    def resources(self) -> list[types.Resource]: ...

    def read_resource(self, uri: str) -> types.ReadResourceResult:
        """Raises `NotFound` for an unknown one, and any other refusal as it comes."""
        ...


def tools_for(workspace: Workspace, profile: str) -> Toolset:
    """Imports only the profile that is asked for."""
    if profile in PEER_PROFILES:
        from .profiles.peer_tools import PeerTools

        return PeerTools(workspace, import_module(f".profiles.{profile}", __package__).PROFILE)
    from .tools import Tools

    return Tools(workspace, profile)
