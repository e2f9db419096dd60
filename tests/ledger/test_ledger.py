"""The log: whole commits, the hash chain, erasure, formats and file modes."""

import shutil
import stat

import msgspec
import pytest
from msgspec import structs

from mnemolog.commands import Memory
from mnemolog.ledger import log as log_module
from mnemolog.ledger.compression import packed
from mnemolog.ledger.errors import Damaged, InvalidInput, MnemologError, NewerFormat
from mnemolog.ledger.events import ERASED, EVENT_TYPES, FORMAT
from mnemolog.ledger.record import GENESIS, Stored, link
from support.bulk_model import WordEmbedder, memory_with
from support.facts import arguments_for, tell
from support.ledgers import (
    dataset_of,
    erased,
    files_in,
    live_a_little,
    publish_a_little,
    records_of,
    rewrite,
    talk_a_little,
)


@pytest.fixture
def notes(memory):
    """Events 2 to 5 are notes, each in a commit of its own."""
    for number in range(4):
        memory.remember(source_text=f"do not deploy {number}")
    return memory


def test_one_call_is_one_commit(memory):
    tell(memory, "a:System --uses--> b:System", source_text="a uses b")
    first, *commit = records_of(memory)

    assert [record.seq for record in commit] == [2, 3, 4, 5]
    assert {record.envelope.last for record in commit} == {5}
    assert len({record.envelope.commit for record in commit} - {first.envelope.commit}) == 1
    with dataset_of(memory).store.read_log() as log:
        assert log.commit_holding(3) == range(2, 6)
        assert log.commits(1, events_max=1) == commit


def test_a_call_refused_half_way_leaves_nothing(notes):
    before = records_of(notes)
    with pytest.raises(MnemologError, match="nobody"):
        notes.remember(**arguments_for("a:System --uses--> b:System", "a --uses--> nobody"))
    assert records_of(notes) == before
    assert notes.get_graph().entities == []


def test_an_append_that_fails_half_way_leaves_nothing(notes, monkeypatch):
    before = records_of(notes)
    monkeypatch.setattr(log_module, "COMMIT_BYTES_MAX", 2_000)
    with pytest.raises(InvalidInput, match="split it"):
        tell(notes, "a:System --uses--> b:System", description="long " * 1_000)
    assert records_of(notes) == before
    assert notes.get_graph().entities == []


def test_recorded_at_never_decreases(notes, clock):
    last = records_of(notes)[-1].recorded_at
    clock.advance(days=-30)
    notes.remember(source_text="the clock was set back")
    assert records_of(notes)[-1].recorded_at == last
    assert notes.verify().ok


def test_each_hash_links_to_the_one_before(notes):
    previous = GENESIS
    with dataset_of(notes).store.read_log() as log:
        for stored in map(log.stored, range(1, 6)):
            assert stored.hash == link(previous, stored.envelope, stored.texts)
            previous = stored.hash
    assert notes.verify().head == previous.hex()


def with_text(stored, salt, text):
    return structs.replace(stored, texts=[(salt, text)])


MENDING = {"FieldsErased", "TermKept", "TextsMasked", "MessagesRevised", "FactRestamped"}
"""Only an erasure, an upgrade or a wrong clock writes these events."""

DAMAGE = {
    "text": lambda s: with_text(s, s.texts[0][0], "deploy"),
    "salt": lambda s: with_text(s, bytes(16), s.texts[0][1]),
    "text moved into salt": lambda s: with_text(s, s.texts[0][0] + b"do not ", s.texts[0][1][7:]),
    "text dropped": lambda s: structs.replace(s, texts=[]),
    "false digest": lambda s: structs.replace(s, texts=[bytes(32)]),
    "envelope": lambda s: structs.replace(s, envelope=s.envelope.replace(b"python", b"mcp")),
    "hash": lambda s: structs.replace(s, hash=bytes(32)),
    "garbage": lambda s: b"\xc1 not a record",
    "deleted": lambda s: None,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_verify_names_the_first_bad_event(notes, damage):
    for seq in (4, 3):
        rewrite(notes, seq, DAMAGE[damage])
    result = notes.verify()
    assert (result.ok, result.first_bad_seq, result.seq) == (False, 3, 2)
    assert "event 3" in result.problem


def test_verify_sees_half_a_commit(memory):
    tell(memory, "a:System --uses--> b:System")
    rewrite(memory, 4, lambda stored: None)
    assert memory.verify().first_bad_seq == 4


def test_a_noted_head_shows_that_whole_commits_were_cut_off(notes):
    head = notes.verify().head
    notes.remember(source_text="later")
    assert notes.verify(head=head).ok
    for seq in (6, 5):
        rewrite(notes, seq, lambda stored: None)
    assert notes.verify().ok
    assert notes.verify(head=head).first_bad_seq == 5


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[:8192] + bytes(len(data) - 8192),
    ],
    ids=["empty", "cut", "zeroed", "pages zeroed"],
)
def test_a_spoilt_ledger_is_reported_and_never_replaced(notes, spoil):
    path = dataset_of(notes).store.ledger / "data.mdb"
    spoilt = spoil(path.read_bytes())
    path.write_bytes(spoilt)
    for attempt in (notes.get_graph, lambda: notes.remember(source_text="more")):
        with pytest.raises(Damaged, match="backup"):
            attempt()
    assert path.read_bytes() == spoilt


def test_blank_texts_keep_the_chain_and_still_project(data_dir):
    memory = memory_with(WordEmbedder())
    live_a_little(memory)
    publish_a_little(memory)
    talk_a_little(memory)
    every = records_of(memory) + records_of(memory, "transcripts")
    missing = set(EVENT_TYPES) - {type(record.event) for record in every}
    assert {each.__name__ for each in missing} == MENDING
    before, graph = memory.verify(), memory.get_graph()

    for seq in range(1, before.seq + 1):
        rewrite(memory, seq, erased)
    shutil.rmtree(dataset_of(memory).store.folder / "projections")

    assert memory.verify().first_bad_seq == 2
    assert memory.replay().head == before.head
    assert memory.rebuild().rebuilt == ["graph", "sessions", "fulltext", "vectors"]
    after = memory.get_graph()
    assert [row.id for row in after.entities] and {row.name for row in after.entities} == {ERASED}
    assert {row.id for row in after.entities} == {row.id for row in graph.entities}
    assert memory.replay().facts == after.facts
    assert "billing" not in str(memory.call("log", {"limit": 100}))
    for tool in ("describe_ontology", "maintain", "global_context", "contradiction_candidates"):
        assert "billing" not in str(memory.call(tool, {})), tool
    assert [row.id[:7] for row in memory.list_sessions().sessions] == ["erased-"]
    assert "billing" not in str(memory.diff(start="@1"))
    assert "billing" not in str(memory.session_start())
    for query in ("billing", "erased"):
        found = memory.recall(query, mode="lexical")
        assert found.entities + found.facts + found.chunks + found.session_turns == []
    assert memory.remember(entities=[{"name": "billing", "type": "System"}]).seq == before.seq + 2


def test_blank_transcripts_keep_the_chain_and_can_be_searched_and_read(data_dir):
    memory = memory_with(WordEmbedder())
    talk_a_little(memory)
    before, [hit] = memory.verify(dataset="transcripts"), memory.search_sessions("up").hits
    for seq in range(1, before.seq + 1):
        rewrite(memory, seq, erased, "transcripts")
    folder = dataset_of(memory, "transcripts").store.folder
    shutil.rmtree(folder / "projections")
    (folder / "bookmarks").unlink()

    memory = memory_with(WordEmbedder())
    assert memory.reindex(semantic=True).embedded == 0
    assert memory.replay(dataset="transcripts").head == before.head
    for query in ("billing", "erased"):
        assert memory.search_sessions(query, semantic=True).hits == []
    assert memory.search_sessions(file="billing.py").hits == []
    for read in (memory.get_context, memory.get_session):
        assert [message.text for message in read(hit.pointer).messages] == [ERASED, ERASED]
    assert [row.cwd for row in memory.list_recent_sessions().sessions] == [ERASED]
    assert "billing" not in str(memory.call("log", {"dataset": "transcripts"}))


def test_verify_names_a_damaged_frame(memory):
    talk_a_little(memory)
    rewrite(memory, 3, lambda stored: packed(msgspec.msgpack.encode(stored))[:-9], "transcripts")
    assert memory.verify(dataset="transcripts").first_bad_seq == 3


def test_a_newer_format_is_refused_untouched(notes, data_dir):
    def from_the_future(stored):
        envelope = msgspec.json.decode(stored.envelope)
        envelope["body"]["format"] = FORMAT + 1
        encoded = msgspec.json.encode(envelope)
        return Stored(encoded, [], link(GENESIS, encoded, []))

    rewrite(notes, 1, from_the_future)
    before = files_in(data_dir)
    for attempt in (
        lambda: notes.remember(source_text="more"),
        lambda: notes.recall("deploy"),
        notes.get_graph,
        notes.rebuild,
        notes.verify,
    ):
        with pytest.raises(NewerFormat, match="upgrade"):
            attempt()
    assert files_in(data_dir) == before


def test_only_the_owner_can_read_the_store(data_dir):
    memory = memory_with(WordEmbedder())
    live_a_little(memory)
    talk_a_little(memory)
    memory.exclude_transcripts(add=["pi"])
    memory.index()
    for path in (data_dir, *data_dir.rglob("*")):
        if not path.parent.name.startswith(("fulltext", "messages")):  # Tantivy's own modes
            assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_reading_creates_nothing(data_dir):
    assert Memory().recall("anything").seq == 0
    assert not data_dir.exists()
