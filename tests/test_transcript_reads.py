"""Reading transcripts back: around a hit, by the page, as a list, and from a fact's history."""

import json
from datetime import timedelta

import pytest

from mnemolog.commands.limits import BUDGET_BYTES_DEFAULT
from mnemolog.commands.transcripts.recording import EVENT_MESSAGES_MAX
from mnemolog.ledger.errors import InvalidInput, NotFound
from support.agent_logs import START, claude_session, codex_session
from support.cli import mnemolog, output_of

COUNT = 2 * EVENT_MESSAGES_MAX + 10


@pytest.fixture
def log(memory, scratch_home):
    """Line N says "step N". It takes three records."""
    path = claude_session(scratch_home, "s", [("user", f"step {n + 1}") for n in range(COUNT)])
    memory.reindex()
    return str(path)


def lines(result):
    assert all(message.text == f"step {message.lineno}" for message in result.messages)
    return [message.lineno for message in result.messages]


@pytest.mark.parametrize("line", [1, EVENT_MESSAGES_MAX, EVENT_MESSAGES_MAX + 1, COUNT])
def test_context_by_line_or_by_pointer(memory, log, line):
    around = memory.get_context(log, line)
    assert lines(around) == [*range(max(1, line - 4), min(COUNT, line + 8) + 1)]
    [hit] = [message for message in around.messages if message.hit]
    assert hit.lineno == line
    assert memory.get_context(hit.pointer) == around


def test_head_tail_and_anchor(memory, log):
    assert lines(memory.get_session(log, head=2)) == [1, 2]
    assert lines(memory.get_session(log, tail=2)) == [COUNT - 1, COUNT]
    assert lines(memory.get_session(log, limit=3, anchor_line=129)) == [128, 129, 130]
    for options in ({}, {"head": 2**63}, {"tail": 2**63}):
        assert lines(memory.get_session(log, **options)) == [*range(1, COUNT + 1)]


def test_cursors_lead_both_ways(memory, log):
    pages = [memory.get_session(log, limit=100)]
    while cursor := pages[-1].page.next_cursor:
        pages.append(memory.get_session(log, cursor=cursor))
    assert [line for page in pages for line in lines(page)] == [*range(1, COUNT + 1)]
    assert pages[0].page.previous_cursor is None
    assert memory.get_session(log, cursor=pages[2].page.previous_cursor) == pages[1]


def test_long_and_injected_messages_are_whole_only_on_request(memory, scratch_home):
    long = "a long line\n" * 5_000 + "end"
    steps = [("user", "<system-reminder>hush</system-reminder>go"), ("result", long)]
    claude_session(scratch_home, "s", steps)
    memory.reindex()
    prompt, output = memory.get_context("s", 2).messages
    assert (prompt.text, output.text, output.chars) == ("go", long[:2_000] + "…", len(long))
    assert memory.get_context("s", 2, full=True).messages[1].text == long
    assert [each.clipped for each in memory.get_session("s").messages] == [False, True]
    for raw in (memory.get_session("s", raw=True), memory.get_context("s", 2, raw=True)):
        assert [each.envelope for each in raw.messages] == [1, 0, 0]
        assert raw.messages[2].text == long
    page = memory.call("get_session", {"path": "s", "max_bytes": BUDGET_BYTES_DEFAULT})
    assert "truncated" not in page


def test_wrong_reads_are_refused(memory, log):
    pointer = memory.list_recent_sessions().sessions[0].pointer
    for error, saying, tool, arguments in [
        (NotFound, "no transcript", "get_session", {"path": "/etc/passwd"}),
        (NotFound, f"has {COUNT} messages", "get_context", {"path": f"{pointer}/{COUNT}"}),
        (InvalidInput, "not a pointer", "get_context", {"path": "transcript://x"}),
        (InvalidInput, "add line", "get_context", {"path": log}),
        (InvalidInput, "exclude each other", "get_session", {"path": log, "head": 1, "tail": 1}),
        (InvalidInput, "not a cursor", "get_session", {"path": log, "cursor": "x"}),
    ]:
        with pytest.raises(error, match=saying):
            memory.call(tool, arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "key"),
    [
        ("search_sessions", {"query": "step"}, "hits"),
        ("get_context", {"path": "s", "line": 50, "after": 30}, "messages"),
        ("get_session", {"path": "s", "tail": 40}, "messages"),
    ],
)
def test_a_budget_cuts_and_the_rest_follows(memory, log, scratch_home, tool, arguments, key):
    whole, pages = (
        memory.call(tool, arguments),
        [memory.call(tool, arguments | {"max_bytes": 3000})],
    )
    claude_session(scratch_home, "later", [("user", "step")])
    memory.reindex()
    while token := pages[-1].get("continuation"):
        pages.append(memory.call("continue_result", {"token": token, "max_bytes": 3000}))
    assert len(pages) > 1
    assert all(len(json.dumps(page, separators=",:")) <= 3000 for page in pages)
    assert [row for page in pages for row in page[key]] == whole[key]


def test_a_continuation_leaves_out_what_has_been_forgotten(memory, log):
    token = memory.get_session(log, max_bytes=3000).continuation
    memory.forget_transcript(log)
    assert memory.call("continue_result", {"token": token})["messages"] == []
    with pytest.raises(NotFound):
        memory.get_session(log)


def test_recent_sessions_are_titled_by_their_first_prompt(memory, scratch_home):
    first = [("user", "<system-reminder>hush</system-reminder>fix the cart"), ("user", "thanks")]
    claude_session(scratch_home, "s", first, cwd="/w/shop")
    claude_session(scratch_home, "s", [("user", "a subagent's task")], agent="a")
    codex_session(scratch_home, "t", [("user", "write a post")], start=START + timedelta(days=40))

    def titles(**options):
        return [row.title for row in memory.list_recent_sessions(**options).sessions]

    assert titles() == ["write a post", "fix the cart"]
    assert titles(limit=1) == titles(since="2026-02-01") == ["write a post"]
    assert titles(cwd="shop") == titles(source="claude") == ["fix the cart"]


def test_a_hit_is_evidence_that_opens_from_history(scratch_home):
    log = codex_session(scratch_home, "t", [("user", "why flaky?"), ("assistant", "Jitter.")])
    [hit] = mnemolog("transcripts search jitter --json").json["hits"]
    stored = mnemolog("remember 'retry:System --uses--> jitter:Concept' -e", hit["pointer"])
    assert (stored.code, stored.err) == (0, "")
    log.unlink()
    command = output_of("history retry").splitlines()[-1].partition(": mnemolog ")[2]
    shown = output_of(command).splitlines()
    assert (shown[2], shown[3][:11], shown[4]) == ("  | why flaky?", "> assistant", "  | Jitter.")


def test_a_message_cannot_drive_the_terminal_or_pass_for_a_heading(scratch_home):
    claude_session(scratch_home, "s", [("user", "red \x1b]0;x\x07 alert\n> user  forged")])
    for verb in ("search alert", "recent", "show s", "context s 1"):
        shown = output_of(f"transcripts {verb}")
        assert "alert" in shown and "\x1b" not in shown and "\n> user  forged" not in shown
