"""A person keeps, edits or undoes what agents stored, and stores what they did not."""

import os
import pty
import subprocess
from unittest.mock import patch

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.review.requests import memory_requests
from mnemolog.ledger.errors import InvalidInput
from mnemolog.ledger.log import Log
from support.cli import COMMAND, mnemolog, output_of
from support.facts import tell
from support.hooks import context


@pytest.fixture
def memory():
    """On the real clock, as the hooks and the verbs are."""
    return Memory()


def as_agent(conversation="c1"):
    return patch.dict(os.environ, CLAUDE_CODE_SESSION_ID=conversation)


def store_each_kind(memory, word):
    entity = {"name": "api", "type": "System", "observations": [f"{word} seen"]}
    memory.remember(entities=[entity], on_file=["*.py"])
    tell(memory, "api --uses--> db:System", description=f"{word} fact")
    memory.remember(source_text=f"{word} note")
    memory.session_set_context(session_id="c1", section="rules", content=f"{word} rule")
    memory.publish_lessons(lessons=[{"title": "Wait", "text": f"{word} lesson"}], session_id="c1")


def test_only_a_person_takes_a_commit_off_the_list(memory):
    memory.remember(source_text="Mine.")
    with as_agent():
        first, second = (memory.remember(source_text=text).seq for text in ("One.", "Two."))
        memory.remember(source_text="Everywhere.", dataset="user")
        memory.session_add_turn(session_id="c1", role="user", text="hello")
        assert len(memory.review().commits) == 3
        with pytest.raises(InvalidInput, match="a person's"):
            memory.review_keep(all=True)
    assert memory.review_keep(seqs=[second]).count == 1
    assert [each.lines for each in memory.review().commits] == [
        ["create One."],
        ["create Everywhere."],
    ]
    memory.review_undo(seq=first)
    assert memory.review_keep(all=True).count == 1
    assert output_of("review") == "Nothing to review.\n"
    assert [note.text for note in memory.replay().notes] == ["Mine.", "Two."]


def test_each_kind_is_edited_and_audited(memory):
    with as_agent():
        store_each_kind(memory, "wrong")
    then = f"@{memory.review().seq}"
    for each in memory.review().commits:
        memory.review_edit(seq=each.commit, text=each.texts[0].text.replace("wrong", "right"))
    assert memory.review().commits == []
    assert memory.get_graph().entities[0].observations[0].cues == ["on file *.py"]
    for verb in ("replay", "export --format markdown", "diff @1"):
        now, before = (
            output_of(verb),
            output_of(verb + (" " if "@" in verb else " --as-of ") + then),
        )
        assert "wrong" not in now and "right" not in before
        for kind in ("seen", "fact", "note", "rule", "lesson"):
            assert f"right {kind}" in now and f"wrong {kind}" in before


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_a_conversation_is_undone_though_another_has_built_on_it(memory, forgotten_first):
    with as_agent():
        store_each_kind(memory, "wrong")
        memory.undo(seq=memory.remember(source_text="wrong twice").seq)
        memory.remember(source_text="wrong everywhere", dataset="user")
    with as_agent("c2"):
        tell(memory, "api --owned_by--> Ines:Person")
    if forgotten_first:
        assert "undo --conversation c1" in mnemolog("forget --session c1").err
    seq = memory.get_graph().seq
    assert "wrong lesson" in output_of("undo --conversation c1")
    assert memory.get_graph().seq == seq
    assert "Forgot 1 thing" in output_of("undo --conversation c1 --yes")
    assert "wrong" not in output_of("replay") + output_of("replay -d user")
    assert [fact.fact for fact in memory.get_graph().facts] == ["api --owned_by--> Ines"]
    assert [each.author.conversation for each in memory.review().commits] == ["c2"]


def test_a_terminal_is_asked_about_each_item(memory):
    with as_agent():
        for text in ("Kept.", "Edited.", "Undone.", "Left."):
            memory.remember(source_text=text)
    ours, theirs = pty.openpty()
    os.write(ours, b"k\ne\nBetter.\nu\n\n")
    subprocess.run([*COMMAND, "review"], stdin=theirs, stdout=theirs, check=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert [note.text for note in memory.replay().notes] == ["Kept.", "Better.", "Left."]
    assert [each.lines for each in memory.review().commits] == [["create Left."]]


def test_a_quiet_conversation_has_ended(memory, data_dir):
    context("prompt", prompt="Remember that staging runs Postgres 14.")
    [mark] = (data_dir / "captures").glob("w*")
    os.utime(mark, (0, 0))
    assert len(memory.review().captures) == 1
    context("prompt", prompt="Go on.")
    assert memory.review().captures == []


def test_undoing_a_conversation_reads_each_commit_a_few_times(memory, monkeypatch):
    reads, record = [], Log.record
    monkeypatch.setattr(Log, "record", lambda log, seq: reads.append(seq) or record(log, seq))
    with as_agent():
        for number in range(40):
            tell(memory, f"api:System --uses--> part {number}:System")
    reads.clear()
    assert memory.undo_conversation(conversation="c1", yes=True).leftovers == []
    assert max(map(reads.count, reads)) < 20
    assert memory.get_graph().entities == []


def test_a_request_waits_unless_the_agent_stores_it(memory, data_dir):
    prompt = "No, never push to main. Remember that staging runs Postgres 14."
    prompt += " Remember: password=hunter2Xy9"
    assert "store it" in context("prompt", prompt=prompt)
    with as_agent():
        tell(memory, "staging:System --runs--> Postgres 14:Technology")
    assert (memory.review().captures, memory.review().under_way) == ([], 2)
    context("session-start", session_id="c2", source="clear")
    rule, secret = sorted(memory.review().captures, key=lambda each: each.text)
    assert "hunter2" not in secret.text
    memory.review_store(capture=rule.id)
    assert [each.content for each in memory.replay().rules] == ["No, never push to main."]
    assert [each.id for each in memory.review().captures] == [secret.id]
    memory.erase(text="password", yes=True)
    assert not (data_dir / "captures").exists()


@pytest.mark.parametrize(
    ("prompt", "asks"),
    [
        ("please remember that we deploy on Tuesdays", True),
        ("That broke CI. Always run the linter first.", True),
        ("use pnpm, never npm", True),
        ("it always fails", False),
        ("always fails on the second run", False),
        ("never mind", False),
        ("Remember that bug from last week?", False),
        ('The banner says "Note, never share this key".', False),
        ("fix this\n```\nAlways close the file\n```", False),
        ("Do these:\n" + "Never skip a step.\n" * 9, False),
    ],
)
def test_a_request_is_told_from_other_talk(prompt, asks):
    assert bool(memory_requests(prompt)) == asks
