"""This module lists the hosts, and declares how each calls a hook and takes its reply.

Every hook imports it, so it imports nothing of the installer. `layouts.py` has each host's files.
"""

import os
from collections.abc import Callable, Mapping

from msgspec import Struct

Json = dict[str, object]


class Host(Struct, frozen=True, kw_only=True):
    """A host is a coding agent that we install into, and that runs our hooks."""

    events: Mapping[str, str] = {}
    """The host's event for each of our hooks. One that has no hooks runs a script of ours."""
    reply: Callable[[str, str], Json]
    """Wraps our context as the host takes it, given the host's event and the context."""
    is_sender: Callable[[Json], bool] = lambda sent: False
    """Recognises the host by a hook's stdin, where `--host` does not name it."""
    runs_claude_hooks: bool = False
    """The host also runs what was installed for Claude Code, which says `--host claude`."""


def _claude_reply(event: str, context: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


def _cursor_reply(event: str, context: str) -> Json:
    going_on: Json = {"continue": True} if event == "beforeSubmitPrompt" else {}
    return going_on | {"additional_context": context}


def _script_reply(event: str, context: str) -> Json:
    return {"context": context}


_CLAUDE_EVENTS = {"session-start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop"}

HOSTS = {
    "claude": Host(events=_CLAUDE_EVENTS, reply=_claude_reply),
    "codex": Host(
        events=_CLAUDE_EVENTS,
        reply=_claude_reply,
        is_sender=lambda sent: "turn_id" in sent or "/rollout-" in str(sent.get("transcript_path")),
    ),
    "opencode": Host(reply=_script_reply),
    "cursor": Host(
        events={"session-start": "sessionStart", "prompt": "beforeSubmitPrompt", "stop": "stop"},
        reply=_cursor_reply,
        is_sender=lambda sent: "cursor_version" in sent or bool(os.environ.get("CURSOR_VERSION")),
        runs_claude_hooks=True,
    ),
    "pi": Host(reply=_script_reply),
}
