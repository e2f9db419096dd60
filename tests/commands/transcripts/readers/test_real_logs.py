"""Logs that the agents really wrote are searchable from the command line, with the right roles."""

import shutil

import pytest

from support.cli import mnemolog
from support.log_forms import CODE
from support.prerequisites import shared

WINDOW, TASK = f"{CODE}/workspaceStorage/a1", "1784094124598_rruoq"

# Where each lies, how many prompts were typed, how many tools failed, and the lines not understood.
SAMPLES = {
    "cursor/transcript-2026-08.jsonl": (".cursor/projects/w/agent-transcripts/a/a.jsonl", 1, 0, 0),
    "cursor/store.db": (".cursor/chats/w/a/store.db", 2, 5, 1),  # One blob has been cut out.
    "copilot-cli/events-1.0.34.jsonl": (".copilot/session-state/a/events.jsonl", 1, 0, 0),
    "copilot-cli/events-1.0.70.jsonl": (".copilot/session-state/a/events.jsonl", 1, 0, 0),
    "vscode-copilot/chat-session.jsonl": (f"{WINDOW}/chatSessions/a.jsonl", 2, 0, 0),
    "vscode-copilot/transcript-events.jsonl": (
        f"{WINDOW}/GitHub.copilot-chat/transcripts/a.jsonl",
        1,
        0,
        0,
    ),
    f"cline/{TASK}.messages.json": (f".cline/data/sessions/{TASK}/{TASK}.messages.json", 5, 0, 0),
    "kilo/export-7.5.0.json": (".local/share/kilo/exports/a.json", 4, 1, 0),
    "goose/sessions.db": (".local/share/goose/sessions/sessions.db", 3, 4, 0),
    "qwen/native-0.22.1.jsonl": (".qwen/projects/w/chats/a.jsonl", 1, 0, 0),
    "qwen/splitrail-0.18.1.jsonl": (".qwen/projects/w/chats/a.jsonl", 1, 1, 0),
    "aider/chat-history.md": ("../project/.aider.chat.history.md", 4, 0, 0),
    "gemini/session-2026-04.jsonl": (".gemini/tmp/w/chats/session-a.jsonl", 2, 0, 0),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_is_searchable(scratch_home, sample):
    place, prompts, failures, bad_lines = SAMPLES[sample]
    (scratch_home / place).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(shared("data/more-logs") / sample, scratch_home / place)
    synced = mnemolog("--json transcripts sync").json
    (agent,) = synced["coverage"][0]["agents"]
    assert (agent["unreadable"], agent["bad_lines"]) == (0, bad_lines)
    sessions = mnemolog("--json transcripts recent").json["sessions"]
    shown = (mnemolog("--json transcripts show", each["pointer"]).json for each in sessions)
    rows = [row for session in shown for row in session["messages"]]
    typed = [row for row in rows if (row["role"], row["kind"]) == ("user", "text")]
    assert (len(typed), sum(bool(row.get("failed")) for row in rows)) == (prompts, failures)
    assert not [row for row in typed if row["text"].startswith("<")]
    latest = {(row["role"], row["kind"]): row for row in rows if row["kind"] != "reasoning"}
    assert {("user", "text"), ("assistant", "text"), ("assistant", "tool_call")} <= latest.keys()
    for row in latest.values():
        query = " ".join(row["text"].replace('"', " ").split()[:12])[:200]
        hits = mnemolog("--json transcripts search --limit 100 --", query).json["hits"]
        assert (row["pointer"], row["role"]) in [(hit["pointer"], hit["role"]) for hit in hits]
