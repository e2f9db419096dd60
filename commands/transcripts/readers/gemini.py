"""Gemini CLI keeps a JSON Lines file for each chat or, in older versions, one JSON document.

A message is written again whenever it grows, so the same key may come in a later batch too.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ....projections.message_runs import Use, values
from .content import SHORTENED, exit_code_in, fields, items, result_use, string, texts, time_of
from .folders import add_logs, entries, expanded, side_text
from .jsonl import (
    BATCH_ENTRIES_MAX,
    LINE_BYTES_MAX,
    Parser,
    decoded,
    read_lines,
    refuse_wide_text,
    unknown,
)
from .message_builder import GLOBAL_ID_CHARACTERS_MIN, MessageBuilder
from .protocol import READERS_VERSION, Batch, FoundLogs, Message, Source, UnreadableLog

TITLE = "Gemini CLI"

_ATTACHED = "--- Content from referenced files ---"
_SNAPSHOT = "<state_snapshot>"
_EDITOR_CONTEXT = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)
_EXIT_CODE = re.compile(
    r"^Exit Code: (-?\d{1,10})(?:\n(?:Signal|Background|Process).*)*\s*\Z", re.M
)
_NOTICES = ("info", "error", "warning")
_FAILED = {"success": False, "error": True, "cancelled": True}
_DECODER = msgspec.json.Decoder(dict[str, Any])


def discover(environment: Mapping[str, str]) -> FoundLogs:
    """Under its sandbox on macOS, it keeps its folder in `.cache`."""
    home, logs = expanded(environment.get("GEMINI_CLI_HOME") or "~", environment), FoundLogs()
    for store in (home / ".gemini" / "tmp", home / ".cache" / ".gemini" / "tmp"):
        if projects := entries(store, logs):
            logs.stores.append(str(store))
        for project in projects:
            add_logs(logs, "gemini", f"{project.path}/chats", _is_log)
    return logs


def _is_log(name: str) -> bool:
    return name.endswith((".jsonl", ".json"))


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    path = Path(source.path)
    in_subfolder = path.parent.name != "chats" and path.parent.parent.name == "chats"
    project = path.parent.parent.parent if in_subfolder else path.parent.parent
    parser = _Parser(
        path.stem,
        cwd=side_text(project / ".project_root").strip() or None,  # No record has it.
        parent=path.parent.name if in_subfolder else None,
    )
    if path.suffix == ".jsonl":
        return read_lines(source.path, cursor, parser)
    return _read_document(source, cursor, parser)


def _read_document(source: Source, cursor: bytes | None, parser: "_Parser") -> Iterator[Batch]:
    if cursor == (end := f"{READERS_VERSION}:{source.stamp}".encode()):
        return
    try:
        with Path(source.path).open("rb") as file:
            document = file.read(LINE_BYTES_MAX + 1)
        if len(document) > LINE_BYTES_MAX:
            raise UnreadableLog(f"it is one JSON document of over {LINE_BYTES_MAX >> 20} MB")
        refuse_wide_text(document)
        messages = parser.revised(parser.take(document, 1))
    except msgspec.DecodeError as error:
        raise UnreadableLog(f"it is not a Gemini chat: {error}") from error
    for start in range(0, len(messages), BATCH_ENTRIES_MAX):
        yield Batch(parser.conversation(), messages[start : start + BATCH_ENTRIES_MAX], b"")
    yield Batch(parser.conversation(), [], end)


class _Parser(Parser):
    def take(self, line: bytes, number: int) -> list[Message]:
        record = decoded(_DECODER, line)
        if "$rewindTo" in record:  # What was taken back was still said.
            return []
        if "$set" not in record and "sessionId" not in record:
            return self._messages(record, number)
        header = fields(record.get("$set")) or record
        self.session_id = self.session_id or string(header.get("sessionId"))
        self.title = string(header.get("summary")) or self.title
        listed = map(fields, items(header.get("messages")))
        return [message for entry in listed for message in self._messages(entry, number)]

    def revised(self, messages: list[Message]) -> list[Message]:
        """The last version of each, unless that is an output shortened to save context."""
        latest: dict[str, Message] = {}
        for message in messages:
            if not (message.key in latest and message.text.startswith(SHORTENED)):
                latest[message.key] = message
        return [*latest.values()]

    def _messages(self, record: dict[str, Any], number: int) -> list[Message]:
        kind, key = record.get("type"), string(record.get("id"))
        if kind in _NOTICES:
            return []
        if not key or kind not in ("user", "gemini"):
            raise unknown("message type")
        session = self.session_id or self.name
        key = key if len(key) >= GLOBAL_ID_CHARACTERS_MIN else f"{session}/{key}"
        builder = MessageBuilder(key, number, time_of(record.get("timestamp")))
        parts = items(record.get("content")) or [record.get("content")]
        if kind == "user":
            typed, mark, attached = "\n".join(texts(parts)).partition(_ATTACHED)
            builder.prompt("text", typed, typed.startswith(_EDITOR_CONTEXT))
            if _SNAPSHOT in typed and typed.rstrip().endswith("</state_snapshot>"):
                builder.messages = [replace(each, kind="summary") for each in builder.messages]
            builder.prompt("attached", mark + attached, injected=True)
        else:
            thoughts = [fields(thought) for thought in items(record.get("thoughts"))]
            reasoning = [thought.get(f) for thought in thoughts for f in ("subject", "description")]
            reasoning += [part for part in parts if fields(part).get("thought")]
            builder.add("thoughts", "assistant", "reasoning", reasoning)
            said = [part for part in parts if not fields(part).get("thought")]
            builder.add("text", "assistant", "text", said)
        for index, call in enumerate(_tool_uses(record, parts)):
            # A result can be repeated in the next user message, under the call's id.
            call_id = string(call.get("id"))
            builder.key = f"{session}/{call_id}" if call_id else f"{key}/{index}"
            if "args" in call:
                builder.call("call", string(call.get("name")), call["args"], self.cwd, call_id)
            output = _output(call)
            builder.result("result", output, _outcome(call, "\n".join(output)))
        return builder.messages


def _tool_uses(record: dict[str, Any], parts: list[Any]) -> list[dict[str, Any]]:
    inline = (fields(p).get("functionCall") or fields(p).get("functionResponse") for p in parts)
    return [fields(use) for use in items(record.get("toolCalls")) or inline if use]


def _responses(call: dict[str, Any]) -> list[Any]:
    result = call.get("result")
    parts = [fields(fields(part).get("functionResponse")) for part in items(result) or [result]]
    return [each.get("response") for each in (*parts, call)]


def _output(call: dict[str, Any]) -> list[str]:
    output = [*values(_responses(call)), *texts(call.get("result"))]
    return output or texts(call.get("resultDisplay"))


def _outcome(call: dict[str, Any], output: str) -> Use | None:
    """A command that fails is still a call that succeeded, with the code at its output's end."""
    failed = _FAILED.get(string(call.get("status")))
    if any(fields(response).get("error") for response in _responses(call)):
        failed = True
    is_command = call.get("name") == "run_shell_command"
    code = exit_code_in(_EXIT_CODE.search(output[-500:])) if is_command else None
    return result_use(call.get("id"), failed, code)
