"""ONNX models other than the default: their names, configs, shapes and downloads."""

import json
import os
import socket
import threading
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer

import numpy as np
import pytest
from tokenizers import Tokenizer

from mnemolog.commands import Memory
from mnemolog.ledger.errors import InvalidInput, ModelUnavailable
from mnemolog.projections.embedding import hub
from mnemolog.projections.embedding.model_name import TOKENS_MAX
from mnemolog.projections.embedding.models import DEFAULT_MODEL, Models, model_name
from support.cli import imported, spawned
from support.model_folders import TABLE
from support.tiny_onnx import write_model

POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
TEXT = "the cat sleeps"


@pytest.fixture
def rows(real_model):
    tokenizer = Tokenizer.from_file(str(real_model.tokenizer))
    tokenizer.no_padding()
    return TABLE[tokenizer.encode(TEXT).ids]


def load(folder, settings="", configs=None):
    for name, config in (configs or {}).items():
        (folder / name).write_text(json.dumps(config))
    return Models(folder.parent / "data").load(model_name(f"{folder}?{settings}"))


def points_along(embedding, vector):
    return np.allclose(embedding.vector, vector / np.linalg.norm(vector), atol=1e-5)


@pytest.mark.parametrize(
    ("config", "settings", "taken"),
    [
        ({}, "", slice(None)),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, "", slice(None)),
        ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, "", slice(1)),
        ({"pooling_mode_lasttoken": True}, "", slice(-1, None)),
        ({"pooling_mode": "cls"}, "", slice(1)),
        ({}, "pooling=last", slice(-1, None)),
        ({"pooling_mode_max_tokens": True}, "pooling=cls", slice(1)),
    ],
)
def test_pooling_comes_from_a_setting_or_else_the_config(tiny, rows, config, settings, taken):
    (embedding,) = load(tiny, settings, {POOLING: config}).embed([TEXT])
    assert points_along(embedding, rows[taken].sum(axis=0))
    assert (embedding.tokens is not None) == (taken == slice(None))


@pytest.mark.parametrize(
    ("settings", "prompts"),
    [
        ("", {"query": "query: ", "passage": "passage: "}),
        ("query_prefix=query: &document_prefix=passage:%20", {}),
        ("query_prefix=query: ", {"query": "overruled", "document": "passage: "}),
    ],
)
def test_prefixes_reach_the_model_but_not_the_spans(folder, settings, prompts):
    plain, model = load(folder), load(folder, settings, {PROMPTS: {"prompts": prompts}})
    query, documents = model.embed_query(TEXT), model.embed([TEXT, TEXT])
    assert points_along(query, plain.embed_query(f"query: {TEXT}").vector)
    assert points_along(documents[1], plain.embed_query(f"passage: {TEXT}").vector)
    assert [TEXT[start:end] for start, end in query.spans] == TEXT.split()
    assert np.array_equal(query.tokens, plain.embed_query(f"query: {TEXT}").tokens[2:])


@pytest.mark.parametrize(
    ("configs", "settings", "limit"),
    [
        ({}, "", 256),
        ({"tokenizer_config.json": {"model_max_length": 512}}, "", 512),
        ({"tokenizer_config.json": {"model_max_length": 10**30}}, "", 256),
        ({"sentence_bert_config.json": {"max_seq_length": 32_768}}, "", TOKENS_MAX),
        ({"sentence_bert_config.json": {"max_seq_length": 128}}, "max_tokens=16", 16),
    ],
)
def test_the_token_limit(tiny, configs, settings, limit):
    assert len(load(tiny, settings, configs).embed_query("cat " * 5000).tokens) == limit - 2


def test_a_limit_beyond_the_model_is_reported(folder):
    with pytest.raises(ModelUnavailable, match="lower max_tokens"):
        load(folder, "max_tokens=1000").embed(["cat " * 1000])


@pytest.mark.parametrize("pooled", ["only", "also"])
def test_a_model_that_pools_for_itself(tiny, rows, pooled):
    write_model(tiny / "model.onnx", TABLE, pooled=pooled)
    embedding = load(tiny).embed_query(TEXT)
    assert points_along(embedding, rows.max(axis=0)) and embedding.tokens is None
    memory = Memory(model=str(tiny))
    memory.remember(source_text=TEXT)
    found = memory.recall(TEXT)
    assert ([row.text for row in found.chunks], found.embedder) == ([TEXT], str(tiny))


def test_a_decoder_gets_positions_and_an_empty_past(tiny, rows):
    write_model(tiny / "decoder.onnx", -TABLE, decoder=True)
    assert points_along(load(tiny, "file=decoder.onnx&pooling=last").embed_query(TEXT), -rows[-1])


@pytest.mark.parametrize(
    ("config", "cause"), [({"pooling_mode_max_tokens": True}, "max_tokens"), ([], "cannot read")]
)
def test_a_config_that_cannot_be_followed_is_reported(tiny, config, cause):
    with pytest.raises(ModelUnavailable, match=cause):
        load(tiny, configs={POOLING: config})


def test_a_changed_config_embeds_anew_and_a_pin_keeps_its_settings(tiny):
    Memory().remember(source_text=TEXT)
    assert Memory(model=f"{tiny}?document_prefix=a%26b: ").index().embedded == 1
    assert Memory().index().embedded == 0
    (tiny / POOLING).write_text('{"pooling_mode_cls_token": true}')
    assert Memory().index().embedded == 1
    assert Memory().recall("cat").embedder == f"{tiny}?pooling=cls&document_prefix=a%26b:%20"


def test_a_name_has_one_spelling():
    name = model_name("a/b?query_prefix=why? 1+1: &pooling=cls")
    assert name == model_name(name) == "a/b?pooling=cls&query_prefix=why%3F%201%2B1:%20"
    assert model_name("/what?/model") == "/what?/model"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("poolling=cls", "no setting 'poolling'"),
        ("model=x", "no setting 'model'"),
        ("pooling=max", "mean, cls or last"),
        ("max_tokens=many", "max_tokens"),
        ("max_tokens=99999", "<= 2048"),
        ("pooling", "name=value"),
        ("pooling=cls&pooling=mean", "twice"),
        ("file=../model.onnx", "path in it"),
    ],
)
def test_a_bad_setting_is_refused(settings, cause):
    with pytest.raises(InvalidInput, match=cause):
        Memory(model=f"a/b?{settings}")


def test_download_fetches_config_and_external_data_and_makes_no_dataset(
    tiny, rows, served, data_dir
):
    write_model(tiny / "model.onnx", TABLE, external=True)
    (tiny / POOLING).write_text('{"pooling_mode_cls_token": true}')
    outcome = spawned("index --download", MNEMOLOG_MODEL="some/model")
    assert outcome.out == "The model some/model is ready.\n", outcome.err
    assert not data_dir.exists()

    assert hub.find("some/model").weights == served / "model.onnx"
    model = Models(data_dir).load("some/model")
    assert model.name == "some/model?file=model.onnx&pooling=cls"
    assert points_along(model.embed_query(TEXT), rows[0])

    (served / POOLING).unlink()
    assert hub.find("some/model") is None, "weights without their config are not the model"


def test_a_missing_file_is_reported_with_those_on_offer(served):
    outcome = spawned("index --download", MNEMOLOG_MODEL="some/model?file=other.onnx")
    assert "no other.onnx" in outcome.err and "one of model.onnx" in outcome.err


def test_download_needs_a_model(memory):
    with pytest.raises(InvalidInput, match="no model to download"):
        memory.index(download=True)


def test_once_its_folder_is_recorded_the_default_loads_no_http_client_or_runtime(real_model):
    Memory().remember(source_text=TEXT)
    assert TEXT in spawned("recall kitten", HF_HUB_OFFLINE="1", MNEMOLOG_MODEL=DEFAULT_MODEL).out
    outcome = spawned("recall kitten", PYTHONPROFILEIMPORTTIME="1", MNEMOLOG_MODEL=DEFAULT_MODEL)
    assert TEXT in outcome.out
    modules = imported(outcome.err)
    assert "tokenizers" in modules and not {"httpx2", "huggingface_hub", "onnxruntime"} & modules


def test_a_download_goes_through_a_socks_proxy(served):
    hub_port, asked = int(os.environ["HF_ENDPOINT"].rpartition(":")[2]), []

    class Socks(BaseRequestHandler):
        def handle(self):
            client = self.request
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                asked.append(client.recv(300))
                client.sendall(reply)
            with socket.create_connection(("127.0.0.1", hub_port)) as hub:
                other = {client: hub, hub: client}
                while data := (ready := select([*other], [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        url = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        proxies = {"all_proxy": url, "http_proxy": url, "no_proxy": "", "NO_PROXY": ""}
        outcome = spawned("index --download", MNEMOLOG_MODEL="some/model", **proxies)
        proxy.shutdown()
    assert asked and "is ready" in outcome.out, outcome.err
