"""The shell and the pages Recall and Ledger, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from mnemolog.commands import Memory
from mnemolog.ledger.record import Stored
from support import showcase
from support.browser import MARKUP, part, refused, watched
from support.facts import arguments_for, tell
from support.ledgers import rewrite


@pytest.fixture
def shop(memory, clock, scratch_home):
    showcase.fill(memory, clock, scratch_home)
    return memory


def test_the_shell_hides_the_token_and_keeps_state_theme_and_dataset(dashboard, tab, memory):
    tab.goto(dashboard.at("recall", q="billing"))
    expect(tab.get_by_text("Nothing matches")).to_be_visible()
    assert tab.url == f"{dashboard.origin}/#/recall?q=billing"
    assert tab.evaluate("document.cookie") == ""
    tab.get_by_label("Dark theme").press("Enter")
    tell(memory, "billing:System --uses--> Stripe:Concept", dataset="other")
    tab.reload()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(17, 20, 24)")
    tab.get_by_label("Dataset").select_option("other")
    expect(tab.get_by_text("Ask what an agent would ask")).to_be_visible()
    tab.keyboard.press("/")
    tab.keyboard.type("billing\n")
    expect(part(tab, "Facts")).to_contain_text("billing uses Stripe")
    tab.get_by_role("link", name="Ledger").click()
    expect(part(tab, "Commits")).to_contain_text("Stripe")
    tab.go_back()
    expect(tab.get_by_label("Query")).to_have_value("billing")


def test_recall_follows_both_clocks_and_names_a_bad_one(dashboard, tab, shop):
    tab.goto(dashboard.at("recall", q="who owns billing"))
    facts = part(tab, "Facts")
    expect(facts).to_contain_text("billing owned_by Priya")
    for label, time, owner in [("Known at", "2026-02-01", "Tomas"), ("True at", "2025-10", "Ines")]:
        tab.get_by_label(label).fill(time)
        tab.keyboard.press("Enter")
        expect(facts).to_contain_text(f"billing owned_by {owner}")
        expect(facts).not_to_contain_text("billing owned_by Priya")
    facts.get_by_role("link", name="billing owned_by Ines").click()
    expect(tab.locator(".page-graph")).to_contain_text("CODEOWNERS:12")  # in the fact's details
    assert f"known={shop.log(as_of='2026-02-01').seq}" in tab.url
    tab.goto(dashboard.at("recall", q="who owned billing in October 2025"))
    facts.get_by_role("link", name="billing owned_by Ines").click()
    slider = tab.get_by_role("slider", name="True at")
    expect(slider).to_have_attribute("aria-valuetext", "2025-10-01")
    tab.go_back()
    tab.get_by_label("Known at").fill("@99999")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("no event @99999")
    refused(tab)


def test_a_time_that_is_shown_can_be_typed_back_in_any_zone(browser, dashboard, memory, clock):
    seqs = []
    for tool in ("Redis", "Kafka", "Stripe"):
        clock.advance(seconds=2)
        tell(memory, f"billing:System --uses--> {tool}:Technology")
        seqs.append(memory.log().seq)
    with watched(browser, timezone_id="America/Los_Angeles") as tab:
        tab.goto(dashboard.at("ledger"))
        shown = tab.locator(".commit", has_text="Kafka").locator("time").inner_text()
        assert shown.endswith(" -07:00")
        part(tab, "Diff").get_by_label("From").fill(shown)
        tab.keyboard.press("Enter")
        expect(part(tab, "Diff")).to_contain_text(f"@{seqs[0]} to @{seqs[2]}")

        tab.get_by_role("link", name="Recall").click()
        tab.get_by_label("Query").fill("billing")
        tab.get_by_label("Known at").fill(bare := shown.removesuffix(" -07:00"))
        tab.get_by_label("True at").fill(bare)
        tab.keyboard.press("Enter")
        expect(tab.locator(".recall-summary")).to_contain_text(f"at @{seqs[1]}")
        part(tab, "Facts").get_by_role("link").first.click()
        slider = tab.get_by_role("slider", name="True at")
        expect(slider).to_have_attribute("aria-valuetext", f"{bare[:16]} -07:00")

        written = """import("./static/lib/format.js").then(({ day, moment }) =>
            [day("2026-03-02"), moment("2026-03-02T04:05Z")])"""
        assert tab.evaluate(written) == ["2026-03-02", "2026-03-01 20:05 -08:00"]


def test_each_leg_is_as_wide_as_its_share_and_negative_ones_lie_left(dashboard, tab):
    memory = Memory()  # on the server's clock, since confidence decays
    tell(memory, "billing:System --uses--> Stripe:Concept", confidence=0.4)
    legs = memory.recall("billing Stripe", explain=True).facts[0].explain
    assert legs["confidence"] < 0 < legs["text"]
    tab.goto(dashboard.at("recall", q="billing Stripe"))
    text, doubt = (
        part(tab, "Facts").locator(f"[data-leg={leg}]").bounding_box()
        for leg in ("text", "confidence")
    )
    assert doubt["width"] / text["width"] == pytest.approx(-legs["confidence"] / legs["text"], 0.02)
    assert doubt["x"] + doubt["width"] == pytest.approx(text["x"], abs=1)
    entity = part(tab, "Entities").locator("[data-leg]").first.bounding_box()
    assert entity["x"] == pytest.approx(text["x"], abs=1)
    expect(tab.get_by_label("Legs of the score")).to_contain_text("takes away")


def test_a_late_reply_does_not_replace_a_newer_one(dashboard, tab, memory):
    memory.remember(
        **arguments_for(
            "billing:System --uses--> Stripe:Concept", "search:System --uses--> Lucene:Concept"
        )
    )
    held = []
    tab.route("**/api/recall", held.append, times=1)
    with tab.expect_request("**/api/recall"):
        tab.goto(dashboard.at("recall", q="Stripe"))
    tab.get_by_label("Query").fill("Lucene")
    tab.keyboard.press("Enter")
    expect(part(tab, "Facts")).to_contain_text("Lucene")
    with tab.expect_request_finished():
        held[0].continue_()
    tab.evaluate("fetch('/').then((reply) => reply.text())")  # time to draw it, if it would
    assert "Stripe" not in tab.locator("main").inner_text()


def test_the_ledger_compares_two_points_and_pages_back_to_its_start(dashboard, tab, shop):
    tab.goto(dashboard.at("ledger"))
    expect(part(tab, "Chain")).to_contain_text(shop.verify().head)
    handover = tab.locator(".commit", has_text="billing --owned_by--> Priya")
    handover.get_by_title("Show what it changed").click()
    expect(part(tab, "Removed")).to_contain_text("billing owned_by Tomas")
    expect(part(tab, "Added").get_by_role("listitem")).to_have_text(["billing owned_by Priya"])
    handover.get_by_label("Compare to").click()
    part(tab, "Diff").get_by_label("From").fill("2025-10-01")
    tab.keyboard.press("Enter")
    expect(part(tab, "Removed")).to_contain_text("billing owned_by Ines")
    expect(part(tab, "Changed")).to_contain_text("billing owned_by Tomas recorded, superseded")
    handover.get_by_label("Compare from").click()
    expect(tab.get_by_text("No difference")).to_be_visible()
    expect(tab.locator(".commit [aria-pressed=true]")).to_have_count(2)
    page = shop.list_commits()
    while page.older:
        tab.get_by_role("button", name="Older commits").click()
        expect(tab.locator(".commit-point").first).to_have_text(page.older)
        page = shop.list_commits(as_of=page.older)
    expect(tab.get_by_text("The ledger starts here.")).to_be_visible()
    systems = tab.locator(".commit", has_text="ledger-db (System)")
    expect(systems).not_to_contain_text("cart --part_of--> checkout")
    systems.get_by_role("button", name=re.compile("more events")).click()
    expect(systems).to_contain_text("cart --part_of--> checkout")


def test_the_ledger_shows_receipts_and_then_damage(dashboard, tab, memory):
    memory.remember(source_text="the password hint is quokka")
    memory.erase(text="quokka", yes=True)
    seq = memory.remember(source_text="billing closes at night").seq
    tell(memory, "billing:System --uses--> Stripe:Concept")
    tab.goto(dashboard.at("ledger"))
    expect(part(tab, "Commits")).to_contain_text("billing closes at night")
    expect(part(tab, "Chain")).to_contain_text("Intact")
    assert "quokka" not in tab.content()
    tab.get_by_label("Erasure receipts").check()
    expect(tab.locator(".commit")).to_contain_text(["chosen by text"])
    expect(tab.locator(".commit")).to_have_count(1)
    rewrite(memory, seq, lambda stored: Stored(stored.envelope, stored.texts, bytes(32)))
    tab.get_by_role("button", name="Verify").click()
    expect(part(tab, "Chain")).to_contain_text(f"The first bad event is @{seq}.")
    tab.get_by_role("link", name="Upkeep").click()
    expect(part(tab, "Datasets")).to_contain_text("damaged")
    expect(part(tab, "Findings")).to_contain_text("problem")
    tab.problems.clear()  # other reads may have met the damage


def test_a_long_ledger_is_verified_only_when_asked(dashboard, tab, memory):
    tell(memory, "billing:System --uses--> Stripe:Concept")

    def lengthened(route):
        route.fulfill(json=memory.call("list_commits") | {"seq": 500_000})

    tab.route("**/api/list_commits", lengthened)
    tab.goto(dashboard.at("ledger"))
    expect(part(tab, "Chain")).to_contain_text("Not verified")
    tab.get_by_role("button", name="Verify").click()
    expect(part(tab, "Chain")).to_contain_text("Intact")


def test_markup_in_every_stored_field_is_inert(dashboard, tab, memory):
    def marked(*fields):
        return {field: f"{field} {MARKUP}" for field in fields}

    name = f"name {MARKUP}"
    start = memory.remember(entities=[{"name": name, "type": "System"}]).seq
    memory.remember(
        entities=[
            marked("name", "description") | {"observations": [f"seen {MARKUP}"]},
            {"name": f"target {MARKUP}", "type": "System"},
        ],
        relations=[{"source": name, "name": "uses"} | marked("target", "description", "evidence")],
        **marked("source_text", "summary", "source", "note_key"),
    )
    session = memory.session_start(session_id="one").session_id
    memory.session_add_turn(session_id=session, role="user", **marked("text", "speaker"))
    memory.session_set_context(session_id=session, section="rules", **marked("content"))
    memory.publish_lessons(lessons=[marked("title", "text")])
    recalled = "name description seen target evidence source_text summary source note_key speaker"
    for page, state, fields in [
        ("recall", {"q": MARKUP, "mode": "hybrid"}, recalled),
        ("recall", {"q": MARKUP, "mode": "rules"}, "content title text"),
        ("recall", {"q": MARKUP, "mode": "summaries"}, "summary source"),
        ("memories", {}, "name description seen target source_text summary content title text"),
        ("ledger", {"from": f"@{start}"}, "name description seen target source_text content"),
    ]:
        tab.goto(dashboard.at(page, **state))
        for field in fields.split():
            expect(tab.locator("main")).to_contain_text(f"{field} {MARKUP}")
        assert tab.locator("main img, main script").count() == 0
        links = tab.locator("main a").evaluate_all("all => all.map((a) => a.getAttribute('href'))")
        assert all(link.startswith("#/") for link in links)
