"""A seeded corpus of Claude Code and Codex logs, with the envelopes and twins that they write."""

import base64
import json
import random
import sys
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from agent_talk import Said, Talk

PLANTED = {
    "claude": "marmalade zeppelin deadlock",
    "codex": "quixotic harpsichord overflow",
}
"""Each is said once, in its agent's last session."""
QUERIES = 200
CODEX_SHARE = 0.4

Record = dict[str, Any]


@dataclass(frozen=True)
class Corpus:
    messages: int
    sessions: int
    size: int
    queries: list[str]
    """Each has all its words in one prompt."""


class Log:
    """What the two agents' logs have in common: an id, a folder and a clock."""

    def __init__(self, chance: random.Random, started: datetime) -> None:
        self.chance, self.now = chance, started
        self.id, self.cwd = self.uuid(), f"/home/ada/code/project{chance.randrange(25)}"
        self.call = ""

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.chance.getrandbits(128), version=4))

    def opaque(self, size: int) -> str:
        return base64.b64encode(self.chance.randbytes(size), b"AZ").decode()

    def tick(self) -> str:
        self.now += timedelta(milliseconds=self.chance.randrange(50, 9_000))
        return self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def usage(self) -> Record:
        names = ("input", "cache_creation_input", "cache_read_input", "output")
        return {f"{name}_tokens": self.chance.randrange(40_000) for name in names}


class ClaudeLog(Log):
    def path(self) -> str:
        return f"claude/projects/{self.cwd.replace('/', '-')}/{self.id}.jsonl"

    def records(self, turns: list[list[Said]]) -> Iterator[Record]:
        parent = None
        for said in (said for turn in turns for said in turn):
            own = self.uuid()
            if said.kind == "prompt":
                snapshot = {"messageId": own, "trackedFileBackups": {}, "timestamp": self.tick()}
                yield {"type": "file-history-snapshot", "messageId": own, "snapshot": snapshot}
            yield {
                "parentUuid": parent,
                "isSidechain": False,
                "userType": "external",
                "cwd": self.cwd,
                "sessionId": self.id,
                "version": "2.1.209",
                "gitBranch": "main",
                **self._body(said),
                "uuid": own,
                "timestamp": self.tick(),
            }
            parent = own

    def _body(self, said: Said) -> Record:
        if said.kind == "prompt":
            return {"type": "user", "message": {"role": "user", "content": said.text}}
        if said.kind == "result":
            block = {"tool_use_id": self.call, "type": "tool_result", "content": said.text}
            return {
                "type": "user",
                "message": {"role": "user", "content": [block]},
                "toolUseResult": {"stdout": said.text, "stderr": "", "interrupted": False},
            }
        message = {
            "model": "claude-sonnet-4-5",
            "id": f"msg_{self.opaque(18)}",
            "type": "message",
            "role": "assistant",
            "content": [self._block(said)],
            "stop_reason": None,
            "usage": self.usage() | {"service_tier": "standard"},
        }
        return {"type": "assistant", "message": message, "requestId": f"req_{self.opaque(18)}"}

    def _block(self, said: Said) -> Record:
        if said.kind == "answer":
            return {"type": "text", "text": said.text}
        if said.kind == "reasoning":
            return {"type": "thinking", "thinking": said.text, "signature": self.opaque(300)}
        self.call, file = f"toolu_{self.opaque(18)}", {"file_path": f"{self.cwd}/{said.file}"}
        half = said.text.find("\n", len(said.text) // 2) + 1
        name, arguments = {
            "shell": ("Bash", {"command": said.text}),
            "read": ("Read", file),
            "edit": ("Edit", file | {"old_string": said.text[:half], "new_string": said.text}),
        }[said.kind]
        return {"type": "tool_use", "id": self.call, "name": name, "input": arguments}


class CodexLog(Log):
    def path(self) -> str:
        return f"codex/sessions/{self.now:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"

    def records(self, turns: list[list[Said]]) -> Iterator[Record]:
        for kind, payload in self._payloads(turns):
            yield {"timestamp": self.tick(), "type": kind, "payload": payload}

    def _payloads(self, turns: list[list[Said]]) -> Iterator[tuple[str, Record]]:
        meta = {"id": self.id, "timestamp": self.tick(), "cwd": self.cwd, "source": "cli"}
        instructions = {"text": "Work in small steps, and say what you changed. " * 200}
        yield "session_meta", meta | {"cli_version": "0.153.4", "base_instructions": instructions}
        context = f"<environment_context>\n  <cwd>{self.cwd}</cwd>\n</environment_context>"
        yield "response_item", _message("user", "input_text", context)
        for turn in turns:
            edge = {"turn_id": self.uuid()}
            yield "event_msg", {"type": "task_started"} | edge
            yield "turn_context", edge | {"cwd": self.cwd, "model": "gpt-5-codex"}
            for previous, said in zip([turn[0], *turn], turn, strict=False):
                yield "response_item", self._item(said, previous)
                yield "event_msg", self._event(said)
            yield "event_msg", {"type": "task_complete", "last_agent_message": turn[-1].text} | edge

    def _item(self, said: Said, previous: Said) -> Record:
        if said.kind == "prompt":
            return _message("user", "input_text", said.text)
        if said.kind == "answer":
            return _message("assistant", "output_text", said.text)
        if said.kind == "reasoning":
            summary = [{"type": "summary_text", "text": said.text}]
            return {"type": "reasoning", "summary": summary, "encrypted_content": self.opaque(900)}
        if said.kind == "result":
            kind = "custom_tool_call" if previous.kind == "edit" else "function_call"
            return {"type": f"{kind}_output", "call_id": self.call, "output": said.text}
        self.call = f"call_{self.opaque(18)}"
        if said.kind == "edit":
            added = said.text.replace("\n", "\n+")
            patch = f"*** Begin Patch\n*** Update File: {said.file}\n@@\n+{added}\n*** End Patch"
            call = {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
        else:
            arguments = json.dumps({"cmd": said.text or f"nl {said.file}", "workdir": self.cwd})
            call = {"type": "function_call", "name": "exec_command", "arguments": arguments}
        return call | {"call_id": self.call}

    def _event(self, said: Said) -> Record:
        twins = {
            "prompt": {"type": "user_message", "message": said.text, "images": []},
            "answer": {"type": "agent_message", "message": said.text},
            "reasoning": {"type": "agent_reasoning", "text": said.text},
        }
        usage = {"last_token_usage": self.usage()}
        return twins.get(said.kind, {"type": "token_count", "info": usage})


def _message(role: str, block: str, text: str) -> Record:
    return {"type": "message", "role": role, "content": [{"type": block, "text": text}]}


def _sessions(chance: random.Random, talk: Talk, count: int) -> Iterator[tuple[str, list[Any]]]:
    """Agents and their turns, with exactly `count` messages in all."""
    left = count - len(PLANTED)
    while left > 0:
        wanted = min(left, 2 + int(90 * chance.lognormvariate(0, 1.1)))
        left -= wanted
        turns, talking = [], talk.session()
        while wanted:
            turns.append(next(talking)[:wanted])
            wanted -= len(turns[-1])
        yield "codex" if chance.random() < CODEX_SHARE else "claude", turns
    for agent, phrase in PLANTED.items():
        yield agent, [[Said("prompt", f"Look into the {phrase} again.")]]


def written(folder: Path, messages: int, seed: int = 1) -> Corpus:
    """Writes `claude/` and `codex/` in the folder, unless they are there from an earlier run."""
    manifest = folder / "corpus.json"
    if manifest.exists():
        corpus = Corpus(**json.loads(manifest.read_text()))
        if corpus.messages != messages:
            sys.exit(f"{folder} holds {corpus.messages:,} messages, not {messages:,}")
        return corpus
    print(f"Writing {messages:,} messages", file=sys.stderr)
    chance = random.Random(seed)
    talk, started = Talk(chance), datetime(2026, 1, 5, tzinfo=UTC)
    sizes: list[int] = []
    queries: list[str] = []
    for agent, turns in _sessions(chance, talk, messages):
        started += timedelta(minutes=chance.randrange(10, 400))
        log = (CodexLog if agent == "codex" else ClaudeLog)(chance, started)
        path = folder / log.path()
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps(record, separators=(",", ":")) for record in log.records(turns))
        sizes.append(path.write_text("\n".join(lines) + "\n"))
        queries += filter(None, (talk.keywords(turn[0].text) for turn in turns))
    asked = chance.sample(queries, min(QUERIES, len(queries)))
    corpus = Corpus(messages, len(sizes), sum(sizes), asked)
    manifest.write_text(json.dumps(asdict(corpus)))
    return corpus
