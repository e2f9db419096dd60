"""`maintain` as one worklist: in Python, on the command line and over MCP."""

import json
import os
import re
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from mnemolog.commands import Memory
from mnemolog.commands.runtime.limits import BUDGET_BYTES_DEFAULT
from mnemolog.ledger.errors import InvalidInput
from support.cli import COMMAND, mnemolog, output_of
from support.facts import arguments_for, tell

LISTS = (
    *("hotspots", "open_contradictions", "consolidate", "cross_connect"),
    *("stale_summaries", "changed_evidence", "undistilled_sessions"),
)
READS = [
    ("maintain", {}),
    ("global_context", {}),
    ("contradiction_candidates", {"entity_names": ["api"]}),
    *(("memify_candidates", {"kind": kind}) for kind in LISTS[2:5]),
]


@pytest.fixture
def anyio_backend():
    return "asyncio"


def note(memory, text, *people):
    memory.remember(entities=[{"name": n, "type": "Person"} for n in people], source_text=text)


@pytest.fixture
def untidy():
    """Something in every list, and Zelda in each."""
    memory = Memory()
    Path("OWNERS").write_text("api: Z\n")
    zelda = tell(memory, "api:System --owned_by--> Zelda Ray:Person", evidence="repo://OWNERS#L1")
    bo = tell(memory, "api --owned_by--> Bo:Person")
    Path("OWNERS").write_text("api: Bo\n")
    memory.mark_contradiction(first_relation_id=zelda, second_relation_id=bo, reason="Zelda or Bo")
    note(memory, "Zelda hired Bo.", "Zelda Ray", "Bo")
    note(memory, "Bo reports to Zelda.", "Zelda Ray", "Bo")
    memory.set_bucket_summary(bucket_id="bucket:System:0", summary="Zelda runs the api.")
    memory.set_bucket_summary(bucket_id="bucket:Person:0", summary="Zelda and Bo.")
    memory.remember(entities=[{"name": "Zelda Ray", "description": "has left"}])
    memory.remember(
        entities=[{"name": "Z. Ray", "type": "Person"}, {"name": "Zelda-Ray", "type": "Person"}]
    )
    memory.merge_entities(keep="Z. Ray", drop="Zelda-Ray")
    memory.session_add_turn(session_id="Zelda-1", role="user", text="Hello.")
    memory.session_end(session_id="Zelda-1")
    return memory


def forget_zelda(memory):
    memory.forget(entity="Zelda Ray")
    memory.forget(session_id="Zelda-1")


def dismiss_all(memory):
    work = memory.call("maintain")
    for item in (item for name in LISTS for item in work[name]):
        reply = memory.dismiss_candidate(key=item.get("key") or item["bucket_id"], reason="Zelda?")
        assert reply.warnings == []


def test_every_list_is_counted_and_explained(untidy):
    work = untidy.call("maintain")
    assert [len(work[name]) for name in LISTS] == [1] * len(LISTS)
    assert work["pending"] == len(LISTS)
    assert all(f"{name}: " in work["guidance"] for name in LISTS)


def test_reading_appends_nothing_and_repeats_itself(untidy):
    seq = untidy.get_graph().seq
    assert [untidy.call(*read) for read in READS] == [untidy.call(*read) for read in READS]
    assert untidy.get_graph().seq == seq


def test_an_empty_memory_has_no_work_and_stays_uncreated(memory):
    assert (memory.maintain().pending, memory.list_datasets().datasets) == (0, [])


def test_everything_can_be_dismissed(untidy):
    dismiss_all(untidy)
    work = untidy.maintain()
    assert (work.pending, len(work.dismissed)) == (0, len(LISTS))
    assert [untidy.call(*read)["candidates"] for read in READS[3:]] == [[], [], []]


def test_a_dismissal_outlasts_hundreds_more(untidy):
    untidy.dismiss_candidate(key=untidy.maintain().hotspots[0].key, reason="Shared.")
    for number in range(210):
        untidy.dismiss_candidate(key=f"session:{number}", reason="Routine.")
    assert untidy.maintain().hotspots == []


def test_a_dismissal_needs_a_key_and_a_reason(untidy):
    with pytest.raises(InvalidInput, match="not a candidate's key"):
        untidy.dismiss_candidate(key="any:thing", reason="No.")
    with pytest.raises(InvalidInput, match="needs a reason"):
        untidy.dismiss_candidate(key="session:Zelda-1", reason=" ")
    assert (
        "names nothing" in untidy.dismiss_candidate(key="hotspot:api:x", reason="No.").warnings[0]
    )


@pytest.mark.parametrize("dismissed", [False, True])
def test_nothing_forgotten_shows(untidy, dismissed):
    assert all("Zelda" in str(untidy.call(*read)) for read in READS)
    if dismissed:
        dismiss_all(untidy)
    forget_zelda(untidy)
    assert [read for read in READS if "Zelda" in str(untidy.call(*read))] == []


@pytest.mark.parametrize("dismissed", [False, True])
def test_nor_on_a_later_page(untidy, dismissed):
    if dismissed:
        dismiss_all(untidy)
    later = {"token": untidy.maintain(max_bytes=512).continuation}
    assert "Zelda" in str(untidy.call("continue_result", later))
    forget_zelda(untidy)
    assert "Zelda" not in str(untidy.call("continue_result", later))


def test_one_shared_note_is_a_weak_hint_and_a_fact_settles_it(memory):
    note(memory, "Ana met Bo.", "Ana", "Bo")
    assert memory.maintain().cross_connect == []
    [pair] = memory.memify_candidates(kind="cross_connect").candidates
    assert (pair.shared_chunks, pair.context) == (1, ["Ana met Bo."])
    reply = memory.cross_connect(relations=[{"source": "Bo", "name": "knows", "target": "Ana"}])
    assert reply.relations[0].evidence == "memify:cross_connect"
    assert memory.memify_candidates(kind="cross_connect").candidates == []


def test_sharing_long_notes_is_no_missing_link(memory):
    note(memory, "Ana hired Bo. Cy is away.", "Ana", "Bo", "Cy")
    note(memory, "Cy is back. Bo thanked Ana.", "Ana", "Bo", "Cy")
    [pair] = memory.maintain().cross_connect
    assert {pair.a.name, pair.b.name} == {"Ana", "Bo"}
    assert len(memory.memify_candidates(kind="cross_connect").candidates) == 3


def test_only_a_summary_that_has_gone_wrong_is_listed(memory):
    redis = tell(memory, "api:System --uses--> Redis:Technology")
    memory.set_bucket_summary(bucket_id="bucket:System:0", summary="The api uses Redis.")
    valkey = tell(memory, "api --uses--> Valkey:Technology")
    assert memory.maintain().stale_summaries == []
    assert len(memory.memify_candidates(kind="stale_summaries").candidates) == 2
    memory.supersede(old_relation_id=redis, new_relation_id=valkey, reason="Moved.")
    assert [row.label for row in memory.maintain().stale_summaries] == ["System"]


def test_only_an_ended_session_without_lessons_is_listed(untidy):
    untidy.session_start(session_id="empty")
    untidy.session_end(session_id="empty")
    untidy.session_add_turn(session_id="open", role="user", text="Hello.")
    assert [row.id for row in untidy.maintain().undistilled_sessions] == ["Zelda-1"]
    untidy.publish_lessons(session_id="Zelda-1", lessons=[])
    assert untidy.maintain().undistilled_sessions == []


@pytest.mark.anyio
async def test_over_mcp_every_page_keeps_to_the_budget(untidy):
    stated = [f"s{n}:System --stored_in--> t{k}:Technology" for n in range(60) for k in range(20)]
    untidy.remember(**arguments_for(*stated, description="Some detail about how it is used."))
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "serve"], env=dict(os.environ)
    )
    pages, call = [], ("maintain", {})
    async with Client(server) as client:
        while not pages or pages[-1].get("truncated"):
            [block] = (await client.call_tool(*call)).content
            assert len(block.text.encode()) <= BUDGET_BYTES_DEFAULT
            pages.append(json.loads(block.text))
            call = ("continue_result", {"token": pages[-1].get("continuation")})
    whole = untidy.call("maintain")
    assert len(pages) > 1
    assert all([item for page in pages for item in page[name]] == whole[name] for name in LISTS)


def test_the_text_alone_is_enough_to_clear_the_list(untidy):
    keys = re.findall(r"\[(\w+:\S+)\]$", output_of("maintain"), re.MULTILINE)
    assert len(keys) == len(LISTS)
    for key in keys:
        output_of("dismiss --reason Fine", key)
    assert output_of("maintain").endswith("needs attention.\n")


@pytest.mark.parametrize(
    "line", ["maintain", "contradictions api", "context", "candidates stale_summaries"]
)
def test_a_later_page_is_text_too(untidy, line):
    untidy.remember(entities=[{"name": f"s{n}", "type": "System"} for n in range(200)])
    first = mnemolog(line, "--max-bytes", "512")
    later = output_of("continue", first.err.split()[-1])
    assert set(later.splitlines()) & set(output_of(line).splitlines())
    assert not later.startswith("{")


def test_a_summary_can_come_from_stdin_and_stays_text(untidy):
    output_of("summarize bucket:Person:0 -", stdin="People.\n\x1b[2JAll of them.\n")
    assert "[bucket:Person:0]\n  People.\n  \\x1b[2JAll of them.\n" in output_of("context")
