"""The clock is set back, or far ahead and then put right."""

import random

import pytest

from mnemolog.commands.runtime.call import Call
from support.clock import at
from support.facts import tell, triples
from support.hints import hints
from support.ledgers import records_of, workspace_of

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


@pytest.mark.parametrize("days", [0.1, 2, 120, 4_000])
def test_one_write_under_a_fast_clock_does_not_move_now(billing, clock, days):
    hand_to(billing, "Eve", valid_from="2026-06-20T13:00Z")
    clock.advance(days=days)
    tell(billing, "billing --calls--> mail:System", confidence=0.8)
    clock.set("2026-06-20T12:01")
    for _ in range(2):  # before the next write, and after it
        assert owners(billing) == ["Ada"]
        assert "billing calls mail" in triples(billing.get_graph().facts)
        assert "Eve" not in str(hints(Call(workspace_of(billing)), "who owns billing now?"))
        billing.remember(source_text="the clock is right again")
    clock.advance(days=30)
    faded = {row.target: row.decayed_confidence for row in billing.get_graph().facts}
    assert faded["mail"] == pytest.approx(0.4, abs=0.001)
    assert_in_order(billing)


def test_a_fast_first_write_does_not_move_now(memory, clock):
    clock.advance(days=120)
    tell(memory, "billing:System --owned_by--> Eve:Person", valid_from="2026-08")
    clock.set(TODAY)
    tell(memory, "billing --owned_by--> Ada:Person", valid_from="yesterday")
    assert owners(memory) == ["Ada"]
    assert memory.get_graph().facts[0].valid_from == "2026-06-19"


@pytest.mark.parametrize("details", [{}, {"valid_from": "today"}, {"valid_from": "yesterday"}])
def test_what_a_fast_clock_wrote_holds_until_something_later_is_said(billing, clock, details):
    clock.set(AHEAD)
    hand_to(billing, "Bo")
    clock.set(TODAY)
    assert owners(billing) == ["Bo"]
    hand_to(billing, "Cy", **details)
    assert owners(billing) == ["Cy"]
    clock.set("2040-01-01")
    assert owners(billing) == ["Cy"]
    assert_in_order(billing)


def test_a_supersession_under_a_fast_clock_is_in_force(billing, clock):
    old, new = (tell(billing, f"billing --calls--> {name}:System") for name in ("old", "new"))
    clock.set(AHEAD)
    billing.supersede(old_relation_id=old, new_relation_id=new, reason="moved")
    clock.set("2026-06-21")
    assert "billing calls old" not in triples(billing.get_graph().facts)


def test_a_write_under_a_fast_clock_can_be_undone_after_others(billing, clock):
    clock.set(AHEAD)
    hand_to(billing, "Bo")
    fast = billing.get_graph().seq
    clock.set(TODAY)
    billing.remember(source_text="one")
    billing.undo(seq=fast)
    assert owners(billing) == ["Ada"]
    assert_in_order(billing)


def test_a_clock_that_lies_before_a_history_dates_no_write(billing, clock):
    hand_to(billing, "Bo", valid_from="2026-06-18")
    clock.set("2025-01-01")
    hand_to(billing, "Cy")
    clock.set("2026-06-21")
    assert owners(billing) == ["Cy"]


def test_whatever_the_clock_does_each_write_is_read_at_once(billing, clock, long):
    chance = random.Random(3)
    for number in range(1_000 if long else 40):
        clock.now = at(TODAY)
        clock.advance(days=chance.choice([0.001, 1, 40, 4_000]) * chance.uniform(-1, 1))
        tell(billing, f"billing --calls--> s{number}:System")
        assert f"billing calls s{number}" in triples(billing.get_graph().facts)
    assert_in_order(billing)
