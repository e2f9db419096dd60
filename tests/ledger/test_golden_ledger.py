"""What users have stored opens in every later release. golden/make.py made these files."""

import json

import pytest
import zstandard

from mnemolog.ledger.codec import tag_of
from mnemolog.ledger.events import EVENT_TYPES, FORMAT
from support.facts import triples
from support.ledgers import dataset_of
from support.prerequisites import TESTS

GOLDEN = TESTS / "golden"
DATASETS = {"memory": None, "transcripts": "transcripts"}


def lines_of(format, name):
    content = (GOLDEN / f"format-{format}" / f"{name}.jsonl").read_bytes()
    return [json.loads(line) for line in content.splitlines()]


@pytest.fixture(params=["the LMDB file", "the export"])
def restore(request, memory, clock):
    def restore(format, prefix=""):
        clock.set("2026-07-02")
        for name, dataset in DATASETS.items():
            stem = GOLDEN / f"format-{format}" / f"{prefix}{name}"
            if request.param == "the export":
                memory.import_(stem.with_suffix(".jsonl"), dataset=dataset)
            else:
                ledger = dataset_of(memory, dataset).store.ledger
                ledger.mkdir(parents=True)
                stored = zstandard.decompress(stem.with_suffix(".mdb.zst").read_bytes())
                (ledger / "data.mdb").write_bytes(stored)
        return memory

    return restore


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_every_format_has_a_golden_ledger(format):
    for name in DATASETS:
        header, first, *_ = lines_of(format, name)
        assert header["mnemolog_format"] == first["envelope"]["body"]["format"] == format
        assert (GOLDEN / f"format-{format}" / f"{name}.mdb.zst").exists()


def test_the_golden_ledger_has_every_type_of_event():
    names = [prefix + name for prefix in ("", "upgraded-") for name in DATASETS]
    tags = {line["envelope"]["type"] for name in names for line in lines_of(FORMAT, name)[1:]}
    missing = set(map(tag_of, EVENT_TYPES)) - tags
    assert not missing, "write it in tests/support/ledgers.py, and run the golden ledger's make.py"


@pytest.mark.parametrize(("format", "prefix"), [(1, ""), (2, ""), (2, "upgraded-")])
def test_it_verifies_and_exports_the_same_bytes(restore, format, prefix, tmp_path):
    golden = restore(format, prefix)
    for name, dataset in DATASETS.items():
        header, verified = lines_of(format, prefix + name)[0], golden.verify(dataset=dataset)
        assert verified.ok
        assert (verified.seq, verified.head) == (header["events"], header["head"])
        golden.export(tmp_path / name, dataset=dataset)
        stored = GOLDEN / f"format-{format}" / f"{prefix}{name}.jsonl"
        assert (tmp_path / name).read_bytes() == stored.read_bytes()


def test_format_2_gives_the_answers_of_its_own_events(restore):
    golden = restore(2)
    types = [line["envelope"]["type"] for line in lines_of(2, "memory")[1:]]
    graph = golden.get_graph(as_of=f"@{types.index('dataset_forgotten.v1')}")
    waits, reads = graph.facts
    assert triples(graph.facts) == ["billing waits 60s", "billing reads csv"]
    assert (waits.valid_from, waits.earlier_descriptions) == ("2025-01", ["billing lags"])
    assert reads.evidence == "billing's manual"
    assert [len(row.observations) for row in graph.entities if row.name == "csv"] == [1]


def test_an_upgraded_ledger_has_its_masked_texts(restore):
    [note] = restore(2, "upgraded-").recall("tunnel").chunks
    assert note.text == "staging needs DB_PASSWORD=[masked password] and a tunnel"


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_it_gives_the_stated_answers(restore, format):
    golden = restore(format)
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
