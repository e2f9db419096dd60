"""This module turns an OpenCode row, from any layout, into the messages that are final in it."""

import json
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from ....ledger.events import MessageKind, Micros, Role
from ....projections.message_runs import Use
from .content import (
    call_files,
    call_text,
    call_use,
    fields,
    items,
    plain,
    result_text,
    result_use,
    split_prompt,
    string,
    texts,
    time_of,
)
from .message_builder import split_output
from .protocol import Conversation, Message

_NO_TEXT = ("step-start", "step-finish", "snapshot", "agent", "retry", "file", "compaction")
_ROLES = ("user", "assistant", "system")
_UNDER_WAY = ("pending", "streaming", "running")

Record = dict[str, Any]


class OpenCodeRow(Struct, frozen=True):
    """A row is one message with its parts, as 1.x has it. What cannot be parsed is left empty."""

    id: str
    info: Record
    parts: list[Record]
    updated: Micros | None = None
    """When it or a part last changed, if the store says."""

    @property
    def created(self) -> Micros | None:
        return time_of(fields(self.info.get("time")).get("created"))

    @property
    def ended(self) -> bool:
        """Whether its text has stopped streaming. Only the model's text streams."""
        completed = fields(self.info.get("time")).get("completed")
        return self.info.get("role") != "assistant" or bool(completed or self.info.get("error"))

    @property
    def finished(self) -> bool:
        """A command in the background can outlast its message, and a file be half written."""
        waiting = any(not part or _status(part) in _UNDER_WAY for part in self.parts)
        return bool(self.info) and self.ended and not waiting

    @property
    def understood(self) -> bool:
        known = (*_NO_TEXT, "text", "reasoning", "tool", "patch", "subtask")
        return self.info.get("role") in _ROLES and all(p.get("type") in known for p in self.parts)


class _Piece(NamedTuple):
    role: Role
    kind: MessageKind
    text: str
    injected: bool = False
    files: tuple[str, ...] = ()
    use: Use | None = None


def parsed(data: Any) -> Any:
    """`None` if it is not JSON. A lone surrogate becomes `?`, and stored keys depend on that."""
    try:
        try:
            return msgspec.json.decode(data)
        except ValueError:
            mended = json.dumps(json.loads(data), ensure_ascii=False).encode(errors="replace")
            return json.loads(mended)
    except (ValueError, TypeError, RecursionError):
        return None


def from_version_2(kind: str, data: Record, parts: list[Record]) -> tuple[Record, list[Record]]:
    """A 2.x message as a 1.x message and parts. Rows of parts replace its own content."""
    time = fields(data.get("time"))
    if not data:
        return {}, []
    if kind == "assistant":
        return data | {"role": kind}, parts or [fields(p) for p in items(data.get("content"))]
    if kind in ("user", "synthetic", "system", "skill"):
        text = {"type": "text", "text": data.get("text"), "synthetic": kind != "user"}
        return {"role": "system" if kind == "system" else "user", "time": time}, [text]
    status = data.get("status") or ("completed" if time.get("completed") else "running")
    done = status not in _UNDER_WAY
    info = {"role": "assistant", "time": time | {"completed": done}}
    if kind == "compaction":
        return info | {"summary": True}, [{"type": "text", "text": data.get("summary")}]
    if kind == "shell":
        output = fields(data.get("output")).get("output") or data.get("output")
        state = {"status": status, "input": {"command": data.get("command")}, "output": output}
        state["metadata"] = {"exit": data.get("exit")}
        return info, [
            {"type": "tool", "tool": "bash", "callID": data.get("callID"), "state": state}
        ]
    return {"role": "system" if kind == "idle" or kind.endswith("-switched") else kind}, []


def messages_of(
    row: OpenCodeRow, line: int, conversation: Conversation, abandoned: bool
) -> list[Message]:
    """A fork has new ids and the old times, so a key is the time and a digest of what was said.

    The time alone will not do: parallel subagents speak in the same millisecond, even in the
    same words, which is why a subagent's keys also hold its session.
    """
    if row.info.get("role") not in _ROLES:
        return []
    cwd = string(fields(row.info.get("path")).get("cwd")) or conversation.cwd
    speaker = conversation.session_id if conversation.parent else ""
    created, seen = row.created, Counter[str]()
    found: list[Message] = []
    for part in row.parts:
        key = ""
        for role, kind, text, injected, files, use in _pieces(row, part, cwd, abandoned):
            if kind == "tool_result":  # known by its call: results end in any order
                key += ":result"
            else:
                said = f"{speaker}\0{role}\0{kind}\0{text}".encode()
                digest = blake2b(said, digest_size=8).hexdigest()
                seen[digest] += 1
                key = f"{created or row.id}:{digest}:{seen[digest]}"
            if text:
                found.append(Message(key, line, created, role, kind, text, injected, files, use))
    return found


def _status(part: Record) -> str:
    return string(fields(part.get("state")).get("status"))


def _pieces(row: OpenCodeRow, part: Record, cwd: str | None, abandoned: bool) -> Iterator[_Piece]:
    role: Role = row.info["role"]
    kind, time = part.get("type"), fields(part.get("time"))
    if kind == "tool":
        yield from _tool_use(part, cwd)
    elif kind == "patch":
        paths = [{"path": path} for path in items(part.get("files"))]
        if files := tuple(file for path in paths for file in call_files("patch", path, cwd)):
            call = call_text("patch", paths)
            use = call_use("patch", {"files": part["files"]}, call)
            yield _Piece("assistant", "tool_call", call, files=files, use=use)
    elif kind in ("text", "reasoning", "subtask") and not part.get("ignored"):
        if not (row.ended or abandoned or time.get("end") or time.get("completed")):
            return
        text = string(part.get("prompt" if kind == "subtask" else "text"))
        if kind == "reasoning":
            yield _Piece(role, "reasoning", plain(text))
        elif part.get("synthetic"):
            yield _Piece(role, "text", plain(text), injected=True)
        elif role == "user":
            yield from (_Piece(role, "text", *each) for each in split_prompt(text))
        else:
            yield _Piece(
                role, "summary" if row.info.get("summary") is True else "text", plain(text)
            )


def _tool_use(part: Record, cwd: str | None) -> Iterator[_Piece]:
    """The arguments are final once the tool runs, and the result once it has stopped."""
    state, status = fields(part.get("state")), _status(part)
    if status in ("pending", "streaming"):
        return
    name, arguments = string(part.get("tool") or part.get("name")), state.get("input")
    call, files = call_text(name, arguments), call_files(name, arguments, cwd)
    call_id = part.get("callID") or part.get("id")
    use = call_use(name, arguments, call, call_id)
    yield _Piece("assistant", "tool_call", call, files=files, use=use)
    if status != "running":
        error = fields(state.get("error")).get("message") or state.get("error")
        output = [*texts(state.get("output") or state.get("content")), string(error)]
        details = fields(state.get("metadata")) or fields(state.get("structured"))
        use = result_use(call_id, status == "error" or bool(error), details.get("exit"))
        text, appended = split_output("\n".join(output))
        yield _Piece("tool", "tool_result", result_text(text, use), use=use)
        yield _Piece("system", "text", appended, injected=True)
