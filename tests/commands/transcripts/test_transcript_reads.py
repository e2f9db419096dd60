"""Reading transcripts back: around a hit, by the page, as a list, and from a fact's history."""

import json
from datetime import timedelta

import msgspec
import pytest

from mnemolog.commands.runtime.limits import BUDGET_BYTES_DEFAULT
from mnemolog.commands.transcripts.recording import EVENT_MESSAGES_MAX
from mnemolog.ledger.errors import InvalidInput, NotFound
from support.agent_logs import START, claude_session, codex_session
from support.cli import mnemolog, output_of
from support.ssh import link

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
    rows = [row for page in pages for row in page[key]]
    assert (rows if key == "hits" else sorted(rows, key=lambda row: row["lineno"])) == whole[key]


@pytest.fixture
def read(memory, scratch_home):
    """Of a log of 30 messages, of which the default budget holds six."""
    claude_session(scratch_home, "wide", [("user", "語 " * 750)] * 30)
    memory.reindex()

    def read(tool="get_session", max_bytes=BUDGET_BYTES_DEFAULT, **arguments):
        where = {} if "token" in arguments else {"path": "wide"}
        page = memory.call(tool, where | arguments | {"max_bytes": max_bytes})
        assert len(msgspec.json.encode(page)) <= max_bytes or page["oversized_item"]
        return page

    return read


def numbers(*pages):
    return [row["lineno"] for page in pages for row in page["messages"]]


@pytest.mark.parametrize(
    ("arguments", "first", "last"),
    [
        ({"tool": "get_context", "line": 20, "before": 12, "full": True}, 17, 22),
        ({"tool": "get_context", "line": 20, "max_bytes": 512}, 20, 20),
        ({"tail": 10}, 25, 30),
        ({"head": 10}, 1, 6),
        ({"anchor_line": 20, "limit": 20}, 17, 22),
        ({"anchor_line": 30}, 25, 30),
    ],
)
def test_a_budget_keeps_what_was_asked_for_and_its_neighbours(read, arguments, first, last):
    assert numbers(read(**arguments)) == [*range(first, last + 1)]


def test_a_budget_keeps_the_message_that_a_page_is_opened_at(read):
    pointer = read(anchor_line=20, limit=1)["messages"][0]["pointer"]
    assert numbers(read(path=pointer, limit=20)) == [*range(17, 23)]


@pytest.mark.parametrize("continued", [False, True])
@pytest.mark.parametrize("start", [{}, {"anchor_line": 20}, {"anchor_line": 30}])
def test_the_cursors_of_cut_pages_skip_and_repeat_nothing(read, start, continued):
    pages = [read(limit=20, **start)]
    if continued:
        pages.append(read("continue_result", token=pages[0]["continuation"]))
    origin = pages[-1]
    for way in ("previous_cursor", "next_cursor"):
        page = origin
        while cursor := page["page"][way]:
            pages.append(page := read(cursor=cursor))
    assert sorted(numbers(*pages)) == [*range(1, 31)]


def test_the_cursors_that_a_cut_adds_count_against_the_budget(read):
    three = len(msgspec.json.encode(read(anchor_line=15, max_bytes=11_000)))
    pages = [read(anchor_line=15, max_bytes=three + more) for more in range(-40, 40, 8)]
    assert {len(page["messages"]) for page in pages} == {2, 3}


def test_another_machines_conversation_is_cut_alike_though_it_grows(
    network, memory, read, data_dir
):
    dev, steps = network.machine("dev"), [("user", "語 " * 750)]
    claude_session(dev.home, "wide", steps * 30)
    link(data_dir, dev)
    memory.search_sessions(query="語", host="dev")  # which syncs there
    page = read(host="dev", anchor_line=20, limit=20)
    assert numbers(page) == [*range(17, 23)]
    assert numbers(read(host="dev", cursor=page["page"]["previous_cursor"])) == [*range(11, 17)]
    tail = read(host="dev", tail=10)
    claude_session(dev.home, "wide", steps * 33)
    memory.search_sessions(query="語", host="dev")
    assert numbers(read(host="dev", tail=1)) == [33]
    assert numbers(read("continue_result", token=tail["continuation"]), tail) == [*range(21, 31)]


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
