"""Replies say so when a call did not do what its author would expect, and how to mend that."""

from pathlib import Path

import pytest

from mnemolog.commands import LessonInput, MnemologError
from support.facts import arguments_for, tell, triples


def state(memory, fact, **details):
    return memory.remember(**arguments_for(fact, **details))


def test_a_dated_term_that_loses_to_an_undated_one_of_the_same_call_says_how_to_win(memory):
    memory.declare_functional_relations(names=["owned_by"])
    arguments = arguments_for("billing:System --owned_by--> Ines:Person")
    more = arguments_for("billing --owned_by--> Mara:Person", valid_from="2020")
    reply = memory.remember(**{key: arguments[key] + more[key] for key in arguments})
    old, new = (row.id for row in reply.relations)
    assert reply.warnings[0].endswith(f"supersede {old} with {new}")
    memory.supersede(old_relation_id=old, new_relation_id=new, reason="handed over")
    assert triples(memory.get_graph().facts) == ["billing owned_by Mara"]


def test_an_earlier_term_of_a_dated_one_is_no_surprise(memory):
    memory.declare_functional_relations(names=["owned_by"])
    tell(memory, "billing:System --owned_by--> Mara:Person", valid_from="2025")
    assert state(memory, "billing --owned_by--> Ines:Person", valid_from="2020").warnings == []


def test_restating_an_ended_term_does_not_reopen_it(memory):
    fact = "job:System --uses--> Redis:Technology"
    tell(memory, fact, valid_from="2024", valid_to="2025")
    assert state(memory, fact, valid_from="2024", valid_to="2025").warnings == []
    assert "stays ended" in state(memory, fact, valid_from="2024").warnings[0]


def test_forgetting_names_a_revised_note_that_goes_too(memory):
    fact = arguments_for("api:System --uses--> Redis:Technology")
    memory.remember(**fact, source_text="In Redis", note_key="tokens")
    tell(memory, "api --uses--> Kafka:Technology", source_text="Events go through Kafka")
    memory.remember(source_text="In signed cookies", note_key="tokens")
    assert memory.forget(entity="Kafka").warnings == []
    [warning] = memory.forget(entity="Redis").warnings
    assert "hides the note 'tokens'" in warning
    memory.remember(source_text="In signed cookies", note_key="tokens")
    assert len(memory.recall("signed cookies").chunks) == 1


def test_forgetting_a_mistyped_dataset_says_that_there_is_none(memory):
    reply = memory.forget(whole_dataset=True, dataset="nonesuch")
    assert (reply.deleted, reply.warnings) == (False, ["dataset nonesuch does not exist"])


def test_a_merge_names_the_description_that_it_drops_and_cannot_be_turned_round(memory):
    described = {"pg": "the main store", "Postgres": "version 16"}
    memory.remember(
        entities=[{"name": n, "type": "Technology", "description": d} for n, d in described.items()]
    )
    assert "'version 16'" in memory.merge_entities(keep="pg", drop="Postgres").warnings[0]
    assert memory.merge_entities(keep="pg", drop="Postgres").warnings == []
    assert "one already, named pg" in memory.merge_entities(keep="Postgres", drop="pg").warnings[0]


@pytest.mark.parametrize("title", ["Drain first", "Drain it first"])
def test_publishing_replaces_both_lessons_of_a_merge(memory, title):
    both = [LessonInput("Drain first", "Empty it."), LessonInput("Drain it first", "Twice.")]
    memory.publish_lessons(lessons=both)
    memory.merge_entities(keep="Drain first", drop="Drain it first")
    memory.publish_lessons(lessons=[LessonInput(title, "Never drain.")])
    assert [row.text for row in memory.recall("drain", mode="rules").lessons] == ["Never drain."]


def test_what_is_not_found_here_but_in_user_says_so(memory):
    fact = tell(memory, "a:System --uses--> b:System", dataset="user")
    for arguments in ({"entity": "b"}, {"relation_id": fact}):
        with pytest.raises(MnemologError, match="it is in `user`"):
            memory.forget(**arguments)
    with pytest.raises(MnemologError, match="it is in `user`"):
        memory.contradiction_candidates(entity_names=["b"])
    with pytest.raises(MnemologError, match="shows what is known"):
        memory.forget(entity="nowhere")


def test_the_link_of_a_settled_contradiction_is_not_recalled(memory):
    first = tell(memory, "api:System --uses--> Redis:Technology")
    second = tell(memory, "cache:System --avoids--> Redis")
    memory.mark_contradiction(first_relation_id=first, second_relation_id=second, reason="?")
    assert "api contradicts cache" in triples(memory.recall("api").facts)
    memory.forget(relation_id=first)
    assert "api contradicts cache" not in triples(memory.recall("api").facts)


def test_newer_entries_of_other_sections_crowd_out_no_rule(memory):
    memory.session_set_context(session_id="s", section="rules", content="Never force-push.")
    for number in range(40):
        memory.session_set_context(session_id="s", section="environment_facts", content=f"{number}")
    started = memory.session_start().standing_context
    assert [row.content for row in started] == ["Never force-push.", *map(str, range(40))]
    assert memory.recall("what are our conventions").rules[0].content == "Never force-push."


def test_retiring_an_entry_of_another_section_says_which_went(memory):
    rule = memory.session_set_context(session_id="s", section="rules", content="Never force-push.")
    reply = memory.session_set_context(
        session_id="s", section="preferences", content="Be brief.", retire_entry_id=rule.entry_id
    )
    [warning] = reply.warnings
    assert "was in rules: 'Never force-push.'" in warning
    memory.undo(seq=int(warning.rpartition("@")[2]))
    assert [row.content for row in memory.session_start().standing_context] == ["Never force-push."]


def test_a_session_that_goes_on_after_its_lessons_is_on_the_worklist_again(memory):
    for text in ("hello", "a new bug"):
        memory.session_add_turn(session_id="s", role="user", text=text)
        assert not memory.session_end(session_id="s").distilled
        assert [row.id for row in memory.maintain().undistilled_sessions] == ["s"]
        memory.publish_lessons(session_id="s", lessons=[])
        assert memory.maintain().undistilled_sessions == []


def test_a_dismissed_change_of_code_does_not_hide_the_files_going(memory):
    (code := Path("a.py")).write_text("a")
    tell(memory, "shop:Project --uses--> Redis:Technology", evidence="repo://a.py#L1")
    code.write_text("b")
    memory.dismiss_candidate(key=memory.maintain().changed_evidence[0].key, reason="cosmetic")
    assert memory.maintain().changed_evidence == []
    code.unlink()
    assert [row.evidence_status for row in memory.maintain().changed_evidence] == ["missing"]
