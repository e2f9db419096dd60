"""This module tells whether a person or an agent is calling, and from which conversation.

Where the signs disagree, or may be out of date, the conversation is left unknown.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, cast

from ...ledger.record import Author, Channel
from .host_processes import current_conversation
from .limits import NAME_CHARS_MAX


class _Signs(NamedTuple):
    marker: str
    """The variable that the host sets for its shell tool."""
    conversation: str | None
    """The variable that names the conversation there. An MCP server's copy goes out of date."""
    client: str
    """A pattern for its name as an MCP client."""
    marks_terminals: bool = False
    """The marker is in the user's own terminals too, and the shell tool has no terminal."""


_HOSTS = {
    "claude": _Signs("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "claude-code", marks_terminals=True),
    "codex": _Signs("CODEX_SANDBOX", "CODEX_THREAD_ID", "codex"),
    "cursor": _Signs("CURSOR_AGENT", "CURSOR_CONVERSATION_ID", "cursor"),
    "opencode": _Signs("OPENCODE", "OPENCODE_SESSION_ID", "opencode", marks_terminals=True),
    "pi": _Signs("PI_CODING_AGENT", "PI_SESSION_ID", "pi$"),
    "gemini": _Signs("GEMINI_CLI", None, "gemini-cli"),
    "copilot": _Signs("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "(github-)?copilot"),
}
_ANY_AGENT = "AI_AGENT"


def process_caller(channel: Channel, data_dir: Path) -> Author:
    """Says who runs this process. A program that no agent has started is of unknown authorship."""
    if channel == "mcp":
        return Author("agent")
    found = {host: signs for host, signs in _HOSTS.items() if _is_inside(signs)}
    if len(found) == 1:
        ((host, signs),) = found.items()
        named = _id(os.environ.get(signs.conversation or ""))
        return Author("agent", host, named or current_conversation(data_dir, host))
    if found or os.environ.get(_ANY_AGENT):  # of two hosts, nothing says which started the other
        return Author("agent")
    return Author("person" if channel == "cli" else "unknown")


def conversations_here(data_dir: Path) -> list[str | None]:
    """Those of every host that this process may run under."""
    named = (os.environ.get(signs.conversation or "") for signs in _HOSTS.values())
    return [*named, process_caller("cli", data_dir).conversation]


def mcp_caller(client: str, meta: Mapping[str, object], data_dir: Path | None) -> Author:
    """Says who sent a request. `data_dir` is given only if the client has started this server."""
    turn = meta.get("x-codex-turn-metadata")
    thread = cast("dict[str, object]", turn).get("thread_id") if isinstance(turn, dict) else None
    if named := _id(meta.get("ai.opencode/sessionID")):
        return Author("agent", "opencode", named)
    hosts = (host for host, signs in _HOSTS.items() if re.match(signs.client, client.lower()))
    if (host := next(hosts, None)) == "codex":
        return Author("agent", host, _id(meta.get("threadId") or thread))
    return Author("agent", host, host and data_dir and current_conversation(data_dir, host))


def _is_inside(signs: _Signs) -> bool:
    if os.environ.get(signs.conversation or ""):
        return True
    return bool(os.environ.get(signs.marker)) and not (signs.marks_terminals and os.isatty(0))


def _id(given: object) -> str | None:
    fits = isinstance(given, str) and 0 < len(given) <= NAME_CHARS_MAX and given.isprintable()
    return str(given) if fits else None
