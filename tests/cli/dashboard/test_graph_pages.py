"""The dashboard's Graph page and the file of `view`, in a browser."""

import colorsys
import json
import math
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qs, urlencode

import pytest
from playwright.sync_api import expect

from mnemolog.commands import Memory
from mnemolog.commands.graph.explore import WHOLE_ROWS_MAX
from support.browser import MARKUP
from support.cli import output_of
from support.facts import tell
from support.terms import star, tangle

# Cytoscape keeps its instance on its container.
CY = "document.querySelector('.graph-canvas')._cyreg.cy"
PLACES = f"{CY}.nodes().map((node) => [node.id(), node.renderedPosition()])"
DRAWN = f"{CY}.edges(':visible').map((edge) => edge.target().data('label')).sort()"


def file_url(options="", **state):
    path = Path(output_of(f"view --no-open {options}").strip())
    return f"{path.as_uri()}#/?{urlencode(state)}" if state else path.as_uri()


@pytest.fixture(params=["dashboard", "file"])
def visit(request, tab):
    if request.param == "file":
        return lambda **state: tab.goto(file_url(**state))
    dashboard = request.getfixturevalue("dashboard")
    return lambda **state: tab.goto(dashboard.at("graph", **state))


def rows(tab, name="Facts shown"):
    return tab.get_by_role("list", name=name).get_by_role("listitem")


def owners(memory, clock):
    memory.declare_functional_relations(names=["owned_by"])
    pointer = "transcript://claude/abc#3"
    tell(memory, "api:System --owned_by--> Ana:Person", valid_from="2020", evidence=pointer)
    clock.advance(days=30)
    tell(memory, "api --owned_by--> Bob:Person", valid_from="2024-03", evidence="https://x.test/")


def test_the_slider_changes_the_owner_and_moves_no_node(memory, clock, tab, visit):
    owners(memory, clock)
    visit()
    expect(rows(tab)).to_have_text(["api owned_by Bob"])
    places, slider = tab.evaluate(PLACES), tab.get_by_role("slider", name="True at")
    for key, date, owner in (
        ("ArrowLeft", "2024-03-01", "Bob"),
        ("ArrowLeft", "2020-01-01", "Ana"),
    ):
        slider.press(key)
        expect(slider).to_have_attribute("aria-valuetext", date)
        expect(rows(tab)).to_have_text([f"api owned_by {owner}"])
        assert (tab.evaluate(DRAWN), tab.evaluate(PLACES)) == ([owner], places)
    tab.reload()
    expect(rows(tab)).to_have_text(["api owned_by Ana"])
    slider.click(position={"x": slider.bounding_box()["width"] - 3, "y": 8})
    expect(rows(tab)).to_have_text(["api owned_by Bob"])

    tab.get_by_label("Also facts that do not hold").check()
    expect(rows(tab)).to_have_text(["api owned_by Ana ended", "api owned_by Bob"])
    tab.get_by_role("searchbox").fill("ANA")
    expect(rows(tab)).to_have_text(["api owned_by Ana ended"])
    person = tab.get_by_role("button", name="Person")
    person.press("Enter")
    expect(rows(tab)).to_have_count(0)
    expect(person).to_be_focused()


def test_few_facts_on_show_are_labelled_and_no_name_hides_an_arrowhead(memory, tab, visit):
    for number in range(30):
        ended = {"valid_to": "2020"} if number >= 12 else {}
        tell(memory, f"part {number}:Component --feeds--> the hub:System", **ended)
    visit()
    expect(rows(tab)).to_have_count(12)
    labels = f"{CY}.edges(':visible').map((edge) => edge.style('label'))"
    assert tab.evaluate(labels) == ["feeds"] * 12
    hub = f"{CY}.nodes('[label=\"the hub\"]')"
    name = tab.evaluate(f"{hub}.boundingBox({{ includeNodes: false, includeOverlays: false }})")
    tab.get_by_label("Also facts that do not hold").check()
    expect(rows(tab)).to_have_count(30)
    assert tab.evaluate(labels) == [""] * 30

    ends = tab.evaluate(f"{CY}.edges().map((e) => [e.source().position(), e.targetEndpoint()])")
    upward = [(start, tip) for start, tip in ends if start["y"] > name["y2"]]
    assert upward
    for start, tip in upward:
        length = math.dist(start.values(), tip.values())
        x, y = (tip[axis] + 4 * (start[axis] - tip[axis]) / length for axis in "xy")
        assert not (name["x1"] < x < name["x2"] and name["y1"] + 4 < y < name["y2"])


def test_the_types_on_show_differ_in_hue(memory, tab, visit):
    for type in ("Procedure", "Technology", "Place", "Lesson"):
        tell(memory, f"api:System --has--> a {type}:{type}")
    visit()
    expect(rows(tab)).to_have_count(4)
    drawn = tab.evaluate(f"{CY}.nodes().map((node) => node.data('colour'))")
    legend = tab.get_by_role("group", name="Types").locator("circle").all()
    assert sorted(drawn) == sorted(each.get_attribute("fill") for each in legend)
    hues = sorted(360 * colorsys.rgb_to_hsv(*bytes.fromhex(each[1:]))[0] for each in drawn)
    assert min(b - a for a, b in pairwise(hues)) > 40


def test_the_ledgers_slider_and_the_details(memory, clock, tab, dashboard):
    owners(memory, clock)
    tab.goto(dashboard.at("graph"))
    expect(rows(tab)).to_have_text(["api owned_by Bob"])
    places = tab.evaluate(PLACES)
    api = tab.evaluate(f"{CY}.nodes('[label=\"api\"]').renderedPosition()")
    tab.locator(".graph-canvas").click(position=api)
    expect(rows(tab, "Terms")).to_contain_text(["2020-01-01 to 2024-02-29", "since 2024-03-01"])
    expect(rows(tab, "History").last).to_contain_text("api (System)")
    expect(rows(tab, "Evidence")).to_have_count(2)
    links = tab.get_by_role("region", name="Details").get_by_role("link")
    opens = urlencode({"open": "transcript://claude/abc#3"})
    expect(links).to_have_attribute("href", f"#/transcripts?{opens}")  # and there is no other

    tab.get_by_role("slider", name="Known at").press("ArrowLeft")
    expect(rows(tab)).to_have_text(["api owned_by Ana"])
    expect(rows(tab, "Terms")).to_contain_text(["since 2020-01-01"])
    assert (tab.evaluate(DRAWN), tab.evaluate(PLACES)) == (["Ana"], places)
    rows(tab).get_by_role("button").press("Enter")
    expect(tab.get_by_role("heading", level=2)).to_have_text("api owned_by Ana")
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("region", name="Details")).to_be_hidden()


def test_each_state_of_the_files_slider_is_what_get_graph_says(memory, clock, tab):
    clock.set("2025-06-15T12:00:00.000321")
    tangle(memory, clock)
    tab.goto(file_url())
    slider, states = tab.get_by_role("slider"), set()
    expect(slider).to_be_enabled()
    for step in range(int(slider.get_attribute("max")) + 1):
        slider.press("ArrowRight" if step else "Home")
        [valid_at] = parse_qs(tab.evaluate("location.hash").partition("?")[2]).get("valid", [None])
        truth = Memory().get_graph(valid_at=valid_at).facts
        sentences = sorted(f"{fact.source} {fact.relation} {fact.target}" for fact in truth)
        expect(rows(tab)).to_have_text(sentences)
        states.add(tuple(sentences))
    assert len(states) == 7


def test_another_servers_types_can_be_hidden_and_a_long_relation_has_room(memory, tab):
    relation = "keeps all its data in"
    graph = {
        "entities": [{"name": "api", "entityType": "app, 100%", "observations": []}],
        "relations": [{"from": "api", "to": "db", "relationType": relation}],
    }
    for name in "abcde":
        graph["relations"].append({"from": name, "to": "db", "relationType": relation})
    Path("memory.json").write_text(json.dumps(graph))
    memory.import_("memory.json")
    tab.goto(file_url())
    for type, left in (("app, 100%", 5), ("no type", 0)):
        expect(rows(tab)).to_have_count(6)
        tab.get_by_role("button", name=type).click()
        expect(rows(tab)).to_have_count(left)
        tab.get_by_role("button", name=type).click()
    ends = tab.evaluate(f"{CY}.edges().map((e) => [e.source().position(), e.target().position()])")
    assert all(math.dist(a.values(), b.values()) > 200 for a, b in ends)


def test_markup_is_inert(memory, tab, visit):
    text = f"</script><!--<script>\u2028{MARKUP}"
    name = " ".join(text.split())
    memory.remember(
        entities=[
            {"name": text, "type": "System", "description": text, "observations": [text]},
            {"name": f"{MARKUP} 2", "type": "System"},
            {"name": "api", "type": "System"},
        ],
        relations=[
            {"source": name, "name": "uses", "target": "api", "description": text, "evidence": text}
        ],
    )
    memory.merge_entities(keep=name, drop=f"{MARKUP} 2")
    visit(q="<img", hide=MARKUP, valid=MARKUP, open=MARKUP)
    details = tab.get_by_role("region", name="Details")
    for listed, times in (("Entities", 6), ("Facts shown", 4)):
        rows(tab, listed).get_by_role("button").click()
        expect(details.get_by_role("heading", level=2)).to_contain_text(name)
        assert details.inner_text().count(MARKUP) >= times
        assert tab.locator(".graph img, .graph script, .graph a").count() == 0
    assert name in tab.evaluate(f"{CY}.nodes().map((node) => node.data('label'))")


def test_a_large_graph_opens_on_a_part_and_expands(memory, tab, visit):
    star(memory, WHOLE_ROWS_MAX + 1)
    visit()
    expect(rows(tab)).to_have_count(40)
    rows(tab).first.get_by_role("button").click()
    tab.get_by_role("heading", level=2).get_by_role("button", name="hub").click()
    tab.get_by_role("button", name="Expand").click()
    expect(rows(tab)).to_have_count(80)
    tab.get_by_role("searchbox").fill("part 7")
    rows(tab, "Elsewhere in the graph").get_by_role("button", name="part 7", exact=True).click()
    expect(rows(tab, "Terms")).to_contain_text(["hub uses part 7"])
    assert "part 7" in tab.evaluate(DRAWN)


def test_the_file_asks_for_nothing_and_its_policy_admits_no_other_script(tab):
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(url := file_url())
    expect(tab.get_by_text("No entities or facts yet")).to_be_visible()
    assert asked == [url]
    with tab.expect_console_message(lambda line: "Content Security Policy" in line.text):
        tab.evaluate("""document.body.append(
            Object.assign(document.createElement("script"), { text: "window.ran = true" }))""")
    assert tab.evaluate("window.ran") is None
    tab.problems.clear()


def test_the_file_says_that_it_is_a_part_and_can_start_with_ended_facts(
    memory, clock, tab, monkeypatch
):
    monkeypatch.setattr("mnemolog.cli.dashboard.view.FILE_ROWS_MAX", 2)
    owners(memory, clock)
    tab.goto(file_url("--superseded"))
    expect(rows(tab)).to_have_text(["api owned_by Ana ended", "api owned_by Bob"])
    expect(tab.get_by_text("Only the newest part")).to_contain_text("mnemolog dashboard")
