"""A tool call as the hooks see it."""

from collections.abc import Sequence

from msgspec import Struct


class ToolCall(Struct, frozen=True, kw_only=True):
    """A tool call that has ended, in the same shape from every host."""

    read: Sequence[str] = ()
    lines: range | None = None
    """Those that were read, if not all were."""
    edited: Sequence[str] = ()
    command: str = ""
    folder: str = ""
    """Where the command ran, if the host says."""
    output: str = ""
    """What a command printed, or the error of any tool."""
    failed: bool | None = None
    """`None` where the host does not say."""
