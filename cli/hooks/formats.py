"""This module reads what a host sends to a hook, and encodes the reply in that host's format."""

import json
import os
import select
from contextlib import suppress
from typing import cast

from msgspec import Struct

from ...commands.hints.tool_call import ToolCall
from ...commands.runtime.limits import NAME_CHARS_MAX
from ...ledger.errors import InvalidInput
from ..hosts.catalog import HOSTS
from .tool_calls import tool_call_in

STDIN_BYTES_MAX = 16 << 20
STDIN_WAIT_SECONDS = 1.0

_CHUNK_BYTES = 1 << 20


class Occasion(Struct, frozen=True):
    """An occasion is what a host has told a hook, in the same terms for every host."""

    host: str
    conversation: str | None
    folder: str | None
    prompt: str
    transcript: str | None
    resumed: bool
    """The conversation is under way: it was taken up again, or compacted."""
    emptied: bool
    """It has lost what it was told, as it was compacted or cleared."""
    subagent: str | None
    """A subagent shares its parent's conversation id, and none of its context."""
    tool: ToolCall


def read_stdin() -> dict[str, object]:
    """Returns as soon as the object is whole, since a host may never close the pipe."""
    content = bytearray()
    while not os.isatty(0) and select.select([0], [], [], STDIN_WAIT_SECONDS)[0]:
        if not (chunk := os.read(0, _CHUNK_BYTES)):
            break
        content += chunk
        if len(content) > STDIN_BYTES_MAX:
            raise InvalidInput(f"the host sent over {STDIN_BYTES_MAX >> 20} MiB")
        if chunk.rstrip().endswith(b"}"):
            with suppress(ValueError, RecursionError):
                sent = json.loads(content.decode("utf-8-sig", "replace"))
                return cast("dict[str, object]", sent)
    if content.strip():
        raise InvalidInput("what the host sent is not a JSON object")
    return {}


def occasion_of(sent: dict[str, object], host: str | None) -> Occasion:
    roots = sent.get("workspace_roots")
    folders = [sent.get("cwd"), *(cast("list[object]", roots) if isinstance(roots, list) else ())]
    id = _text(sent.get("conversation_id")) or _text(sent.get("session_id"))
    return Occasion(
        host=_host(sent, host),
        conversation=id if 0 < len(id) <= NAME_CHARS_MAX else None,
        folder=next((each for each in folders if isinstance(each, str) and each), None),
        prompt=_text(sent.get("prompt")),
        transcript=_text(sent.get("transcript_path")) or None,
        resumed=sent.get("source") in ("resume", "compact", "fork"),
        emptied=sent.get("source") in ("compact", "clear"),
        subagent=_text(sent.get("agent_id"))[:NAME_CHARS_MAX] or None,
        tool=tool_call_in(sent),
    )


def _host(sent: dict[str, object], given: str | None) -> str:
    if given in HOSTS and given != "claude":
        return given
    senders = [name for name, host in HOSTS.items() if host.is_sender(sent)]
    borrowers = [name for name in senders if HOSTS[name].runs_claude_hooks]
    return [*borrowers, *(() if given == "claude" else senders), "claude"][0]


def _text(value: object) -> str:
    """JSON can hold half of a surrogate pair, which nothing of ours can."""
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def reply(occasion: Occasion, event: str, context: str) -> bytes:
    host = HOSTS[occasion.host]
    shape = host.reply(host.events.get(event, event), context)
    return json.dumps(shape, ensure_ascii=False).encode()
