"""Search by meaning: the model, its cache and backlog, and the HNSW snapshot."""

import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import Busy, ModelUnavailable
from mnemolog.ledger.lock import Lock
from mnemolog.projections.embedding import hub
from mnemolog.projections.embedding.models import DEFAULT_MODEL
from mnemolog.projections.embedding.pace import in_background
from mnemolog.projections.indexes import ModelMismatch
from mnemolog.projections.vectors import hnsw, index
from support.bulk_model import WordEmbedder, memory_with
from support.ledgers import dataset_of

NOTES = ["The cat sleeps on the sofa", "Invoices are sent monthly", "Deploys happen on Friday"]
PARAPHRASE = "kitten napping"


def fill(memory):
    for text in NOTES:
        memory.remember(source_text=text)
    return memory


def texts(found):
    return [row.text for row in found.chunks]


def test_a_paraphrase_is_found_and_a_rebuild_embeds_nothing(semantic_memory):
    memory = fill(semantic_memory)
    assert memory.index().embedded == 3
    shutil.rmtree(dataset_of(memory).store.folder / "projections")
    assert memory.rebuild().embedded == 0
    found = memory.recall(PARAPHRASE)
    assert (texts(found), found.embedder, found.pending) == ([NOTES[0]], DEFAULT_MODEL, 0)


def test_a_dataset_keeps_its_model_until_rebuilt_with_another(real_model, tmp_path):
    fill(Memory()).index()
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "model.onnx").symlink_to(real_model.weights)
    (folder / "tokenizer.json").symlink_to(real_model.tokenizer)

    with pytest.raises(ModelMismatch, match="rebuild --model"):
        Memory(model=str(folder)).recall(PARAPHRASE)
    with pytest.raises(ModelUnavailable, match="must hold"):
        Memory().rebuild(model=str(tmp_path / "mistyped"))
    assert Memory().list_datasets().embedder == DEFAULT_MODEL

    assert Memory().rebuild(model=str(folder)).embedded == 3
    found = Memory().recall(PARAPHRASE)
    assert (texts(found), found.embedder) == ([NOTES[0]], str(folder))


def test_a_write_never_loads_the_model(real_model):
    script = """
import sys
from mnemolog.commands import Memory
Memory().remember(source_text="a note")
print(sorted({"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_with_no_model_recall_goes_by_words(memory):
    found = fill(memory).recall("cat")
    assert (texts(found), found.embedder, found.warnings) == ([NOTES[0]], "none", [])
    assert texts(memory.recall(PARAPHRASE)) == []
    assert "MNEMOLOG_MODEL is none" in memory.rebuild(names=["vectors"]).warnings[0]


@pytest.mark.parametrize("files", [(), ("model.onnx", "tokenizer.json")], ids=["absent", "broken"])
def test_with_an_unusable_model_recall_goes_by_words_and_says_so(tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("not a model")
    memory = fill(Memory(model=str(tmp_path)))
    found = memory.recall("cat")
    assert (texts(found), found.embedder) == ([NOTES[0]], "none")
    assert "text and graph only" in found.warnings[0]
    with pytest.raises(ModelUnavailable):
        memory.index()
    assert memory_with(WordEmbedder()).index().embedded == 3, "it must not have been pinned"


def test_after_a_failed_download_only_index_tries_again(monkeypatch):
    attempts = []

    def offline(model):
        attempts.append(model)
        raise ModelUnavailable("no network")

    monkeypatch.setattr(hub, "fetch", offline)
    fill(Memory())
    for _ in range(2):
        assert "no network" in Memory(model="some/model").recall("cat").warnings[0]
    assert len(attempts) == 1
    with pytest.raises(ModelUnavailable):
        Memory(model="some/model").index()
    assert len(attempts) == 2


def add_entities(memory, numbers):
    """Returns the `seq` after them."""
    chance = random.Random(numbers.start)
    entities = [{"name": f"e{n}", "type": "System", "description": phrase(chance)} for n in numbers]
    for start in range(0, len(entities), 500):
        seq = memory.remember(entities=entities[start : start + 500]).seq
    return seq


def phrase(chance):
    return " ".join(f"w{chance.randrange(200)}" for _ in range(4))


def test_a_read_embeds_a_bounded_backlog_and_index_the_rest():
    embedder, batch = WordEmbedder(), index.READ_BACKLOG_MAX
    memory = memory_with(embedder)
    add_entities(memory, range(2 * batch + 10))
    assert embedder.embedded == []

    found = memory.recall("e0")
    assert (found.pending, len(embedder.embedded)) == (batch + 10, batch)
    assert "e0" in [row.name for row in found.entities], "its words find a text that is pending"
    drained = memory.index()
    assert (drained.embedded, drained.pending) == (batch + 10, 0)
    assert len(embedder.embedded) == len(set(embedder.embedded)) == 2 * batch + 10


def test_several_workers_and_a_reader_embed_each_text_once():
    class Slow(WordEmbedder):
        def embed(self, texts):
            time.sleep(0.05)
            return super().embed(texts)

    embedder, count = Slow(), 4 * index.DRAIN_BATCH
    first, second, reader = (memory_with(embedder) for _ in range(3))
    add_entities(first, range(count))
    with ThreadPoolExecutor() as pool:
        works = [pool.submit(first.index), pool.submit(second.index)]
        assert reader.recall("e0").entities
    assert [each.result().pending for each in works] == [0, 0]
    assert len(embedder.embedded) == len(set(embedder.embedded)) == count


def test_while_another_embeds_the_background_yields_and_a_read_embeds_only_a_short_backlog():
    memory = fill(memory_with(embedder := WordEmbedder()))
    dataset = dataset_of(memory)
    with (
        Lock(dataset.store.folder / "locks" / "embedding").exclusive(),
        ThreadPoolExecutor() as pool,
    ):
        assert pool.submit(memory.recall, "cat").result().pending == 0
        add_entities(memory, range(index.READ_BACKLOG_MAX + 1))
        assert pool.submit(memory.recall, "cat").result().pending == index.READ_BACKLOG_MAX + 1
        with pytest.raises(Busy):
            pool.submit(in_background()(memory.index)).result()
    assert len(embedder.embedded) == len(NOTES)


@pytest.mark.parametrize("name", ["data.mdb", "chunk.f32"])
def test_a_damaged_cache_is_filled_again(name):
    memory = fill(memory_with(WordEmbedder()))
    memory.index()
    (dataset_of(memory).indexes.vectors().projection.cache.folder / name).write_bytes(b"")
    assert memory.index().embedded == 3


class Bulk:
    """Enough entities for a snapshot, and a tail beyond it."""

    def __init__(self, monkeypatch):
        monkeypatch.setattr(hnsw, "SLOTS_MIN", hnsw.TAIL_SLOTS_MAX)
        self.embedder = WordEmbedder()
        self.memory = memory_with(self.embedder)
        self.early = add_entities(self.memory, range(1_500))
        add_entities(self.memory, range(1_500, hnsw.TAIL_SLOTS_MAX))
        self.memory.index()
        self.seq = add_entities(self.memory, range(hnsw.TAIL_SLOTS_MAX, hnsw.TAIL_SLOTS_MAX + 100))
        self.memory.index()
        (self.snapshot,) = dataset_of(self.memory).store.folder.rglob("*.hnsw")

    def shelf(self, searches):
        """A process scans for its first search, and loads the snapshot for its second."""
        dataset = dataset_of(memory_with(self.embedder))
        for _ in range(searches):
            search = dataset.indexes.vectors().search(dataset.store.head())
        return search.shelves["entity"]


def test_snapshot_and_tail_agree_with_the_exact_scan_at_any_seq(monkeypatch):
    monkeypatch.setattr("mnemolog.projections.vectors.search.GRAPH_COST", 0)  # so few are scanned
    bulk, chance, asked = Bulk(monkeypatch), random.Random(1), []
    exact, quick = bulk.shelf(searches=1), bulk.shelf(searches=2)
    assert exact.graph is None and len(quick.graph) == hnsw.TAIL_SLOTS_MAX < len(quick.matrix)
    nearest = quick.graph.nearest
    monkeypatch.setattr(quick.graph, "nearest", lambda *args: asked.append(1) or nearest(*args))

    for seq in (bulk.seq, bulk.early):
        known = {row.id for row in bulk.memory.get_graph(as_of=f"@{seq}").entities}
        agreed = 0
        for _ in range(50):
            query = bulk.embedder.embed_query(phrase(chance)).vector
            found = quick.nearest(query, range(seq + 1), 10).keys()
            assert {id for id, _ in found} <= known
            agreed += len(found & exact.nearest(query, range(seq + 1), 10).keys())
        assert agreed >= 0.98 * 500
    assert len(asked) == 100

    in_the_tail = bulk.embedder.embed_query(bulk.embedder.embedded[-1]).vector
    assert max(quick.nearest(in_the_tail, range(bulk.seq + 1), 10).values()) > 0.999
    assert max(quick.nearest(in_the_tail, range(bulk.early + 1), 10).values()) < 0.999


def test_a_damaged_snapshot_is_dropped_and_index_writes_another(monkeypatch):
    bulk = Bulk(monkeypatch)
    data = bulk.snapshot.read_bytes()
    bulk.snapshot.write_bytes(data[:1000] + b"\xff" * 1000 + data[2000:])

    shelf = bulk.shelf(searches=2)
    assert shelf.graph is None and not bulk.snapshot.exists()
    assert len(shelf.nearest(bulk.embedder.embed_query("w1").vector, range(bulk.seq + 1), 10)) == 10
    assert bulk.memory.index().embedded == 0
    assert len(bulk.shelf(searches=2).graph) == len(shelf.matrix)


def test_a_large_matrix_gets_several_graphs_and_a_rebuild_keeps_them(monkeypatch):
    monkeypatch.setattr(hnsw, "SLOTS_MIN", 100)
    monkeypatch.setattr(hnsw, "TAIL_SLOTS_MAX", 100)
    monkeypatch.setattr(hnsw, "SHARD_SLOTS_MAX", 1_000)
    embedder = WordEmbedder()
    memory = memory_with(embedder)
    for numbers in (range(700), range(700, 2_500)):
        seq = add_entities(memory, numbers)
        memory.index()
    dataset = dataset_of(memory)
    shards = sorted(dataset.store.folder.rglob("*.hnsw"))
    assert [path.name.split(".")[1] for path in shards] == ["0-1000", "1000-2000", "2000-2500"]
    written = [path.stat().st_mtime_ns for path in shards]
    memory.rebuild()
    assert [path.stat().st_mtime_ns for path in shards] == written

    index = dataset.indexes.vectors()
    _, shelf = (index.search(dataset.store.head()).shelves["entity"] for _ in range(2))
    assert len(shelf.graph) == 2_500
    for text in embedder.embedded[::100]:
        query = embedder.embed_query(text).vector
        assert max(shelf.nearest(query, range(seq + 1), 10).values()) > 0.999


def test_an_hnswlib_that_was_built_for_another_processor_is_left_alone(
    with_graphs, tmp_path, data_dir, monkeypatch
):
    (tmp_path / "hnswlib.py").write_text("import signal; signal.raise_signal(signal.SIGILL)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(hnsw, "runs_here", cache(hnsw.runs_here.__wrapped__))
    memory = memory_with(WordEmbedder())
    memory.remember(source_text="the cat sleeps")
    assert "another processor" in memory.index().warnings[0]
    assert not [*data_dir.rglob("*.hnsw")]
    assert all(len(memory.recall("cat").chunks) == 1 for _ in range(3))
