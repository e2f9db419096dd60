"""Hooks use the vectors that are there, and have the missing ones made in the background."""

import resource
import shutil
import socket
import time
from itertools import count

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.lock import Lock
from mnemolog.ledger.settings import state_dir
from mnemolog.projections.vectors.model_pin import Pin
from support.capped import run_capped
from support.facts import tell
from support.hooks import FACT, answer, context, failure, sent
from support.ledgers import dataset_of

NOTE = "Customers were charged twice when two workers took the same job."
PARAPHRASE = "why do some of our customers end up paying double?"
_conversations = count()


def told(**fields):
    return context("prompt", session_id=f"c{next(_conversations)}", **fields)


@pytest.fixture
def memory(real_model):
    made = Memory()
    tell(made, FACT)
    made.remember(source_text=NOTE)
    return made


def test_after_a_stop_hook_a_paraphrase_gets_its_hint(memory, data_dir):
    assert told(prompt=PARAPHRASE) == ""
    assert not dataset_of(memory).indexes.has_vectors()
    answer("hook stop")
    until = time.monotonic() + 60
    while NOTE not in told(prompt=PARAPHRASE):
        assert time.monotonic() < until, failure()
    with Lock(data_dir / "locks" / "embedding").exclusive():
        assert not dataset_of(memory).indexes.can_embed_more()
        memory.remember(source_text="One more.")
        assert dataset_of(memory).indexes.can_embed_more()


def test_a_prompt_takes_the_vectors_as_they_lie(memory):
    memory.index()
    memory.remember(source_text="One more.")
    assert NOTE in told(prompt=PARAPHRASE)
    assert memory.index().embedded == 1


@pytest.mark.parametrize("cause", ["lock", "projection", "cache", "model", "endpoint"])
def test_a_prompt_goes_by_words_if_anything_is_in_the_way(memory, data_dir, cause, monkeypatch):
    memory.index()
    folder = dataset_of(memory).store.folder
    gone = {"projection": "projections/vectors.*", "cache": "embeddings/*/"}
    for path in folder.glob(gone.get(cause, "nothing")):
        shutil.rmtree(path)
    held = Lock(folder / "locks" / ("vectors" if cause == "lock" else "other"))
    with socket.create_server(("127.0.0.1", 0)) as server, held.exclusive():
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setenv("HF_ENDPOINT", url)
        if cause == "model":
            shutil.rmtree(state_dir() / "models")
            monkeypatch.setenv("HF_HOME", str(data_dir / "empty"))
        if cause == "endpoint":
            monkeypatch.setenv("MNEMOLOG_MODEL", f"{url}/v1?model=m")
            Pin(folder).write(f"{url}/v1?model=m")
        assert "owned by Ines" in told()
        assert told(prompt=PARAPHRASE) == ""
        if cause in ("model", "endpoint"):
            answer("hook stop")
            assert not (data_dir / "locks" / "embedding").exists()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert failure() is None


@pytest.mark.parametrize("mebibytes", [250, 400, 450])
def test_a_prompt_keeps_within_a_memory_limit(memory, mebibytes):
    memory.index()
    memory.recall("billing")
    caps = {resource.RLIMIT_AS: mebibytes << 20}
    assert b"owned by Ines" in run_capped("hook", "prompt", caps=caps, stdin=sent()).stdout
