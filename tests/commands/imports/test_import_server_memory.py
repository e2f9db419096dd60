"""Importing server-memory's JSON Lines and Memento's `read_graph`."""

import json
import shutil

import pytest

from mnemolog.commands.imports.plan import FORGOTTEN
from mnemolog.ledger.errors import InvalidInput
from support.facts import triples
from support.importing import entity, jsonl, relation, remarks, saved, story
from support.prerequisites import shared

ITEMS = (
    entity("Zoë", ' pads  and\n"quotes" ', type="a person"),
    entity("zoë"),
    relation("Zoë", "WORKS with", "nobody"),
    relation("zoë", "calls", "zoë"),
)
LINES = jsonl(*ITEMS)
MADE, CHANGED = 1_700_000_000_000, 1_710_000_000_000


def link(updated=CHANGED, **details):
    metadata = {"createdAt": MADE, "updatedAt": updated, "seen": "in the wiki"}
    return {"from": "Ines", "to": "db", "relationType": "runs", "metadata": metadata, **details}


def dump(*relations):
    times = {"createdAt": MADE, "updatedAt": CHANGED, "validFrom": CHANGED, "validTo": None}
    ines = {"name": "Ines", "entityType": "person", "observations": ["is on call"], **times}
    entities = [ines | {"id": "e1", "version": 2}]
    return {"entities": entities, "relations": relations, "total": 1, "timeTaken": 4}


DUMP = dump(link(strength=0, confidence=0.9))
AS_TEXT = {"content": [{"type": "text", "text": json.dumps(DUMP, indent=2)}]}


def test_the_sample_has_its_counts_and_traps(memory):
    result = memory.import_(shutil.copy(shared("data/stores/server-memory.jsonl"), "memory.json"))
    assert result.added == {"entities": 5, "observations": 7, "relations": 5}
    assert not result.skipped
    assert [remark.examples for remark in result.changed] == [["line 9: 'auth-service'"]]
    graph = memory.get_graph()
    entities = {each.name: each for each in graph.entities}
    assert entities["Billing-Service"].type == "software project"
    assert entities["auth-service"].type == ""
    assert entities["billing-service"].observations[-1].text == "Listens on port 8443"
    assert {"billing-service calls billing-service", "Zoë Åberg MAINTAINS PostgreSQL"} < set(
        triples(graph.facts)
    )


def test_names_types_and_texts_are_kept_word_for_word(memory):
    memory.import_(saved(LINES))
    graph = memory.get_graph()
    assert {e.name: (e.type, [o.text for o in e.observations]) for e in graph.entities} == {
        "Zoë": ("a person", [' pads  and\n"quotes" ']),
        "zoë": ("service", []),
        "nobody": ("", []),
    }
    assert sorted(triples(graph.facts)) == ["Zoë WORKS with nobody", "zoë calls zoë"]


SAVED = {
    "BOM": "\ufeff" + LINES,
    "UTF-16": LINES.encode("utf-16"),
    "UTF-16 with no mark": LINES.encode("utf-16-be"),
    "Windows-1252": LINES.encode("cp1252"),
    "CRLF and blank lines": "\r\n" + LINES.replace("\n", "\r\n \r\n") + "\r\n",
    "in a code fence": f"```json\n{LINES}\n```",
    "under a comment": "// from the laptop\n" + LINES,
    "relations first": jsonl(*ITEMS[2:], *ITEMS[:2]),
    "indented": "\n".join(json.dumps(item, indent=2) for item in ITEMS),
    "one array": json.dumps(ITEMS),
    "joined with cat": LINES + "\ufeff" + LINES,
    "as read_graph gives it": json.dumps({"entities": ITEMS[:2], "relations": ITEMS[2:]}),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_the_lines_were_saved_they_read_the_same(memory, way):
    memory.import_(saved(LINES), dataset="clean")
    assert memory.import_(saved(SAVED[way])).kind == "server-memory"
    assert story(memory) == story(memory, "clean")


def test_a_later_copy_gives_a_dangling_end_its_type(memory):
    memory.import_(saved(LINES))
    result = memory.import_(saved(jsonl(*ITEMS, entity("nobody", "exists", type="person"))))
    assert result.added == {"entities": 1, "observations": 1, "relations": 0}
    assert [e.type for e in memory.get_graph().entities if e.name == "nobody"] == ["person"]


def test_what_is_not_taken_is_reported(memory):
    ended = entity("old") | {"validTo": CHANGED}
    result = memory.import_(saved(jsonl(entity("a") | {"tags": []}, entity("a", type="b"), ended)))
    assert remarks(result.skipped) == {
        "the key is not known": ["line 1: 'tags'"],
        "it is a version that has ended": ["line 3: 'old'"],
    }
    assert remarks(result.changed) == {"a known entity keeps its type": ["line 2: 'a', service"]}


WRAPPED = {
    "bare": DUMP,
    "an MCP result": AS_TEXT,
    "its content": AS_TEXT["content"],
    "a JSON-RPC reply": {"jsonrpc": "2.0", "id": 1, "result": AS_TEXT},
    "a string": json.dumps(DUMP),
    "with times in seconds": json.loads(json.dumps(DUMP).replace("000,", ",")),
}


@pytest.mark.parametrize("way", WRAPPED)
def test_a_memento_dump_keeps_its_times_and_details(memory, way):
    result = memory.import_(saved(json.dumps(WRAPPED[way])))
    assert (result.kind, result.skipped) == ("memento", [])
    told = story(memory)
    assert [(at // 1_000, event["tag"]) for at, event in told] == [
        (MADE, "entity_created.v1"),
        (CHANGED, "observation_added.v1"),
        (MADE, "entity_created.v1"),
        (MADE, "fact_asserted.v1"),
        (CHANGED, "fact_reinforced.v1"),
    ]
    details = [told[3][1][key] for key in ("strength", "confidence", "metadata")]
    assert details == [0, 0.9, '{"seen":"in the wiki"}']


def test_of_repeated_relations_the_latest_is_taken(memory):
    repeats = dump(link(strength=0.7), link(MADE, strength=0.2))
    result = memory.import_(saved(json.dumps(repeats)))
    assert remarks(result.skipped) == {
        "the relation is repeated": ["relations[1]: relations[0] is taken"]
    }
    assert [fact.strength for fact in memory.get_graph().facts] == [0.7]


def test_a_later_dump_updates_a_relation_but_does_not_revive_one(memory):
    for strength in (0.2, 0.7):
        memory.import_(saved(json.dumps(dump(link(strength=strength)))))
    (fact,) = memory.get_graph().facts
    assert fact.strength == 0.7
    seq = memory.forget(relation_id=fact.id).seq
    result = memory.import_(saved(json.dumps(dump(link(strength=0.9)))))
    assert (result.seq, remarks(result.skipped)) == (seq, {FORGOTTEN: ["relations[0]"]})


REFUSED = {
    "line 4 .* not valid JSON": LINES[:-9],
    "line 5 .* entityType is missing": jsonl(*ITEMS, {"type": "entity", "name": "a"}),
    "line 5 .* createdAt .* a time": jsonl(*ITEMS, entity("a") | {"createdAt": "long ago"}),
    "line 2 .* observations.0 is '7'": jsonl(entity("a"), entity("b", 7)),
    "line 1 .* erased name": jsonl(relation("a", "b", "[erased]")),
    "line 1 .* 'name' twice": '{"type": "entity", "name": "a", "name": "b"}',
    r"relations\[0\] .* strength is '80'": json.dumps(dump(link(strength=80))),
    r"relations\[0\] .* finite": json.dumps(dump(link(strength=float("nan")))),
    r"relations\[0\] .* metadata.updatedAt": json.dumps(dump(link(CHANGED * 1_000))),
    "entities .* not a list": '{"entities": {"a": 1}}',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_item_is_refused_by_its_place(memory, data_dir, cause):
    with pytest.raises(InvalidInput, match=cause):
        memory.import_(saved(REFUSED[cause]))
    assert not data_dir.exists()
