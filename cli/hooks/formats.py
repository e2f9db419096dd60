"""This module reads what a host sends to a hook, and encodes the reply in that host's format."""

import json
import os
import select
from contextlib import suppress
from pathlib import Path
from typing import cast

from msgspec import Struct

from ...commands.hints.tool_call import ToolCall
from ...commands.project.identity import working_tree
from ...commands.project.open_folder import note_open_folder, project_folder
from ...commands.runtime.limits import NAME_CHARS_MAX
from ...commands.runtime.workspace import Workspace
from ...ledger.errors import InvalidInput
from ..hosts.catalog import HOSTS, Host, Json
from .request import Request
from .tool_calls import encodable, is_path, text_in, tool_call_in

STDIN_BYTES_MAX = 16 << 20
STDIN_WAIT_SECONDS = 1.0

_CHUNK_BYTES = 1 << 20
_SILENT_HOOKS = ("compact", "stop")


class Occasion(Struct, frozen=True):
    """An occasion is what a host has told a hook, in the same terms for every host."""

    host: str
    event: str
    """The host's name for it, if it sent one."""
    conversation: str | None
    opened: Path | None
    """The folder that the host has open."""
    folder: str | None
    """A folder of that project, and in the worktree where the agent works."""
    prompt: str
    transcript: str | None
    resumed: bool
    """The conversation is under way: it was taken up again, or compacted."""
    emptied: bool
    """It has lost what it was told, as it was compacted or cleared."""
    subagent: str | None
    """A subagent shares its parent's conversation id, and none of its context."""
    tool: ToolCall
    sent: Json

    @property
    def traits(self) -> Host:
        return HOSTS[self.host]


def read_stdin(*, skip_oversized: bool = False) -> Json:
    """Returns as soon as the object is whole, since a host may never close the pipe."""
    content = bytearray()
    while chunk := _chunk():
        content += chunk
        if len(content) > STDIN_BYTES_MAX:
            if not skip_oversized:
                raise InvalidInput(f"the host sent over {STDIN_BYTES_MAX >> 20} MiB")
            while _chunk():  # or the host would report a broken pipe
                pass
            return {}
        if chunk.rstrip().endswith(b"}"):
            with suppress(ValueError, RecursionError):
                return cast("Json", json.loads(content.decode("utf-8-sig", "replace")))
    if content.strip():
        raise InvalidInput("what the host sent is not a JSON object")
    return {}


def _chunk() -> bytes:
    ready = not os.isatty(0) and select.select([0], [], [], STDIN_WAIT_SECONDS)[0]
    return os.read(0, _CHUNK_BYTES) if ready else b""


def occasion_of(sent: Json, given_host: str | None) -> Occasion:
    host, prompt = _host(sent, given_host), sent.get("prompt")
    opened, working = _folders(sent, host)
    id = text_in(sent, "conversation_id", "session_id", "sessionId")
    return Occasion(
        host=host,
        event=text_in(sent, "hook_event_name"),
        conversation=id if 0 < len(id) <= NAME_CHARS_MAX else None,
        opened=opened,
        folder=working and str(project_folder(opened, working)),
        prompt=encodable(prompt) if isinstance(prompt, str) else "",
        transcript=text_in(sent, "transcript_path", "transcriptPath") or None,
        resumed=sent.get("source") in ("resume", "compact", "fork"),
        emptied=sent.get("source") in ("compact", "clear"),
        subagent=_subagent(sent)[:NAME_CHARS_MAX] or None,
        tool=tool_call_in(sent, host),
        sent=sent,
    )


def _host(sent: Json, given: str | None) -> str:
    if given in HOSTS and given != "claude":
        return given
    senders = [name for name, host in HOSTS.items() if host.is_sender(sent)]
    borrowers = [name for name in senders if HOSTS[name].hooks_file]
    return [*borrowers, *(() if given == "claude" else senders), "claude"][0]


def _folders(sent: Json, host: str) -> tuple[Path | None, Path | None]:
    """The open folder and the working one. A `cwd` may follow the agent's shell."""
    roots = sent.get("workspace_roots")
    told = [*(cast("list[object]", roots) if isinstance(roots, list) else ())]
    told += [sent.get("workspace_cwd"), host == "claude" and os.environ.get("CLAUDE_PROJECT_DIR")]
    opened, working = _first_path(told), _first_path([sent.get("cwd")])
    return opened or working, working or opened


def _first_path(values: list[object]) -> Path | None:
    return next((Path(each) for each in values if isinstance(each, str) and is_path(each)), None)


def note_start(occasion: Occasion, workspace: Workspace) -> None:
    """Prepares for the commands that the agent is about to run, perhaps in a sandbox."""
    with suppress(OSError):
        workspace.settings.admit_sandboxes()  # the user may have opened the folder to it by hand
    for id in filter(None, (occasion.conversation, occasion.subagent)):
        if occasion.opened:
            note_open_folder(id, occasion.opened)


def _subagent(sent: Json) -> str:
    """Copilot names only the kind of a subagent that starts, so the time tells two apart."""
    kind = text_in(sent, "agentName")
    return text_in(sent, "agent_id") or (kind and encodable(f"{kind} {sent.get('timestamp')}"))


def is_answerable(occasion: Occasion, request: Request) -> bool:
    """False where the host would drop the reply, or where its own entry runs the same hook."""
    host, hook = occasion.traits, request.event
    heard = not occasion.event or occasion.event.lower() in map(str.lower, host.events)
    if not (heard or hook in _SILENT_HOOKS):
        return False
    if request.host == "claude" and host.hooks_file:
        for project in (None, working_tree(Path(occasion.folder or "."))):
            with suppress(OSError, ValueError):
                own = host.hooks_file(project).read_bytes()
                if f" hook {hook} --host {occasion.host}".encode() in own:
                    return False
    return True


def reply(occasion: Occasion, hook: str, context: str) -> bytes:
    host = occasion.traits
    usual = next((event for event, ours in host.events.items() if ours == hook), hook)
    shape = host.reply(occasion.event or usual, context, occasion.sent)
    return json.dumps(shape, ensure_ascii=False).encode(errors="backslashreplace")
