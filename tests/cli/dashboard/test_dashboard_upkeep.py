"""The page Upkeep and health, in a browser."""

import json
from pathlib import Path

from playwright.sync_api import expect

from support.agent_logs import claude_session
from support.browser import MARKUP, part, refused
from support.facts import tell


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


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


def test_a_button_settles_each_item_in_one_commit(tab, dashboard, memory, scratch_home):
    make_work(memory, scratch_home, "night")
    tab.goto(dashboard.at("upkeep"))
    for kind, title, button, typed in [
        ("hotspots", "Several values", "Always one at a time", ()),
        ("open_contradictions", "Contradictions", "Keep this", ()),
        ("stale_summaries", "Summaries", "Summarize", ["Crews."]),
        ("consolidate", "Duplicates", "Merge into this", ()),
        ("cross_connect", "Missing links", "Relate", ["fed_by"]),
        ("changed_evidence", "Changed code", "Still true", ()),
        ("undistilled_sessions", "Sessions", "Write a lesson", ["Greeting", "Say hello."]),
        ("undistilled_transcripts", "Conversations", "Dismiss", ["small talk"]),
    ]:
        before = memory.log().seq
        press(part(tab, title), button)
        for number, text in enumerate(typed):
            tab.get_by_role("dialog").get_by_role("textbox").nth(number).fill(text)
        if typed:
            tab.keyboard.press("Control+Enter")
        expect(part(tab, title)).to_have_count(0)
        assert getattr(memory.maintain(), kind) == []
        commit = memory.list_commits().commits[0]
        assert (commit.first, commit.events[0].author.by) == (before + 1, "person")

    Path("auth.toml").rename("moved.txt")
    Path("moved.txt").write_text("redis after all\n")
    tab.reload()
    press(part(tab, "Changed code"), "New evidence")
    tab.get_by_role("dialog").get_by_role("textbox").fill("moved.txt:1")
    tab.keyboard.press("Enter")
    expect(part(tab, "Changed code")).to_have_count(0)


def test_the_latest_dated_value_leads_and_replaces_all_the_others(tab, dashboard, memory):
    for owner, start in (("Ines", "2026-03"), ("Bo", "2025-01"), ("Cy", "2024-01")):
        tell(memory, f"auth:System --owned_by--> {owner}:Person", valid_from=start)
    tab.goto(dashboard.at("upkeep"))
    values = part(tab, "Several values").locator(".upkeep-detail")
    expect(values).to_contain_text(["Ines", "Bo", "Cy"])
    press(values, "Keep this")
    expect(tab.get_by_text("Nothing needs attention")).to_be_visible()
    assert [row.title for row in memory.list_memories().memories] == ["auth --owned_by--> Ines"]
    press(tab, "Undo")
    expect(values).to_have_count(3)

    tab.route("**/changes?*", lambda route: None)  # so that the page stays behind
    tell(memory, "auth --owned_by--> Di:Person")
    with tab.expect_response("**/actions/keep_fact") as reply:
        press(values, "Keep this")
    assert reply.value.status == 409
    assert len(memory.list_memories().memories) == 4
    reply.value.finished()
    tab.evaluate("fetch('/')")
    refused(tab)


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
    expect(part(tab, "Datasets")).to_contain_text(f"{row.name}@{row.seq}ok")
    expect(part(tab, "Findings")).to_contain_text("mnemolog transcripts sync")
    expect(part(tab, "Transcript stores")).to_contain_text("1 not synced")
    expect(part(tab, "Model and disk")).to_contain_text("words alone")

    steps = [{"name": f"step {n:03}", "type": "Procedure"} for n in range(110)]
    memory.remember(entities=steps)
    expect(tab.locator(".upkeep-transition")).to_have_count(0)
    tab.get_by_role("link", name="Most failures first").click()
    expect(tab.locator(".upkeep-outcomes")).to_have_text("2 succeeded · 1 failed")
    tab.goto(dashboard.at("upkeep", steps=75))
    tab.get_by_role("link", name="Next").click()
    expect(part(tab, "Procedures")).to_contain_text("step 109")


def test_an_empty_store_says_what_would_be_here(tab, dashboard):
    tab.goto(dashboard.at("upkeep"))
    for text in ("Nothing needs attention", "No procedures yet", "No other machines"):
        expect(tab.get_by_text(text)).to_be_visible()


def test_lag_and_sharing_are_shown_while_a_machine_is_slow(tab, dashboard):
    """The replies are made up, since these states would need a model, a stream and machines."""
    write = {"tool": "merge", "queued_at": "2026-03-02T09:00:00Z", "refusal": MARKUP}
    shared = {"url": MARKUP, "reached_at": "2026-03-01T08:30:00Z", "waiting": 2}
    dataset = {
        **{"name": "team", "ledger": "busy", "model": MARKUP, "pending_embeddings": 1200},
        "projections": [{"name": "fulltext", "state": "behind", "lag": 7}],
        "shared": shared | {"refused": [write | {"arguments": MARKUP}]},
    }
    report = {
        "warnings": ["one", "two"],
        "datasets": [dataset],
        "findings": [{"message": MARKUP, "fix": MARKUP}],
    }
    held = []
    tab.route("**/api/list_remotes", lambda route: held.append(route))
    tab.route("**/api/health", lambda route: route.fulfill(json=route.fetch().json() | report))
    tab.goto(dashboard.at("upkeep"))
    expect(part(tab, "Datasets")).to_contain_text("fulltext 7 events behind1,200 to embed")
    for text in ("2 waiting", "1 refused", "Last contact: 2026-03-01 08:30", f"UTC: {MARKUP}"):
        expect(part(tab, "Shared datasets")).to_contain_text(text)
    expect(tab.get_by_text("Nothing needs attention")).to_be_visible()
    expect(tab.locator("details.notice summary")).to_have_text("2 warnings")
    expect(part(tab, "Machines")).to_contain_text("Loading")

    near = {"host": "desk", "route": ["desk"], "status": "ok", "latency_ms": 41, "version": "1.0"}
    far = {"host": "lab", "route": ["desk", "lab"], "status": "timeout", "problem": MARKUP}
    held[0].fulfill(body=json.dumps({"machines": [near | {"destination": "me@desk"}, far]}))
    rows = ["desk41 msokssh me@desk · version 1.0", f"labtimeoutdesk → lab{MARKUP}"]
    expect(part(tab, "Machines").get_by_role("listitem")).to_have_text(rows)
    expect(tab.locator("main img, main script")).to_have_count(0)


def test_a_large_store_shows_what_is_quick_to_find_first(tab, dashboard, memory, scratch_home):
    make_work(memory, scratch_home, "night")
    held, large = [], {"seq": 1_000_000}
    tab.route("**/api/quick_worklist", lambda r: r.fulfill(json=r.fetch().json() | large))
    for slow in ("maintain", "verify"):
        tab.route(f"**/api/{slow}", lambda route: held.append(route))
    tab.goto(dashboard.at("upkeep"))
    work, datasets = part(tab, "Worklist"), part(tab, "Datasets")
    expect(work).to_contain_text("Still looking for")
    expect(work).to_contain_text("cart --avoids--> Redis")
    expect(part(tab, "Duplicates")).to_have_count(0)
    expect(datasets).to_contain_text("verifying")
    expect(datasets.get_by_text("ok", exact=True)).to_have_count(0)

    tab.route("**/api/verify", lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(part(tab, "Duplicates")).to_contain_text("night-crew")
    expect(work).not_to_contain_text("Still looking for")
    expect(datasets).not_to_contain_text("verifying")
