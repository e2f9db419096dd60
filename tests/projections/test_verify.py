"""`verify` names the first bad event, and with `--projections` each projection that differs."""

import json
import os
import shlex
import time

import pytest
import tantivy
from msgspec import structs

from mnemolog.ledger import database
from mnemolog.projections import runner
from mnemolog.projections.fulltext.schema import WORDS
from mnemolog.projections.verify import tables, text
from support.bulk_model import WordEmbedder, memory_with
from support.children import fork, kill, wait
from support.cli import mnemolog
from support.facts import tell
from support.ledgers import dataset_of, files_in, live_a_little, rewrite, talk_a_little
from support.threads import let_tantivy_rest

LAST = 7


def verdict(*options):
    outcome = mnemolog("--json verify", *options)
    result = json.loads(outcome.out)
    assert outcome.code == (0 if result["ok"] else 1)
    return result


def edited(stored):
    envelope = stored.envelope.replace(b'"channel":"python"', b'"channel":"cli"')
    return structs.replace(stored, envelope=envelope)


def swap(memory, first, second):
    with dataset_of(memory).store.read_log() as log:
        values = {first: log.value(second), second: log.value(first)}
    for seq, value in values.items():
        rewrite(memory, seq, lambda stored, value=value: value)


def changing(change, *seqs):
    return lambda memory: [rewrite(memory, seq, change) for seq in seqs]


def garbage(stored):
    return b"garbage"


def gone(stored):
    return None


TAMPERING = {
    "an edit": (changing(edited, 4), 4),
    "a removal": (changing(gone, 4), 4),
    "a reordering": (lambda memory: swap(memory, 3, 5), 3),
    "a truncation": (changing(gone, LAST, LAST - 1), LAST - 1),
    "the first edited": (changing(edited, 1), 1),
    "the first garbled": (changing(garbage, 1), 1),
    "the first removed": (changing(gone, 1), 1),
    "the last edited": (changing(edited, LAST), LAST),
    "the last garbled": (changing(garbage, LAST), LAST),
    "the last garbled, and an earlier one": (changing(garbage, 3, LAST), 3),
    "all removed": (changing(gone, *range(1, LAST + 1)), 1),
}


@pytest.mark.parametrize("name", TAMPERING)
def test_the_first_bad_event_is_named(memory, name):
    for number in range(LAST - 1):
        memory.remember(source_text=f"note {number}")
    sound, (tamper, bad) = verdict(), TAMPERING[name]
    assert (sound["ok"], sound["seq"]) == (True, LAST)
    tamper(memory)
    result = verdict("--head", sound["head"], "--projections")
    assert (result["ok"], result["first_bad_seq"], result["seq"]) == (False, bad, bad - 1)
    plain = mnemolog("verify --head", sound["head"])
    assert plain.code == 1 and f"sound up to @{bad - 1}." in plain.out
    assert verdict()["ok"] == (name == "a truncation")


@pytest.fixture
def lived():
    memory = memory_with(WordEmbedder())
    live_a_little(memory)
    memory.index()
    return memory


def folder_of(memory, name, dataset=None):
    [folder] = dataset_of(memory, dataset).store.folder.glob(f"projections/{name}.v*")
    return folder


def edit_rows(name, change):
    """Changes the first value for which `change` gives something else; `None` deletes it."""

    def spoil(memory):
        with database.transaction(folder_of(memory, name), "write") as txn:
            changed = ((k, change(k, v)) for k, v in txn.cursor() if change(k, v) != v)
            key, value = next(changed)
            txn.delete(key) if value is None else txn.put(key, value)
            txn.commit()

    return spoil


def rot(pattern):
    """As a disk does it, leaving the file's size and time as they were."""

    def spoil(memory):
        path = next(dataset_of(memory).store.folder.glob(pattern))
        status, data = path.stat(), bytearray(path.read_bytes())
        data[3] ^= 1
        let_tantivy_rest()
        path.write_bytes(data)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    return spoil


def lose_documents(memory, dataset=None):
    index = dataset_of(memory, dataset).projections("index")[0]
    folder = folder_of(memory, index.name, dataset)
    with index.writing(folder, index.checkpoint(folder)) as writer:
        writer.delete_documents_by_query(tantivy.Query.term_query(index.schema, WORDS, "bill"))


def index_other_words(memory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mnemolog.projections.fulltext.projector.stemmed", str.lower)
        memory.rebuild(names=["fulltext"])


def in_a_block(offset):
    return lambda k, v: v[:offset] + b"\x63" + v[offset + 1 :] if k.startswith(b"b") else v


DIFFERENCES = {
    "a row that still decodes": (
        "graph",
        edit_rows("graph", lambda k, v: v.replace(b"alice", b"malic")),
    ),
    "a lost link": ("graph", edit_rows("graph", lambda k, v: None if len(v) == 8 else v)),
    "a turn": (
        "sessions",
        edit_rows("sessions", lambda k, v: v.replace(b"is billing", b"is nothing")),
    ),
    "a table that is gone": ("graph", lambda m: (folder_of(m, "graph") / "data.mdb").unlink()),
    "lost documents": ("fulltext", lose_documents),
    "other words": ("fulltext", index_other_words),
    "a bit of the text index": ("fulltext", rot("projections/fulltext.v*/*.fieldnorm")),
    "a vector's time": ("vectors", edit_rows("vectors", in_a_block(9))),
    "a vector's slot": ("vectors", edit_rows("vectors", in_a_block(28))),
    "a bit of a vector": ("vectors", rot("embeddings/*/fact.f32")),
}


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_a_projection_that_differs_is_named_and_left_for_its_fix(lived, difference):
    (name, spoil), folder = DIFFERENCES[difference], dataset_of(lived).store.folder
    spoil(lived)
    before = files_in(folder / "projections"), files_in(folder / "embeddings")
    result = verdict("--projections")
    assert not result["ok"] and verdict()["ok"]
    assert {each["name"]: each["ok"] for each in result["projections"]} == {
        each: each != name for each in ("graph", "sessions", "fulltext", "vectors")
    }
    assert (files_in(folder / "projections"), files_in(folder / "embeddings")) == before
    assert shlex.split(result["fix"]) == ["mnemolog", "-d", folder.name, "rebuild", name]
    lived.rebuild(names=[name])
    assert verdict("--projections")["ok"]


def test_the_index_of_transcripts_is_compared_too(memory):
    talk_a_little(memory)
    assert "sessions, messages" in mnemolog("-d transcripts verify --projections").out
    lose_documents(memory, "transcripts")
    outcome = mnemolog("-d transcripts verify --projections")
    assert outcome.code == 1 and "messages is DAMAGED" in outcome.out
    assert mnemolog(outcome.out.split("`")[1].removeprefix("mnemolog")).code == 0
    assert mnemolog("-d transcripts verify --projections").code == 0


def test_pages_and_batches_change_no_verdict(lived, monkeypatch):
    monkeypatch.setattr(runner, "BATCH_EVENTS", 20)
    monkeypatch.setattr(tables, "KEYS_PER_OPEN", 3)
    monkeypatch.setattr(text, "PAGE_DOCUMENTS_MAX", 4)
    tell(lived, "search:System --uses--> postgres")  # which leaves the indexes behind
    assert lived.verify(projections=True).ok
    index_other_words(lived)
    edit_rows("graph", lambda k, v: v.replace(b"search", b"sketch"))(lived)
    found = lived.verify(projections=True).projections
    assert [each.name for each in found if not each.ok] == ["graph", "fulltext"]


def test_there_is_no_false_alarm_while_writers_carry_on(lived):
    def write():
        for number in range(100_000):
            lived.forget(relation_id=tell(lived, f"job{number}:System --uses--> postgres"))
            lived.session_add_turn(session_id="kept", role="user", text=f"turn {number}")
            lived.rebuild() if number % 5 == 4 else lived.recall("postgres")

    writer, heads, deadline = fork(write), set(), time.monotonic() + 60
    try:
        while len(heads) < 5 and time.monotonic() < deadline:
            result = lived.verify(projections=True)
            assert result.ok and len(result.projections) == 4, result
            heads.add(result.seq)
    finally:
        assert kill(writer) == -9
    assert len(heads) == 5


@pytest.mark.parametrize("then", ["verify --projections", "erase --text alice --yes"])
def test_what_a_killed_comparison_leaves_is_removed(lived, then):
    def die_midway():
        text.compare = lambda *arguments: os._exit(9)
        lived.verify(projections=True)

    folder = dataset_of(lived).store.folder
    assert wait(fork(die_midway)) == 9 and any(folder.glob("projections/*.replay*"))
    assert mnemolog(then).code == 0
    assert not any(folder.glob("projections/*.replay*"))
