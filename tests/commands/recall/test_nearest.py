"""Recall's weak rows, a path as the query, and the situations in which a memory applies."""

from pathlib import Path

import pytest

from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.runtime.call import Call
from mnemolog.ledger.errors import InvalidInput
from support.cli import output_of
from support.facts import tell
from support.hints import hints


@pytest.fixture
def shop(semantic_memory):
    memory = semantic_memory
    tell(memory, "billing:System --stores_data_in--> Postgres:Technology")
    memory.forget(relation_id=tell(memory, "billing --uses--> MongoDB:Technology"))
    memory.remember(source_text="Invoices are emailed overnight. " + "That is all. " * 60)
    return memory


def test_weak_rows_stand_apart_and_only_when_little_was_found(shop):
    result = shop.recall("which volcano charges a fee")
    assert result.facts == result.chunks == []
    assert result.nearest and all(len(row.text) < 300 for row in result.nearest)
    assert "MongoDB" not in str(result) and "weak" in output_of(
        "recall which volcano charges a fee"
    )
    for query in ("billing stores data in Postgres", "xqzvk wjpfh", '"volcano fee"'):
        assert shop.recall(query).nearest == []


def test_a_path_finds_what_cites_that_file_and_nothing_else(memory):
    for name in ("api/index.ts", "web/index.ts"):
        Path(name).parent.mkdir()
        Path(name).write_text("export {}\n")
        memory.remember(source_text=f"About the {name[:3]}.", evidence=f"{name}:1")
    tell(memory, "api:System --written_in--> TypeScript:Technology", evidence="repo://api/index.ts")
    for query in ("api/index.ts", "./api/index.ts:1", str(Path.cwd() / "api/index.ts")):
        result = memory.recall(query)
        assert [row.text for row in result.chunks] == ["About the api."] and len(result.facts) == 1


def test_a_situation_is_searched_like_the_text_and_hinted_by_its_meaning(shop, clock):
    output_of("remember --text 'Use expand and contract.' --when 'renaming a database column'")
    assert shop.recall("rename column").chunks[0].cues == ["when renaming a database column"]
    prompt = "the email field in our database needs a new name, can you alter that column"
    found = hints(Call(open_workspace(clock=clock)), prompt)
    assert [hint.text for hint in found] == ["Use expand and contract."]


def test_a_cue_needs_a_memory_and_a_word(memory):
    with pytest.raises(InvalidInput, match="belong to a fact, a note or an observation"):
        memory.remember(entities=[{"name": "api", "type": "System"}], on_file=["api/"])
    with pytest.raises(InvalidInput, match="has no word"):
        memory.remember(source_text="a note", on_error=["!!"])
    stored = [
        memory.remember(source_text="a note", on_file=["*.py"], evidence="wiki") for _ in "ab"
    ]
    assert stored[0].seq == stored[1].seq
