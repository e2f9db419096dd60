"""Two clones on one machine find each other's memory, and `link` makes it one."""

import shutil

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import InvalidInput
from support.hooks import context
from support.repositories import clone, known, repository, tell


@pytest.fixture
def clones(tmp_path):
    tell(first := repository(tmp_path / "first"), "first")
    return first, clone(first, tmp_path / "second")


def test_a_second_clone_is_told_of_the_memory_and_can_use_it(clones, tmp_path, monkeypatch):
    first, second = clones
    monkeypatch.setenv("MNEMOLOG_PROJECT_DIR", str(second))
    memory, running = Memory(project_dir=second), Memory(project_dir=second)

    def told():
        fixes = [str(each.fix) for each in memory.health().findings]
        places = (running.recall("unheard").warnings, fixes, [context("session-start")])
        return ["mnemolog link first-" in " ".join(each) for each in places]

    assert told() == [True] * 3
    assert Memory(project_dir=repository(tmp_path / "unrelated")).recall("first").warnings == []
    memory.link(other="../first")
    assert told() == [False] * 3
    running.remember(entities=[{"name": "second", "type": "Topic"}])
    second = second.rename(tmp_path / "moved")
    assert sorted(known(first)) == sorted(known(second)) == ["first", "second"]
    with pytest.raises(InvalidInput, match="no other clone"):
        Memory(project_dir=first).link()
    shutil.rmtree(first)
    assert sorted(known(second)) == ["first", "second"]


def fill(memory, owner):
    people = [{"name": name, "type": "Person"} for name in (owner, "Ines")]
    billing = {"name": "billing", "type": "System", "description": f"As {owner} sees it"}
    memory.remember(
        entities=[*people, billing | {"observations": ["is old", f"pleases {owner}"]}],
        relations=[
            {"source": "billing", "name": "owned_by", "target": each["name"], "description": owner}
            for each in people
        ],
    )
    memory.remember(source_text="Deploy on Fridays.", on_file=[f"{owner}.py"])
    memory.remember(source_text=f"Plan of {owner}", note_key="plan")
    memory.session_set_context(session_id="s", section="rules", content=f"Ask {owner}.")
    memory.undo(seq=memory.remember(source_text=f"Slip of {owner}").seq)


def test_linking_keeps_what_both_knew_and_says_nothing_twice(clones, monkeypatch):
    first, second = (Memory(project_dir=each) for each in clones)
    fill(first, "Ada")
    fill(second, "Bo")
    tell(clones[1], "first")
    second.forget(entity="first")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("mnemolog.commands.backups.link.link_dataset", lambda *_: 1 / 0)
        second.link()
    second.remember(relations=[{"source": "Bo", "name": "knows", "target": "Ines"}])
    assert second.link().copied == 1
    whole = first.replay()
    assert sorted(each.name for each in whole.entities) == ["Ada", "Bo", "Ines", "billing", "first"]
    assert sorted(each.target for each in whole.facts) == ["Ada", "Bo", "Ines", "Ines"]
    [billing] = (each for each in whole.entities if each.name == "billing")
    assert billing.description == "As Ada sees it"
    seen = sorted(each.text for each in billing.observations)
    assert seen == ["As Bo sees it", "is old", "pleases Ada", "pleases Bo"]
    notes = sorted(each.text for each in whole.notes)
    assert notes == ["Deploy on Fridays.", "Plan of Ada", "Plan of Bo"]
    assert sorted(each.content for each in whole.rules) == ["Ask Ada.", "Ask Bo."]
    assert len(second.recall("deploy on Fridays").chunks[0].cues) == 2
    assert second.verify(projections=True).ok
