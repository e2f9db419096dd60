"""Cues and evidence stay with their memory through whatever else is done to it."""

from pathlib import Path

import pytest

from mnemolog.commands.graph.cues import CUES_MAX
from mnemolog.ledger.errors import InvalidInput
from support.facts import arguments_for, tell


def observe(memory, name, **more):
    memory.remember(entities=[{"name": name, "type": "System", "observations": ["slow"]}], **more)


def test_a_term_that_is_split_off_keeps_the_cues(memory):
    memory.declare_functional_relations(names=["owned_by"])
    id = tell(memory, "api:System --owned_by--> Ines:Person", valid_from="2020")
    memory.remember(id=id, on_file=["api/"])
    tell(memory, "api --owned_by--> Ines", valid_from="2022")
    tell(memory, "api --owned_by--> Mara:Person", valid_from="2021")
    [fact] = memory.recall("api/a.py").facts
    assert (fact.valid_from, fact.cues) == ("2022", ["on file api/"])


def test_a_merge_keeps_the_latest_evidence_and_leaves_room_for_more(memory):
    for name in "ab":
        observe(memory, name, evidence=name, on_file=[f"{name}{n}" for n in range(CUES_MAX)])
    memory.merge_entities(keep="a", drop="b")
    [seen] = memory.get_graph().entities[0].observations
    assert (seen.evidence, len(seen.cues)) == ("b", 2 * CUES_MAX)
    assert memory.remember(id=seen.id, evidence="c").seq
    with pytest.raises(InvalidInput, match="at most"):
        memory.remember(id=seen.id, on_file=["more"])


def test_diff_and_the_markdown_export_show_them(memory):
    Path("a.py").write_text("one\n")
    note = memory.remember(source_text="Mind the pool.")
    memory.remember(id=note.note_id, evidence="a.py:1", on_command=["make"])
    [changed] = memory.diff(start=f"@{note.seq}").changed
    assert (changed.after["evidence"], changed.after["cues"]) == ("a.py:1", ["on command make"])
    observe(memory, "api", evidence="wiki", when=["under load"])
    memory.remember(**arguments_for("api --uses--> Redis:Technology"), on_error=["no route"])
    Path("a.py").write_text("two\n")
    page = Path(memory.export("all.md", format="markdown").path).read_text()
    assert "- evidence: a.py:1\n- cue: on command make\n- evidence changed\n" in page
    assert "  - observed: slow\n    - evidence: wiki\n    - cue: when under load\n" in page
    assert "Redis\n  - cue: on error no route\n" in page


@pytest.mark.parametrize("targets", [["queue"], None])
def test_a_lesson_is_checked_and_confirmed_by_its_id(memory, targets):
    def flags():
        return memory.recall("anything", mode="rules").lessons[0].flags

    Path("go.sh").write_text("drain\n")
    lesson = {"title": "Drain", "text": "First.", "evidence": "go.sh:1", "applies_to": targets}
    lesson["entity_types"] = {"queue": "System"}
    [published] = memory.publish_lessons(lessons=[lesson]).published
    memory.remember(id=published.id, evidence="go.sh:1")
    Path("go.sh").write_text("restart\n")
    assert flags() == ["evidence changed"]
    memory.remember(id=published.id, evidence="go.sh:1")
    assert flags() == []


def test_nothing_that_is_given_is_dropped_in_silence(memory):
    step = arguments_for("build:Procedure --then--> ship:Procedure", condition="it is green")
    [fact] = memory.remember(**step, when=["on a Friday"]).relations
    assert memory.get_graph().facts[0].cues == ["when on a Friday"]
    with pytest.raises(InvalidInput, match="only evidence and cues"):
        memory.remember(id=fact.id, evidence="wiki", source="a meeting")
