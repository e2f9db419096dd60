"""`list_memories` lists every kind of memory."""

import pytest

from support.facts import tell


@pytest.fixture
def stocked(memory):
    tell(memory, "billing:System --owned_by--> Ines:Person", description="since the ledger move")
    memory.remember(source_text="The ledger closes on Fridays.", on_file=["*.sql"])
    memory.remember(entities=[{"name": "billing", "observations": ["Its ledger is slow."]}])
    memory.session_set_context(session_id="s", section="rules", content="Never edit the ledger.")
    lesson = {"title": "Locks", "text": "Lock the ledger first.", "applies_to": ["billing"]}
    memory.publish_lessons(lessons=[lesson])
    return memory


def test_each_kind_is_listed_once_and_found_by_words_and_id(stocked):
    listed = stocked.list_memories().memories
    assert [row.kind for row in listed] == ["lesson", "rule", "observation", "note", "fact"]
    assert listed[3].cues == ["on file *.sql"]
    assert listed[4].title == "billing --owned_by--> Ines"
    for row in listed:
        assert stocked.list_memories(kind=row.kind).memories == [row]
        assert stocked.list_memories(kind=row.kind, query="ledgers").memories == [row]
        assert stocked.list_memories(id=row.id).memories == [row]
    assert stocked.list_memories(query="ledger friday").memories == [listed[3]]
    assert stocked.list_memories(by="agent").memories == []
    stocked.forget(note=listed[3].id)
    assert stocked.list_memories(query="friday").memories == []


@pytest.mark.parametrize("query", ["", "ledger"])
def test_pages_add_up_to_the_whole(stocked, query):
    first = stocked.list_memories(query=query, limit=3)
    rest = stocked.list_memories(query=query, limit=3, offset=first.next_offset)
    assert rest.next_offset is None
    assert first.memories + rest.memories == stocked.list_memories(query=query).memories
