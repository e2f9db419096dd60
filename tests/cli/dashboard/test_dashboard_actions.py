"""Live pages and their buttons, in a browser, and the route that the buttons call."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mnemolog.commands import Memory
from support.browser import MARKUP, ask, part, refused, serving
from support.facts import tell


@pytest.fixture
def as_agent(monkeypatch):
    """This process is Codex's shell, and so is that of a server which starts afterwards."""
    monkeypatch.setenv("CODEX_THREAD_ID", "c1")
    return Memory()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).last.click()


def save(tab, text):
    tab.get_by_role("dialog").get_by_role("textbox").fill(text)
    press(tab.get_by_role("dialog"), "Save")


def texts(memory):
    return [row.text for row in memory.list_memories().memories]


def hook(event, **sent):
    command = [sys.executable, "-m", "mnemolog.cli", "hook", event, "--host", "claude"]
    sent = json.dumps({"session_id": "talk-1", **sent})
    subprocess.run(command, input=sent, text=True, check=True, capture_output=True)


def test_every_page_follows_writes_and_erasure_and_tells_of_a_stop(as_agent, dashboard, tab):
    pages = {"graph": {}, "memories": {}, "review": {}, "recall": {"q": "billing"}, "ledger": {}}
    tell(as_agent, "billing:System --uses--> Stripe:Concept")
    for page, state in (pages | {"hints": {"view": "never"}}).items():
        tab.goto(dashboard.at(page, **state))
        expect(tab.locator(f".page-{page}")).to_contain_text("Stripe")
        tab.evaluate("(window.held = [...document.querySelectorAll('main li :is(a, button)')][0])")
        tab.evaluate("held.focus()")
        tell(as_agent, f"billing --uses--> quokka{page}:Concept")
        expect(tab.locator("main")).to_contain_text(f"quokka{page}")
        assert page == "graph" or tab.evaluate("document.activeElement === held")
        as_agent.erase(text=f"quokka{page}", yes=True)
        expect(tab.locator("main")).not_to_contain_text("quokka")
    dashboard.process.kill()
    expect(tab.locator("#status")).to_contain_text("has stopped")


def test_each_kind_is_edited_and_forgotten_with_undo(memory, dashboard, tab):
    memory.remember(source_text="a note", on_file=["*.sql"])
    tab.goto(dashboard.at("graph"))
    expect(tab.get_by_text("No entities or facts yet")).to_be_visible()
    tab.locator("main").get_by_role("link", name="Memories").click()
    expect(tab.locator(".memory")).to_contain_text("on file *.sql")
    tell(memory, "billing:System --uses--> Stripe:Concept", description="a fact")
    memory.remember(entities=[{"name": "billing", "observations": ["an observation"]}])
    memory.session_set_context(session_id="s", section="rules", content="a rule")
    memory.publish_lessons(lessons=[{"title": "Locks", "text": "a lesson"}])
    for text in texts(memory):
        press(tab.locator(".memory", has_text=text), "Edit")
        save(tab, f"{text}, edited")
        row = tab.locator(".memory", has_text=f"{text}, edited")
        press(row, "Forget")
        expect(row).to_have_count(0)
        assert len(texts(memory)) == 4
        expect(tab.locator(".outcome").last).to_contain_text("Forgotten")
        tab.keyboard.press("Control+z")
        expect(row).to_have_count(1)
    assert len(texts(memory)) == 5 and all(each.endswith("edited") for each in texts(memory))

    press(tab.locator(".memory", has_text="a fact"), "Edit")
    tell(memory, "billing --uses--> Stripe", description="for cards")
    save(tab, "too late")
    expect(tab.get_by_role("alert")).to_contain_text("has changed since you saw it")
    refused(tab)
    assert "for cards" in texts(memory)
    memory.erase(text="Stripe", yes=True)
    expect(tab.get_by_role("dialog")).to_have_count(0)


def test_a_memory_is_published_and_then_marked(memory, dashboard, tab):
    subprocess.run(["git", "init", "-q"], check=True)
    memory.remember(source_text="Deploy on Fridays.")
    tab.goto(dashboard.at("memories"))
    expect(tab.locator(".memory")).to_contain_text("private")
    press(tab, "Publish")
    press(tab.get_by_role("dialog"), "Publish")
    expect(tab.locator(".memory .badge[data-tone=good]")).to_have_text("published")
    (file,) = Path(".mnemolog/notes").iterdir()
    assert "Deploy on Fridays." in file.read_text()


def test_a_review_is_a_persons_and_each_step_can_be_undone(as_agent, dashboard, tab):
    as_agent.remember(source_text=f"Deploy on Fridays. {MARKUP}")
    tab.goto(dashboard.at("review"))
    item = part(tab, "Stored by agents").get_by_role("listitem")
    for step, left in (
        ("Keep", [f"Deploy on Fridays. {MARKUP}"]),
        ("Take back", []),
        ("Edit", ["No."]),
    ):
        press(item, step)
        if step == "Edit":
            save(tab, "No.")
        expect(tab.get_by_text("Nothing to review")).to_be_visible()
        assert texts(as_agent) == left
        press(tab, "Undo")
        expect(item).to_contain_text(f"Fridays. {MARKUP}")
    assert as_agent.log(limit=1).events[0].author.by == "person"

    hook("prompt", prompt="Never push to main. Remember that we use tabs here.", session_id=None)
    asked = part(tab, "Asked for, and not stored").get_by_role("listitem")
    press(asked.filter(has_text="Never push"), "Store")
    press(asked.filter(has_text="tabs"), "Drop")
    press(tab.get_by_role("dialog"), "Drop")
    expect(asked).to_have_count(0)
    assert texts(as_agent)[0] == "Never push to main." and len(texts(as_agent)) == 2


def test_hints_are_shown_by_conversation_and_can_be_tried(memory, dashboard, tab):
    memory.remember(source_text="Never edit a shipped migration.", on_file=["*.sql"])
    memory.remember(source_text="Stop the other writer.", on_error=["database is locked"])
    tab.goto(dashboard.at("hints"))
    told = part(tab, "What agents were told")
    expect(told).to_contain_text("No agent has been told anything yet")
    hook("tool", tool_name="Read", tool_input={"file_path": "db/001.sql"})
    expect(told).to_contain_text(re.compile(r"talk-1.*shipped migration.*cue \*\.sql"))
    told.get_by_role("link", name="Never given").click()
    expect(told.locator(".memory .text")).to_have_text(["Stop the other writer."])
    for state, text in (
        ({"path": "a.sql"}, "shipped migration"),
        ({"error": "Error: database is locked"}, "other writer"),
        ({"prompt": "edit the shipped migration in a.sql"}, "shipped migration"),
    ):
        tab.goto(dashboard.at("hints", **state))
        expect(tab.locator(".hints-trial li")).to_contain_text([text])
    assert len(memory.list_hints().hints) == 1


def test_an_action_needs_the_token_our_origin_and_leave_to_write(memory, dashboard, tab):
    id = tell(memory, "billing:System --uses--> Stripe:Concept")
    log = memory.log()
    body = {"dataset": log.dataset, "seen": log.seq, "ids": [id], "arguments": {"id": id}}
    path, ours = "/actions/forget_memory", {"Origin": dashboard.origin}
    assert ask(dashboard, path, body, bearer=False, **ours).status == 401
    assert ask(dashboard, path, body).status == 403
    assert ask(dashboard, path, body, Origin="http://example.test").status == 403
    assert ask(dashboard, "/actions/erase", body, **ours).status == 404
    assert ask(dashboard, "/api/forget_memory", {"id": id}, **ours).status == 404
    assert ask(dashboard, path, body | {"seen": log.seq + 1}, **ours).status == 409
    assert ask(dashboard, path, "[]", **ours).status == 400
    stamps = ask(dashboard, f"/changes?dataset={log.dataset}").text
    with serving("--no-open", "--read-only") as viewer:
        assert ask(viewer, path, body, Origin=viewer.origin).status == 403
        tab.goto(viewer.at("memories"))
        expect(tab.locator(".memory")).to_contain_text("Stripe")
        expect(tab.locator(".memory button")).to_have_count(0)
    assert memory.log().seq == log.seq
    assert ask(dashboard, f"/changes?dataset={log.dataset}").text == stamps  # reads change none
    assert ask(dashboard, path, body, **ours).status == 200
    assert texts(memory) == []
