"""Small logs in the agents' own formats, written into a scratch home.

A step is ("user", text), ("assistant", text), ("reasoning", text), ("summary", text),
("call", name, arguments) or ("result", text). Writing a session again with more steps leaves
its earlier bytes as they were, as an agent's append does.
"""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta

START = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)


def stamp(seconds, start=START):
    return (start + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def id_of(*parts):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def write_lines(path, records, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def claude_records(session, steps, cwd="/w", start=START, agent=None):
    records = []
    for index, (kind, text, *arguments) in enumerate(steps):
        role = "assistant" if kind in ("assistant", "reasoning", "call") else "user"
        block = {
            "reasoning": {"type": "thinking", "thinking": text},
            "call": {"type": "tool_use", "name": text, "input": arguments and arguments[0]},
            "result": {"type": "tool_result", "content": text},
            "failure": {"type": "tool_result", "content": text, "is_error": True},
        }.get(kind, {"type": "text", "text": text})
        record = {
            "type": role,
            "uuid": id_of(session, agent, index),
            "sessionId": session,
            "cwd": str(cwd),
            "timestamp": stamp(index, start),
            "message": {"role": role, "content": text if kind == "user" else [block]},
        }
        if kind == "summary":
            record["isCompactSummary"] = True
        if agent:
            record |= {"isSidechain": True, "agentId": agent}
        records.append(record)
    return records


def claude_session(home, session, steps, cwd="/w", start=START, agent=None):
    folder = home / ".claude" / "projects" / re.sub(r"\W", "-", str(cwd))
    name = f"{session}/subagents/agent-{agent}.jsonl" if agent else f"{session}.jsonl"
    return write_lines(folder / name, claude_records(session, steps, cwd, start, agent))


def codex_item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def codex_event(kind, **payload):
    return {"type": "event_msg", "payload": {"type": kind, **payload}}


def codex_message(role, text):
    return codex_item("message", role=role, content=[{"type": "input_text", "text": text}])


def _codex_step(kind, text, arguments, paginated):
    def twin(legacy, item):
        if paginated:
            return codex_event("item_completed", item={"type": item, "content": [{"text": text}]})
        return codex_event(legacy, message=text)

    if kind == "user":
        return [codex_message(kind, text), twin("user_message", "UserMessage")]
    if kind == "assistant":
        return [twin("agent_message", "AgentMessage"), codex_message(kind, text)]
    if kind == "reasoning":
        return [codex_item("reasoning", summary=[{"text": text}])]
    if kind == "call":
        return [codex_item("function_call", name=text, arguments=json.dumps(arguments[0]))]
    if kind == "result":
        return [codex_item("function_call_output", output=text)]
    return [{"type": "compacted", "payload": {"message": text}}]


def codex_records(thread, steps, cwd="/w", start=START, paginated=False, **header):
    """Each prompt starts a turn, and whatever is said has its twin."""
    meta = {"id": thread, "cwd": str(cwd), **header}
    records = [{"timestamp": stamp(0, start), "type": "session_meta", "payload": meta}]
    for index, (kind, text, *arguments) in enumerate(steps):
        turn = [codex_event("task_started", turn_id=id_of(thread, index))] if kind == "user" else []
        step = turn + _codex_step(kind, text, arguments, paginated)
        records += [{"timestamp": stamp(index, start), **record} for record in step]
    return [r | {"ordinal": n} for n, r in enumerate(records)] if paginated else records


def codex_session(home, thread, steps, cwd="/w", start=START, paginated=False, **header):
    name = f"{start:%Y/%m/%d}/rollout-{start:%Y-%m-%dT%H-%M-%S}-{thread}.jsonl"
    records = codex_records(thread, steps, cwd, start, paginated, **header)
    return write_lines(home / ".codex" / "sessions" / name, records)
