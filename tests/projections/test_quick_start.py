"""What starts fast must give what the libraries give."""

import random
import re
import sys

import numpy as np
import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import ModelUnavailable
from mnemolog.projections.embedding import tokenizer
from mnemolog.projections.embedding.model_name import MULTILINGUAL_MODEL
from mnemolog.projections.embedding.models import DEFAULT_MODEL, Models
from mnemolog.projections.embedding.tokenizer import Tokenizer
from mnemolog.projections.embedding.weights import quantized_onnx
from support.cli import imported, spawned

TEXTS = [
    "who owns billing?",
    "",
    "RetryScheduler throws ECONNRESET in src/jobs/retry_v2.py:41 since 2025-07-14",
    "Größe, cafe\u0301 ﬁne ①, 数据库在哪里, база данных, 🦩\t\n  [SEP] <|return|>",
    "x" * 150 + " tail",
    "The ferry leaves the harbour at dawn, and the kernel is compiled. " * 40,
]


def test_numpy_gives_the_vectors_of_the_onnx_model(real_model, data_dir):
    quick, usual = (Models(data_dir, brief=brief).load(DEFAULT_MODEL) for brief in (True, False))
    assert (quick.name, quick.dimensions) == (usual.name, usual.dimensions)
    cosines = []
    for text in TEXTS + [f"The job was retried {n} times" for n in range(6)]:
        ours, theirs = quick.embed_query(text), usual.embed_query(text)
        assert (ours.spans, ours.legible) == (theirs.spans, theirs.legible)
        lengths = np.linalg.norm(ours.tokens, axis=1) * np.linalg.norm(theirs.tokens, axis=1)
        assert ((ours.tokens * theirs.tokens).sum(axis=1) > 0.95 * lengths).all()
        cosines.append(ours.vector @ theirs.vector)
    # Now and then a value lies on the edge between two steps, and the two round it apart.
    assert min(cosines) > 0.98 and np.median(cosines) > 0.9999


def test_a_verb_loads_onnx_runtime_only_for_many_texts(real_model):
    def loads_it(notes):
        for number in range(notes):
            Memory().remember(source_text=f"The cat sleeps on sofa {number} of {notes}.")
        found = imported(spawned("recall kitten", PYTHONPROFILEIMPORTTIME="1").err)
        assert Memory().health().datasets[0].pending_embeddings == 0
        return "onnxruntime" in found

    assert [loads_it(notes) for notes in (2, 20)] == [False, True]


def test_numpy_gives_the_multilingual_models_own_vector(multilingual_model, data_dir):
    text = "Wo haben wir ein Speicherleck? 我们哪里有内存泄漏？ " * 12  # beyond a layer's window
    # As transformers 5.27 computes it.
    start = [-0.03662, 0.06349, -0.01718, 0.01671, 0.02046, -0.01157, 0.01255, 0.04439]
    vector = Models(data_dir).load(MULTILINGUAL_MODEL).embed_query(text).vector
    assert np.allclose(vector[: len(start)], start, atol=1e-4)


@pytest.mark.parametrize("model", ["real_model", "multilingual_model"])
def test_an_excerpt_of_the_vocabulary_gives_the_same_tokens(model, request, monkeypatch):
    path = request.getfixturevalue(model).tokenizer
    whole = Tokenizer(path, 64, excerpts=False)
    monkeypatch.setattr(tokenizer, "_BYTES_PER_EXCERPT", 1)
    quick, chance = Tokenizer(path, 64, excerpts=True), random.Random(0)
    pieces = re.findall(r"<.*?>|\[.*?]|..?", "".join(TEXTS[:4]), re.DOTALL)
    for text in TEXTS + ["".join(chance.choices(pieces, k=20)) for _ in range(100)]:
        assert quick.encode(text) == whole.encode(text)


def test_weights_that_are_cut_short_are_not_mapped(real_model, tmp_path):
    (tmp_path / "short.onnx").write_bytes(real_model.weights.read_bytes()[:9_000_000])
    with pytest.raises(ValueError, match="cut short"):
        quantized_onnx(tmp_path / "short.onnx")


def test_without_onnx_runtime_the_default_model_still_works(tiny, data_dir, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    memory = Memory()
    memory.remember(source_text="The cat sleeps on the sofa.")
    assert len(memory.recall("kitten napping").chunks) == 1
    with pytest.raises(ModelUnavailable, match="needs the package onnxruntime"):
        Models(data_dir).load(str(tiny))
