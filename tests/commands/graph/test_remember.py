import pytest

from mnemolog.commands.graph.remember import EntityInput, RelationInput, Remember
from mnemolog.ledger.clock import DAY
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound
from mnemolog.ledger.events import (
    EntityCreated,
    EntityMentioned,
    FactReinforced,
    NoteRevised,
    NoteWritten,
)
from support.facts import tell, triples
from support.histories import NEW, end_of, entities, fact, given, id_of

KNOWN = entities("api", "Ana")
API, FACT, NOTE = map(id_of, ("api", "fact", "note"))
OWNED = "api owned_by Ana"


def naming(name, type=None, description="", **options):
    return Remember(entities=[EntityInput(name, type, description)], **options)


def stating(triple, **details):
    return Remember(relations=[RelationInput(*triple.split(), **details)])


def test_a_new_name_makes_an_entity():
    given().when(naming(" Auth  Service ", "system")).then(
        EntityCreated(id=NEW[0], name="Auth Service", type="System")
    )


@pytest.mark.parametrize(
    "spelling", ["big straße", "BIG STRASSE", " big   straße", "ｂｉｇ straße"]
)
def test_a_name_is_found_whatever_its_case_width_and_spacing(spelling):
    known = EntityCreated(id=API, name="Big Straße", type="Place")
    given(known).when(naming(spelling)).then(EntityMentioned(id=API))


def test_punctuation_tells_names_apart():
    given(*entities("C++")).when(naming("C#", "Concept")).then(
        EntityCreated(id=NEW[0], name="C#", type="Concept")
    )


def test_among_case_variants_only_the_exact_spelling_will_do():
    variants = given(*entities("api", "API"))
    variants.when(naming("api")).then(EntityMentioned(id=API))
    variants.when(naming("Api")).then_refused(Conflict, "exact spelling")


def test_a_description_replaces_the_old_one_unless_it_is_empty():
    described = given(EntityCreated(id=API, name="api", type="System", description="old"))
    described.when(naming("api", description="new")).then(
        EntityMentioned(id=API, description="new")
    )
    described.when(naming("api", description=" ")).then(EntityMentioned(id=API))


def test_another_type_is_taken_only_with_retype(memory):
    memory.remember(entities=[{"name": "api", "type": "System"}])
    again = [{"name": "api", "type": "Product"}]

    kept = memory.remember(entities=again)
    assert kept.entities[0].type == "System"
    assert "retype" in kept.warnings[0]

    changed = memory.remember(entities=again, retype=True)
    assert (changed.entities[0].type, changed.warnings) == ("Product", [])


def test_a_repeat_appends_nothing_within_a_day_and_reinforces_after():
    told = given(*KNOWN, fact(FACT, OWNED, evidence=("a.py",)))
    told.when(stating(OWNED, evidence="a.py"), after=DAY // 2).then_nothing()
    told.when(stating(OWNED, evidence="a.py"), after=DAY).then(FactReinforced(id=FACT))


def test_a_retried_call_appends_nothing(memory):
    def call():
        tell(memory, "api:System --uses--> db:System", source_text="It does.", evidence="a.py")
        return memory.get_graph().seq

    assert call() == call()


@pytest.mark.parametrize("valid_from", [None, "2024", "2024-01-01"])
def test_the_same_start_or_none_reinforces(valid_from):
    given(*KNOWN, fact(FACT, OWNED, 2024)).when(
        stating(OWNED, valid_from=valid_from, evidence="b.py")
    ).then(FactReinforced(id=FACT, evidence=("b.py",)))


def test_a_start_after_the_known_end_makes_another_fact():
    given(*KNOWN, fact(FACT, OWNED, 2022, 2023)).when(stating(OWNED, valid_from="2025")).then(
        fact(NEW[0], OWNED, 2025)
    )


def test_an_undated_statement_does_not_revive_a_fact_that_has_ended():
    given(*KNOWN, fact(FACT, OWNED, 2020, 2021)).when(stating(OWNED)).then(fact(NEW[0], OWNED))


def test_an_end_date_closes_the_fact_that_holds():
    given(*KNOWN, fact(FACT, OWNED, 2024)).when(stating(OWNED, valid_to="2025")).then(
        FactReinforced(id=FACT, valid_to=end_of(2025))
    )


def test_an_end_before_the_known_start_is_about_another_term():
    given(*KNOWN, fact(FACT, OWNED, 2024)).when(stating(OWNED, valid_to="2020")).then(
        fact(NEW[0], OWNED, until=2020)
    )


def test_evidence_is_the_latest_and_all_evidence_lists_each_once(memory):
    for evidence in ("a.py", "b.py", "a.py"):
        tell(memory, "api:System --uses--> db:System", evidence=evidence)
    [row] = memory.get_graph().facts
    assert (row.evidence, row.all_evidence) == ("a.py", ["b.py", "a.py"])


def test_a_note_is_known_by_its_key_or_else_its_text():
    written = given(NoteWritten(id=NOTE, text="Ship it.", key="plan"))
    written.when(Remember(source_text="Ship it.")).then_nothing()
    written.when(Remember(source_text="Wait.", note_key="plan")).then(
        NoteRevised(id=NOTE, text="Wait.")
    )
    written.when(Remember(source_text="Wait.")).then(NoteWritten(id=NEW[0], text="Wait."))


def test_of_two_notes_with_one_text_the_last_to_be_given_it_is_meant():
    given(
        NoteWritten(id=NOTE, text="Ship it.", key="plan"),
        NoteWritten(id=id_of("other"), text="Wait."),
        NoteRevised(id=NOTE, text="Wait."),
    ).when(Remember(source_text="Wait.", source="chat")).then(NoteRevised(id=NOTE, source="chat"))


def test_a_note_keeps_its_details_and_can_be_an_endpoint(memory):
    memory.remember(source_text="Ship Friday.", note_key="plan", summary="When", metadata={"n": 1})
    tell(memory, "plan --concerns--> api:System")

    [chunk] = memory.recall("Friday").chunks
    assert (chunk.key, chunk.summary, chunk.metadata) == ("plan", "When", {"n": 1})
    assert triples(memory.get_graph().facts) == ["plan concerns api"]


def test_a_long_note_is_found_by_the_chunk_that_has_the_word(memory):
    stored = memory.remember(source_text="Nothing happened. " * 100 + "Then a walrus came.")
    [chunk] = memory.recall("walrus").chunks
    assert (stored.chunks_stored, chunk.id) == (2, f"{stored.note_id}.1")


@pytest.mark.parametrize(
    ("operation", "error", "saying"),
    [
        (Remember(), InvalidInput, "nothing to remember"),
        (Remember(note_key="plan"), InvalidInput, "add source_text"),
        (naming("db"), InvalidInput, "needs a type"),
        (naming("db", "Sistem"), InvalidInput, "not an entity type"),
        (naming(" ", "System"), InvalidInput, "blank"),
        (stating("api ownedBy Ana"), InvalidInput, "write 'owned_by'"),
        (stating("api uses API"), InvalidInput, "both ends"),
        (stating("api uses db"), NotFound, "give it a type"),
        (stating(OWNED, valid_from="2025", valid_to="2024"), InvalidInput, "not after"),
        (stating(OWNED, valid_from="soonish"), InvalidInput, "not a time"),
    ],
)
def test_bad_statements_are_refused(operation, error, saying):
    given(*KNOWN).when(operation).then_refused(error, saying)


def test_a_refusal_late_in_a_call_stores_none_of_it(memory):
    tell(memory, "api:System --uses--> db:System")
    before = memory.get_graph()
    with pytest.raises(InvalidInput):
        tell(memory, "web:System --uses--> api", source_text="Hm.", valid_from="03/06/2025")
    assert memory.get_graph() == before


def test_a_new_text_drops_the_summary_of_the_old_one(memory):
    memory.remember(source_text="We ship on Tuesdays.", summary="Tuesday", note_key="day")
    revised = memory.remember(source_text="We ship on Thursdays.", note_key="day")
    found = memory.recall("ship", mode="summaries")
    assert (found.summaries, [row.summary for row in found.chunks]) == ([], [None])
    assert memory.recall("Tuesday").chunks == []
    memory.undo(seq=revised.seq)
    assert memory.recall("ship").chunks[0].summary == "Tuesday"


def test_a_summary_alone_keeps_the_text_of_the_note_that_it_names(memory):
    memory.remember(source_text="We ship on Tuesdays.", note_key="day")
    memory.remember(summary="Release day", note_key="day")
    [row] = memory.recall("release").chunks
    assert (row.summary, row.text) == ("Release day", "We ship on Tuesdays.")


def test_a_note_that_is_only_a_summary_is_revised_by_another(memory):
    memory.remember(summary="Ship on Tuesdays", note_key="day")
    memory.remember(summary="Ship on Thursdays", note_key="day")
    assert [row.text for row in memory.recall("ship").chunks] == ["Ship on Thursdays"]
