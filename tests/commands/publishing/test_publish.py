import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import Conflict, InvalidInput
from support.facts import tell
from support.repositories import write_files
from support.teams import Clone, team

OWNER = "billing:System --owned_by--> Ines:Person"
OWNED = "billing --owned_by--> Ines"


@pytest.fixture
def pair(tmp_path):
    return team(tmp_path)


@pytest.fixture
def ana(pair):
    return pair[0]


def share(giver, taker):
    giver.memory.publish(all=True)
    giver.commit()
    taker.pull(giver)


def pending(clone):
    return [(row.status, row.text) for row in clone.memory.list_publishable().pending]


def test_every_kind_arrives_whole_and_once(pair):
    ana, ben = pair
    memory = ana.memory
    memory.add_entity_type(name="Queue", description="holds jobs", parent="System")
    memory.declare_functional_relations(names=["owned_by"])
    tell(memory, "jobs:Queue --owned_by--> Ines:Person", valid_from="2024-03", evidence="app.py:2")
    tell(memory, "build:Procedure --then--> ship:Procedure", advice="no: yes", pitfall="# 1")
    memory.remember(entities=[{"name": "jobs", "observations": ["is slow"]}], on_file=["*.py"])
    memory.remember(source_text="Grüße\n\n---\nfrom Oslo", note_key="007", when=["on Fridays"])
    memory.session_set_context(session_id="s", section="rules", content="never force-push")
    lesson = {"title": "Drain first", "text": "or jobs get lost", "applies_to": ["jobs"]}
    memory.publish_lessons(lessons=[lesson | {"evidence": "app.py:3"}])
    memory.session_add_turn(session_id="s", role="user", text="a private remark")
    memory.remember(source_text="a private habit", dataset="user")

    def contents(clone):
        found = clone.memory.replay()
        return [
            sorted((f.fact, f.valid_from, f.advice, f.pitfall) for f in found.facts),
            sorted(
                (e.name, e.type, [(o.text, o.cues) for o in e.observations]) for e in found.entities
            ),
            [(n.text, n.key, n.cues) for n in found.notes],
            [rule.content for rule in found.rules],
            [(each.title, each.text) for each in found.lessons],
        ]

    before = contents(ana)
    share(ana, ben)
    assert contents(ana) == contents(ben) == before
    assert not any("private" in file.read_text() for file in ben.files())
    assert memory.publish(all=True).files == ben.memory.publish(all=True).files == []
    assert ana.status() == ben.status() == ""
    assert ben.memory.describe_ontology().functional_relations == ["owned_by"]
    (row,) = [f for f in ben.memory.recall("who owns jobs").facts if f.relation == "owned_by"]
    assert (row.flags, row.evidence_status) == (["from the repository"], "intact")
    [taught] = ben.memory.list_memories(kind="lesson").memories
    assert taught.flags == ["from the repository"]
    assert all(each.memory.verify(projections=True).ok for each in pair)


def test_branches_and_worktrees_see_their_own_present_and_add_no_events(ana, tmp_path):
    ana.commit({".mnemolog/a.md": "deploys are on Monday"})
    assert ana.notes() == ["deploys are on Monday"]
    ana.git("switch", "-c", "next")
    ana.commit({".mnemolog/a.md": "deploys are on Friday"})
    tell(ana.memory, OWNER)
    share(ana, ana)
    ana.git("worktree", "add", tmp_path / "tree", "main")
    tree, seq = Clone(tmp_path / "tree", ana.data), ana.seq()
    assert (tree.notes(), tree.facts()) == (["deploys are on Monday"], [])
    assert [c.text for c in tree.memory.recall("deploys").chunks] == ["deploys are on Monday"]
    assert (ana.notes(), ana.facts()) == (["deploys are on Friday"], [OWNED])
    for _ in range(2):
        ana.git("switch", "--detach", "main")
        assert (ana.notes(), ana.facts()) == (["deploys are on Monday"], [])
        ana.git("switch", "next")
        assert (ana.notes(), ana.facts()) == (["deploys are on Friday"], [OWNED])
    assert ana.seq() == tree.seq() == seq


def test_a_file_that_was_never_committed_leaves_its_memory_private(ana):
    id = tell(ana.memory, OWNER)
    ana.memory.publish(ids=[id])
    ana.files()[0].unlink()
    assert [row.id for row in ana.memory.list_publishable().private] == [id]
    ana.memory.publish(ids=[id])
    tell(ana.memory, OWNER, description="since May")
    ana.files()[0].unlink()
    assert ana.facts() == [f"{OWNED}: since May"]
    ana.memory.publish(all=True)
    ana.commit()
    ana.files()[0].unlink()  # with no call since the commit
    assert ana.facts() == []


def test_changes_wait_for_the_next_publish_and_a_revert_brings_the_file_back(pair):
    ana, ben = pair
    original = tell(ana.memory, OWNER)
    share(ana, ben)
    tell(ben.memory, OWNER, description="since May")
    assert (pending(ben), ben.status()) == ([("changed", OWNED)], "")
    share(ben, ana)
    assert (ana.facts(), pending(ben)) == ([f"{OWNED}: since May"], [])
    for clone in pair:  # the id in the file leads to the current version
        assert clone.memory.history(relation_id=original).ref_id != original
        assert clone.memory.publish(ids=[original]).unchanged == 1
    ana.memory.forget(relation_id=original)
    assert pending(ana) == [("forgotten", OWNED)]
    assert [each.change for each in ana.memory.publish(pending=True).files] == ["removed"]
    ana.git("checkout", ".")
    assert (ana.facts(), pending(ana)) == ([f"{OWNED}: since May"], [])


def test_the_past_has_each_version_with_its_git_author(ana):
    ana.commit({".mnemolog/a.md": "---\nname: day\n---\nMonday"})
    first = ana.seq()
    write_files(ana.top, {".mnemolog/a.md": "---\nname: day\n---\nFriday"})
    second = ana.seq()
    ana.commit()
    ana.seq()
    ana.files()[0].unlink()
    assert [ana.notes(as_of=at) for at in (f"@{first}", f"@{second}", None)] == [
        ["Monday"], ["Friday"], []
    ]  # fmt: skip
    told = [row.text for row in ana.memory.history(entity="day").events if row.kind != "note"]
    assert sum("by Test" in line for line in told) == 2
    assert "1 gone; .mnemolog/a.md" in told[0]
    with pytest.raises(InvalidInput, match="published files"):
        ana.memory.undo(seq=first)


@pytest.mark.parametrize(("dates", "holding"), [((None, None), 2), (("2025", "2024"), 1)])
def test_branches_that_disagree_are_settled_by_dates_or_left_open(pair, dates, holding):
    ana, ben = pair
    ana.memory.declare_functional_relations(names=["owned_by"])
    tell(ana.memory, OWNER, valid_from="2020")
    share(ana, ben)
    for clone, name, date in zip(pair, ("Kim", "Lee"), dates, strict=True):
        tell(clone.memory, f"billing --owned_by--> {name}:Person", valid_from=date)
        assert [status for status, _ in pending(clone)] == ["replaces"]
        clone.memory.publish(pending=True)
        clone.commit()
    ana.pull(ben)
    ben.pull(ana)
    expected = ["billing --owned_by--> Kim", "billing --owned_by--> Lee"][:holding]
    for clone in pair:
        assert (clone.facts(), pending(clone)) == (expected, [])
        assert len(clone.memory.contradiction_candidates().open_contradictions) == holding - 1
        assert len(clone.memory.check_published().problems) == holding - 1
    if holding == 2:
        ids = {row.target: row.id for row in ben.memory.get_graph().facts}
        ben.memory.supersede(old_relation_id=ids["Lee"], new_relation_id=ids["Kim"], reason="asked")
        share(ben, ana)
        assert ana.facts() == ben.facts() == expected[:1]
        assert ana.memory.check_published().ok


def test_what_two_people_publish_alike_shows_once_and_goes_as_one(pair):
    ana, ben = pair
    tell(ben.memory, OWNER)
    ben.memory.publish(all=True)
    ben.commit()
    tell(ana.memory, OWNER)
    share(ana, ben)
    (row,) = ben.memory.get_graph().facts
    ben.memory.forget(relation_id=row.id)
    assert len(ben.memory.publish(pending=True).files) == 2


def test_an_erased_text_names_its_file_and_does_not_come_back(pair):
    ana, ben = pair
    tell(ana.memory, OWNER, description="call her on 555 0199")
    ana.memory.remember(source_text="her number is 555 0199")
    share(ana, ben)
    (warning,) = (w for w in ben.memory.erase(text="555 0199", yes=True).warnings if "git" in w)
    assert all(str(file.relative_to(ben.top)) in warning for file in ben.files())
    assert "0199" not in repr((ben.memory.replay(), ben.memory.log()))
    ben.memory.publish(pending=True)
    assert (ben.facts(), ben.notes()) == ([OWNED], [])
    assert not any("0199" in file.read_text() for file in ben.files())
    ben.git("checkout", ".")
    assert "0199" not in repr((ben.memory.replay(), ben.memory.log()))
    ana.memory.erase(whole_dataset=True, yes=True)
    assert (ana.facts(), ana.notes()) == ([], [])


def test_pointers_into_transcripts_stay_private(ana):
    pointer = "transcript://0123456789abcdef/4"
    tell(ana.memory, OWNER, evidence=pointer)
    tell(ana.memory, OWNER, evidence="/home/ana/.claude/projects/x/log.jsonl:7")
    note = ana.memory.remember(source_text=f"see {pointer}").note_id
    with pytest.raises(InvalidInput, match="points into a transcript"):
        ana.memory.publish(ids=[note])
    assert len(ana.memory.publish(all=True).warnings) == 1
    (file,) = ana.files()
    assert "evidence" not in file.read_text()


def test_a_secret_of_an_older_store_is_refused(ana, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("mnemolog.ledger.secrets.masker._secrets_in", lambda text: [])
        id = ana.memory.remember(source_text="use postgres://app:s3cr3tpw9@db/x").note_id
    with pytest.raises(InvalidInput, match="looks like a secret"):
        ana.memory.publish(ids=[id])
    assert not ana.files()


def test_an_export_restores_to_the_same_present(ana, tmp_path):
    tell(ana.memory, OWNER)
    share(ana, ana)
    ana.memory.export(tmp_path / "backup.jsonl")
    restored = Clone(ana.top, tmp_path / "restored")
    restored.memory.import_(tmp_path / "backup.jsonl")
    assert restored.facts() == [OWNED]


def test_the_files_stay_out_of_other_projects_and_of_streams(ana):
    ana.commit({".mnemolog/a.md": "deploys are on Monday"})
    assert ana.notes()
    assert not Memory(ana.data).recall("deploys").chunks
    assert not ana.notes(dataset="user")
    with pytest.raises(Conflict, match="travel with git"):
        ana.memory.share(url="nats://127.0.0.1:1")


def test_linking_two_clones_shows_what_both_have_read_once(pair):
    ana, ben = pair
    ben = Clone(ben.top, ana.data)
    tell(ben.memory, OWNER)
    ben.memory.remember(source_text="deploys are on Monday")
    share(ben, ana)
    dataset = ana.memory.get_graph().dataset
    ben.memory.link(other=dataset)
    for clone in (ana, ben):
        assert clone.memory.get_graph().dataset == dataset
        assert (clone.facts(), clone.notes()) == ([OWNED], ["deploys are on Monday"])
    for file in ben.files():
        file.unlink()
    assert (ben.facts(), ben.notes(), ana.facts()) == ([], [], [OWNED])
