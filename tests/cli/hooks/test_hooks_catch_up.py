"""Hooks alone bring a dataset up to date, and say so while they cannot."""

import shutil
import socket
import time
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.lock import Lock
from support.agent_logs import claude_session
from support.facts import arguments_for, tell
from support.hooks import FACT, answer, context, items, sent
from support.ledgers import dataset_of

RULE = "Ask Ines before a release."
NOTICE = "being brought up to date"


@pytest.fixture
def memory():
    """On the system's clock, as the hooks are."""
    made = Memory()
    tell(made, FACT)
    made.session_set_context(session_id="old", section="rules", content=RULE)
    return made


def enlarge(memory, dataset=None):
    facts = [f"host{n}:System --calls--> port{n}:System" for n in range(1_100)]
    memory.remember(**arguments_for(*facts), dataset=dataset)


def settled(event="prompt", **fields):
    """What the hook says once it has nothing more to wait for."""
    until = time.monotonic() + 90
    while NOTICE in (text := context(event, **fields)) and time.monotonic() < until:
        time.sleep(0.2)
    return text


def catch_up_lock(memory):
    return Lock(dataset_of(memory).store.folder / "locks" / "catch-up")


def upgrade(memory, dataset=None):
    """A release that raises the projections' versions finds none of its own."""
    shutil.rmtree(dataset_of(memory, dataset).store.folder / "projections")


@pytest.mark.parametrize("cause", ["a large write", "an upgrade", "an erasure", "a killed erasure"])
def test_hints_return_with_no_other_command(memory, cause):
    enlarge(memory)
    if cause == "an upgrade":
        upgrade(memory)
    elif cause == "an erasure":
        memory.erase(entity="host7", yes=True)
    elif cause == "a killed erasure":
        dataset_of(memory).store.mark_erasing()
    assert "billing service owned by Ines" in settled()


def test_one_long_note_is_a_large_write_too(memory):
    memory.remember(source_text=" ".join(f"word{n}" for n in range(40_000)))
    with catch_up_lock(memory).exclusive():
        assert NOTICE in context("prompt")
    assert "owned by Ines" in settled()


def test_the_stop_hook_indexes_the_users_dataset_too(memory):
    enlarge(memory, "user")
    answer("hook stop")
    with catch_up_lock(memory).exclusive():
        assert "owned by Ines" in context("prompt")
    user = dataset_of(memory, "user")
    index = user.indexes.fulltext()
    with Lock(user.store.folder / "locks" / "catch-up").exclusive():
        assert index.checkpoint(user.store.runner.folder(index)).seq == user.store.head().seq


def test_a_briefing_that_is_not_ready_comes_with_a_later_prompt_and_only_once(memory):
    memory.session_set_context(session_id="s", section="rules", content="Be brief.", dataset="user")
    enlarge(memory)
    upgrade(memory)
    with catch_up_lock(memory).exclusive():  # as if another hook's process were at work
        text = context("session-start")
    assert NOTICE in text
    assert items(text) == ["(all projects) Be brief."]
    assert items(settled(prompt="write a haiku", session_id="another")) == []
    assert items(settled(prompt="write a haiku")) == [RULE]
    assert context("prompt", prompt="write a haiku") == ""


def test_a_conversation_is_archived_after_an_upgrade(memory):
    talk = [("user", f"{n} " + "long talk " * 2_000) for n in range(120)]
    claude_session(Path.home(), "earlier", talk, cwd=Path.cwd())
    memory.reindex()
    upgrade(memory, "transcripts")
    store = dataset_of(memory, "transcripts").store
    head, until = store.head(), time.monotonic() + 90
    path = claude_session(Path.home(), "c1", [("user", "feed the okapi")], cwd=Path.cwd())
    while store.head() == head and time.monotonic() < until:
        answer("hook stop", sent(transcript_path=str(path)))
    assert memory.search_sessions("okapi", sync=False).hits


@pytest.fixture
def other(memory, nats_server, tmp_path):
    """Another machine. The one that runs the hooks has shared its dataset."""
    memory.share(url=f"{nats_server.url}/team")
    machine = Memory(tmp_path / "other")
    machine.join(url=f"{nats_server.url}/team")
    return machine


@pytest.mark.parametrize("how", ["erased", "forgotten", "superseded"])
def test_a_replica_that_only_runs_hooks_drops_what_another_machine_removed(memory, other, how):
    assert "owned by Ines" in settled()
    if how == "erased":
        other.erase(entity="Ines", yes=True)
    elif how == "forgotten":
        other.forget(entity="Ines")
    else:
        other.declare_functional_relations(names=["owned_by"])
        tell(other, "billing service --owned_by--> Bo:Person")
    other.session_set_context(session_id="s", section="rules", content="Be brief.")
    told = context("session-start", session_id="c2")
    told += context("prompt", session_id="c2") + settled(session_id="c2")
    assert "Be brief." in told
    assert ("Ines" if how == "erased" else "owned by Ines") not in told


def test_a_replica_whose_server_is_silent_briefs_from_its_copy_and_says_so(other, nats_server):
    nats_server.stop()
    with socket.create_server(("127.0.0.1", nats_server.port)):
        told = context("session-start") + settled()
    assert RULE in told
    assert "owned by Ines" in told
    assert "could not be reached" in told
