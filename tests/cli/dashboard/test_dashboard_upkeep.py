"""The page Upkeep and health, in a browser. The commands that it offers are run in a real shell."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from support.agent_logs import claude_session
from support.browser import MARKUP
from support.facts import tell

AWKWARD = '-it\'s $(touch ran) `touch ran`; "so" \\ !'


def part(tab, name):
    return tab.get_by_role("region", name=name, exact=True)


def paste(*lines):
    program = f'mnemolog() {{ {shlex.quote(sys.executable)} -m mnemolog.cli "$@"; }}'
    script = "\n".join([program, *lines])
    return subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.PIPE).stdout


def make_work(memory, home, name):
    """One item of every kind, with the name in it."""
    tell(memory, "auth:System --owned_by--> Ines:Person")
    memory.remember(
        entities=[
            {"name": each, "type": "Organization"} for each in (f"{name} crew", f"{name}-crew")
        ],
        relations=[{"source": "auth", "name": "owned_by", "target": f"{name} crew"}],
    )
    memory.set_bucket_summary(bucket_id="bucket:Organization:0", summary="Two crews.")
    memory.remember(entities=[{"name": f"{name} crew", "description": "on call"}])
    memory.mark_contradiction(
        first_relation_id=tell(memory, "cart:System --uses--> Redis:Technology"),
        second_relation_id=tell(memory, "cart --avoids--> Redis"),
        reason=name,
    )
    foreign = {"name": "Bo", "entityType": "team member", "observations": []}
    Path("memory.json").write_text(json.dumps({"entities": [foreign], "relations": []}))
    memory.import_("memory.json")
    pair = [{"name": f"{name} queue: Main", "type": "System"}, {"name": "Bo"}]
    for day in ("Monday", "Friday"):
        memory.remember(entities=pair, source_text=f"Bo drained the {name} queue: Main on {day}.")
    Path("auth.toml").write_text("redis\n")
    fact = {"source": "auth", "name": "uses", "target": "Redis", "description": f"so: {name}"}
    memory.remember(relations=[fact | {"evidence": "repo://auth.toml#L1"}])
    Path("auth.toml").write_text("valkey\n")
    memory.session_add_turn(session_id=name, role="user", text="hello")
    memory.session_end(session_id=name)
    claude_session(home, "s1", [("user", f"{name} {n}") for n in range(6)], cwd=Path.cwd())
    memory.reindex()


def test_the_command_of_each_item_settles_it(tab, dashboard, memory, scratch_home):
    make_work(memory, scratch_home, AWKWARD)
    Path("lessons.json").write_text("[]")
    tab.goto(dashboard.at("upkeep"))
    kinds = {
        "hotspots": "Several values",
        "open_contradictions": "Contradictions",
        "consolidate": "Duplicates",
        "cross_connect": "Missing links",
        "changed_evidence": "Changed code",
        "undistilled_sessions": "Sessions",
        "undistilled_transcripts": "Conversations",
    }
    lines = [
        part(tab, title).locator(".upkeep-command code").first.text_content()
        for title in (*kinds.values(), "Summaries")
    ]
    paste(*(line.replace("RELATION", "fed_by") for line in lines))
    after = memory.maintain()
    assert [kind for kind in kinds if getattr(after, kind)] == []
    assert [row.summary for row in memory.global_context().buckets if row.summary] == ["TEXT"]
    assert not Path("ran").exists()

    texts = ["", "a\nb\x1b[201~\x03c'", "~", "=x", "*", "é 🙂", AWKWARD]
    quoting = "async (texts) => texts.map((await import('/static/pages/upkeep-shell.js')).quote)"
    words = " ".join(tab.evaluate(quoting, texts))
    assert words.isprintable()
    assert paste(f"printf '%s\\0' {words}").decode().split("\0")[:-1] == texts


def test_markup_is_inert_and_a_kind_is_kept_in_the_link(tab, dashboard, memory, scratch_home):
    make_work(memory, scratch_home, MARKUP)
    memory.dismiss_candidate(key="bucket:Person:0", reason=MARKUP)
    steps = [{"name": n, "type": "Procedure", "description": MARKUP} for n in (MARKUP, "ship")]
    notes = dict.fromkeys(("condition", "advice", "pitfall"), MARKUP)
    way = {"source": MARKUP, "name": "leads_to", "target": "ship", **notes}
    memory.remember(entities=steps, relations=[way])
    tab.goto(dashboard.at("upkeep"))
    cards = part(tab, "Worklist").locator(".card")
    expect(cards).to_contain_text([MARKUP] * 9)
    assert (
        part(tab, "Procedures").locator("li", has_text="ship").first.inner_text().count(MARKUP) == 5
    )
    expect(tab.locator("main img, main script")).to_have_count(0)

    tab.get_by_label("Kinds of work").get_by_text("Conversations").click()
    expect(cards).to_have_count(1)
    tab.reload()
    expect(cards).to_have_count(1)
    cards.get_by_role("link").click()
    expect(tab.locator(".talk-message")).to_have_count(6)


def test_procedures_and_health_are_shown(tab, dashboard, memory, scratch_home):
    tell(memory, "test:Procedure --leads_to--> ship:Procedure", condition="all pass")
    for session, outcome in enumerate(("succeeded", "failed", "succeeded")):
        for step in ("test", "ship"):
            memory.session_add_turn(session_id=f"s{session}", role="user", text="x", position=step)
        memory.session_end(session_id=f"s{session}", outcome=outcome)
    (row,) = memory.health().datasets
    claude_session(scratch_home, "s1", [("user", "hello")])
    tab.goto(dashboard.at("upkeep"))
    expect(tab.locator(".upkeep-transition")).to_contain_text("when: all pass")
    expect(tab.locator(".upkeep-outcomes")).to_have_text("2 succeeded · 1 failed")
    expect(part(tab, "Datasets")).to_contain_text(f"{row.name}@{row.seq}")
    expect(part(tab, "Findings")).to_contain_text("mnemolog transcripts sync")
    expect(part(tab, "Transcript stores")).to_contain_text("1 not synced")
    expect(part(tab, "Model and disk")).to_contain_text("words alone")


def test_an_empty_store_says_what_would_be_here(tab, dashboard):
    tab.goto(dashboard.at("upkeep"))
    for text in ("Nothing needs attention", "No procedures yet", "No other machines"):
        expect(tab.get_by_text(text)).to_be_visible()


def test_lag_and_sharing_are_shown_while_a_machine_is_slow(tab, dashboard):
    """The replies are made up, since these states would need a model, a stream and machines."""
    write = {"tool": "merge", "queued_at": "2026-03-02T09:00:00Z", "refusal": MARKUP}
    shared = {"url": MARKUP, "reached_at": "2026-03-01T08:30:00Z", "waiting": 2}
    dataset = {
        **{"name": "team", "ledger": "ok", "model": MARKUP, "pending_embeddings": 1200},
        "projections": [{"name": "fulltext", "state": "behind", "lag": 7}],
        "shared": shared | {"refused": [write | {"arguments": MARKUP}]},
    }
    report = {"datasets": [dataset], "findings": [{"message": MARKUP, "fix": MARKUP}]}
    held = []
    tab.route("**/api/list_remotes", lambda route: held.append(route))
    tab.route("**/api/health", lambda route: route.fulfill(json=route.fetch().json() | report))
    tab.goto(dashboard.at("upkeep"))
    expect(part(tab, "Datasets")).to_contain_text("fulltext 7 events behind1,200 to embed")
    for text in ("2 waiting", "1 refused", "Last contact: 2026-03-01 08:30", f"UTC: {MARKUP}"):
        expect(part(tab, "Shared datasets")).to_contain_text(text)
    expect(tab.get_by_text("Nothing needs attention")).to_be_visible()
    expect(part(tab, "Machines")).to_contain_text("Loading")

    near = {"host": "desk", "route": ["desk"], "status": "ok", "latency_ms": 41, "version": "1.0"}
    far = {"host": "lab", "route": ["desk", "lab"], "status": "timeout", "problem": MARKUP}
    held[0].fulfill(body=json.dumps({"machines": [near | {"destination": "me@desk"}, far]}))
    rows = ["desk41 msokssh me@desk · version 1.0", f"labtimeoutdesk → lab{MARKUP}"]
    expect(part(tab, "Machines").get_by_role("listitem")).to_have_text(rows)
    expect(tab.locator("main img, main script")).to_have_count(0)
