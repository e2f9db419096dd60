"""The clock is set back, or far ahead and then put right."""

import random

import pytest

from support.clock import at
from support.facts import tell, triples
from support.ledgers import records_of

TODAY, AHEAD = "2026-06-20T12:00:00", "2036-06-20T12:00:00"


def owners(memory, **clocks):
    return [row.target for row in memory.get_graph(**clocks).facts if row.relation == "owned_by"]


def hand_to(memory, owner, **details):
    tell(memory, f"billing:System --owned_by--> {owner}:Person", **details)


def assert_in_order(memory):
    times = [record.recorded_at for record in records_of(memory)]
    assert times == sorted(times) and memory.verify().ok
    assert memory.replay().facts == memory.get_graph().facts


@pytest.fixture
def billing(memory, clock):
    """Since the 15th of June, 2026."""
    memory.declare_functional_relations(names=["owned_by"])
    hand_to(memory, "Ada")
    tell(memory, "billing --uses--> mysql:Technology", valid_to="2027", confidence=0.8)
    clock.set(TODAY)
    return memory


@pytest.fixture
def leapt(billing, clock):
    clock.set(AHEAD)
    billing.remember(source_text="written in a wrong year")
    clock.set(TODAY)
    return billing


@pytest.mark.parametrize("back", ["2026-06-20T11:59:59", "2026-06-17", "2025-06-20", "1970-01-02"])
def test_with_the_clock_set_back_a_write_is_read_at_once_and_wins(billing, clock, back):
    hand_to(billing, "Bo")
    seq = billing.get_graph().seq
    clock.set(back)
    assert owners(billing) == ["Bo"]
    for owner in ("Cy", "Ada"):
        hand_to(billing, owner)
        assert owners(billing) == [owner]
        assert f"billing owned_by {owner}" in triples(billing.recall("who owns billing").facts)
    clock.set("2026-06-21")
    assert owners(billing) == ["Ada"]
    assert owners(billing, as_of=f"@{seq}") == ["Bo"]
    assert billing.get_graph(as_of="2026-06-14").seq == 0
    assert_in_order(billing)


def test_a_long_history_after_a_long_rest_is_not_taken_for_a_leap(billing, clock):
    for day, owner in (("2028-01-01", "Bo"), ("2028-02-01", "Cy")):
        clock.set(day)
        hand_to(billing, owner)
    clock.set("2027-02-01")
    assert owners(billing) == ["Cy"]


def test_a_leap_neither_ages_nor_ends_what_is_known(leapt):
    [fact] = [row for row in leapt.get_graph().facts if row.relation == "uses"]
    assert fact.decayed_confidence == pytest.approx(0.8 * 0.5 ** (5 / 30), abs=0.001)
    assert leapt.recall("wrong year").chunks


def test_writes_after_a_leap_have_the_right_date_and_their_order(leapt, clock):
    hand_to(leapt, "Bo")
    clock.advance(seconds=-5)
    hand_to(leapt, "Cy")
    assert owners(leapt) == ["Cy"]
    clock.advance(days=3)
    hand_to(leapt, "Di", valid_from="2026-06-22")
    assert owners(leapt) == ["Di"]
    assert owners(leapt, valid_at="2026-06-21") == ["Cy"]
    leapt.session_add_turn(session_id="s", role="user", text="hello")
    assert leapt.recall("hello").session_turns[0].occurred_at.startswith("2026-06-23")
    assert_in_order(leapt)


def test_as_of_tells_the_days_after_a_leap_apart(leapt, clock):
    seqs = {}
    for owner in ("Bo", "Cy", "Di"):
        clock.advance(days=1)
        hand_to(leapt, owner)
        seqs[owner] = leapt.get_graph().seq
    assert owners(leapt, as_of="yesterday") == ["Cy"]
    for day, owner in (("19", "Ada"), ("20", "Ada"), ("21", "Bo"), ("23", "Di")):
        assert owners(leapt, as_of=f"2026-06-{day}") == [owner]
    for owner, seq in seqs.items():
        facts = triples(leapt.get_graph(as_of=f"@{seq}").facts)
        assert facts == ["billing uses mysql", f"billing owned_by {owner}"]


def test_the_next_write_names_the_leap_and_undo_mends_it(billing, clock):
    first = billing.get_graph().seq + 1
    clock.set(AHEAD)
    hand_to(billing, "Bo")
    assert owners(billing) == ["Bo"]
    last = billing.get_graph().seq
    clock.set(TODAY)

    [warning] = billing.remember(source_text="one").warnings
    assert f"@{first} to @{last} were written with the clock at 2036-06-20" in warning
    assert billing.remember(source_text="two").warnings == []
    billing.undo(seq=last)
    hand_to(billing, "Bo")
    assert owners(billing) == ["Bo"]
    assert_in_order(billing)


def test_whatever_the_clock_does_each_write_is_read_at_once(billing, clock, long):
    chance = random.Random(3)
    for number in range(1_000 if long else 40):
        clock.now = at(TODAY)
        clock.advance(days=chance.choice([0.001, 1, 40, 4_000]) * chance.uniform(-1, 1))
        tell(billing, f"billing --calls--> s{number}:System")
        assert f"billing calls s{number}" in triples(billing.get_graph().facts)
    assert_in_order(billing)
