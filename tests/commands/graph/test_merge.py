from mnemolog.commands.graph.merge import MergeEntities
from mnemolog.ledger.errors import InvalidInput, NotFound
from mnemolog.ledger.events import (
    EntityMerged,
    FactFolded,
    FactReinforced,
    FactSucceeded,
    FactSuperseded,
)
from support.facts import arguments_for, tell, triples
from support.histories import entities, fact, functional, given, id_of, start_of

KNOWN = entities("api", "gateway", "Ana", "Bob")
A, B, C = map(id_of, "abc")
MERGE = MergeEntities(keep="api", drop="gateway")
MERGED = EntityMerged(id=id_of("gateway"), into=id_of("api"))


def test_equal_facts_fold_and_pool_their_evidence():
    given(
        *KNOWN,
        fact(A, "api owned_by Ana", evidence=("a.py",)),
        fact(B, "gateway owned_by Ana", evidence=("b.py",)),
    ).when(MERGE).then(MERGED, FactFolded(id=B, into=A), FactReinforced(id=A, evidence=("b.py",)))


def test_facts_with_one_start_fold_and_those_that_lie_apart_do_not():
    first = [*KNOWN, fact(A, "api owned_by Ana", 2020)]
    given(*first, fact(B, "gateway owned_by Ana", 2020)).when(MERGE).then(
        MERGED, FactFolded(id=A, into=B)
    )
    given(*first, fact(B, "gateway owned_by Ana", 2016, 2018)).when(MERGE).then(MERGED)


def test_a_fact_superseded_by_hand_never_folds():
    given(
        *KNOWN,
        fact(A, "api owned_by Ana", 2020),
        fact(B, "gateway owned_by Ana", 2020),
        fact(C, "api owned_by Bob", 2022),
        FactSuperseded(id=A, by=C, at=start_of(2022), reason="handover"),
    ).when(MERGE).then(MERGED)


def test_a_fact_between_the_two_names_is_dropped():
    given(*KNOWN, fact(A, "api same_as gateway")).when(MERGE).then(MERGED, FactFolded(id=A))


def test_functional_order_applies_across_the_two_names():
    given(
        *KNOWN,
        functional("owned_by"),
        fact(A, "api owned_by Ana", 2020),
        fact(B, "gateway owned_by Bob", 2022),
    ).when(MERGE).then(MERGED, FactSucceeded(id=A, by=B, at=start_of(2022)))


def test_merging_again_changes_nothing():
    given(*KNOWN, MERGED).when(MERGE).then_nothing()


def test_it_takes_two_known_names():
    known = given(*KNOWN)
    known.when(MergeEntities(keep="api", drop="API")).then_refused(InvalidInput, "name two")
    known.when(MergeEntities(keep="api", drop="gatewy")).then_refused(NotFound, "gateway")


def test_merged_names_stay_as_aliases_through_further_merges(memory):
    memory.remember(entities=[{"name": name, "type": "System"} for name in ("api", "edge", "gw")])
    memory.merge_entities(keep="edge", drop="gw")
    memory.merge_entities(keep="api", drop="edge")
    tell(memory, "GW --uses--> db:System")

    [entity] = memory.recall("gw").entities
    assert (entity.name, sorted(entity.aliases)) == ("api", ["edge", "gw"])
    assert triples(memory.get_graph().facts) == ["api uses db"]


def test_both_ids_of_folded_facts_resolve(memory):
    kept = tell(memory, "api:System --uses--> db:System")
    folded = tell(memory, "gateway:System --uses--> db")
    assert memory.merge_entities(keep="api", drop="gateway").relations_folded == 1

    assert {memory.history(relation_id=id).ref_id for id in (kept, folded)} == {kept}
    memory.forget(relation_id=folded)
    assert memory.get_graph().facts == []


def test_merging_across_types_warns(memory):
    memory.remember(
        **arguments_for("api:System --had--> outage:Event", "API v1:System --had--> outage")
    )
    assert memory.merge_entities(keep="api", drop="API v1").warnings == []
    [warning] = memory.merge_entities(keep="api", drop="outage").warnings
    assert warning.startswith("outage was an Event and is now a System")
