"""The graph and the ledger tell the past as it was, in a browser."""

from playwright.sync_api import expect

from support.browser import part
from support.facts import arguments_for, tell


def test_terms_changes_and_commits_are_told_exactly(dashboard, tab, memory, clock):
    tell(memory, "billing:System --uses--> Oracle:Concept", valid_to="2025-06-30")
    tell(memory, "billing --uses--> Trial:Concept", valid_to="2026-06-20")
    clock.advance(days=10)
    seq = tell(memory, "search:System --uses--> Lucene:Concept") and memory.log().seq
    for number in range(8):
        tell(memory, "search --uses--> Lucene", description=f"take {number}")
    billing = memory.explore(around="billing").centre
    tab.goto(dashboard.at("graph", select=billing))
    expect(tab.locator(".graph-term", has_text="Oracle")).to_contain_text("until 2025-06-30")
    commits = memory.list_commits().commits[:-1]
    expect(tab.get_by_role("slider", name="Known at")).to_have_attribute(
        "max", f"{len(commits) - 1}"
    )

    tab.goto(dashboard.at("ledger", commit=seq))
    expect(part(tab, "Added")).to_contain_text("search uses Lucene")
    expect(part(tab, "Diff")).not_to_contain_text("Trial")  # which ended since the commit before
    tab.goto(dashboard.at("ledger", **{"from": f"@{seq}", "to": "@2", "entity": "billing"}))
    expect(part(tab, "Diff")).to_contain_text("From is after To")
    expect(tab.locator(".commit")).to_contain_text(["Trial", "Oracle"])
    expect(tab.locator(".commit")).to_have_count(2)
    tab.locator(".commit").first.get_by_role("button", name="Undo").click()
    expect(tab.locator(".commit", has_text="undone")).to_have_count(1)
    tab.goto(dashboard.at("ledger", author="person", at="in 2 days"))
    expect(tab.locator(".commit")).to_have_count(1)


def test_a_busy_entity_hides_nothing_and_the_past_stays_put(dashboard, tab, memory):
    tell(memory, "billing:System --owned_by--> Ines:Person")
    tell(memory, "warehouse:System --owned_by--> Bo:Person")
    calls = (f"billing:System --calls--> service{n}:System" for n in range(310))
    seq = memory.remember(**arguments_for(*calls)).seq
    assert memory.recall("who owns billing").facts[0].target == "Ines"
    billing = memory.explore(around="billing").centre
    tab.goto(dashboard.at("graph", select=billing, q="arehou", known=seq))
    terms = tab.locator(".graph-term")
    expect(terms.filter(has_text="owned_by Ines")).to_have_count(1)
    expect(tab.get_by_label("Elsewhere in the graph")).to_have_text("warehouse")
    tell(memory, "billing --owned_by--> Cy:Person")
    tab.get_by_role("button", name="Show older facts").click()
    expect(terms).to_have_count(81)
    expect(tab.get_by_role("slider", name="Known at")).not_to_have_attribute("max", "2")
    expect(tab.locator("main")).not_to_contain_text("owned_by Cy")
