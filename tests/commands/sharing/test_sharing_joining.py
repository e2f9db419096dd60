"""Joining from a project that has a memory of its own already."""

import re
import shutil

import pytest

from mnemolog.commands import Memory
from mnemolog.ledger.errors import Conflict, InvalidInput, NotFound
from support import nats
from support.cli import mnemolog, output_of, spawned
from support.facts import tell, triples
from support.hooks import sent
from support.traces import traces

OWNER = ["billing owned_by Ines"]


@pytest.fixture
def first(nats_server, tmp_path):
    machine = Memory(tmp_path / "first")
    tell(machine, "billing:System --owned_by--> Ines:Person")
    machine.remember(source_text="tea")
    machine.share(url=f"{nats_server.url}/team")
    return machine


@pytest.fixture
def url(nats_server, first):
    return f"{nats_server.url}/team"


@pytest.mark.parametrize("erased", [False, True])
def test_another_ledger_of_any_length_is_named_as_such(first, url, erased):
    if erased:  # which sends a commit again, out of its order
        first.erase(entity="Ines", yes=True)
    mine = Memory()
    for number in range(first.verify().seq + 1):
        mine.session_start(session_id=f"s{number}")
        with pytest.raises(Conflict, match=f"another ledger .* join {url} --set-aside"):
            mine.join(url=url)


def test_setting_aside_loses_nothing_and_takes_running_processes_along(first, url, data_dir):
    running = Memory()
    old = running.remember(source_text="my own note").dataset
    head = running.verify().head
    output_of("hook off stop")
    assert f"mnemolog -d {old} recall" in output_of(f"join {url} --set-aside")

    assert triples(running.get_graph().facts) == triples(Memory().get_graph().facts) == OWNER
    assert "Ines" in spawned("hook prompt", stdin=sent(prompt="who owns billing?")).out
    new = running.remember(source_text="for the team").dataset
    assert first.recall("team").chunks[0].text == "for the team"
    assert running.verify(dataset=old).head == head and not first.recall("own note").chunks
    assert "my own note" in output_of(f"-d {old} recall own note")
    assert running.list_datasets().datasets == sorted([old, new])
    switches = [path.read_text() for path in data_dir.glob("datasets/*/hooks-off")]
    assert switches == ["stop\n"] * 2

    again = running.join(url=url, set_aside=True)
    assert (again.dataset, again.set_aside) == (new, None)


@pytest.mark.parametrize("has_memory", [False, True])
def test_a_dataset_that_was_joined_by_name_can_become_the_projects(url, has_memory):
    running = Memory()
    old = running.session_start().dataset if has_memory else None
    running.join(url=url, dataset="team")
    assert running.get_graph().facts == []
    assert Memory().join(url=url, dataset="team", set_aside=True).set_aside == old
    assert running.list_datasets().default == "team"
    assert triples(running.get_graph().facts) == OWNER


def test_a_join_that_is_refused_sets_nothing_aside(url, tmp_path):
    mine = Memory()
    old = mine.session_start().dataset
    (tmp_path / "elsewhere").mkdir()
    theirs = Memory(project_dir=tmp_path / "elsewhere").join(url=url).dataset
    for dataset in ("user", theirs):
        with pytest.raises(InvalidInput, match="cannot be this project's"):
            mine.join(url=url, dataset=dataset, set_aside=True)
    with pytest.raises(NotFound):
        mine.join(url=f"{url}s", set_aside=True)
    listed = Memory().list_datasets()
    assert (listed.default, listed.datasets) == (old, sorted([old, theirs]))


@pytest.mark.parametrize("name", ["", "/taem"])
def test_a_join_that_finds_no_stream_asks_for_its_name(nats_server, first, name):
    refusal = mnemolog(f"join {nats_server.url}{name}").err
    assert "/NAME" in refusal and "printed" in refusal and "makes one" not in refusal


@pytest.fixture
def forgetful(nats_server, first, url, tmp_path):
    """A replica that has a commit which the stream has acknowledged, and then lost."""
    mine = Memory()
    mine.join(url=url)
    nats_server.stop()
    shutil.copytree(nats_server.folder / "jetstream", tmp_path / "earlier")
    nats_server.start()
    assert not mine.remember(source_text="lost by the stream").queued
    nats_server.stop()
    shutil.rmtree(nats_server.folder / "jetstream")
    shutil.copytree(tmp_path / "earlier", nats_server.folder / "jetstream")
    nats_server.start()
    return mine


@pytest.fixture
def diverged(forgetful, first):
    assert not first.remember(source_text="in its place").queued
    return forgetful


def test_a_lost_commit_is_sent_again_by_the_next_call(forgetful, first):
    assert forgetful.get_graph().warnings == []
    assert first.recall("lost by the stream").chunks[0].text == "lost by the stream"


def test_a_lost_commit_whose_call_is_gone_is_reported(diverged, url):
    diverged.erase(text="found nowhere", yes=True)
    [warning] = diverged.join(url=url, set_aside=True).warnings
    assert "cannot be sent again from here: 1, from @6 on" in warning


@pytest.mark.parametrize("joined", ["before", "after"])
def test_a_set_aside_replica_follows_erasures(diverged, first, url, data_dir, joined):
    old = diverged.verify().dataset
    if joined == "before":
        diverged.join(url=url, set_aside=True)
    first.erase(entity="Ines", yes=True)
    if joined == "after":
        diverged.join(url=url, set_aside=True)
    first.erase(text="lost by", yes=True)
    diverged.sync()
    assert traces(data_dir, "Ines") == traces(data_dir, "lost by") == []
    assert [row.name for row in diverged.get_graph(dataset=old).entities] == ["billing"]
    assert diverged.recall("tea", datasets=[old]).chunks and diverged.verify(dataset=old).ok


@pytest.mark.parametrize("name", [None, "team"])
def test_a_diverged_replica_hands_its_waiting_writes_on(first, url, diverged, data_dir, name):
    lost = diverged.verify()
    assert diverged.remember(source_text="waiting oolong").queued
    assert diverged.undo(seq=lost.seq).queued

    joined = diverged.join(url=url, dataset=name, set_aside=True)

    assert (joined.set_aside, joined.decided) == (lost.dataset, 2) and not joined.warnings
    [undo] = joined.refused  # or it would have undone the other machine's commit
    assert undo.tool == "undo" and lost.dataset in undo.refusal
    for text in ("lost by the stream", "waiting oolong", "in its place"):
        assert first.recall(text).chunks[0].text == text
    assert [row.name for row in diverged.health().datasets if row.shared] == [joined.dataset]
    assert diverged.verify(dataset=lost.dataset).head == lost.head
    for text in ("oolong", "lost by the stream", "Ines"):
        assert diverged.erase(text=text, yes=True).erased
    assert traces(data_dir, "oolong") == traces(data_dir, "lost by the stream") == []


def test_what_waits_for_another_stream_is_not_handed_on(first, url, tmp_path):
    other, mine = nats.Server(tmp_path / "other").start(), Memory()
    try:
        old = mine.share(url=f"{other.url}/private").dataset
    finally:
        other.stop()
    assert mine.remember(source_text="oolong").queued
    assert mine.join(url=url, dataset="team", set_aside=True).decided == 0
    assert {row.name: row.shared.waiting for row in mine.health().datasets} == {old: 1, "team": 0}


def test_a_waiting_write_can_be_named_and_dropped_without_the_stream(diverged):
    assert diverged.remember(source_text="oolong").queued
    [id] = re.findall(r"--discard (\w+)", mnemolog("unshare").err)
    assert id in mnemolog("doctor").out
    dropped = mnemolog(f"sync --discard {id}")
    assert dropped.code == 0 and "1 write discarded" in dropped.out
    assert "is level" not in dropped.out and "another ledger" in dropped.out
    assert "no longer shared" in output_of("unshare")
