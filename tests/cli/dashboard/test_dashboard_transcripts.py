"""The Transcripts page, in a browser."""

import re
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.agent_logs import START, claude_records, claude_session, codex_session, write_lines
from support.browser import MARKUP, serving
from support.ssh import Network, link

STEPS = [
    ("user", "🙂 Why are the retries flaky? See [[wiki]] and [[retry]]."),
    ("call", "Read", {"file_path": "/w/src/backoff.py"}),
    ("result", "def wait(): retry_delay = 0"),
    ("assistant", "The delay is zero."),
    ("user", "Back from lunch."),
    ("assistant", "Retrying now has jitter."),
]
CURRENT = ".talk-message[aria-current]"


def timed(home, session, steps, times):
    records = claude_records(session, steps)
    for record, time in zip(records, times, strict=True):
        record["timestamp"] = time.isoformat()
    return write_lines(claude_session(home, session, []), records)


@pytest.fixture
def pointer(memory, scratch_home):
    """Of a conversation that rests for two hours, and ends on the next day."""
    timed(scratch_home, "s1", STEPS, [START + timedelta(hours=n) for n in (0, 0, 0, 0, 2, 26)])
    codex_session(scratch_home, "c1", [("user", "Raise the VAT.")], start=START + timedelta(days=3))
    return memory.list_recent_sessions(source="claude").sessions[0].pointer


def search(tab, query):
    tab.get_by_role("searchbox").fill(query)
    tab.keyboard.press("Enter")


def test_a_search_opens_a_hit_and_its_matches_are_stepped_through(tab, dashboard, pointer):
    tab.goto(dashboard.at("transcripts"))
    expect(tab.locator(".talk-row")).to_contain_text(["Raise the VAT.", "Why are the retries"])
    search(tab, "retry")
    hit = tab.locator(".talk-row", has_text="See [[wiki]] and [[retry]].")
    expect(hit.locator("mark")).to_have_text(["retries", "retry"])
    hit.click()
    expect(tab.locator(f"{CURRENT} .talk-text")).to_have_text(STEPS[0][1])
    marks = tab.locator(".talk-message mark")
    expect(marks).to_have_text(["retries", "retry", "retry_delay", "Retrying"])
    tally = tab.locator(".talk-tally")
    expect(tally).to_have_text("1 of 3 matching messages")
    tab.get_by_label("Next match").click()
    expect(tab.locator(f"{CURRENT} mark")).to_have_text("retry_delay")
    for key, number in (("n", 3), ("n", 1), ("p", 3)):
        tab.keyboard.press(key)
        expect(tally).to_have_text(f"{number} of 3 matching messages")

    tab.reload()
    expect(tab.locator(CURRENT)).to_contain_text("Retrying now")
    expect(tab.get_by_role("searchbox")).to_have_value("retry")
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.get_by_label("Copy the pointer").click()
    assert tab.evaluate("navigator.clipboard.readText()") == f"{pointer}/5"
    tab.keyboard.press("Escape")
    expect(tab.locator(".talk-thread")).to_be_hidden()
    expect(tab.locator(".talk-row:focus")).to_contain_text("Retrying now")
    tab.go_back()
    expect(tab.locator(CURRENT)).to_contain_text("Retrying now")


def test_tools_are_folded_unless_they_match_and_the_rail_leads_to_pauses(tab, dashboard, pointer):
    tab.goto(dashboard.at("transcripts", q="retry", open=pointer))
    call, result = (tab.locator(f"[data-kind=tool_{kind}]") for kind in ("call", "result"))
    expect(result.locator(".talk-text")).to_be_visible()
    expect(call.locator(".talk-text")).to_be_hidden()
    call.locator("summary").click()
    expect(call.locator(".talk-text")).to_be_visible()
    result.locator("summary").press("Enter")
    expect(result.locator(".talk-text")).to_be_hidden()
    tab.keyboard.press("n")
    expect(result.locator("mark")).to_be_visible()

    pauses = ["2 h idle", "Saturday, January 3, 2026 · 24 h idle"]
    expect(tab.locator(".talk-pause")).to_have_text(pauses)
    for pause, text in zip(pauses, ("Back from lunch", "Retrying now"), strict=True):
        tab.get_by_label("Timeline").get_by_label(pause).click()
        expect(tab.locator(CURRENT)).to_contain_text(text)


def test_filters_narrow_the_list_and_gaps_are_told(tab, dashboard, pointer, scratch_home):
    with claude_session(scratch_home, "s2", [("user", "hello")]).open("a") as log:
        log.write("not json\n")
    rows = tab.locator(".talk-row")
    tab.goto(dashboard.at("transcripts", since="2026-01-04"))
    expect(rows).to_have_text([re.compile("VAT")])
    tab.goto(dashboard.at("transcripts", file="src/backoff.py"))
    expect(rows).to_have_text([re.compile("Tool call.*backoff")])
    expect(tab.locator(".notice")).to_contain_text("s2.jsonl")
    tab.goto(dashboard.at("transcripts", q="retry"))
    expect(rows).to_have_count(3)
    tab.get_by_label("Kind").select_option("tool_result")
    expect(rows).to_have_text([re.compile("retry_delay")])
    tab.get_by_label("Agent").select_option("codex")
    expect(tab.get_by_text("No message matches")).to_be_visible()
    assert tab.url.endswith("#/transcripts?q=retry&kind=tool_result&agent=codex")


def test_other_projects_are_counted_and_shown_on_request(tab, dashboard, pointer, scratch_home):
    claude_session(scratch_home, "ours", [("user", "Retry our upload.")], cwd=Path.cwd())
    tab.goto(dashboard.at("transcripts"))
    expect(tab.get_by_text("Left out: 2 conversations in other projects")).to_be_visible()
    expect(tab.locator(".talk-row")).to_contain_text(["Retry our upload."])
    tab.get_by_role("link", name="Show all projects").click()
    expect(tab.locator(".talk-row")).to_have_count(3)


def test_a_long_conversation_is_shown_by_the_page(tab, dashboard, memory, scratch_home):
    steps = [("assistant", f"step {n}.") for n in range(5_000)]
    steps[20] = ("result", "pad " * 5_000 + "needles")
    steps[4_000] = ("user", "A needle.")
    claude_session(scratch_home, "long", steps)
    memory.reindex()
    pointer = memory.list_recent_sessions().sessions[0].pointer
    tab.goto(dashboard.at("transcripts", q="needle", open=f"{pointer}/4000"))
    messages, mark = tab.locator(".talk-message"), tab.locator(f"{CURRENT} mark")
    expect(mark).to_be_in_viewport()
    expect(messages).to_have_count(100)
    for earlier in range(3_950, 3_650, -50):
        tab.get_by_text(f"{earlier:,} earlier messages").click()
        expect(tab.get_by_text(f"step {earlier - 1}.")).to_be_attached()
        expect(tab.get_by_text(f"step {earlier}.")).to_be_in_viewport()
    expect(messages).to_have_count(300)
    tab.keyboard.press("n")
    expect(mark).to_have_text("needles")  # beyond where its message is clipped
    expect(mark).to_be_in_viewport()
    tab.locator(".talk-track").click()
    expect(tab.locator(CURRENT)).to_contain_text(re.compile(r"step 2[45]\d\d\."))
    tab.get_by_label(re.compile("^End")).click()
    expect(tab.get_by_text("step 4999.")).to_be_in_viewport()


def test_with_nothing_to_show_the_page_says_why(tab, dashboard):
    tab.goto(dashboard.at("transcripts"))
    expect(tab.get_by_text("No conversations yet")).to_be_visible()
    expect(tab.get_by_text("Those of Claude Code, Codex, OpenCode")).to_be_visible()
    tab.get_by_text("Where logs are looked for").click()
    expect(tab.get_by_text(".claude/projects").first).to_be_visible()
    search(tab, "anything")
    expect(tab.get_by_text("No message matches")).to_be_visible()
    for state, told in (
        ({"open": "nonsense"}, "not a pointer"),
        ({"open": "transcript://0123456789abcdef/3"}, "no transcript"),
        ({"since": "teatime"}, "teatime"),
    ):
        tab.goto(dashboard.at("transcripts", **state))
        expect(tab.get_by_role("alert")).to_contain_text(told)
    tab.problems[:] = [each for each in tab.problems if not re.search("status of 40[04]", each)]


def test_markup_in_a_conversation_is_inert(tab, dashboard, scratch_home):
    steps = [(kind, MARKUP) for kind in ("user", "assistant", "reasoning", "summary", "result")]
    claude_session(
        scratch_home, "s1", [*steps, ("call", MARKUP, {MARKUP: MARKUP})], cwd=f"/{MARKUP}"
    )
    for query, rows in (("", 1), (MARKUP, 5)):
        tab.goto(dashboard.at("transcripts", q=query))
        expect(tab.locator(".talk-snippet")).to_contain_text([MARKUP] * rows)
        tab.locator(".talk-row").first.click()
        expect(tab.locator(".talk-text")).to_contain_text([MARKUP] * 6)
        expect(tab.locator(".talk-thread h2")).to_have_text(MARKUP)
        expect(tab.locator(".talk-thread .talk-about")).to_contain_text(MARKUP)
        expect(tab.locator("main img, main script")).to_have_count(0)


def test_a_hit_of_another_machine_opens_there(tab, data_dir, tmp_path, monkeypatch):
    with closing(Network(tmp_path / "network")) as network:
        monkeypatch.setenv("MNEMOLOG_SSH", str(network.ssh))
        monkeypatch.setenv("MNEMOLOG_REMOTE_SECONDS", "120")
        desk, lab = network.machine("desk"), network.machine("lab")
        lab.stop()
        link(data_dir, desk, lab)
        steps = [("assistant", f"step {n}") for n in range(510)]
        steps[505], steps[508] = ("user", "Retry it."), ("assistant", "Retried.")
        claude_session(desk.home, "s1", steps)
        with serving() as dashboard:
            tab.goto(dashboard.at("transcripts", q="retry"))
            expect(tab.locator(".notice", has_text="lab")).to_contain_text("unreachable")
            tab.locator(".talk-row", has_text="Retry it.").get_by_text("desk").click()
            expect(tab.locator(".talk-thread .talk-about")).to_contain_text("desk")
            tab.keyboard.press("n")
            expect(tab.locator(f"{CURRENT} mark")).to_have_text("Retried")
            expect(tab.locator(".talk-pointer")).to_contain_text(f"/508@{desk.id}")
            tab.goto(dashboard.at("upkeep"))
            machines = tab.get_by_role("region", name="Machines").get_by_role("listitem")
            expect(machines).to_have_text(
                [re.compile(r"^desk[\d,]+ msok"), re.compile("^lab.*unr")]
            )


def test_tools_read_well_and_a_thread_stays_put_as_it_grows(tab, dashboard, memory, scratch_home):
    edit = {"file_path": "/w/a.py", "old_string": "keep\nslow = 1", "new_string": "keep\nslow = 0"}
    steps = [
        ("user", "The quota is odd.\n" + "filler\n" * 3000 + "The quota was exceeded."),
        ("call", "Edit", edit),
        ("result", "\x1b[31mquota\x1b[0m \x1b[1mexceeded\x1b[0m"),
        ("assistant", "Only the quota."),
    ]

    def write(steps):
        records = claude_records("s1", steps)
        records[2]["message"]["content"][0]["is_error"] = True
        write_lines(claude_session(scratch_home, "s1", []), records)
        memory.reindex()

    write(steps)
    tab.goto(dashboard.at("transcripts", q="quota exceeded"))
    tab.locator(".talk-row", has_text="filler").click()
    expect(tab.locator(f"{CURRENT} mark", has_text="exceeded")).to_be_in_viewport()
    expect(tab.locator(".talk-tally")).to_have_text("1 of 2 matching messages")
    failed = tab.locator(".talk-message[data-failed]")
    expect(failed).to_contain_text("Tool failed")
    expect(failed.locator(".talk-text")).to_have_text("quota exceeded")
    expect(tab.locator(".talk-arguments")).to_have_text("file_path/w/a.py")
    expect(tab.locator(".talk-diff [data-line]")).to_have_text(["-slow = 1", "+slow = 0"])
    with tab.expect_request("**/api/long_search"):
        search(tab, "quota exceeded")
    tab.go_back()

    expect(tab.locator(f"{CURRENT} mark", has_text="exceeded")).to_be_in_viewport()
    top = tab.locator(".talk-messages").evaluate("pane => pane.scrollTop")
    write([*steps, ("user", "A wombat has joined.")])
    expect(tab.locator(".talk-message").last).to_contain_text("wombat")
    assert tab.locator(".talk-messages").evaluate("pane => pane.scrollTop") == top
    memory.erase(text="wombat", dataset="transcripts", yes=True)
    expect(tab.locator("main")).not_to_contain_text("wombat")
    tab.reload()
    expect(tab.locator(CURRENT)).to_contain_text("The quota is odd.")


def test_dates_go_by_messages_and_hits_go_on_past_100(tab, dashboard, pointer, scratch_home):
    rows, next_day = tab.locator(".talk-row"), (START + timedelta(hours=25)).isoformat()
    tab.goto(dashboard.at("transcripts", since=next_day, until=next_day))
    expect(rows).to_contain_text(["Why are the retries"])
    expect(rows).to_have_count(1)
    tab.goto(dashboard.at("transcripts", q="retry", until=next_day))
    expect(rows).to_have_count(2)
    claude_session(scratch_home, "s2", [("user", f"ping {n}") for n in range(110)], cwd="/w/far")
    tab.goto(dashboard.at("transcripts", q="ping", folder="far", limit=60))
    tab.get_by_role("link", name="Show more").click()
    expect(rows).to_have_count(110)
