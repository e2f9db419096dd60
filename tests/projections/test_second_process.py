"""A long rebuild shares its work with a second process."""

import sys

import pytest

from mnemolog.commands.admin import indexes
from mnemolog.projections.runner import Runner
from support.facts import tell
from support.ledgers import dataset_of


@pytest.mark.parametrize("it_starts", [True, False])
def test_each_projection_is_rebuilt_once_whoever_does_it(semantic_memory, monkeypatch, it_starts):
    memory, here, rebuild = semantic_memory, [], Runner.rebuild
    tell(memory, "billing:System --uses--> postgres:Technology")
    memory.session_add_turn(session_id="s", role="user", text="the zebra is back")
    memory.index()
    folders = [*(dataset_of(memory).store.folder / "projections").iterdir()]
    for folder in folders:
        (folder / "mark").touch()
    monkeypatch.setattr(indexes, "LONG_REBUILD_EVENTS_MIN", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(
        Runner, "rebuild", lambda r, each: (here.append(each.name), rebuild(r, each))
    )
    if not it_starts:
        monkeypatch.setattr(sys, "executable", "false")

    everything = ["graph", "sessions", "fulltext", "vectors"]
    assert memory.rebuild().rebuilt == everything
    assert sorted(here) == sorted(["graph", "vectors"] if it_starts else everything)
    assert len(folders) == 4 and not any((folder / "mark").exists() for folder in folders)
    assert memory.recall("zebra").session_turns and memory.verify(projections=True).ok
