import gc
import os
import time

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import ModelUnavailable
from mnemolog.projections.embedding import hub
from mnemolog.projections.embedding.model_name import MULTILINGUAL_MODEL
from mnemolog.projections.embedding.models import DEFAULT_MODEL
from support.browser import browser, dashboard, tab  # noqa: F401
from support.clock import Clock
from support.model_folders import folder, served, tiny  # noqa: F401
from support.nats import nats_server  # noqa: F401
from support.prerequisites import REPOSITORY, missing
from support.ssh import network  # noqa: F401

MODEL_CACHE = REPOSITORY / ".cache" / "huggingface"
"""Outlives each test's scratch home, so that the model is downloaded once."""

AGENTS = (
    "AI_AGENT", "CLAUDE", "CODEX_", "OPENCODE", "PI_", "GEMINI_", "COPILOT_", "CURSOR_", "CLINE_",
    "KILO_", "GOOSE_", "QWEN_", "AIDER_",
)  # fmt: skip
OVERRIDES = ("MNEMOLOG_", "XDG_", "HF_HUB_CACHE", *AGENTS)


# The workers fill the cores already, so a pool of threads in each would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    """Thousands of collected tests would otherwise be visited by each full collection."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault suite in full")
    parser.addoption("--seed", type=int, default=0, help="start the simulations from this seed")


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test, and no process that it starts, sees the real home folder or the real project."""
    home, project = tmp_path / "home", tmp_path / "project"
    home.mkdir()
    project.mkdir()
    for name in list(os.environ):
        if name.startswith(OVERRIDES):
            monkeypatch.delenv(name)
    for name, value in {
        "HOME": home,
        "XDG_CACHE_HOME": home / ".cache",
        "XDG_CONFIG_HOME": home / ".config",
        "XDG_DATA_HOME": home / ".local" / "share",
        "XDG_STATE_HOME": home / ".local" / "state",
        "CLAUDE_CONFIG_DIR": home / ".claude",
        "CODEX_HOME": home / ".codex",
        "HF_HOME": MODEL_CACHE,
        "MNEMOLOG_DATA_DIR": tmp_path / "data",
        "MNEMOLOG_MODEL": "none",
        "TZ": "UTC",
    }.items():
        monkeypatch.setenv(name, str(value))
    time.tzset()
    monkeypatch.chdir(project)
    return home


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(clock):
    """With no embedding model."""
    return Memory(clock=clock)


@pytest.fixture
def real_model(scratch_home, monkeypatch):
    """Switches the default model on, for this process and those that it starts."""
    monkeypatch.delenv("MNEMOLOG_MODEL")
    try:
        return hub.find(DEFAULT_MODEL) or hub.fetch(DEFAULT_MODEL)
    except ModelUnavailable as error:
        missing(str(error))


@pytest.fixture
def multilingual_model(scratch_home, monkeypatch):
    monkeypatch.setenv("MNEMOLOG_MODEL", "multilingual")
    try:
        return hub.find(MULTILINGUAL_MODEL) or hub.fetch(MULTILINGUAL_MODEL)
    except ModelUnavailable as error:
        missing(str(error))


@pytest.fixture
def with_graphs(monkeypatch):
    """Even a few vectors get an HNSW graph, so that its files meet a fault too."""
    for least in ("SLOTS_MIN", "TAIL_SLOTS_MAX"):
        monkeypatch.setattr(f"mnemolog.projections.vectors.hnsw.{least}", 1)


@pytest.fixture
def semantic_memory(real_model, clock):
    return Memory(clock=clock)
