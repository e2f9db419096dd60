"""Copilot CLI keeps a folder for each session, with its events in a JSON Lines file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .content import exit_code_in, fields, items, result_use, string, texts, time_of
from .documents import unpacked
from .folders import add_file, find_in_folders, side_text
from .jsonl import Parser, decoded, read_lines, unknown
from .message_builder import GLOBAL_ID_CHARACTERS_MIN, MessageBuilder, split_output
from .protocol import Batch, FoundLogs, Message, Source

TITLE = "Copilot CLI"

_EXIT_CODE = re.compile(r"<(?:exited|shellId: \S+ completed) with exit code (-?\d{1,10})>\Z")
_SETTING = re.compile(r"""^(cwd|name|summary): +(?![|>])(["']?)(.*)\2\r?$""", re.MULTILINE)
_SILENT = ("system.", "session.", "skill.", "assistant.reasoning")


def discover(places: list[Path]) -> FoundLogs:
    return find_in_folders(places, _add_session)


def _add_session(logs: FoundLogs, path: str) -> None:
    """The first versions kept a file in place of the folder."""
    add_file(logs, "copilot", path if path.endswith(".jsonl") else f"{path}/events.jsonl")


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    path = Path(source.path)
    settings = _SETTING.findall(side_text(path.with_name("workspace.yaml")))
    about: dict[str, str] = {name: value for name, _, value in settings}
    name = path.parent.name if path.name == "events.jsonl" else path.stem
    for batch in read_lines(source.path, cursor, EventParser(name)):
        if seen := batch.conversation:
            cwd, title = seen.cwd or about.get("cwd"), about.get("name") or about.get("summary")
            batch = replace(batch, conversation=replace(seen, cwd=cwd, title=title))
        yield batch


class _Event(Struct, rename="camel"):
    type: str
    data: dict[str, Any] = {}
    id: str | None = None
    timestamp: Any = None
    agent_id: Any = None


_DECODER = msgspec.json.Decoder(_Event)


class EventParser(Parser):
    working_folder: str | None = None

    def take(self, line: bytes, number: int) -> list[Message]:
        event = decoded(_DECODER, line)
        kind, data, key = event.type, event.data, event.id or str(number)
        if len(key) < GLOBAL_ID_CHARACTERS_MIN:
            key = f"{self.session_id or self.name}/{key}"
        builder = MessageBuilder(key, number, time_of(event.timestamp))
        if (
            kind == "user.message"
        ):  # A subagent's prompt is the model's, and a skill's has a source.
            injected = bool(event.agent_id) or data.get("source") not in (None, "user")
            builder.prompt(0, string(data.get("content")), injected)
        elif kind == "assistant.message":
            self._answer(data, builder)
        elif kind == "tool.execution_complete":
            _result(data, builder)
        elif kind == "session.compaction_complete":
            builder.add(0, "assistant", "summary", data.get("summaryContent"))
        elif kind in ("session.start", "session.resume", "session.context_changed"):
            self.session_id = self.session_id or string(data.get("sessionId"))
            folder = string(fields(data.get("context", data)).get("cwd"))
            self.working_folder = folder or self.working_folder
            self.cwd = self.cwd or self.working_folder
        elif "." not in kind or ("content" in data and not kind.startswith(_SILENT)):
            # Each release adds bookkeeping types. Only one that holds a message is a loss.
            raise unknown("event type")
        return builder.messages

    def _answer(self, data: dict[str, Any], builder: MessageBuilder) -> None:
        builder.add("reasoning", "assistant", "reasoning", data.get("reasoningText"))
        builder.add("text", "assistant", "text", data.get("content"))
        for index, call in enumerate(map(fields, items(data.get("toolRequests")))):
            name, arguments = string(call.get("name")), unpacked(call.get("arguments"))
            builder.call(index, name, arguments, self.working_folder, call.get("toolCallId"))


def _result(data: dict[str, Any], builder: MessageBuilder) -> None:
    """A command that fails is still a call that succeeded."""
    result = fields(data.get("result"))
    output = "\n".join(texts([result.get("content"), fields(data.get("error")).get("message")]))
    codes = (fields(each).get("exitCode") for each in items(result.get("contents")))
    trailer = exit_code_in(_EXIT_CODE.search(split_output(output)[0][-200:]))
    code = next((each for each in codes if each is not None), trailer)
    builder.result(
        0, output, result_use(data.get("toolCallId"), data.get("success") is False, code)
    )
