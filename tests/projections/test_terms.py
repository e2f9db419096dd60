"""Which term of a relation holds when."""

from itertools import permutations

import pytest

from mnemolog.commands.graph.ontology.functional import DeclareFunctionalRelations
from mnemolog.commands.graph.remember import RelationInput, Remember
from mnemolog.ledger.events import FactForgotten, FactSucceeded, RelationDeclared
from support.facts import tell, triples
from support.histories import NEW, entities, fact, functional, given, id_of, start_of

KNOWN = entities("api", "db", "Ana", "Bob", "Cyd")
RULED = [*KNOWN, functional("owned_by")]
A, B, C = map(id_of, "abc")
ANA = fact(A, "api owned_by Ana", 2020)
BOB = fact(B, "api owned_by Bob", 2022)
CYD = fact(C, "api owned_by Cyd", 2024)


def handing_to(name, valid_from):
    return Remember(relations=[RelationInput("api", "owned_by", name, valid_from=valid_from)])


def test_nothing_supersedes_by_itself_unless_the_relation_is_functional():
    assert given(*KNOWN, ANA, BOB).holding() == {A, B}


@pytest.mark.parametrize("learned", list(permutations([ANA, BOB, CYD])))
def test_terms_follow_their_dates_in_whatever_order_they_were_learned(learned):
    history = given(*RULED, *learned)
    instants = ["2019-12-31", "2021-12-31T23:59:59.999999", "2022-01-01", "2024-01-01"]
    assert [history.holding(instant) for instant in instants] == [set(), {A}, {B}, {C}]


def test_a_tie_goes_to_the_term_learned_later():
    rival = fact(B, "api owned_by Bob", 2020)
    assert given(*RULED, ANA, rival).holding() == {B}
    assert given(*RULED, rival, ANA).holding() == {A}


def test_an_undated_term_starts_when_it_was_learned():
    history = given(*RULED, fact(B, "api owned_by Bob"), ANA)
    assert (history.holding("2026-06-14"), history.holding()) == ({A}, {B})


def test_the_declared_side_decides_which_terms_are_rivals():
    facts = ANA, BOB, fact(C, "db owned_by Bob", 2024)
    assert given(*KNOWN, functional("owned_by", "source"), *facts).holding() == {B, C}
    assert given(*KNOWN, functional("owned_by", "target"), *facts).holding() == {A, C}


def test_a_term_ends_at_its_own_end_or_its_successors_start_whichever_is_earlier():
    assert (
        given(*RULED, fact(A, "api owned_by Ana", 2020, 2020), BOB).holding("2021-01-01") == set()
    )
    assert given(*RULED, fact(A, "api owned_by Ana", 2020, 2030), BOB).holding() == {B}


def test_a_term_does_not_resume_when_its_successor_expires():
    assert given(*RULED, ANA, fact(B, "api owned_by Bob", 2022, 2023)).holding() == set()


def test_a_term_with_only_a_past_end_ends_no_other_and_has_no_known_start():
    history = given(*RULED, ANA, fact(B, "api owned_by Bob", until=2018))
    assert (history.holding(), history.holding("1990-01-01")) == ({A}, {B})


def test_forgetting_a_middle_term_extends_the_one_before():
    assert given(*RULED, ANA, BOB, CYD, FactForgotten(id=B)).holding("2023-01-01") == {A}


def test_a_backdated_term_is_recorded_as_both_successor_and_succeeded():
    given(*RULED, ANA, CYD).when(handing_to("Bob", "2022")).then(
        fact(NEW[0], "api owned_by Bob", 2022),
        FactSucceeded(id=A, by=NEW[0], at=start_of(2022)),
        FactSucceeded(id=NEW[0], by=C, at=start_of(2024)),
    )


def test_a_successor_dated_2031_retires_nobody_today():
    heir = fact(NEW[0], "api owned_by Bob", 2031)
    result = (
        given(*RULED, ANA)
        .when(handing_to("Bob", "2031"))
        .then(heir, FactSucceeded(id=A, by=heir.id, at=start_of(2031)))
    )
    assert result.superseded == []
    assert given(*RULED, ANA, heir).holding() == {A}
    assert given(*RULED, ANA, heir).holding("2031-01-01") == {heir.id}


def test_declaring_applies_to_facts_already_stored():
    given(*KNOWN, ANA, BOB).when(DeclareFunctionalRelations(names=["owned_by"])).then(
        RelationDeclared(id=NEW[0], name="owned_by", per="source"),
        FactSucceeded(id=A, by=B, at=start_of(2022)),
    )


def test_declaring_again_changes_nothing():
    given(*RULED, ANA, BOB).when(DeclareFunctionalRelations(names=["owned_by"])).then_nothing()


@pytest.mark.parametrize("valid_from", [None, "2026-06-15"])
def test_an_owner_who_leaves_and_comes_back_on_one_day_has_two_facts(memory, valid_from):
    memory.declare_functional_relations(names=["owned_by"])
    first, _, second = (
        tell(memory, f"api:System --owned_by--> {name}:Person", valid_from=valid_from)
        for name in ("Ana", "Bob", "Ana")
    )
    assert first != second
    assert [row.id for row in memory.get_graph().facts] == [second]


def test_recall_returns_only_what_holds_now(memory):
    memory.declare_functional_relations(names=["owned_by"])
    for name, year in [("Ana", "2020"), ("Bob", "2022"), ("Cyd", "2031")]:
        tell(memory, f"api:System --owned_by--> {name}:Person", valid_from=year)
    tell(memory, "api --uses--> db:System", valid_to="2025")

    assert triples(memory.recall("api").facts) == ["api owned_by Bob"]
    every = memory.recall("api", include_superseded=True).facts
    assert {row.target: (row.status, row.valid_to, row.held_until) for row in every} == {
        "Ana": ("superseded", None, "2021"),
        "Bob": ("current", None, "2030"),
        "Cyd": ("future", None, None),
        "db": ("expired", "2025", "2025"),
    }


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2025", "2024"),
        ("2025-01", "2024-12"),
        ("2025-W02", "2025-W01"),
        ("2024-03-01", "2024-02-29"),
        ("2025-06-03T14:30Z", "2025-06-03T14:29Z"),
        ("2025-06-03T14:30:05Z", "2025-06-03T14:30:05Z"),
    ],
)
def test_held_until_reads_as_a_valid_to_would(memory, start, end):
    memory.declare_functional_relations(names=["owned_by"])
    tell(memory, "x:System --owned_by--> Ana:Person", valid_from="2020")
    tell(memory, "x --owned_by--> Bob:Person", valid_from=start)
    tell(memory, "y:System --owned_by--> Ana", valid_from="2020", valid_to=end)
    assert [row.held_until for row in memory.get_graph(valid_at="2021").facts] == [end, end]
