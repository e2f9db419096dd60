import pytest

from mnemolog.commands.graph.supersede import Supersede
from mnemolog.ledger.clock import moment_at
from mnemolog.ledger.errors import Conflict, NotFound
from mnemolog.ledger.events import FactForgotten, FactSuperseded
from support.facts import arguments_for, tell, triples
from support.histories import NOW, entities, fact, functional, given, id_of, start_of

A, B, C = map(id_of, "abc")
FACTS = [
    *entities("api", "Ana", "Bob", "Cyd"),
    fact(A, "api owned_by Ana", 2020),
    fact(B, "api owned_by Bob", 2022),
]
UNDATED = fact(C, "api owned_by Cyd")


def supersede(old, new):
    return Supersede(old_relation_id=old, new_relation_id=new, reason="handover")


def superseded(old, new, year=None):
    at = start_of(year) if year else moment_at(NOW)
    return FactSuperseded(id=old, by=new, at=at, reason="handover")


def test_the_old_fact_ends_where_the_new_one_starts():
    given(*FACTS).when(supersede(A, B)).then(superseded(A, B, 2022))
    after = given(*FACTS, superseded(A, B, 2022))
    assert (after.holding("2021-12-31"), after.holding("2022-01-01")) == ({A}, {B})


def test_the_old_fact_ends_now_if_the_new_one_is_undated():
    given(*FACTS, UNDATED).when(supersede(A, C)).then(superseded(A, C))


def test_saying_it_again_changes_nothing():
    given(*FACTS, superseded(A, B, 2022)).when(supersede(A, B)).then_nothing()


def test_a_fact_does_not_supersede_itself():
    assert not given(*FACTS).when(supersede(A, A)).then_nothing().superseded


def test_a_second_successor_is_refused():
    given(*FACTS, UNDATED, superseded(A, B, 2022)).when(supersede(A, C)).then_refused(Conflict, B)


@pytest.mark.parametrize("last", [B, C])
def test_a_cycle_is_refused(last):
    chain = [superseded(A, B, 2022), superseded(B, C)][: 1 + (last == C)]
    given(*FACTS, UNDATED, *chain).when(supersede(last, A)).then_refused(Conflict, "cycle")


def test_an_unknown_or_forgotten_fact_is_refused():
    given(*FACTS).when(supersede(A, "nonsense")).then_refused(NotFound, "not the id of a fact")
    given(*FACTS, FactForgotten(id=B)).when(supersede(A, B)).then_refused(NotFound, "forgotten")


def test_it_overrides_functional_order_and_puts_the_earlier_term_back_in_line():
    corrected = [*FACTS, functional("owned_by"), superseded(B, A, 2020)]
    assert given(*corrected).holding() == given(*corrected).holding("2023-01-01") == {A}
    assert given(*corrected, fact(C, "api owned_by Cyd", 2024)).holding() == {C}


def test_a_fact_stays_ended_when_its_successor_is_forgotten_and_may_get_another():
    orphaned = given(*FACTS, UNDATED, superseded(A, B, 2022), FactForgotten(id=B))
    assert orphaned.holding() == {C}
    orphaned.when(supersede(A, C)).then(superseded(A, C))


def test_a_superseded_fact_is_shown_on_request_and_its_text_is_stale(memory):
    old = tell(memory, "api:System --uses--> Redis:System", source_text="Redis!", valid_from="2020")
    new = tell(memory, "api --uses--> Valkey:System", valid_from="2024")
    memory.supersede(old_relation_id=old, new_relation_id=new, reason="licence")

    now = memory.recall("Redis")
    assert (now.facts, now.chunks[0].stale) == ([], True)
    [asked] = memory.recall("Redis", include_superseded=True).facts
    assert (asked.id, asked.superseded, asked.superseded_by) == (old, True, new)
    then = memory.recall("Redis", valid_at="2022")
    assert (triples(then.facts), then.chunks[0].stale) == (["api uses Redis"], False)


def test_a_note_is_stale_until_it_is_revised_with_the_successor_known(memory):
    def write(text, *facts):
        return memory.remember(**arguments_for(*facts), source_text=text, note_key="owner").seq

    def stale():
        return [row.stale for row in memory.recall("pager").chunks]

    memory.declare_functional_relations(names=["owned_by"])
    write("Ana has the pager", "api:System --owned_by--> Ana:Person")
    write("Ana has the pager.")
    tell(memory, "api --owned_by--> Bob:Person")
    assert stale() == [True]
    revision = write("Bob has the pager.")
    assert stale() == [False]
    memory.undo(seq=revision)
    assert stale() == [True]
    write("Cyd has the pager.", "api --owned_by--> Cyd:Person")
    assert stale() == [False]
