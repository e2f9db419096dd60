"""A busy server leaves its tables unsaved and its files open, and no answer may show it."""

import os
import time
from contextlib import suppress
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.admin.background_embedding import Backlog
from mnemolog.ledger.database import spares
from mnemolog.ledger.errors import Damaged, MnemologError
from mnemolog.ledger.lock import impatiently
from mnemolog.projections.store import UNSAVED_EVENTS_MAX
from support.cli import SECONDS_MAX, spawned
from support.facts import tell
from support.ledgers import dataset_of, files_in, workspace_of


@pytest.fixture
def busy(memory):
    tell(memory, "billing:System --uses--> postgres:Technology")
    spares.wanted = True
    yield memory
    spares.close()


def lag(memory):
    store = dataset_of(memory).store
    graph = store.projections[0]
    with store.lock.shared():
        return store.head().seq - graph.checkpoint(store.runner.folder(graph)).seq


def notes(memory):
    return sorted(row.text for row in memory.replay().notes)


def open_files(folder):
    found = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            found.append(str(descriptor.readlink()))
    return [each for each in found if each.startswith(str(folder))]


def test_unsaved_writes_are_seen_by_every_read_and_write(busy):
    lags = []
    for number in range(2 * UNSAVED_EVENTS_MAX + 2):
        with impatiently():
            tell(busy, f"billing --step_{number}--> postgres")
        lags.append(lag(busy))
        assert busy.get_graph().facts == busy.replay().facts
        assert len(Memory().get_graph().facts) == number + 2
        assert "tables_behind" not in [each.code for each in busy.health().findings]
    assert lags == [*range(1, UNSAVED_EVENTS_MAX + 1), 0] * 2
    assert busy.verify(projections=True).ok


def test_another_process_builds_on_unsaved_writes(busy):
    with impatiently():
        busy.session_add_turn(session_id="s", role="user", text="the zebra is back")
    assert lag(busy) > 0
    assert "the zebra is back" in spawned("recall zebra").out
    assert spawned("remember 'billing --uses--> redis:Technology'").code == 0
    assert lag(busy) == 0
    assert len(busy.get_graph().facts) == 2
    assert [turn.text for turn in busy.recall("zebra").session_turns] == ["the zebra is back"]
    assert busy.verify(projections=True).ok


def test_a_refusal_and_a_read_leave_no_trace_of_unsaved_writes(busy):
    with impatiently():
        busy.remember(source_text="first")
    before = files_in(dataset_of(busy).store.folder)
    with pytest.raises(MnemologError):
        busy.remember(entities=[{"name": "x", "type": "System"}], relations=[{"source": "x"}])
    assert [row.text for row in busy.list_memories().memories if row.kind == "note"] == ["first"]
    assert files_in(dataset_of(busy).store.folder) == before


@pytest.mark.parametrize("command", ["erase --text zebra --yes", "rebuild"])
def test_a_file_that_another_process_has_replaced_is_opened_again(busy, command):
    with impatiently():
        busy.remember(source_text="zebra")
    assert spawned(command).code == 0
    busy.remember(source_text="afterwards")
    assert "afterwards" in spawned("recall afterwards").out
    assert ("zebra" in notes(busy)) == (command == "rebuild")
    assert busy.verify(projections=True).ok


def test_a_file_that_is_cut_short_while_open_is_not_read(busy):
    busy.get_graph()
    os.truncate(dataset_of(busy).store.ledger / "data.mdb", 8192)
    with pytest.raises(Damaged, match="cut short"):
        busy.get_graph()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="it takes Linux to list open files")
def test_once_calls_pause_the_tables_are_saved_and_the_files_closed(busy, data_dir):
    with impatiently():
        busy.remember(source_text="first")
    assert lag(busy) > 0 and open_files(data_dir)
    backlog, deadline = Backlog(workspace_of(busy)), time.monotonic() + SECONDS_MAX
    backlog.nudge()
    try:
        while spares.wanted or open_files(data_dir) or lag(busy):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        backlog.stop()
