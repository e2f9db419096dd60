"""This module lists the hosts, and declares how each calls a hook and takes its reply.

Every hook imports it, so it imports nothing of the installer. `layouts.py` has each host's files.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

Json = dict[str, object]
ToolKind = Literal["read", "edit", "patch", "shell"]


class Host(Struct, frozen=True, kw_only=True):
    """A host is a coding agent that we install into, and that runs our hooks."""

    events: Mapping[str, str] = {}
    """Our hook for each of the host's events. A host that has none runs a script of ours.

    A hook that speaks is listed only where the host passes its words on to the model.
    """
    tools: Mapping[str, ToolKind]
    """The tools that the `tool` hook looks at."""
    reply: Callable[[str, str, Json], Json]
    """Wraps our context as the host takes it, given the host's event, the context and stdin."""
    is_sender: Callable[[Json], bool] = lambda sent: False
    """Recognises the host by a hook's stdin, where `--host` does not name it."""
    hooks_file: Callable[[Path | None], Path] | None = None
    """Set if the host also runs the hooks that were installed for Claude Code. It gives the file
    of the host's own hooks, for a project or for the user."""
    counts_bytes: bool = False
    """The host limits context by its size in UTF-8, and not by its characters."""
    keeps_briefing: bool = True
    """False where the briefing is no part of the stored conversation, so a resumed one lacks it."""


def variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(value).expanduser().absolute() if value else None


def cursor_folder(project: Path | None) -> Path:
    return (project or Path.home()) / ".cursor"


def copilot_folder(project: Path | None) -> Path:
    return project / ".github" if project else variable("COPILOT_HOME") or Path.home() / ".copilot"


def cursor_hooks(project: Path | None) -> Path:
    return cursor_folder(project) / "hooks.json"


def copilot_hooks(project: Path | None) -> Path:
    return copilot_folder(project) / "hooks" / "mnemolog.json"


def _claude_reply(event: str, context: str, sent: Json) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


def _cursor_reply(event: str, context: str, sent: Json) -> Json:
    going_on: Json = {"continue": True} if event == "beforeSubmitPrompt" else {}
    return going_on | {"additional_context": context}


def _copilot_reply(event: str, context: str, sent: Json) -> Json:
    """Copilot drops what a command prints at a prompt, except for a new text of that prompt."""
    if isinstance(prompt := sent.get("transformedPrompt"), str):
        return {"modifiedTransformedPrompt": f"{prompt}\n\n{context}"}
    return {"additionalContext": context}


def _script_reply(event: str, context: str, sent: Json) -> Json:
    return {"context": context}


def _is_copilot(sent: Json) -> bool:
    """With Claude Code's hooks, it sends Claude Code's fields and a time."""
    marked = "COPILOT_CLI" in os.environ or "COPILOT_PROJECT_DIR" in os.environ
    return "sessionId" in sent or ("timestamp" in sent and marked)


_SHARED_EVENTS = {
    "SessionStart": "session-start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool",
    "SubagentStart": "subagent-start",
    "Stop": "stop",
}

HOSTS = {
    "claude": Host(
        events=_SHARED_EVENTS | {"PostToolUseFailure": "tool"},
        tools={
            "Bash": "shell",
            "Read": "read",
            "Edit": "edit",
            "MultiEdit": "edit",
            "Write": "edit",
            "NotebookEdit": "edit",
        },
        reply=_claude_reply,
    ),
    "codex": Host(
        events=_SHARED_EVENTS | {"PostCompact": "compact"},  # a subagent gets no new start
        tools={"Bash": "shell", "apply_patch": "patch"},
        reply=_claude_reply,
        is_sender=lambda sent: "turn_id" in sent or "/rollout-" in str(sent.get("transcript_path")),
        counts_bytes=True,
    ),
    "opencode": Host(
        tools={
            "bash": "shell",
            "shell": "shell",
            "read": "read",
            "edit": "edit",
            "multiedit": "edit",
            "write": "edit",
            "apply_patch": "patch",
            "patch": "patch",
        },
        reply=_script_reply,
        keeps_briefing=False,
    ),
    "cursor": Host(
        events={
            "sessionStart": "session-start",
            "beforeSubmitPrompt": "prompt",
            "postToolUse": "tool",
            "preCompact": "compact",
            "stop": "stop",
        },
        tools={"Shell": "shell", "Read": "read", "Write": "edit", "Delete": "edit"},
        reply=_cursor_reply,
        is_sender=lambda sent: "cursor_version" in sent or bool(os.environ.get("CURSOR_VERSION")),
        hooks_file=cursor_hooks,
    ),
    "pi": Host(
        tools={"bash": "shell", "read": "read", "edit": "edit", "write": "edit"},
        reply=_script_reply,
    ),
    "gemini": Host(
        events={
            "SessionStart": "session-start",
            "BeforeAgent": "prompt",
            "AfterTool": "tool",
            "PreCompress": "compact",
            "AfterAgent": "stop",
        },
        tools={
            "run_shell_command": "shell",
            "read_file": "read",
            "replace": "edit",
            "write_file": "edit",
        },
        reply=_claude_reply,
        is_sender=lambda sent: "timestamp" in sent and "GEMINI_SESSION_ID" in os.environ,
    ),
    "copilot": Host(
        events={
            "sessionStart": "session-start",
            "userPromptTransformed": "prompt",
            "postToolUse": "tool",
            "subagentStart": "subagent-start",
            "preCompact": "compact",
            "agentStop": "stop",
        },
        tools={
            "bash": "shell",
            "view": "read",
            "edit": "edit",
            "create": "edit",
            "apply_patch": "patch",
        },
        reply=_copilot_reply,
        is_sender=_is_copilot,
        hooks_file=copilot_hooks,
        counts_bytes=True,
    ),
}
