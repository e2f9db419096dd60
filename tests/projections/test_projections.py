"""The contract that every projection keeps. A new projection joins by a line in `Subject`."""

import shutil
from pathlib import Path

import pytest

from mnemolog.ledger.errors import Damaged
from mnemolog.ledger.record import Record
from mnemolog.projections import runner
from mnemolog.projections.documents import KINDS
from mnemolog.projections.fulltext.messages import MessageSearch, Scope
from mnemolog.projections.fulltext.search import TextSearch, stems
from mnemolog.projections.registry import PROJECTIONS
from mnemolog.projections.runner import Checkpoint
from mnemolog.projections.store import Store
from support.agent_logs import claude_session
from support.bulk_model import WordEmbedder, memory_with
from support.facts import tell
from support.ledgers import dataset_of, live_a_little, rewrite, talk_a_little
from support.threads import let_tantivy_rest


class Subject:
    """One projection of a dataset that has seen every type of event."""

    def __init__(self, name, data_dir):
        self.data_dir, self.dataset = data_dir, None
        self.memory = memory_with(WordEmbedder(), data_dir)
        live_a_little(self.memory)
        self.memory.index()
        dataset = dataset_of(self.memory)
        self.store, self.runner = dataset.store, dataset.store.runner
        every = (
            *self.store.projections,
            dataset.indexes.fulltext(),
            dataset.indexes.vectors().projection,
        )
        (self.projection,) = (each for each in every if each.name == name)

    @property
    def folder(self):
        return self.runner.folder(self.projection)

    def checkpoint(self):
        return self.projection.checkpoint(self.folder)

    def is_current(self):
        return self.checkpoint() == Checkpoint.at(self.store.head())

    def contents(self):
        """All that the projection holds, read without catching it up."""
        if self.projection.name == "fulltext":
            index, words = TextSearch(*self.projection.open(self.folder)), stems(WORDS)
            return {
                (kind, seq): set(index.search(words, kind, range(seq + 1), 100))
                for kind in KINDS
                for seq in range(self.store.head().seq + 1)
            }
        if self.projection.name == "vectors":
            self.projection.drain(self.folder, 100)
        with self.projection.transaction(self.folder, "read") as txn:
            # But for the checkpoint and its voucher, which depend on how it got here.
            return {key: value for key, value in txn.cursor() if len(key) > 1}

    def write(self):
        tell(self.memory, "search:System --owned_by--> bob", source_text="bob runs search")
        self.memory.forget(entity="mysql")
        self.memory.session_add_turn(session_id="kept", role="assistant", text="billing is up")

    def fall_behind(self):
        """Returns the checkpoint that it is left at."""
        kept, checkpoint = self.data_dir / "kept", self.checkpoint()
        shutil.copytree(self.folder, kept)
        self.write()
        shutil.rmtree(self.folder)
        kept.rename(self.folder)
        return checkpoint

    def answers(self):
        """Through a new handle, as the next command would."""
        memory = memory_with(WordEmbedder(), self.data_dir)
        assert memory.recall(WORDS, mode="hybrid").pending == 0
        found = memory.recall(WORDS, mode="lexical", limit=50)
        assert found.session_turns
        rows = found.entities + found.facts + found.chunks
        return {row.id for row in rows} | {row.turn_id for row in found.session_turns}


class Messages(Subject):
    """The text index of the `transcripts` dataset."""

    def __init__(self, name, data_dir):
        self.data_dir, self.dataset = data_dir, "transcripts"
        self.memory = memory_with(WordEmbedder(), data_dir)
        talk_a_little(self.memory)
        dataset = dataset_of(self.memory, self.dataset)
        self.store, self.runner = dataset.store, dataset.store.runner
        self.projection = dataset.projections("index")[0]
        self.runner.catch_up(self.projection)

    def contents(self):
        index = MessageSearch(*self.projection.open(self.folder))
        seqs = range(index.checkpoint.seq + 1)
        scopes = {kind: Scope(seqs=seqs, kinds=[kind]) for kind in ("text", "tool_call")}
        return {k: set(index.search(stems(WORDS), s, 100, every=False)) for k, s in scopes.items()}

    def write(self):
        claude_session(Path.home(), "later", [("user", "bob runs search")])
        self.memory.reindex()

    def answers(self):
        found = memory_with(WordEmbedder(), self.data_dir).search_sessions(WORDS, sync=False)
        assert found.hits
        return {hit.pointer for hit in found.hits}


WORDS = "billing search alice bob mysql postgres redis start"


@pytest.fixture(params=[each.name for each in PROJECTIONS])
def subject(request, data_dir):
    return (Messages if request.param == "messages" else Subject)(request.param, data_dir)


@pytest.mark.parametrize("registered", PROJECTIONS, ids=lambda each: each.name)
def test_its_registration_names_the_lock_that_it_takes(registered, tmp_path):
    projection = registered.open(Store(tmp_path))
    assert projection.name == registered.name
    with projection.lock.exclusive():
        assert (tmp_path / "locks" / registered.lock).exists()


def test_it_resumes_where_it_stopped_and_equals_a_rebuild(subject, monkeypatch):
    behind, apply, applied = subject.fall_behind(), subject.projection.apply, []

    def spy(folder, records):
        applied.extend(record.seq for record in records)
        apply(folder, records)

    monkeypatch.setattr(subject.projection, "apply", spy)
    subject.runner.catch_up(subject.projection)
    subject.runner.catch_up(subject.projection)
    assert applied == list(range(behind.seq + 1, subject.store.head().seq + 1))
    resumed = subject.contents()

    subject.runner.rebuild(subject.projection)
    assert subject.contents() == resumed


def test_a_rebuild_commit_by_commit_equals_the_live_one(subject, monkeypatch):
    live = subject.contents()
    assert any(live.values())
    monkeypatch.setattr(runner, "BATCH_EVENTS", 1)
    subject.runner.rebuild(subject.projection)
    assert subject.contents() == live


def each_file(change):
    def spoil(folder):
        let_tantivy_rest()
        for path in folder.iterdir():
            path.write_bytes(change(path.read_bytes()))

    return spoil


def as_a_killed_rebuild_leaves_it(folder):
    shutil.copytree(folder, f"{folder}.new")
    folder.rename(f"{folder}.old")


DAMAGE = {
    "missing": shutil.rmtree,
    "emptied": each_file(lambda data: b""),
    "truncated": each_file(lambda data: data[: len(data) // 2]),
    "zeroed": each_file(lambda data: bytes(len(data))),
    "half swapped": as_a_killed_rebuild_leaves_it,
}


def test_damage_is_mended_by_the_next_read(subject):
    answers, contents = subject.answers(), subject.contents()
    for name, spoil in DAMAGE.items():
        spoil(subject.folder)
        assert subject.answers() == answers, name
        assert subject.is_current() and subject.contents() == contents, name
        assert list(subject.folder.parent.glob(f"{subject.projection.name}.*")) == [subject.folder]


def test_a_copy_with_new_times_is_checked_and_kept(subject, tmp_path):
    answers, copy = subject.answers(), tmp_path / "copy"
    shutil.copytree(subject.data_dir, copy, copy_function=shutil.copyfile)
    mark = copy / subject.folder.relative_to(subject.data_dir) / "mark"
    mark.touch()  # which a rebuild would lose
    subject.data_dir = copy
    assert subject.answers() == answers and mark.exists()


def test_another_version_is_built_anew_and_a_rebuild_removes_the_old_one(subject):
    old, contents = subject.folder, subject.contents()
    subject.projection.version += 1
    subject.runner.catch_up(subject.projection)
    assert subject.contents() == contents
    assert old.exists()
    subject.runner.rebuild(subject.projection)
    assert not old.exists()


def test_one_from_another_ledger_of_the_same_length_is_replaced(subject, tmp_path):
    other, answers = type(subject)(subject.projection.name, tmp_path / "other"), subject.answers()
    assert other.checkpoint().seq == subject.checkpoint().seq
    shutil.rmtree(subject.folder)
    shutil.copytree(other.folder, subject.folder)
    assert subject.answers() == answers
    assert subject.is_current()


def test_one_ahead_of_a_restored_ledger_is_replaced(subject, tmp_path):
    answers = subject.answers()
    shutil.copytree(subject.store.ledger, tmp_path / "backup")
    subject.write()
    subject.memory.index(dataset=subject.dataset)
    shutil.copytree(tmp_path / "backup", subject.store.ledger, dirs_exist_ok=True)
    assert subject.answers() == answers
    assert subject.is_current()


def test_a_failure_while_applying_keeps_nothing_and_skips_nothing(subject, monkeypatch):
    behind, at = subject.fall_behind(), Checkpoint.at

    def fail_at_the_last_step(last):
        if isinstance(last, Record):
            raise ZeroDivisionError
        return at(last)

    before = subject.contents()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Checkpoint, "at", fail_at_the_last_step)
        subject.runner.catch_up(subject.projection)
    assert (subject.checkpoint(), subject.contents()) == (behind, before)

    subject.runner.catch_up(subject.projection)
    assert subject.is_current() and subject.contents() != before


def test_an_unreadable_event_is_not_skipped(subject):
    behind = subject.fall_behind()
    rewrite(subject.memory, behind.seq + 2, lambda stored: b"garbage", subject.dataset)
    for attempt in (subject.runner.catch_up, subject.runner.rebuild):
        with pytest.raises(Damaged, match=f"event {behind.seq + 2} "):
            attempt(subject.projection)
        assert subject.checkpoint() == behind


def test_a_rebuild_swaps_in_nothing_older_than_the_log(subject, monkeypatch):
    """Or a reader that had just caught the old copy up would miss its own write."""
    apply, folders = subject.projection.apply, []

    def write_meanwhile(folder, records):
        apply(folder, records)
        if not folders:
            subject.write()
        folders.append(folder)

    monkeypatch.setattr(subject.projection, "apply", write_meanwhile)
    subject.runner.rebuild(subject.projection)
    assert subject.is_current()
    assert subject.folder not in folders
