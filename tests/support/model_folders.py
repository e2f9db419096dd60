"""Fixtures for a tiny ONNX model, in a folder and on a mock hub."""

import json
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from support.tiny_onnx import write_model

TABLE = np.random.default_rng(0).normal(size=(30_522, 8)).astype(np.float32)


def cache_models_in(folder, monkeypatch):
    """The hub's client reads its variables on import, so this process needs a patch too."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setenv("HF_HOME", str(folder))


@pytest.fixture
def folder(real_model, tmp_path):
    """The default model's files, with no config."""
    folder = tmp_path / "model"
    (folder / "1_Pooling").mkdir(parents=True)
    (folder / "model.onnx").symlink_to(real_model.weights)
    (folder / "tokenizer.json").symlink_to(real_model.tokenizer)
    return folder


@pytest.fixture
def tiny(folder):
    """A model whose token vectors are the rows of `TABLE`."""
    (folder / "model.onnx").unlink()
    write_model(folder / "model.onnx", TABLE)
    return folder


@pytest.fixture
def served(tiny, tmp_path, monkeypatch):
    """A hub on loopback that offers the files of `tiny` under any name, and an empty cache."""
    commit = "c" * 40

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            names = [str(path.relative_to(tiny)) for path in tiny.rglob("*") if path.is_file()]
            listing = {"id": "some/model", "siblings": [{"rfilename": name} for name in names]}
            name = self.path.partition("/resolve/main/")[2]
            absent = name and name not in names
            body = (tiny / name).read_bytes() if name in names else json.dumps(listing).encode()
            self.send_response(404 if absent else 200)
            if absent:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        cache_models_in(tmp_path / "cache", monkeypatch)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield tmp_path / "cache" / "hub" / "models--some--model" / "snapshots" / commit
        server.shutdown()
