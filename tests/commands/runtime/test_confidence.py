"""Confidence fades from a fact's last statement. It orders results, and hides none."""

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import InvalidInput
from support.facts import tell

FACT = "api:System --uses--> redis:Technology"


def confidences(memory, **question):
    [row] = memory.get_graph(**question).facts
    return row.confidence, row.decayed_confidence


@pytest.mark.parametrize(
    ("stated", "days", "left"),
    [
        (0.8, 0, 0.8),
        (0.8, 30, 0.4),
        (0.8, 60, 0.2),
        (0.8, 900, 0.1),
        (0.05, 900, 0.05),
        (0, 9, 0),
        (None, 900, None),
    ],
)
def test_it_halves_each_month_down_to_the_floor(memory, clock, stated, days, left):
    tell(memory, FACT, confidence=stated)
    clock.advance(days=days)
    assert confidences(memory) == (stated, left)


def test_restating_renews_it_and_undoing_that_does_not(memory, clock):
    tell(memory, FACT, confidence=0.8)
    clock.advance(days=30)
    tell(memory, FACT)
    assert confidences(memory) == (0.8, 0.8)
    memory.undo(seq=memory.get_graph().seq)
    assert confidences(memory) == (0.8, 0.4)


def test_a_fold_keeps_the_later_statement(memory, clock):
    tell(memory, FACT, confidence=0.8)
    clock.advance(days=30)
    tell(memory, "api --uses--> cache:Technology")
    clock.advance(days=30)
    memory.merge_entities(keep="redis", drop="cache")
    assert confidences(memory) == (0.8, 0.4)


def test_the_past_is_read_as_it_was_then(memory, clock):
    tell(memory, FACT, confidence=0.8)
    clock.advance(days=900)
    assert confidences(memory, as_of="2026-07-15T12:00:00") == (0.8, 0.4)
    assert memory.diff(start="@2").changed == []


def test_the_half_life_and_the_floor_can_be_set(memory, clock, monkeypatch):
    tell(memory, FACT, confidence=0.8)
    clock.advance(days=10)
    monkeypatch.setenv("MNEMOLOG_HALF_LIFE_DAYS", "5")
    assert confidences(Memory(clock=clock)) == (0.8, 0.2)
    monkeypatch.setenv("MNEMOLOG_CONFIDENCE_FLOOR", "0.3")
    assert confidences(Memory(clock=clock)) == (0.8, 0.3)
    assert confidences(Memory(clock=clock, half_life_days=10)) == (0.8, 0.4)


@pytest.mark.parametrize("variable", ["MNEMOLOG_HALF_LIFE_DAYS", "MNEMOLOG_CONFIDENCE_FLOOR"])
@pytest.mark.parametrize("value", ["soon", "-1", "nan"])
def test_a_bad_setting_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidInput, match=variable):
        Memory()


@pytest.mark.parametrize("field", ["confidence", "strength"])
def test_a_share_lies_between_0_and_1(memory, field):
    with pytest.raises(InvalidInput, match=field):
        tell(memory, FACT, **{field: 1.5})


@pytest.mark.parametrize("field", ["confidence", "strength"])
@pytest.mark.parametrize("doubted", ["blue", "gold"])
def test_doubt_orders_facts_that_match_alike_and_hides_none(memory, clock, field, doubted):
    for name in ("blue", "gold"):
        tell(
            memory, f"api:System --uses--> {name}:System", **({field: 0} if name == doubted else {})
        )
    clock.advance(days=9000)
    _, last = memory.recall("api").facts
    assert last.target == doubted


def test_a_restatement_replaces_only_what_it_gives(memory):
    tell(memory, FACT, confidence=0.8, strength=0.3, metadata={"port": 6379})
    tell(memory, FACT, strength=0.6)
    [row] = memory.get_graph().facts
    assert (row.confidence, row.strength, row.metadata) == (0.8, 0.6, {"port": 6379})
