"""Marking two facts as in conflict, and what closes that."""

import pytest

from mnemolog.commands.upkeep.contradictions import MarkContradiction
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound
from mnemolog.ledger.events import ContradictionMarked, FactAsserted
from support.facts import tell
from support.histories import NEW, entities, fact, given, id_of

A, B, C, OLD, MARK = map(id_of, ("a", "b", "c", "old", "mark"))
KNOWN = [
    *entities("api", "web", "Ana", "Bo"),
    fact(A, "api owned_by Ana"),
    fact(B, "api owned_by Bo"),
    fact(C, "web owned_by Bo"),
    fact(OLD, "web owned_by Ana", 2019, 2020),
]


def mark(first, second, reason="why", **more):
    return MarkContradiction(
        first_relation_id=first, second_relation_id=second, reason=reason, **more
    )


def marked(id, first, second, reason="why", confidence=0.8):
    return ContradictionMarked(
        id=id, first=first, second=second, reason=reason, confidence=confidence
    )


@pytest.mark.parametrize(("asked", "stored"), [(0.3, 0.3), (7, 1.0), (-1, 0.0)])
def test_confidence_is_kept_between_zero_and_one(asked, stored):
    given(*KNOWN).when(mark(A, B, confidence=asked)).then(marked(NEW[0], A, B, confidence=stored))


def test_a_pair_has_one_record_in_either_order():
    history = given(*KNOWN, marked(MARK, A, B))
    assert history.when(mark(B, A)).then_nothing().contradiction_id == MARK
    history.when(mark(B, A, "because")).then(marked(MARK, A, B, "because"))


def test_two_subjects_are_joined_by_a_fact():
    link = FactAsserted(
        id=NEW[1],
        source=id_of("api"),
        relation="contradicts",
        target=id_of("web"),
        evidence=(f"contradiction:{NEW[0]}",),
    )
    result = given(*KNOWN).when(mark(A, C)).then(marked(NEW[0], A, C), link)
    assert result.contradicts_edge == NEW[1]


@pytest.mark.parametrize(
    ("operation", "error", "saying"),
    [
        (mark(A, A), InvalidInput, "itself"),
        (mark(A, B, " "), InvalidInput, "needs a reason"),
        (mark(A, "F1"), NotFound, "not the id of a fact"),
        (mark(C, OLD), Conflict, "expired already"),
    ],
)
def test_refusals(operation, error, saying):
    given(*KNOWN).when(operation).then_refused(error, saying)


@pytest.fixture
def pair(memory):
    ana = tell(memory, "api:System --owned_by--> Ana:Person", valid_to="2026")
    bo = tell(memory, "api --owned_by--> Bo:Person")
    tell(memory, "api --written_in--> Go:Technology")
    memory.mark_contradiction(first_relation_id=ana, second_relation_id=bo, reason="One owner.")
    return ana, bo


def contested(memory, **clocks):
    facts = memory.recall(query="api", include_superseded=True, **clocks).facts
    return {row.id for row in facts if row.contested}


def test_both_sides_are_contested_from_then_on(memory, pair):
    assert contested(memory) == set(pair)
    assert contested(memory, as_of=f"@{memory.maintain().seq - 1}") == set()


def test_with_no_arguments_only_open_contradictions_are_listed(memory, pair):
    work = memory.contradiction_candidates()
    assert (work.facts, work.hotspots, work.already_flagged) == ([], [], [])
    assert [(r.first_relation_id, r.second_relation_id) for r in work.open_contradictions] == [pair]
    assert memory.maintain().open_contradictions == work.open_contradictions


def test_candidates_are_the_facts_around_an_entity_or_a_fact(memory, pair):
    by_name = memory.contradiction_candidates(entity_names=["Ana"])
    assert [row.object for row in by_name.facts] == ["Ana"]
    assert [row.reason for row in by_name.already_flagged] == ["One owner."]
    by_id = memory.contradiction_candidates(relation_ids=[pair[0]])
    assert {row.object for row in by_id.facts} == {"Ana", "Bo", "Go"}
    with pytest.raises(NotFound, match="no entity"):
        memory.contradiction_candidates(entity_names=["nobody"])


@pytest.mark.parametrize(
    "how", ["supersede", "forget fact", "forget entity", "declare", "expire", "dismiss", "undo"]
)
def test_each_way_to_close_one(memory, clock, pair, how):
    ana, bo = pair
    work = memory.maintain()
    key = work.open_contradictions[0].key
    {
        "supersede": lambda: memory.supersede(old_relation_id=ana, new_relation_id=bo, reason="x"),
        "forget fact": lambda: memory.forget(relation_id=ana),
        "forget entity": lambda: memory.forget(entity="Ana"),
        "declare": lambda: memory.declare_functional_relations(names=["owned_by"]),
        "expire": lambda: clock.set("2027-02-01"),
        "dismiss": lambda: memory.dismiss_candidate(key=key, reason="They share it."),
        "undo": lambda: memory.undo(seq=work.seq),
    }[how]()
    assert contested(memory) == set()
    work = memory.contradiction_candidates(entity_names=["api"])
    assert work.open_contradictions == work.already_flagged == []


def test_a_dismissed_pair_can_be_marked_again(memory, pair):
    memory.dismiss_candidate(key=memory.maintain().open_contradictions[0].key, reason="Shared.")
    memory.mark_contradiction(first_relation_id=pair[0], second_relation_id=pair[1], reason="No.")
    assert contested(memory) == set(pair)
