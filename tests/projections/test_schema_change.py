"""Two releases on one dataset: a projection's version rises, and old events are upcast."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from mnemolog.commands import Memory
from mnemolog.ledger import codec
from mnemolog.ledger.codec import Upcast, tag_of
from mnemolog.ledger.errors import NewerFormat
from mnemolog.ledger.events import ERASED, EntityCreated, Event, Text
from mnemolog.ledger.record import Entry, Origin, random_id
from mnemolog.projections.runner import RETIRE_AFTER_SECONDS, Checkpoint
from mnemolog.projections.sessions import Sessions
from mnemolog.projections.table_projection import vouches
from support.agent_logs import claude_session
from support.cli import SECONDS_MAX
from support.ledgers import dataset_of, files_in
from support.prerequisites import TESTS

LAUNCHER = """
import pkgutil, sys
from mnemolog.cli import entry, terminal
from mnemolog.projections import runner
from mnemolog.projections.embedding.models import Models
from support.bulk_model import WordEmbedder

Models.load = lambda *arguments, embedder=WordEmbedder(), **options: embedder
if raised := sys.argv.pop(1):
    pkgutil.resolve_name(f"mnemolog.projections.{raised}").version += 1
    runner.BATCH_EVENTS, terminal.PROGRESS_AFTER_SECONDS = 1, 0
entry.main()
"""

CLASSES = {
    "graph": "graph.reads:Graph",
    "sessions": "sessions:Sessions",
    "fulltext": "fulltext.projector:FullText",
    "vectors": "vectors.projector:VectorRows",
    "messages": "fulltext.messages:Messages",
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


def launching(raised, *arguments):
    """The command line and environment of a release in which that class has a higher version."""
    settings = {"PYTHONPATH": str(TESTS), "MNEMOLOG_MODEL": "test/words"}
    return [sys.executable, "-c", LAUNCHER, raised, *arguments], os.environ | settings


def server(raised=""):
    (command, *arguments), environment = launching(raised, "serve", "--profile", "full")
    return Client(StdioServerParameters(command=command, args=arguments, env=environment))


async def call(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert not reply.is_error, reply.content
    return json.loads(reply.content[0].text)


class Traffic:
    """Writes, and reads that must find them all, through the projection of that name."""

    def __init__(self, name):
        self.transcripts, self.turns, self.count = name == "messages", name == "sessions", 0
        self.tool = "search_sessions" if self.transcripts else "recall"
        self.query = {"query": "billing", "limit": 100}
        self.rows = "hits" if self.transcripts else "session_turns" if self.turns else "chunks"

    async def write(self, client):
        text = f"billing {self.count}"
        if self.transcripts:
            claude_session(Path.home(), f"talk{self.count}", [("user", text)])
            await call(client, "reindex")
        elif self.turns:
            await call(client, "session_add_turn", session_id="s", role="user", text=text)
        else:
            await call(client, "remember", source_text=text)
        self.count += 1

    async def check(self, client):
        found = await call(client, self.tool, **self.query)
        assert len(found[self.rows]) == self.count and not found.get("pending")


def first_command(name, traffic):
    line = launching(CLASSES[name], "tool", traffic.tool, json.dumps(traffic.query))
    done = subprocess.run(line[0], env=line[1], capture_output=True, timeout=SECONDS_MAX)
    assert done.returncode == 0, done.stderr
    return len(json.loads(done.stdout)[traffic.rows]), done.stderr.decode()


def mark(folder):
    """A file that is lost if the folder is ever built again."""
    (folder / "mark").touch()
    return folder / "mark"


@pytest.mark.anyio
@pytest.mark.parametrize("name", CLASSES)
async def test_a_risen_version_is_built_beside_a_running_older_release(name, data_dir):
    traffic = Traffic(name)

    async def keep_writing():
        for _ in range(8):
            await traffic.write(older)
            await traffic.check(older)
            await anyio.sleep(0.1)

    async with server() as older:
        for _ in range(3):
            await traffic.write(older)
        await traffic.check(older)
        (old,) = data_dir.glob(f"datasets/*/projections/{name}.v*")
        marks = [mark(old)]
        async with anyio.create_task_group() as group:
            group.start_soon(keep_writing)
            found, stderr = await anyio.to_thread.run_sync(first_command, name, traffic)
        # The first line may be of the graph, if the busy server has left that unsaved.
        assert 3 <= found <= traffic.count and (
            f"Building {name}: 1 of " in stderr or "Building graph" in stderr
        )
        (new,) = set(old.parent.glob(f"{name}.v*")) - {old}
        marks.append(mark(new))
        await traffic.write(older)
        assert first_command(name, traffic)[0] == traffic.count
        await traffic.write(older)
        await traffic.check(older)
        assert all(each.exists() for each in marks)

    long_ago = time.time() - RETIRE_AFTER_SECONDS
    for path in (old, *old.iterdir()):
        os.utime(path, (long_ago, long_ago))
    assert first_command(name, traffic)[0] == traffic.count
    assert [*old.parent.glob(f"{name}.*")] == [marks[1].parent] and marks[1].exists()


def test_one_version_of_the_sessions_is_not_vouched_for_by_another(memory, monkeypatch):
    memory.remember(source_text="nothing for this version of the sessions")
    store = dataset_of(memory).store
    (graph, sessions), head = store.projections, Checkpoint.at(store.head())
    behind = sessions.checkpoint(store.runner.folder(sessions))
    with graph.transaction(store.runner.folder(graph), "read") as txn:
        assert vouches(txn, behind, head)
        monkeypatch.setattr(Sessions, "version", Sessions.version + 1)
        assert not vouches(txn, behind, head)


class Oldest(Event, frozen=True, kw_only=True, tag="entity_created.test1"):
    remark: Text
    label: Text
    dropped: Text


class Older(Event, frozen=True, kw_only=True, tag="entity_created.test2"):
    name: Text
    remark: Text


STEPS = [
    Upcast(Oldest, lambda e: Older(id=e.id, name=e.label, remark=e.remark)),
    Upcast(
        Older, lambda e: EntityCreated(id=e.id, name=e.name, type="System", description=e.remark)
    ),
]


@pytest.fixture
def aged(memory, clock, monkeypatch):
    """A ledger whose events 3 and 4 were written by releases two versions and one version old."""
    memory.remember(source_text="a start")
    old = (
        Oldest(id=random_id(), remark="sends invoices", label="billing", dropped="hunter2"),
        Older(id=random_id(), name="search", remark="finds things"),
    )
    with dataset_of(memory).store.writing() as snapshot:
        entries = [Entry(seq, clock(), clock(), event) for seq, event in enumerate(old, 3)]
        snapshot.log.append(entries, Origin("al", "python", "laptop"))
    for step in STEPS:
        monkeypatch.setitem(codec.UPCASTS, tag_of(step.old), step)
    return memory


def described(memory):
    return {row.name: (row.type, row.description) for row in memory.get_graph().entities}


def test_old_events_are_upcast_step_by_step_for_every_reader(aged):
    assert described(aged) == {
        "billing": ("System", "sends invoices"),
        "search": ("System", "finds things"),
    }
    assert [row.name for row in aged.recall("invoices").entities] == ["billing"]
    assert "billing" in json.dumps(aged.call("history", {"entity": "billing"})["events"])
    assert aged.verify(projections=True).ok


def test_an_old_event_is_erased_by_its_stored_slots_and_keeps_its_hash(aged, data_dir):
    head = aged.verify().head
    for secret in ("invoices", "hunter2"):
        assert aged.erase(text=secret, yes=True).field_count == 1
        assert not any(secret.encode() in data for data in files_in(data_dir).values())
    assert described(aged)["billing"] in (("System", ERASED), ("System", ""))
    assert aged.verify(head=head, projections=True).ok
    with dataset_of(aged).store.read_log() as log:
        assert log.envelope(3).type == tag_of(Oldest)


def test_a_chain_that_is_not_in_the_table_is_refused(aged):
    del codec.UPCASTS[tag_of(Oldest)]
    with pytest.raises(NewerFormat, match=tag_of(Oldest)):
        aged.get_graph()


def test_a_release_that_writes_without_pause_does_not_starve_another(memory, monkeypatch):
    """The other release gets a write in whenever this one has just caught up and let go."""
    memory.remember(source_text="first")
    runner, written = dataset_of(memory).store.runner, []
    catch_up, graph = runner.catch_up, dataset_of(memory).store.projections[0]

    def overtaken(projection):
        catch_up(projection)
        written.append(Memory().remember(source_text=f"note {len(written)}").seq)

    monkeypatch.setattr(graph, "version", graph.version + 1)
    monkeypatch.setattr(runner, "catch_up", overtaken)
    assert memory.remember(source_text="last").seq == written[-1] + 1
