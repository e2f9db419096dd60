"""This module shapes messages as results show them, and finds a transcript by its name."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, TypeVar

from msgspec import json

from ...ledger.clock import iso_of
from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import ERASED, MessageKind, Micros, Role
from ...projections.message_runs import StoredMessage, Use, values, with_strings
from ...projections.state import State
from ...projections.transcripts import Transcript, Transcripts
from ..runtime.call import Call
from ..runtime.results import Item
from .readers.catalog import is_gone

T = TypeVar("T", bound=str)

SCHEME = "transcript://"
LOCAL = "local"
SHORT_VALUE_CHARS = 120
CLIPPED_VALUES_MAX = 100
"""A clipped call with more values than this is shown without its arguments."""

POINTER = rf"{SCHEME}([0-9a-f]{{16}})(?:/([0-9]{{1,9}}))?(?:@([0-9a-f]{{16}}))?"
"""A transcript, a message's place in it, and the id of the machine if that is another."""

_OWN_SESSION = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_SESSION_ID",
    "OPENCODE_SESSION_ID",
    "PI_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
    "COPILOT_AGENT_SESSION_ID",
)


class Pointed(Item, kw_only=True):
    pointer: str
    """Evidence for `remember`, and a `path` for the other transcript tools."""

    def remembered(self, state: State) -> bool:
        return Transcripts(state.sessions).get(self.pointer.removeprefix(SCHEME)[:16]) is not None


class MessageRow(Pointed, kw_only=True):
    lineno: int
    ts: str | None
    role: Role
    kind: MessageKind
    text: str
    envelope: int
    """1 if the host injected it."""
    hit: bool | None = None
    clipped: bool = False
    chars: int | None = None
    tool: str | None = None
    arguments: dict[str, Any] | None = None
    """A tool call's, by name. `text` has the same values, and they are clipped with it."""
    call_id: str | None = None
    """The agent's own, which a call and its result share."""
    failed: bool | None = None
    exit_code: int | None = None


def message_row(message: StoredMessage, chars_max: int = 0) -> MessageRow:
    text, use = message.text, message.use or Use()
    clipped = 0 < chars_max < len(text)
    return MessageRow(
        pointer=pointer_to(message),
        lineno=message.line,
        ts=timestamp(message.at),
        role=message.role,
        kind=message.kind,
        text=text[:chars_max] + "…" if clipped else text,
        envelope=int(message.injected),
        clipped=clipped,
        chars=len(text) if clipped else None,
        tool=message.body if use.arguments else None,
        arguments=_arguments(use.arguments, chars_max if clipped else len(text), clipped=clipped),
        call_id=use.call_id,
        failed=use.failed,
        exit_code=use.exit_code,
    )


def _arguments(stored: str | None, room: int, *, clipped: bool) -> dict[str, Any] | None:
    """Once the room is used up, only short values stay whole, such as a path or an option."""

    def clip(text: str) -> str:
        nonlocal room
        kept, room = max(room, SHORT_VALUE_CHARS), room - len(text)
        return text if len(text) <= kept else text[:kept] + "…"

    if stored is None or stored == ERASED:
        return None
    arguments = with_strings(json.decode(stored), clip)
    is_crowded = clipped and sum(1 for _ in values(arguments)) > CLIPPED_VALUES_MAX
    return None if is_crowded else arguments


def own_sessions(call: Call) -> list[str]:
    """Return the session ids by which the caller's own conversation may be known."""
    return [*filter(None, (*call.sessions, *map(os.environ.get, _OWN_SESSION)))]


def pointer_to(message: StoredMessage) -> str:
    return f"{SCHEME}{message.transcript}/{message.place}"


def timestamp(at: Micros | None) -> str | None:
    return None if at is None else iso_of(at)


def account_of(transcript: Transcript) -> str:
    """The agent's folder, which tells apart `.claude` and `.claude-work`."""
    parts = PurePath(transcript.path).parts
    return next(
        (part for part in reversed(parts) if part.startswith(f".{transcript.agent}")),
        transcript.agent,
    )


def is_archived(transcript: Transcript) -> bool:
    """Whether the agent has deleted its log, so that ours is the only copy."""
    return is_gone(transcript.path, transcript.agent)


def transcripts_named(transcripts: Transcripts, name: str) -> tuple[list[Transcript], int | None]:
    """By a pointer, a path or a session's id, forgotten or not; and the pointer's place, if any."""
    if not name.startswith(SCHEME):
        found = transcripts.named(name) or transcripts.named(os.path.expanduser(name))  # noqa: PTH111
        return sorted(found, key=lambda each: each.parent is not None), None
    if not (match := re.fullmatch(POINTER, name)):
        raise InvalidInput(f"{quoted(name)} is not a pointer; copy one whole from a search hit")
    if match[3]:
        raise InvalidInput(f"{quoted(name)} names a machine; do this there, without the @ part")
    return [*filter(None, [transcripts.get(match[1])])], int(match[2]) if match[2] else None


def require_transcript(transcripts: Transcripts, name: str) -> tuple[Transcript, int | None]:
    found, place = transcripts_named(transcripts, name)
    kept = next((each for each in found if not each.forgotten), None)
    if kept is None:
        raise NotFound(
            f"there is no transcript {quoted(name, 200)}; give a search hit's path or pointer"
        )
    return kept, place


def choices(given: str | None, known: Sequence[T], argument: str) -> list[T]:
    """From a comma-separated list."""
    named = [each.strip().lower() for each in (given or "").split(",") if each.strip()]
    if unknown := [each for each in named if each not in known]:
        raise InvalidInput(
            f"{argument} cannot be {quoted(unknown[0])}; choose from {', '.join(known)}"
        )
    return [each for each in known if each in named]


def machine_in(name: str) -> tuple[str, str | None]:
    """A pointer as its own machine knows it, and that machine's id if it has one."""
    match = re.fullmatch(POINTER, name)
    return (name.rpartition("@")[0], match[3]) if match and match[3] else (name, None)
