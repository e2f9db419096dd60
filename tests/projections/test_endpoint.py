"""An OpenAI-compatible embeddings endpoint, played by a server on loopback."""

import json
import os
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from mnemolog.commands import Memory
from mnemolog.ledger.errors import InvalidInput, ModelUnavailable
from mnemolog.projections.embedding import endpoint
from mnemolog.projections.embedding.models import Models, model_name
from mnemolog.projections.vectors.projector import REFUSALS_MAX
from support.bulk_model import WordEmbedder
from support.ledgers import dataset_of

KEY = "key-for-these-tests"
NOTE = "the cat sleeps"
WORDS = WordEmbedder()
SILENCE, DRIP = "silence", "drip"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        reply = self.server.script.pop(0) if self.server.script else self.embeddings(request)
        if reply == SILENCE:
            self.server.over.wait()
            return
        status, headers, body = (200, {}, "") if reply == DRIP else reply
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())
        while reply == DRIP and not self.server.over.wait(0.01):
            self.wfile.write(b" ")

    def embeddings(self, request):
        """Neither in order nor of unit length."""
        if any(self.server.refused in text for text in request["input"]):
            return self.server.refusal, {}, {"error": "input too long for context"}
        vectors = [(3 * WORDS.embed_query(text).vector).tolist() for text in request["input"]]
        return 200, {}, {"data": rows(*vectors)["data"][::-1]}


def rows(*vectors):
    return {"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]}


@pytest.fixture
def server(monkeypatch):
    """Gives the replies in its `script` first, and then good ones."""
    monkeypatch.delenv("MNEMOLOG_MODEL")
    monkeypatch.setenv("MNEMOLOG_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script, server.over = [], [], threading.Event()
        server.refused, server.refusal = "unspeakable", 400
        server.model = f"http://127.0.0.1:{server.server_port}/v1?model=words"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture
def embedder(server, data_dir):
    embedder = Models(data_dir).load(server.model, insist=True)
    server.requests.clear()
    return embedder


def with_a_note(model):
    memory = Memory(model=model)
    memory.remember(source_text=NOTE)
    return memory


def test_texts_go_in_batches_and_come_back_in_order_at_unit_length(server, embedder):
    texts = [f"text {n}" for n in range(endpoint.PATIENT.batch_texts + 3)]
    found = [each.vector for each in embedder.embed(texts)]
    assert np.allclose(found, [each.vector for each in WORDS.embed(texts)], atol=1e-6)
    assert [(path, key, r["model"], r["input"]) for path, key, r in server.requests] == [
        ("/v1/embeddings", f"Bearer {KEY}", "words", batch) for batch in (texts[:-3], texts[-3:])
    ]


def test_prefixes_are_sent_long_texts_cut_and_no_key_invented(server, data_dir, monkeypatch):
    monkeypatch.delenv("MNEMOLOG_API_KEY")
    model = Models(data_dir).load(model_name(f"{server.model}&query_prefix=q: &document_prefix=d"))
    model.embed_query("cat")
    model.embed(["x" * 10_000])
    sent = [(key, request["input"]) for _, key, request in server.requests[1:]]
    assert sent == [(None, ["q: cat"]), (None, ["d" + "x" * endpoint.TEXT_CHARS_MAX])]


def test_a_write_never_calls_it_and_a_recall_does(server):
    memory = with_a_note(server.model)
    memory.remember(entities=[{"name": "auth", "type": "System"}])
    assert server.requests == []
    found = memory.recall("cat")
    assert ([row.text for row in found.chunks], found.embedder) == ([NOTE], server.model)
    server.requests.clear()
    memory.remember(source_text="another note")
    assert server.requests == []


def test_a_pin_alone_sends_nothing_unless_rebuild_made_it(server):
    assert with_a_note(server.model).index().embedded == 1
    server.requests.clear()
    assert "gets no text unless you say so" in Memory().recall("cat").warnings[0]
    with pytest.raises(ModelUnavailable, match="rebuild --model 'http"):
        Memory().index(download=True)
    assert server.requests == []
    assert Memory().rebuild(model=server.model).embedded == 0
    assert Memory().recall("cat").embedder == server.model


def test_retries_back_off_and_heed_retry_after(server, embedder, waits):
    date = formatdate(time.time() + 60, usegmt=True)
    server.script += [(500, {}, ""), (503, {"Retry-After": "soon"}, "")]
    server.script += [(429, {"Retry-After": "7"}, ""), (429, {"Retry-After": date}, "")]
    assert len(embedder.embed([NOTE])) == 1
    assert waits == [0.5, 1, 7, pytest.approx(60, abs=20)]


@pytest.mark.parametrize(
    ("reply", "attempts", "cause"),
    [
        ((503, {}, "<html>"), 5, "answered 503"),
        ((429, {"Retry-After": "3600"}, ""), 1, "answered 429"),
        ((404, {}, {"error": "pull the model first"}), 1, "pull the model first"),
        ((400, {}, {"error": {"message": f"{'x' * 190}{KEY}"}}), 2, r"x\[key\]"),
        ((401, {}, {"error": {"message": f"bad key {KEY[:9]}"}}), 1, "check MNEMOLOG_API_KEY"),
        ((307, {"Location": "/elsewhere"}, ""), 1, "redirects"),
    ],
)
def test_a_refusal_names_its_cause_and_never_the_key(
    server, embedder, data_dir, reply, attempts, cause
):
    server.script += [reply] * 10
    with pytest.raises(ModelUnavailable, match=cause) as raised:
        embedder.embed([NOTE])
    assert len(server.requests) == attempts
    assert KEY[:9] not in str(raised.value) + (data_dir / "endpoint-failed").read_text()


def test_the_key_is_neither_stored_nor_logged(server, data_dir, caplog):
    caplog.set_level("DEBUG")
    with_a_note(None).rebuild(model=server.model)
    assert "/v1/embeddings" in caplog.text and KEY not in caplog.text
    assert not any(KEY.encode() in f.read_bytes() for f in data_dir.rglob("*") if f.is_file())


def test_a_key_that_cannot_be_sent_is_not_shown(server, data_dir, monkeypatch):
    monkeypatch.setenv("MNEMOLOG_API_KEY", f"{KEY}\nmore")
    with pytest.raises(ModelUnavailable, match=r"^MNEMOLOG_API_KEY holds [a-z ;]+$"):
        Models(data_dir).load(server.model)


GOOD = [1.0] * WORDS.dimensions
BAD_REPLIES = {
    "not JSON": ("<html>", "other than embeddings"),
    "base64": (rows("AAAA", "AAAA"), "other than embeddings"),
    "NaN": (rows(GOOD, [float("nan")] * len(GOOD)), "other than embeddings"),
    "too few": (rows(GOOD), "one vector for each"),
    "an index twice": ({"data": rows(GOOD)["data"] * 2}, "one vector for each"),
    "another size": (rows([1.0], [1.0]), "dimensions of its first"),
    "zero": (rows(GOOD, [0] * len(GOOD)), "zero or not finite"),
    "overflow": (rows(GOOD, [1e308] * len(GOOD)), "zero or not finite"),
    "huge": (" " * 700_000, "too large"),
}


@pytest.mark.parametrize(("body", "cause"), BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_bad_reply_is_refused(server, embedder, body, cause):
    server.script.append((200, {}, body))
    with pytest.raises(ModelUnavailable, match=cause):
        embedder.embed(["one", "two"])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(SILENCE, "did not answer"), (DRIP, "did not answer"), ((503, {}, ""), "503")],
)
def test_when_it_is_down_recall_goes_by_words_and_does_not_wait_twice(
    server, monkeypatch, data_dir, reply, cause
):
    with_a_note(server.model).index()
    with monkeypatch.context() as patch:
        patch.setattr(endpoint, "HURRIED", replace(endpoint.HURRIED, answer_seconds=0.3))
        server.script += [reply] * 10
        for _ in range(2):
            found = Memory(model=server.model).recall("cat")
            assert ([row.text for row in found.chunks], found.embedder) == ([NOTE], "none")
            assert "text and graph only" in found.warnings[0] and cause in found.warnings[0]
        assert len(server.script) >= 10 - endpoint.HURRIED.attempts
    server.script.clear()
    os.utime(data_dir / "endpoint-failed", (0, 0))
    assert Memory(model=server.model).recall("cat").embedder == server.model


def test_a_failure_loses_no_text_and_index_tries_again_at_once(server):
    memory = with_a_note(server.model)
    memory.recall("cat")
    memory.remember(source_text="a dog barks")
    server.script.append((404, {}, ""))
    assert memory.recall("dog").embedder == "none"
    assert memory.index().embedded == 1
    assert memory.recall("dog").embedder == server.model


@pytest.mark.parametrize("status", [400, 413, 422, 500])
@pytest.mark.parametrize("indexed", [True, False])
def test_a_refused_text_is_named_and_holds_up_no_other(server, status, indexed):
    memory, server.refusal = with_a_note(server.model), status
    memory.remember(source_text="an unspeakable dog")
    memory.remember(source_text="a bird sings")
    if indexed:
        assert memory.index().embedded == 2
    found = memory.recall("cat", explain=True)
    assert (found.embedder, found.pending) == (server.model, 0)
    assert found.chunks[0].explain["vector"] > 0
    server.requests.clear()
    found = Memory(model=server.model).recall("dog")
    assert "unspeakable" not in str(server.requests)
    [warning], [row] = found.warnings, found.chunks
    assert f"note {row.note_id} (@3)" in warning and "input too long" in warning
    assert memory.verify(projections=True).ok
    memory.forget(note=row.note_id)
    assert (memory.index().pending, memory.recall("cat").warnings) == (0, [])


def test_index_offers_a_refused_text_again_and_a_server_does_not(server):
    memory = with_a_note(server.model)
    server.refused = NOTE
    for reply in (memory.rebuild(), memory.index()):
        assert reply.embedded == 0 and "input too long" in reply.warnings[0]
    server.refused = "nothing"
    assert dataset_of(memory).indexes.vectors().drain(lambda *progress: None) == (0, 0)
    assert (memory.index().embedded, memory.recall("cat").warnings) == (1, [])


def test_a_recall_sets_few_texts_aside_and_index_all(server):
    memory, count = with_a_note(server.model), 2 * REFUSALS_MAX + 1
    for n in range(count):
        memory.remember(source_text=f"unspeakable {n}")
    assert memory.recall("cat").pending == count + 1 - REFUSALS_MAX
    assert (memory.index().pending, memory.verify(projections=True).ok) == (0, True)
    assert f"{count} of the texts" in memory.recall("cat").warnings[0]


def test_a_refusal_of_every_text_is_an_error_and_sets_none_aside(server, data_dir):
    memory = with_a_note(server.model)
    memory.index()
    memory.remember(source_text="a dog barks")
    server.refused = ""
    with pytest.raises(ModelUnavailable, match="answered 400"):
        memory.index()
    server.refused = "nothing"
    os.utime(data_dir / "endpoint-failed", (0, 0))
    found = memory.recall("dog", explain=True)
    assert found.chunks[0].explain["vector"] > 0 and not found.warnings


def test_a_refused_query_does_not_cost_the_next_its_vectors(server):
    memory = with_a_note(server.model)
    assert "input too long" in memory.recall("unspeakable cat").warnings[0]
    assert memory.recall("cat").embedder == server.model


def test_a_server_that_has_stopped_is_reported(server, embedder):
    server.shutdown()
    server.server_close()
    with pytest.raises(ModelUnavailable, match="cannot be reached"):
        embedder.embed_query(NOTE)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (f"http://sam:{KEY}@HOST/v1?model=m", "credentials"),
        (f"http://sam:a?{KEY}@HOST/v1?model=m", "credentials"),
        (f"http://HOST/v1?model=m&api_key={KEY}", "no setting 'api_key'"),
        (f"http://HOST/v1?model=m&{KEY}", "name=value"),
        ("http://HOST/v1", "must name a model"),
        ("http://HOST/v1?model=m&pooling=cls", "no setting 'pooling'"),
        ("ftp://HOST/v1?model=m", "must look like"),
        ("http://HOSTx/v1?model=m", "must look like"),
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(server, url, cause):
    with pytest.raises(InvalidInput, match=cause) as raised:
        Memory(model=url.replace("HOST", f"127.0.0.1:{server.server_port}"))
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("places", [[None, 1, 2], [2, None, 1], [None, None, None]])
def test_a_row_may_leave_out_its_index(server, embedder, places):
    vectors = np.eye(3, embedder.dimensions)
    in_order = not any(places)
    data = [
        {"embedding": vectors[n if in_order else place or 0].tolist()}
        | ({"index": place} if place else {})
        for n, place in enumerate(places)
    ]
    server.script.append((200, {}, {"data": data}))
    assert np.array_equal([each.vector for each in embedder.embed(["a", "b", "c"])], vectors)
