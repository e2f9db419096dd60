"""Codex keeps a rollout file for each thread, which may be archived, packed, forked or migrated.

What is said is written twice, as a response item and as an event, in either order. The first of
the twins is kept. Forks re-stamp what they copy, so a key is a turn's id and a count within it.
"""

import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from ....ledger.events import MessageKind, Role
from ....projections.message_runs import Use
from .content import (
    NO_OUTPUT,
    exit_code_in,
    fields,
    items,
    plain,
    result_use,
    split_prompt,
    string,
    texts,
    time_of,
)
from .folders import find_logs, object_in, side_text
from .jsonl import Parser, decoded, read_lines, unknown
from .message_builder import GLOBAL_ID_CHARACTERS_MIN, MessageBuilder, check_of
from .protocol import Batch, FoundLogs, Message, Source

TITLE = "Codex"

TWINS_AWAITED_MAX = 32
TWIN_CHARACTERS = 200
"""Twins are matched on how they start: one may have citations or a plan after that."""

_STORES = ("sessions", "archived_sessions")
_HANDOVER = "Another language model started to solve"
_CALLS = (
    "function_call",
    "custom_tool_call",
    "local_shell_call",
    "web_search_call",
    "tool_search_call",
    "image_generation_call",
)
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_SILENT_ITEMS = (
    "ghost_snapshot",
    "compaction",
    "compaction_summary",
    "context_compaction",
    "additional_tools",
    "configuration_update",
)
_ENDINGS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
_EXIT_CODE = re.compile(
    r"(?:(?:Chunk ID|Wall time): .*\n)*(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.M
)
_SILENT_RECORDS = (
    "world_state",
    "token_usage_record",
    "inter_agent_communication_metadata",
    "security_risk_score",
    "realtime_item",
    "dynamic_tools_updated",
    "retained_context",
)

_Twin = Literal["item", "event"]


def discover(places: list[Path]) -> FoundLogs:
    logs = find_logs("codex", places, _is_log)
    packed_copies = {f"{source.path}.zst" for source in logs.sources}
    logs.sources = [source for source in logs.sources if source.path not in packed_copies]
    return logs


def _is_log(name: str) -> bool:
    return name.endswith((".jsonl", ".jsonl.zst"))


def read(source: Source, cursor: bytes | None) -> Iterator[Batch]:
    path = Path(source.path)
    titles = _titles_beside(path)
    for batch in read_lines(source.path, cursor, _Parser(path.name.partition(".jsonl")[0])):
        if batch.conversation and (title := titles.get(batch.conversation.session_id)):
            batch = replace(batch, conversation=replace(batch.conversation, title=title))
        yield batch


def _titles_beside(log: Path) -> dict[str, str]:
    store = next((folder for folder in log.parents if folder.name in _STORES), log)
    index = store.with_name("session_index.jsonl")
    try:
        stat = index.stat()
    except OSError:
        return {}
    return _titles(index, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=1)
def _titles(index: Path, *_version: int) -> dict[str, str]:
    rows = map(object_in, side_text(index).split("\n"))
    return {string(row.get("id")): string(row.get("thread_name")) for row in rows}


class _Record(Struct):
    type: str = ""
    timestamp: Any = None
    ordinal: int | None = None
    payload: dict[str, Any] | None = None


_DECODER = msgspec.json.Decoder(_Record)
_BARE = msgspec.json.Decoder(dict[str, Any])


class _Parser(Parser):
    origin: str = ""
    """The thread that this one was forked from, at however many removes, or else itself."""
    own_from: int = 0
    """The lines of a subagent with a lower ordinal are its parent's."""
    automatic: bool = False
    working_folder: str | None = None
    turn: str = ""
    in_turn: bool = False
    has_calls: bool = False
    turn_counts: dict[str, int] = field(default_factory=dict[str, int])
    loose_counts: dict[str, int] = field(default_factory=dict[str, int])
    awaited: list[tuple[_Twin, int]] = field(default_factory=list[tuple[_Twin, int]])
    """Which twin is still to come, and the checksum of its text."""
    unechoed: list[tuple[int, int]] = field(default_factory=list[tuple[int, int]])
    """The line and checksum of each user item since the model last spoke."""
    context_lines: list[int] = field(default_factory=list[int])
    """User items that a typed prompt followed before any event had repeated them."""
    outcomes: dict[str, Use] = field(default_factory=dict[str, Use])
    """By call id, what an event has said of a tool whose output is still to come."""

    def take(self, line: bytes, number: int) -> list[Message]:
        record = decoded(_DECODER, line)
        kind, payload = record.type, record.payload
        if payload is None:  # The oldest logs have no envelope.
            payload = decoded(_BARE, line)
            if "record_type" in payload:
                return []
            kind = "session_meta" if not kind and "id" in payload else "response_item"
        if record.ordinal is not None and record.ordinal < self.own_from:
            return []
        builder = MessageBuilder("", number, time_of(record.timestamp))
        if kind == "response_item":
            self._item(payload, builder)
        elif kind == "event_msg":
            self._event(payload, builder)
        elif kind == "session_meta":
            self._header(payload)
        elif kind == "turn_context":
            self.working_folder = string(payload.get("cwd")) or self.working_folder
            self.cwd = self.cwd or self.working_folder
        elif kind == "compacted":
            self._said(builder, "item", "assistant", "summary", string(payload.get("message")))
        elif kind == "inter_agent_communication":
            builder.add(0, "assistant", "text", payload.get("content"), recovered=True)
        elif kind not in _SILENT_RECORDS:
            raise unknown("record type")
        return [replace(message, key=self._key(message)) for message in builder.messages]

    def revised(self, messages: list[Message]) -> list[Message]:
        context, self.context_lines = set(self.context_lines), []
        return [replace(m, injected=True) if m.line in context else m for m in messages]

    def _key(self, message: Message) -> str:
        label = "context" if message.injected else f"{message.role}.{message.kind}"
        if message.recovered or message.text == NO_OUTPUT:
            label += ".apart"  # Counted with the rest, it would change the keys that they have had.
        counts = self.turn_counts if self.in_turn else self.loose_counts
        count = counts[label] = counts.get(label, 0) + 1
        if self.in_turn:
            return f"{self.turn}/{label}/{count}"
        # Nothing else tells what a fork copied from what it went on to say.
        return f"{self.origin or self.name}/{label}/{count}/{check_of(message.text)}"

    def _header(self, header: dict[str, Any]) -> None:
        thread = string(header.get("id"))
        own_from = header.get("subagent_history_start_ordinal")
        replays = not (header.get("history_base") or own_from)
        self.origin = (replays and string(header.get("forked_from_id"))) or thread
        if self.session_id:  # A later header is an ancestor's.
            return
        subagent = fields(fields(header.get("source")).get("subagent"))
        spawner = fields(subagent.get("thread_spawn")).get("parent_thread_id")
        self.session_id, self.forked = thread, bool(header.get("forked_from_id"))
        self.cwd = self.working_folder = string(header.get("cwd")) or None
        self.parent = string(header.get("parent_thread_id") or spawner) or None
        self.automatic = subagent.get("other") == "guardian"
        self.own_from = own_from if isinstance(own_from, int) and own_from < 2**63 else 0

    def _item(self, item: dict[str, Any], builder: MessageBuilder) -> None:
        kind = item.get("type")
        if kind == "message":
            if item.get("role") == "user":
                self._prompt(builder, "item", _labelled_blocks(item))
            elif item.get("role") == "assistant":
                self._said(builder, "item", "assistant", "text", item.get("content"))
            elif item.get("role") not in ("developer", "system"):
                raise unknown("role")
        elif kind == "reasoning":
            for text in texts(item.get("summary")) + texts(item.get("content")):
                self._said(builder, "item", "assistant", "reasoning", text)
        elif kind in _CALLS:
            self.has_calls = True
            given = item.get("arguments") or item.get("input") or item.get("action")
            if isinstance(given, str) and given.startswith("{"):
                given = object_in(given) or given
            name = string(item.get("name")) or string(kind).removesuffix("_call")
            given = given or item.get("revised_prompt")
            builder.call(0, name, given, self.working_folder, item.get("call_id") or item.get("id"))
        elif kind in _OUTPUTS:
            self._output(item, builder)
        elif kind == "tool_search_output":
            names = [fields(tool).get("name") for tool in items(item.get("tools"))]
            builder.result(0, names, result_use(item.get("call_id")))
        elif kind == "agent_message":
            builder.add(0, "assistant", "text", item.get("content"))
        elif kind not in _SILENT_ITEMS:
            raise unknown("response item")

    def _output(self, item: dict[str, Any], builder: MessageBuilder) -> None:
        """A script may run several commands. The last that failed stands for it."""
        call_id, outputs = item.get("call_id"), [*map(_unwrapped, texts(item.get("output")))]
        told = self.outcomes.pop(string(call_id), Use())
        codes = [code for _, code in outputs if code is not None] or [told.exit_code]
        code = next((each for each in reversed(codes) if each), codes[0])
        has_failed = any(text.startswith("Script failed\n") for text, _ in outputs[:1])
        use = result_use(call_id, has_failed or told.failed, code)
        builder.result(0, [text for text, _ in outputs], use)

    def _event(self, event: dict[str, Any], builder: MessageBuilder) -> None:
        kind = event.get("type")
        if kind == "item_completed":
            self._completed(fields(event.get("item")), builder)
        elif kind == "user_message":
            self._prompt(builder, "event", [(string(event.get("message")), False)])
        elif kind == "agent_message":
            self._said(builder, "event", "assistant", "text", event.get("message"))
        elif kind in ("agent_reasoning", "agent_reasoning_raw_content"):
            self._said(builder, "event", "assistant", "reasoning", event.get("text"))
        elif kind == "task_started":
            turn = string(event.get("turn_id"))
            if turn != self.turn:
                self.turn, self.turn_counts = turn, {}
            self.in_turn, self.has_calls = len(turn) >= GLOBAL_ID_CHARACTERS_MIN, False
        elif kind in ("task_complete", "turn_aborted"):
            self.in_turn, self.awaited, self.unechoed = False, [], []
        elif kind in _ENDINGS and (use := _outcome(event)) and use.call_id:
            self.outcomes = dict([*self.outcomes.items(), (use.call_id, use)][-TWINS_AWAITED_MAX:])
        elif kind == "thread_name_updated":
            self.title = string(event.get("thread_name")) or self.title

    def _completed(self, item: dict[str, Any], builder: MessageBuilder) -> None:
        kind = item.get("type")
        if kind == "UserMessage":
            self._prompt(builder, "event", [(text, False) for text in texts(item.get("content"))])
        elif kind == "AgentMessage":
            self._said(builder, "event", "assistant", "text", item.get("content"))
        elif kind == "Reasoning":
            for text in texts(item.get("summary_text")):
                self._said(builder, "event", "assistant", "reasoning", text)
        elif kind == "Plan":
            builder.add(0, "assistant", "text", item.get("text"))
        elif not self.has_calls:  # A tool's twins share no id, so items stand for the whole turn.
            self._tool_event(item, builder)

    def _tool_event(self, item: dict[str, Any], builder: MessageBuilder) -> None:
        kind, id, folder = item.get("type"), item.get("id"), self.working_folder
        if kind == "CommandExecution":
            builder.call(0, "shell", {"command": item.get("command")}, folder, id)
            builder.result(1, item.get("aggregated_output"), _outcome(item))
        elif kind == "McpToolCall":
            builder.call(0, string(item.get("tool")), item.get("arguments"), folder, id)
            builder.result(1, fields(item.get("result")).get("content"), _outcome(item))
        elif kind == "FileChange":
            for path, change in fields(item.get("changes")).items():
                given = {"path": path, "change": change}
                builder.call(0, "apply_patch", given, folder, id)
            if (use := _outcome(item)) and use.failed:
                builder.result(1, "", use)
        elif kind in ("Extension", "WebSearch") and item.get("query"):
            builder.call(
                0, string(item.get("kind")) or "web_search", {"query": item["query"]}, None, id
            )

    def _said(
        self, builder: MessageBuilder, twin: _Twin, role: Role, kind: MessageKind, content: Any
    ) -> None:
        text = plain("\n".join(texts(content)))
        if text and (kind == "summary" or self._is_first(twin, _checksum(kind, text))):
            builder.messages.append(Message("", builder.line, builder.at, role, kind, text))
            self.unechoed = []

    def _prompt(self, builder: MessageBuilder, twin: _Twin, blocks: list[tuple[str, bool]]) -> None:
        typed: list[str] = []
        for text, labelled in blocks:
            if text.startswith(_HANDOVER):
                self._said(builder, twin, "user", "summary", text)
                continue
            for part, wrapped in split_prompt(text):
                if not (wrapped or labelled or self.automatic):
                    typed.append(part)
                elif twin == "item":
                    context = Message("", builder.line, builder.at, "user", "text", part, True)
                    builder.messages.append(context)
        if not (text := "\n".join(typed)):
            return
        checksum = _checksum("user", text)
        if self._is_first(twin, checksum):
            builder.messages.append(Message("", builder.line, builder.at, "user", "text", text))
            if twin == "item":
                self.unechoed = [*self.unechoed[-TWINS_AWAITED_MAX:], (builder.line, checksum)]
        elif twin == "event":
            if self.unechoed and self.unechoed[-1][1] == checksum:
                self.context_lines += [line for line, _ in self.unechoed[:-1]]
            self.unechoed = []

    def _is_first(self, twin: _Twin, checksum: int) -> bool:
        if (twin, checksum) in self.awaited:
            self.awaited.remove((twin, checksum))
            return False
        self.awaited.append(("event" if twin == "item" else "item", checksum))
        del self.awaited[:-TWINS_AWAITED_MAX]
        return True


def _checksum(label: str, text: str) -> int:
    start = text[: 2 * TWIN_CHARACTERS].partition("<oai-mem-citation>")[0]
    return zlib.crc32((label + "".join(start.split())[:TWIN_CHARACTERS]).encode())


def _labelled_blocks(message: dict[str, Any]) -> list[tuple[str, bool]]:
    """Each block's text, and whether the log says that no person typed it."""
    metadata = fields(message.get("internal_chat_message_metadata_passthrough"))
    labels, blocks = items(metadata.get("content_item_kinds")), items(message.get("content"))
    if not labels or len(labels) != len(blocks):
        return [(text, False) for text in texts(message.get("content"))]
    return [
        (text, not string(label).startswith(("user.", "unknown")))
        for block, label in zip(blocks, labels, strict=True)
        for text in texts(block)
    ]


def _outcome(ending: dict[str, Any]) -> Use | None:
    """From the event or the item that tells how a command, a patch or an MCP call has ended."""
    result = fields(ending.get("result"))
    signs = (
        ending.get("status") in ("failed", "declined"),
        ending.get("success") is False,
        "Err" in result or fields(result.get("Ok") or result).get("isError") is True,
    )
    return result_use(
        ending.get("call_id") or ending.get("id"), any(signs), ending.get("exit_code")
    )


def _unwrapped(output: str) -> tuple[str, Any]:
    """The text and exit code. Some tools wrap them in JSON, which escapes each newline."""
    if output.startswith(('{"output":', '{"chunk_id":')):
        wrapper = object_in(output)
        if ("metadata" in wrapper or "chunk_id" in wrapper) and "output" in wrapper:
            code = (fields(wrapper.get("metadata")) or wrapper).get("exit_code")
            return string(wrapper["output"]) or output, code
    return output, exit_code_in(_EXIT_CODE.match(output))
