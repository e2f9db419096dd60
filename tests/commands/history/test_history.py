import pytest

from mnemolog.ledger.errors import InvalidInput, NotFound
from support.cli import output_of
from support.facts import tell


def story(result):
    return [(event.action, event.text) for event in reversed(result.events)]


@pytest.fixture
def first(memory):
    """Ana's term, which Bob's then ends."""
    memory.declare_functional_relations(names=["owned_by"])
    id = tell(memory, "api:System --owned_by--> Ana:Person", valid_from="2020", evidence="a.md")
    tell(memory, "api --owned_by--> Bob:Person", valid_from="2024-03")
    return id


def test_an_entitys_history_tells_of_it_and_its_facts_even_once_forgotten(memory, first):
    tell(memory, "Bob --likes--> Ana")
    memory.forget(entity="api")
    assert story(memory.history(entity="API")) == [
        ("create", "api (System)"),
        ("assert", "api --owned_by--> Ana; from 2020; evidence a.md"),
        ("assert", "api --owned_by--> Bob; from 2024-03"),
        ("supersede", "api --owned_by--> Ana; by api --owned_by--> Bob from 2024-03"),
        ("forget", "api"),
    ]


def test_a_facts_history_is_its_own_events(memory, first):
    memory.forget(relation_id=first)
    found = memory.history(relation_id=first)
    assert (found.kind, found.ref_id) == ("relation", first)
    assert [event.action for event in found.events] == ["forget", "supersede", "assert"]
    assert {event.channel for event in found.events} == {"python"}


def test_either_name_of_a_merged_entity_gives_the_history_of_both(memory, first):
    memory.merge_entities(keep="Bob", drop="Ana")
    told = story(memory.history(entity="Ana"))
    assert told == story(memory.history(entity="Bob"))
    assert {("create", "Ana (Person)"), ("create", "Bob (Person)")} < set(told)
    assert ("merge", "Ana into Bob") in told


def test_a_notes_history_has_each_revision(memory):
    for text in ("Ship it.", "Wait."):
        memory.remember(source_text=text, note_key="plan")
    assert story(memory.history(entity="plan")) == [("create", "Ship it."), ("revise", "Wait.")]


def test_history_outlives_a_forgotten_dataset(memory, first):
    before = story(memory.history(entity="api"))
    memory.forget(whole_dataset=True)
    assert story(memory.history(entity="api")) == [*before, ("forget", "the whole dataset")]


def test_as_of_leaves_out_what_came_later(memory, first):
    before = memory.history(entity="api")
    memory.forget(entity="api")
    assert memory.history(entity="api", as_of=f"@{before.seq}") == before


def test_a_limit_keeps_the_newest_and_says_if_there_is_more(memory, first):
    events = memory.history(entity="api").events
    cut = memory.history(entity="api", limit=2)
    assert (cut.events, cut.more) == (events[:2], True)
    assert not memory.history(entity="api", limit=len(events)).more


def test_unknown_and_double_subjects_are_refused(memory, first):
    with pytest.raises(NotFound, match="no entity 'walrus'"):
        memory.history(entity="walrus")
    with pytest.raises(NotFound, match="not the id of a fact"):
        memory.history(relation_id="walrus")
    with pytest.raises(InvalidInput, match="not both"):
        memory.history(entity="api", relation_id=first)


def test_a_facts_history_has_all_that_were_folded_into_it_through_any_merges(memory):
    ids = [tell(memory, f"{name}:System --uses--> db:System") for name in ("api", "edge", "gw")]
    memory.merge_entities(keep="edge", drop="gw")
    memory.merge_entities(keep="api", drop="edge")
    assert {event.ref_id for event in memory.history(relation_id=ids[0]).events} == set(ids)


def test_an_event_of_another_day_says_when_it_occurred():
    output_of("session turn s --role user --text hello --occurred-at 2024-02-03")
    assert "user: hello  (occurred 2024-02-03)" in output_of("log")
