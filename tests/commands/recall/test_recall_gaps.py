"""What recall must not find, and what it says that it has left out."""

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.search import fusion
from support.cli import output_of
from support.facts import arguments_for, tell, triples

OTHERS = (
    "billing:System --uses--> Redis:Technology",
    "billing --owned_by--> Karla:Person",
    "orders:System --uses--> Postgres:Technology",
    "orders --runs_on--> Kubernetes:Technology",
    "search:System --uses--> Kibana:Technology",
    "search --written_in--> Kotlin:Technology",
)
KAFKA = "orders --uses--> Kafka:Technology"


def found(result):
    notes, turns = result.chunks, result.session_turns
    names = [row.name for row in result.entities]
    return sorted([*triples(result.facts), *names, *(row.text for row in (*notes, *turns))])


def forgotten(memory):
    tell(memory, KAFKA)
    memory.index()
    memory.forget(entity="Kafka")


def erased(memory):
    tell(memory, KAFKA)
    memory.index()
    memory.erase(entity="Kafka", yes=True)


def undone(memory):
    memory.undo(seq=memory.remember(**arguments_for(KAFKA)).seq)


def merged_and_forgotten(memory):
    tell(memory, KAFKA)
    memory.remember(entities=[{"name": "the broker", "type": "Technology"}])
    memory.merge_entities(keep="the broker", drop="Kafka")
    memory.forget(entity="the broker")


def revised(memory):
    for text in ("Kafka lags.", "Nothing is late."):
        memory.remember(source_text=text, note_key="state")


def wiped(memory):
    tell(memory, KAFKA)
    memory.forget(whole_dataset=True)
    memory.remember(**arguments_for(*OTHERS))


def not_yet_stored(memory):
    seq = memory.recall("orders").seq
    tell(memory, KAFKA)
    return f"@{seq}"


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize(
    "history", [forgotten, erased, undone, merged_and_forgotten, revised, wiped, not_yet_stored]
)
def test_a_word_that_is_gone_is_like_one_never_stored(request, history, with_model):
    if with_model:
        request.getfixturevalue("real_model")
    memory, queries = Memory(), ("Kafka", "Kafka Redis", "does billing use Kafka")
    memory.remember(**arguments_for(*OTHERS))
    expected = [found(memory.recall(query)) for query in queries]
    assert expected[0] == []
    as_of = history(memory)
    assert [found(memory.recall(query, as_of=as_of)) for query in queries] == expected


def test_a_forgotten_word_is_found_as_of_before(semantic_memory):
    seq = semantic_memory.remember(**arguments_for(*OTHERS, KAFKA)).seq
    semantic_memory.forget(entity="Kafka")
    assert triples(semantic_memory.recall("Kafka", as_of=f"@{seq}").facts)[0] == "orders uses Kafka"


def test_more_names_each_list_that_the_limit_has_cut(memory):
    for number in range(4):
        tell(memory, f"mango {number}:System --calls--> api:System", source_text=f"mango {number}")
        memory.session_add_turn(session_id="s", role="user", text=f"mango {number}")
    assert memory.recall("mango", limit=8).more == []
    assert memory.recall("mango", limit=4).more == ["entities"]
    assert memory.recall("mango", limit=3).more == ["entities", "facts", "chunks", "session_turns"]
    assert "--limit gives more entities." in output_of("recall mango --limit 4")


def test_more_counts_the_datasets_together(memory):
    for dataset in (None, "user"):
        memory.remember(source_text=f"mango of {dataset}", dataset=dataset)
    assert [memory.recall("mango", limit=limit).more for limit in (1, 2)] == [["chunks"], []]


def test_more_tells_of_standing_rules_that_match_no_word(memory):
    memory.session_start(session_id="s")
    for fruit in ("mango", "papaya", "lime"):
        memory.session_set_context(session_id="s", section="rules", content=f"Peel each {fruit}.")
    assert [memory.recall("what are the rules", limit=n).more for n in (2, 3)] == [["rules"], []]


def test_a_neighbourhood_is_whole_or_says_that_it_is_not(memory):
    spokes = [f"hub --feeds--> spoke{number}:System" for number in range(40)]
    memory.remember(**arguments_for("gate:System --calls--> hub:System"))
    memory.remember(**arguments_for(*spokes))
    whole, part = (memory.recall("gate", mode="neighbourhood", hops=2, limit=n) for n in (21, 20))
    assert (len(whole.facts), whole.more) == (41, [])
    assert (len(part.facts), part.more) == (40, ["facts"])


def test_a_query_that_is_cut_says_so(memory):
    tell(memory, OTHERS[0])
    words = [f"zq{chr(97 + n // 26)}{chr(97 + n % 26)}x" for n in range(64)]
    assert memory.recall(" ".join([*words[1:], "Redis"])).warnings == []
    assert "first 64 key words" in memory.recall(" ".join([*words, "Redis"])).warnings[0]


def test_a_search_that_gives_up_says_so(memory, monkeypatch):
    monkeypatch.setattr(fusion, "DEPTH_MAX", fusion.DEPTH_MIN)
    memory.remember(**arguments_for(*(f"blue n{n} sky:System --is--> x:System" for n in range(40))))
    assert "matches were read" in memory.recall('"blue sky"').warnings[0]
