"""What users have stored opens in every later release. golden/format-N/make.py made these files."""

import json
from pathlib import Path

import pytest
import zstandard

from mnemolog.ledger.codec import tag_of
from mnemolog.ledger.events import EVENT_TYPES, FORMAT
from support.facts import triples
from support.ledgers import dataset_of

GOLDEN = Path(__file__).parent / "golden"
DATASETS = {"memory": None, "transcripts": "transcripts"}


def lines_of(format, name):
    content = (GOLDEN / f"format-{format}" / f"{name}.jsonl").read_bytes()
    return [json.loads(line) for line in content.splitlines()]


@pytest.fixture(params=["the LMDB file", "the export"])
def golden(request, memory, clock):
    clock.set("2026-07-01")
    for name, dataset in DATASETS.items():
        stem = GOLDEN / "format-1" / name
        if request.param == "the export":
            memory.import_(stem.with_suffix(".jsonl"), dataset=dataset)
        else:
            ledger = dataset_of(memory, dataset).store.ledger
            ledger.mkdir(parents=True)
            stored = zstandard.decompress(stem.with_suffix(".mdb.zst").read_bytes())
            (ledger / "data.mdb").write_bytes(stored)
    return memory


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_every_format_has_a_golden_ledger(format):
    for name in DATASETS:
        header, first, *_ = lines_of(format, name)
        assert header["mnemolog_format"] == first["envelope"]["body"]["format"] == format
        assert (GOLDEN / f"format-{format}" / f"{name}.mdb.zst").exists()


def test_the_golden_ledger_has_every_type_of_event():
    tags = {line["envelope"]["type"] for name in DATASETS for line in lines_of(FORMAT, name)[1:]}
    missing = set(map(tag_of, EVENT_TYPES)) - tags
    assert not missing, "write it in tests/support/ledgers.py, and run the golden ledger's make.py"


def test_it_verifies_and_exports_the_same_bytes(golden, tmp_path):
    for name, dataset in DATASETS.items():
        header, verified = lines_of(1, name)[0], golden.verify(dataset=dataset)
        assert (verified.ok, verified.seq, verified.head) == (
            True,
            header["events"],
            header["head"],
        )
        golden.export(tmp_path / name, dataset=dataset)
        assert (tmp_path / name).read_bytes() == (GOLDEN / f"format-1/{name}.jsonl").read_bytes()


def test_it_gives_the_stated_answers(golden):
    graph = golden.get_graph()
    assert sorted(triples(graph.facts)) == [
        "Test billing applies_to billing",
        "billing owned_by bob",
        "billing runs_in Lima",
        "billing runs_in Oslo",
        "billing uses postgres",
        "test then ship",
    ]
    assert {fact.target for fact in graph.facts if fact.contested} == {"Lima", "Oslo"}
    entities = {entity.name: entity for entity in graph.entities}
    assert entities["postgres"].aliases == ["pg"] and "redis" not in entities
    assert [row.text for row in entities["billing"].observations] == ["billing is slow"]
    assert "billing owned_by alice" in triples(golden.get_graph(valid_at="2024-06").facts)

    def notes(query):
        return [row.text for row in golden.recall(query, mode="lexical").chunks]

    assert notes("deploys") == ["billing deploys on Friday"]
    assert notes("December") == ["billing sends a Grüße 👋 in December"]
    assert notes("haunted") == notes("mistake") == notes("false start") == notes("vault") == []
    assert "Job" in [each.name for each in golden.describe_ontology().entity_types]

    session = golden.session_get(session_id="kept")
    assert [turn.text for turn in session.turns] == ["is billing up?", "on billing", "on billing"]
    (way,) = golden.guidance(procedure="test").transitions
    assert (way.target, way.advice, way.outcomes.succeeded) == ("ship", "go", 1)
    hits = golden.search_sessions(query="billing").hits
    assert {(hit.session_id, hit.kind) for hit in hits} == {("kept", "text"), ("kept", "tool_call")}
