"""Every derived file is damaged in every way, before a process starts and under a running one."""

import random
import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from mnemolog.commands import Memory
from mnemolog.projections.embedding.embedder import Embedding
from mnemolog.projections.vectors import hnsw
from support.agent_logs import claude_session
from support.bulk_model import WordEmbedder
from support.children import fork, wait
from support.facts import tell
from support.ledgers import dataset_of, workspace_of
from support.threads import let_tantivy_rest

QUICK_CASES = 8
SEED = 7
START_BYTES = 8192  # the two pages from which LMDB finds all others
QUERY = "billing invoices alice postgres"


def all_but_the_start(data):
    kept = min(START_BYTES, len(data) // 2)
    return data[:kept].ljust(len(data), b"\0")


def the_middle(data):
    third = len(data) // 3
    return data[:third] + bytes(third) + data[2 * third :]


DAMAGE = {
    "emptied": lambda data: b"",
    "halved": lambda data: data[: len(data) // 2],
    "a byte short": lambda data: data[:-1],
    "zeroed": lambda data: bytes(len(data)),
    "zeroed after its start": all_but_the_start,
    "zeroed in the middle": the_middle,
    "deleted": None,
}

ALWAYS = [
    (r"fact\.f32", "zeroed"),
    (r"fact\.f32", "emptied"),
    (r"fulltext.*\.idx", "zeroed in the middle"),
    (r"messages.*\.term", "emptied"),
    (r"embeddings/model$", "a byte short"),
]
"""What a size alone does not show, and what a stale mapping would die of."""


class TokenEmbedder(WordEmbedder):
    """Shows its tokens, so that turns have their files of signs."""

    def embed_query(self, query):
        embed, words = super().embed_query, [*re.finditer(r"\S+", query)]
        tokens = np.stack([embed(word[0]).vector for word in words])
        return Embedding(embed(query).vector, tokens, [word.span() for word in words])


EMBEDDER = TokenEmbedder()


def opened(model=None):
    """With no model named, only the pin says which it is."""
    memory = Memory(model=model)
    workspace_of(memory).models.add(EMBEDDER)
    return memory


def answers(memory):
    found = []
    for mode in ("lexical", "hybrid"):
        recalled = memory.recall(QUERY, mode=mode, limit=50)
        rows = recalled.entities + recalled.facts + recalled.chunks
        assert not recalled.warnings and not recalled.pending
        found.append({row.id for row in rows} | {row.turn_id for row in recalled.session_turns})
    for semantic in (False, True):
        hits = memory.search_sessions("billing", semantic=semantic)
        assert not hits.warnings
        found.append({hit.pointer for hit in hits.hits})
    found += (cosines(dataset_of(memory, name)) for name in (None, "transcripts"))
    found.append(memory.call("get_graph"))
    found.append(memory.call("session_get", {"session_id": "monday"})["turns"])
    return found


def cosines(dataset):
    head, query = dataset.store.head(), EMBEDDER.embed_query(QUERY).vector
    return {
        (kind, address): round(cosine, 4)
        for kind, shelf in dataset.indexes.vectors().search(head).shelves.items()
        for address, cosine in shelf.nearest(query, range(head.seq + 1), 50).items()
    }


@pytest.fixture
def pristine(data_dir, tmp_path, monkeypatch):
    monkeypatch.delenv("MNEMOLOG_MODEL")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(hnsw, "SLOTS_MIN", 3)
    monkeypatch.setattr(hnsw, "TAIL_SLOTS_MAX", 3)
    memory = opened(EMBEDDER.name)
    tell(memory, "billing:System --owned_by--> alice:Person", source_text="billing sends invoices")
    tell(memory, "billing --uses--> postgres:Technology")
    memory.session_add_turn(session_id="monday", role="user", text="billing invoices are late")
    memory.index()
    memory.remember(entities=[{"name": "billing", "description": "invoices"}])  # a second segment
    memory.index()
    claude_session(Path.home(), "past", [("user", "is billing up?"), ("user", "billing is down")])
    memory.reindex(semantic=True)
    return Path(shutil.copytree(data_dir, tmp_path / "pristine"))


def cases_in(pristine):
    """Every file but the ledger and the locks. LMDB has no checksums, so that what is zeroed in
    the middle of its files is for `verify --projections` to find."""
    every = (path.relative_to(pristine) for path in pristine.rglob("*") if path.is_file())
    files = sorted(str(path) for path in every if not {"ledger", "locks"} & set(path.parts))
    for part in ("graph", "sessions", ".del", "messages", "vectors", ".signs", ".hnsw", "bookm"):
        assert any(part in file for file in files), part
    return [
        (file, how)
        for file, how in product(files, DAMAGE)
        if not (file.endswith(".mdb") and how == "zeroed in the middle")
    ]


def spoil(path, how):
    """In place, so that a mapping of the file sees it."""
    if DAMAGE[how] is None:
        path.unlink()
        return
    data = DAMAGE[how](path.read_bytes())
    let_tantivy_rest()
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()


def live_through(path, how, running, expected):
    memory = opened()
    if running:
        assert answers(memory) == expected
    spoil(path, how)
    assert answers(memory) == expected
    dataset = "transcripts" if "transcripts" in path.parts else None
    if dataset:
        claude_session(Path.home(), "new", [("user", "search uses tantivy")])
        assert "tantivy" in memory.search_sessions("tantivy", semantic=True).hits[0].snippet
    else:
        fact = tell(memory, "search:System --uses--> tantivy:Technology")
        recalled = memory.recall("search uses tantivy", mode="hybrid")
        assert fact in {row.id for row in recalled.facts} and not recalled.pending
    verified = memory.verify(dataset=dataset, projections=True)
    assert verified.ok, verified.projections or verified.problem


@pytest.mark.parametrize("running", [False, True], ids=["before it starts", "while it runs"])
def test_no_damaged_file_changes_an_answer(pristine, data_dir, running, long, capfd):
    expected, cases = answers(opened()), cases_in(pristine)
    assert all(expected)
    if not long:
        chosen = [
            next(case for case in cases if re.search(name, case[0]) and case[1] == how)
            for name, how in ALWAYS
        ]
        cases = chosen + random.Random(SEED + running).sample(cases, QUICK_CASES)
    failures = {}
    for file, how in cases:
        shutil.rmtree(data_dir)
        shutil.copytree(pristine, data_dir)
        for log in [*Path.home().rglob("new.jsonl")]:
            log.unlink()
        path = data_dir / file
        code = wait(fork(lambda path=path, how=how: live_through(path, how, running, expected)))
        if (stderr := capfd.readouterr().err) or code:
            failures[file, how] = code, stderr[-600:]
    assert not failures, "\n".join(map(str, failures.items()))
