"""What holds, and what is found, after facts are stated again, corrected, merged and forgotten."""

from itertools import pairwise, permutations

import pytest
from msgspec import msgpack

from mnemolog.ledger.errors import Conflict
from support.cli import output_of
from support.facts import arguments_for, tell, triples
from support.ledgers import dataset_of
from support.traces import traces

USES = "api:System --uses--> Redis:Technology"


def now(memory, **when):
    return sorted(triples(memory.get_graph(**when).facts))


def found(memory, query):
    return triples(memory.recall(query, mode="lexical").facts)


def test_a_second_description_adds_to_the_first(memory):
    for description in ("for session tokens", "for rate limits", "For rate limits."):
        tell(memory, USES, description=description)
    assert found(memory, "session tokens") == found(memory, "rate limits") == ["api uses Redis"]
    [row] = memory.get_graph().facts
    assert row.description == "for rate limits"
    assert row.earlier_descriptions == ["for session tokens"]


def test_an_option_replaces_every_description(memory):
    for description in ("for session tokens", "for rate limits"):
        output_of("remember", USES, "--desc", description)
    assert "for rate limits; also: for session tokens" in output_of("recall", "tokens")
    output_of("remember", USES, "--desc", "for queues", "--replace-desc")
    assert found(memory, "session tokens") == found(memory, "limits") == []
    assert found(memory, "queues") == ["api uses Redis"]


def test_each_of_many_descriptions_is_found_once_until_they_are_replaced(memory):
    words = [a + b for a in "bcdfgh" for b in "klmnpqrtvw"]
    for word in words:
        tell(memory, USES, description=f"for job{word}", evidence=f"ticket{word}")
    for query in ("jobbk", "jobdn", "jobhw", "ticketbk", "Redis"):
        assert found(memory, query) == ["api uses Redis"]
    [row] = memory.get_graph().facts
    assert row.all_evidence == [f"ticket{word}" for word in words]
    tell(memory, USES, description="for nothing", replace_description=True)
    assert found(memory, "jobbk") == found(memory, "jobhw") == []
    assert found(memory, "ticketbk") == ["api uses Redis"]
    assert memory.verify(projections=True).ok


def test_guidance_gives_each_description_of_a_transition(memory):
    for description in ("once the tests pass", "never on a Friday"):
        tell(memory, "build:Procedure --leads_to--> release:Procedure", description=description)
    assert "never on a Friday; also: once the tests pass" in output_of("guidance build")


def size_of_projections(memory):
    memory.rebuild()
    files = (dataset_of(memory).store.folder / "projections").rglob("*")
    return sum(path.stat().st_size for path in files if path.is_file())


def test_restating_a_fact_with_new_evidence_takes_room_in_proportion(memory):
    def size_after(numbers):
        for first in numbers[::50]:
            said = arguments_for(USES)
            said["relations"] = [
                said["relations"][0] | {"evidence": f"https://example.com/builds/{number}"}
                for number in range(first, first + 50)
            ]
            memory.remember(**said)
        return size_of_projections(memory)

    assert size_after(range(400)) * 2.5 > size_after(range(400, 800))


def revise_plan(memory, number, count):
    entities = [{"name": f"part {number} {n}", "type": "System"} for n in range(count)]
    return memory.remember(entities=entities, source_text=f"plan {number}", note_key="plan").seq


def test_a_note_that_gains_entities_takes_room_in_proportion(memory):
    def bytes_after(numbers):
        for number in numbers:
            revise_plan(memory, number, 10)
        with dataset_of(memory).store.reading() as snapshot:
            return len(msgpack.encode(snapshot.state.graph.note_keyed("plan")))

    assert bytes_after(range(10)) * 1.1 > bytes_after(range(10, 30))


def test_a_note_stays_about_its_earliest_entities(memory):
    seqs = [revise_plan(memory, number, 20) for number in range(3)]
    assert revise_plan(memory, 2, 20) == seqs[-1]
    memory.undo(seq=seqs[-1])
    assert [row.text for row in memory.recall("plan").chunks] == ["plan 1"]
    memory.forget(entity="part 0 0")
    assert memory.recall("plan").chunks == []


@pytest.mark.parametrize("way", ["relation_id", "entity"])
def test_forgetting_a_successor_restores_the_fact_and_says_so(memory, way):
    old, new = tell(memory, USES), tell(memory, "api --uses--> Valkey:Technology")
    memory.supersede(old_relation_id=old, new_relation_id=new, reason="moved")
    reply = memory.forget(**{way: new if way == "relation_id" else "Valkey"})
    assert [row.relation_id for row in reply.restored] == [old]
    assert now(memory) == ["api uses Redis"]
    memory.undo(seq=reply.seq)
    assert now(memory) == ["api uses Valkey"]


def test_forgetting_the_middle_of_a_chain_restores_nothing(memory):
    ids = [tell(memory, f"api:System --uses--> {name}:Technology") for name in "abc"]
    for old, new in pairwise(ids):
        memory.supersede(old_relation_id=old, new_relation_id=new, reason="moved")
    assert memory.forget(relation_id=ids[1]).restored == []
    assert now(memory) == ["api uses c"]
    assert "holds again" in output_of("forget", "--relation-id", ids[2])
    assert now(memory) == ["api uses a"]


@pytest.mark.parametrize("declared", ["first", "last"])
def test_a_later_open_ended_statement_beats_an_undated_one(memory, clock, declared):
    if declared == "first":
        memory.declare_functional_relations(names=["timeout"])
    tell(memory, "api:System --timeout--> 30s:Concept")
    clock.advance(days=1)
    reply = memory.remember(**arguments_for("api --timeout--> 60s:Concept", valid_from="2020-03"))
    memory.declare_functional_relations(names=["timeout"])
    assert now(memory) == ["api timeout 60s"]
    assert now(memory, valid_at="2020-02") == ["api timeout 30s"]
    assert declared == "last" or (len(reply.superseded), reply.warnings) == (1, [])
    clock.advance(days=1)
    tell(memory, "api --timeout--> 30s")
    assert now(memory) == ["api timeout 30s"]


def test_a_later_statement_about_a_closed_period_leaves_an_undated_one(memory):
    memory.declare_functional_relations(names=["timeout"])
    tell(memory, "api:System --timeout--> 30s:Concept")
    tell(memory, "api --timeout--> 60s:Concept", valid_from="2020", valid_to="2021")
    assert now(memory) == ["api timeout 30s"]


@pytest.mark.parametrize("starts", list(permutations(["2025-01", "2025-03", None], 2)), ids=str)
def test_one_fact_never_holds_twice(memory, starts):
    ids = {tell(memory, USES, valid_from=start, evidence=f"from {start}") for start in starts}
    [row] = memory.get_graph().facts
    assert {row.id} == ids
    assert row.valid_from == min(filter(None, starts))
    assert len(row.all_evidence) == 2
    tell(memory, USES, valid_to="2025-12")
    assert now(memory) == []


@pytest.mark.parametrize("order", list(permutations(range(4))), ids=str)
def test_a_rival_parts_a_joined_term_in_whatever_order_they_are_learned(memory, order):
    terms = [("Ines", "2021"), ("Mara", "2022"), ("Ines", "2023")]
    for step in order:
        if step == 3:
            memory.declare_functional_relations(names=["owned_by"])
        else:
            owner, start = terms[step]
            tell(memory, f"billing:System --owned_by--> {owner}:Person", valid_from=start)
    for owner, start in terms:
        assert now(memory, valid_at=f"{start}-06") == [f"billing owned_by {owner}"]


def test_a_merge_leaves_each_observation_once_and_its_undo_gives_both_back(memory):
    def observed():
        return [[each.text for each in row.observations] for row in memory.get_graph().entities]

    both = [{"name": name, "type": "Technology", "observations": ["is slow"]} for name in "ab"]
    memory.remember(entities=both)
    merged = memory.merge_entities(keep="a", drop="b")
    assert observed() == [["is slow"]]
    memory.undo(seq=merged.seq)
    assert observed() == [["is slow"], ["is slow"]]


@pytest.fixture
def merged(memory):
    tell(memory, "Alice Smith:Person --uses--> Vim:Technology")
    tell(memory, "Alice Jones:Person --uses--> Emacs:Technology")
    return memory.merge_entities(keep="Alice Smith", drop="Alice Jones").seq


def test_what_is_said_of_an_alias_goes_with_it_when_the_merge_is_undone(memory, merged, data_dir):
    tell(memory, "Alice Jones --lives_in--> Porto:Place", description="by the qzriver")
    memory.remember(entities=[{"name": "Alice Jones", "observations": ["plays qzoboe"]}])
    memory.undo(seq=merged)
    assert "Alice Jones lives_in Porto" in now(memory)
    memory.erase(entity="Alice Jones", yes=True)
    assert now(memory) == ["Alice Smith uses Vim"]
    assert traces(data_dir, "qzriver") == traces(data_dir, "qzoboe") == []


def test_a_statement_that_changed_the_other_entitys_fact_must_be_undone_first(memory, merged):
    said = memory.remember(**arguments_for("Alice Jones --uses--> Vim", description="daily"))
    with pytest.raises(Conflict, match=f"undo @{said.seq} first"):
        memory.undo(seq=merged)
    for seq in (said.seq, merged):
        memory.undo(seq=seq)
    assert [row.description for row in memory.get_graph().facts] == ["", ""]


@pytest.mark.parametrize("way", ["forget", "supersede", "observation"])
def test_an_undo_that_would_give_something_twice_names_the_commit_to_undo_first(memory, way):
    said = arguments_for(USES)
    said["entities"][0]["observations"] = ["is slow"]
    id = memory.remember(**said).relations[0].id
    if way == "supersede":
        new = tell(memory, "api --uses--> Valkey:Technology")
        gone = memory.supersede(old_relation_id=id, new_relation_id=new, reason="moved")
    elif way == "forget":
        gone = memory.forget(relation_id=id)
    else:
        gone = memory.forget(observation_id=memory.get_graph().entities[0].observations[0].id)
    again = memory.remember(**said)
    with pytest.raises(Conflict, match=f"too, which this would give back; undo @{again.seq} first"):
        memory.undo(seq=gone.seq)
