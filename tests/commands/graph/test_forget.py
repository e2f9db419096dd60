import pytest

from mnemolog.commands.graph.forget import Forget
from mnemolog.ledger import events
from mnemolog.ledger.errors import InvalidInput, NotFound
from support.facts import arguments_for, tell, triples
from support.histories import NEW, entities, fact, given, id_of

FACT, NOTE, SESSION = map(id_of, ("fact", "note", "session"))
KNOWN = [
    *entities("api", "Ana"),
    fact(FACT, "api owned_by Ana"),
    events.NoteWritten(id=NOTE, text="Ship it.", key="plan"),
    events.SessionStarted(id=SESSION, key="monday"),
]


@pytest.mark.parametrize(
    ("operation", "event"),
    [
        (Forget(entity="API"), events.EntityForgotten(id=id_of("api"))),
        (Forget(relation_id=FACT), events.FactForgotten(id=FACT)),
        (Forget(note=NOTE), events.NoteForgotten(id=NOTE)),
        (Forget(note=f"{NOTE}.0"), events.NoteForgotten(id=NOTE)),
        (Forget(note="plan"), events.NoteForgotten(id=NOTE)),
        (Forget(session_id="monday"), events.SessionForgotten(id=SESSION)),
        (Forget(whole_dataset=True), events.DatasetForgotten(id=NEW[0])),
    ],
)
def test_forgetting_is_one_event_and_doing_it_again_is_none(operation, event):
    assert given(*KNOWN).when(operation).then(event).deleted
    assert not given(*KNOWN, event).when(operation).then_nothing().deleted


@pytest.mark.parametrize("kind", ["entity", "relation_id", "note", "session_id"])
def test_what_was_never_known_is_refused(kind):
    given(*KNOWN).when(Forget(**{kind: "walrus"})).then_refused(NotFound, "walrus")


@pytest.mark.parametrize("operation", [Forget(), Forget(entity="api", whole_dataset=True)])
def test_it_takes_exactly_one_target(operation):
    given(*KNOWN).when(operation).then_refused(InvalidInput, "exactly one")


def test_a_hidden_note_can_be_forgotten_by_its_key():
    given(
        *entities("api"),
        events.NoteWritten(id=NOTE, text="Ship it.", key="plan", entities=(id_of("api"),)),
        events.EntityForgotten(id=id_of("api")),
    ).when(Forget(note="plan")).then(events.NoteForgotten(id=NOTE))


@pytest.fixture
def told(memory):
    """A turn, and two facts drawn from one text."""
    memory.session_add_turn(session_id="monday", role="user", text="Ana has the api")
    facts = arguments_for("api:System --owned_by--> Ana:Person", "api --uses--> db:System")
    return memory.remember(**facts, source_text="Ana runs the api, on the db.")


def test_a_fact_takes_its_text_along_and_leaves_its_siblings(memory, told):
    memory.forget(relation_id=told.relations[0].id)
    found = memory.recall("api", include_superseded=True)
    assert (triples(found.facts), found.chunks) == (["api uses db"], [])


def test_an_entity_takes_its_facts_aliases_and_text_along_and_leaves_turns(memory, told):
    memory.remember(entities=[{"name": "Annie", "type": "Person"}])
    memory.merge_entities(keep="Ana", drop="Annie")
    assert memory.forget(entity="Ana").relations_deleted == 1

    found = memory.recall("Ana Annie", include_superseded=True)
    assert (found.entities, found.facts, found.chunks) == ([], [], [])
    assert len(found.session_turns) == 1


def test_a_name_used_again_starts_afresh(memory, told):
    memory.forget(entity="Ana")
    tell(memory, "Ana:Person --likes--> db")
    assert triples(memory.get_graph().facts) == ["api uses db", "Ana likes db"]


def test_a_note_leaves_the_facts_drawn_from_it(memory, told):
    memory.forget(note=told.note_id)
    found = memory.recall("api")
    assert (len(found.facts), found.chunks) == (2, [])


def test_turns_go_with_their_session_and_stay_gone_if_its_name_is_used_again(memory, told):
    memory.forget(session_id="monday")
    memory.session_add_turn(session_id="monday", role="user", text="the api is up")
    assert [turn.text for turn in memory.recall("api").session_turns] == ["the api is up"]


def test_a_dataset_is_forgotten_by_one_event_and_its_past_is_kept(memory, told):
    before = memory.recall("api")
    assert memory.forget(whole_dataset=True).seq == told.seq + 1

    now = memory.recall("api")
    assert (now.entities, now.facts, now.chunks, now.session_turns) == ([], [], [], [])
    then = memory.recall("api", as_of=f"@{told.seq}")
    assert (triples(then.facts), len(then.chunks)) == (triples(before.facts), 1)
    assert memory.verify().ok
