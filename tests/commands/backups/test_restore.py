"""`import` of an export: the same head, or a refusal that changes nothing."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mnemolog.commands import Memory, MnemologError
from mnemolog.commands.backups import read_export, restore
from mnemolog.ledger import events
from mnemolog.ledger.errors import Conflict, Damaged, InvalidInput, NewerFormat
from mnemolog.ledger.events import FORMAT
from mnemolog.ledger.jsonl import header_line, record_line
from mnemolog.ledger.log import DamagedRecord, Head
from mnemolog.ledger.record import Entry, Origin, Stored, digest, seal
from support.cli import mnemolog, output_of
from support.ledgers import dataset_of, erased, files_in, rewrite, workspace_of
from support.prerequisites import TESTS
from support.traces import traces

GOLDEN = TESTS / "golden" / "format-1"
WHOLE = (GOLDEN / "memory.jsonl").read_text("utf-8")
LINES = WHOLE.splitlines()
HEAD = json.loads(LINES[0])["head"]
ID = "a" * 16
CREATED = events.LedgerCreated(id=ID, format=FORMAT)
NOTE = events.NoteWritten(id=ID, text="hunter2")


def saved(content, encoding="utf-8"):
    text = content if isinstance(content, str) else "\n".join(content)
    Path("file").write_bytes(text.encode(encoding, "surrogateescape"))
    return "file"


def sealed(*history, last=None):
    records, previous = [], bytes(32)
    for seq, event in enumerate(history, 1):
        entry, origin = Entry(seq, 0, 0, event), Origin("sam", "cli", ID)
        records.append(seal(entry, previous, commit=ID, last=last or seq, origin=origin))
        previous = records[-1].hash
    return records


def forged(*history, blank=False, last=None):
    """A file whose chain is sound, whatever its events say."""
    records = sealed(*history, last=last)
    if blank:
        records = [Stored(r.envelope, [*map(digest, r.texts)], r.hash) for r in records]
    header = header_line(FORMAT, Head(len(records), records[-1].hash))
    return b"".join([header, *map(record_line, records)]).decode()


def respelled(**options):
    return [json.dumps(json.loads(line), **options) for line in LINES]


@pytest.fixture
def elsewhere(tmp_path, clock):
    return Memory(tmp_path / "elsewhere", clock=clock)


def test_a_restored_dataset_has_the_same_head_and_belongs_to_its_project(memory, data_dir):
    assert output_of("import - --dry-run", stdin=WHOLE).startswith("Would import")
    assert not data_dir.exists()
    result = mnemolog("import - --json", stdin=WHOLE).json
    assert (result["kind"], result["dry_run"]) == ("ledger", False)
    assert (result["added"], result["present"]) == ({"events": len(LINES) - 1}, {"events": 0})
    assert memory.verify().head == result["head"] == HEAD
    subprocess.run(["git", "init", "-q"], check=True)  # which changes the name that it would get
    assert Memory().verify().head == HEAD


def test_it_extends_a_prefix_and_a_prefix_adds_nothing(memory, elsewhere):
    for text in ("one", "two"):
        elsewhere.remember(source_text=text)
        elsewhere.export(text)
    assert [memory.import_(name).added["events"] for name in ("one", "two", "two")] == [2, 1, 0]
    assert output_of("import one").endswith("has the file's 2 events, and 1 more.\n")
    assert memory.verify().head == elsewhere.verify().head
    assert [row.text for row in memory.recall("two").chunks] == ["two"]


def test_another_ledger_and_a_diverged_one_are_refused_untouched(memory, elsewhere, data_dir):
    elsewhere.remember(source_text="shared")
    memory.import_(elsewhere.export("file").path)
    memory.remember(source_text="here")
    elsewhere.remember(source_text="there")
    before = files_in(data_dir)
    with pytest.raises(Conflict, match=r"line 4: .* diverged at event 3"):
        memory.import_(elsewhere.export("file").path)
    with pytest.raises(Conflict, match=r"line 2: .* another ledger"):
        memory.import_(saved(WHOLE))
    assert files_in(data_dir) == before


def in_the_file(change):
    def damage(memory):
        file = dataset_of(memory).store.ledger / "data.mdb"
        file.write_bytes(change(file.read_bytes()))

    return damage


DAMAGE = {
    "a text": in_the_file(lambda data: data.replace(b"note two", b"note 2wo")),
    "a blank with no receipt": lambda memory: rewrite(memory, 3, erased),
    "the last event": lambda memory: rewrite(memory, 4, lambda stored: b"garbage"),
    "the whole file": in_the_file(lambda data: bytes(len(data))),
}


@pytest.mark.parametrize("file", ["one", "three", "four"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_dataset_is_refused_untouched_with_the_way_to_restore_it(
    memory, elsewhere, data_dir, damage, file
):
    for name in ("one", "two", "three", "four"):
        elsewhere.remember(source_text=f"note {name}")
        elsewhere.export(name)
    memory.import_("three")
    folder = dataset_of(memory).store.folder
    DAMAGE[damage](memory)
    before = files_in(data_dir)
    for dry_run in (True, False):
        with pytest.raises(Damaged, match=f"move {folder} away"):
            Memory().import_(file, dry_run=dry_run)
    assert files_in(data_dir) == before
    folder.rename("damaged")
    assert Memory().import_(file).head == Memory().verify().head


def test_a_write_between_the_check_and_the_append_is_kept(memory, elsewhere, monkeypatch):
    elsewhere.remember(source_text="shared")
    memory.import_(elsewhere.export("file").path)
    elsewhere.remember(source_text="there")
    append = restore._Restoring.append

    def overtaken(*arguments):
        memory.remember(source_text="here")
        return append(*arguments)

    monkeypatch.setattr(restore._Restoring, "append", overtaken)
    with pytest.raises(Conflict, match="diverged at event 3"):
        memory.import_(elsewhere.export("file").path)
    assert memory.verify().ok and memory.recall("here").chunks


RECEIPT = events.FieldsErased(id=ID, chosen_by="text", seqs=(2,), slots=(0,))
ENTITY = events.EntityCreated(id=ID, name="a", type="System")
REFUSED = {
    "is empty": "",
    "no kind of file": "# Memory\n",
    "line 1 .* not an export's header": LINES[1:],
    "line 1 .* spans lines": respelled(indent=2),
    "line 3 .* event 2 does not match its hash": WHOLE.replace("a false start", "a true start"),
    "line 3 .* not valid UTF-8": WHOLE.replace("a false start", "a f\udce4lse start"),
    "line 3 .* event 3 stands where event 2": [*LINES[:2], LINES[3], LINES[2], *LINES[4:]],
    "line 3 .* cut off after 2 of": LINES[:3],
    f"line {len(LINES)} .* cut off, or not an event": WHOLE[:-20],
    f"line {len(LINES) + 1} .* comes after": WHOLE + WHOLE,
    "not the head that the header states": WHOLE.replace(HEAD, "0" * 64, 1),
    "line 3 .* event 2 .* no receipt": forged(CREATED, NOTE, ENTITY, blank=True),
    "line 3 .* event 2 .* receipt says was erased": forged(CREATED, NOTE, RECEIPT),
    "event 3 is missing from the last commit": forged(CREATED, NOTE, last=3),
    "event 1 is out of place": forged(NOTE),
    "line 3 .* lacks the subject": forged(CREATED, events.NoteForgotten(id=ID)),
    "line 3 .* 16 hex digits": forged(CREATED, events.NoteWritten(id="ab", text="a")),
    "line 3 .* metadata": forged(CREATED, events.NoteWritten(id=ID, text="a", metadata="1")),
    "line 4 .* into itself": forged(CREATED, ENTITY, events.EntityMerged(id=ID, into=ID)),
    "line 3 .* add `-d transcripts`": (GOLDEN / "transcripts.jsonl").read_text(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_by_line_and_cause_and_leaves_nothing(memory, data_dir, cause):
    with pytest.raises(InvalidInput, match=cause):
        memory.import_(saved(REFUSED[cause]))
    assert not data_dir.exists()


def test_memory_does_not_go_into_transcripts(memory):
    with pytest.raises(InvalidInput, match=r"line 3 .* only the agents' logs"):
        memory.import_(saved(WHOLE), dataset="transcripts")


def test_a_newer_format_asks_for_an_upgrade(memory):
    class Later(events.Event, frozen=True, tag="later.v1"):
        pass

    for content in (
        '{"mnemolog_format":99,"more":1}',
        forged(events.LedgerCreated(id=ID, format=99)),
        forged(CREATED, Later(id=ID)),
    ):
        with pytest.raises(NewerFormat, match=r"line \d .* upgrade"):
            memory.import_(saved(content))


def test_a_line_and_an_extension_are_bounded(memory, monkeypatch):
    records = sealed(CREATED, NOTE)
    dataset_of(memory).store.append_sealed(records[:1])
    lines = [header_line(FORMAT, Head(2, records[1].hash)), *map(record_line, records)]
    monkeypatch.setattr(restore, "APPEND_BYTES_MAX", 100)
    with pytest.raises(InvalidInput, match="at most to a dataset that exists"):
        memory.import_(saved(b"".join(lines).decode()))
    monkeypatch.setattr(read_export, "LINE_CHARS_MAX", 200)
    with pytest.raises(InvalidInput, match=r"line 2 .* over 200 characters"):
        memory.import_("file")


def test_the_store_takes_sealed_commits_only_if_they_follow_and_are_whole(memory):
    store, records = dataset_of(memory).store, sealed(CREATED, NOTE, ENTITY)
    with pytest.raises(DamagedRecord, match="missing from the last commit"):
        store.append_sealed(sealed(CREATED, last=2))
    assert not store.exists()
    store.append_sealed(records[:1])
    with pytest.raises(DamagedRecord, match="event 3 does not match"):
        store.append_sealed([records[1], records[1]])
    assert store.head().seq == 1
    assert store.append_sealed(records[1:]).hash == records[2].hash


SAVED_AS = {
    "BOM": (WHOLE, "utf-8-sig"),
    "PowerShell": (WHOLE.replace("\n", "\r\n"), "utf-16"),
    "UTF-16 with no mark": (WHOLE, "utf-16-be"),
    "blank lines": ("\n" + WHOLE.replace("\n", " \n\n"), "utf-8"),
    "spaces, escapes, order": (respelled(sort_keys=True), "ascii"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_form_of_the_file_does_not_matter(memory, form):
    memory.import_(saved(*SAVED_AS[form]))
    assert output_of("export") == WHOLE


def test_a_float_that_lost_its_point_gets_it_back(memory):
    content = forged(CREATED, ENTITY, events.EntityRated(id=ID, change=1.0))
    memory.import_(saved(content.replace('"change":1.0', '"change":1')))
    assert output_of("export") == content


@pytest.fixture
def erased_elsewhere(memory, elsewhere):
    """Both had a secret. `new` is a later backup, in which it is erased."""
    elsewhere.remember(source_text="the vault opens with hunter2")
    memory.import_(elsewhere.export("old").path)
    elsewhere.remember(source_text="hunter2 again")
    elsewhere.erase(text="hunter2", yes=True)
    elsewhere.remember(source_text="afterwards")
    return elsewhere.export("new").head


def test_a_receipt_erases_here_too_and_an_older_backup_brings_nothing_back(
    memory, erased_elsewhere, data_dir
):
    assert traces(data_dir, "hunter2")
    for name in ("new", "old"):
        memory.import_(name)
        assert traces(data_dir, "hunter2") == []
        assert memory.verify().head == erased_elsewhere


def test_what_was_derived_from_a_lost_ledger_is_erased_too(memory, erased_elsewhere, data_dir):
    dataset_of(memory).store.ledger.rename("lost")
    memory.import_("new")
    assert traces(data_dir, "hunter2") == []


KILLED = """
import os, sys
from mnemolog.commands import Memory
from mnemolog.ledger.log import Log
commit = Log.commit
Log.commit = lambda log: (sys.argv[1] == "after" and commit(log), os._exit(9))
Memory().import_("new", dataset=sys.argv[2])
"""


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("exists", [True, False])
def test_a_killed_import_leaves_all_or_nothing_and_can_be_repeated(
    memory, erased_elsewhere, moment, exists
):
    name = workspace_of(memory).default_dataset if exists else "fresh"
    assert subprocess.run([sys.executable, "-c", KILLED, moment, name]).returncode == 9
    if exists:
        verified = memory.verify()
        assert verified.ok and (verified.head == erased_elsewhere) == (moment == "after")
    else:
        assert name not in memory.list_datasets().datasets
    memory.import_("new", dataset=name)
    assert memory.verify(dataset=name).head == erased_elsewhere
    assert traces(dataset_of(memory, name).store.folder, "hunter2") == []


VALUES = st.sampled_from([None, True, -1, 2**70, 1.5, "", "zz", "\ud800", [], [[]], {}, {"a": 1}])


@st.composite
def mutants(draw):
    lines = [line.encode() for line in LINES]
    places = st.integers(0, len(lines) - 3)
    for _ in range(draw(st.integers(1, 2))):
        at, how = draw(places), draw(st.sampled_from(["bytes", "value", "move", "drop", "cut"]))
        cut = draw(st.integers(0, len(lines[at])))
        if how == "bytes":
            rest = lines[at][cut + draw(st.integers(0, 3)) :]
            lines[at] = lines[at][:cut] + draw(st.binary(max_size=3)) + rest
        elif how == "value":
            parent = whole = json.loads(LINES[at])
            while True:
                key = draw(st.sampled_from([*parent] if type(parent) is dict else [0, -1]))
                if not (parent[key] and type(parent[key]) in (dict, list) and draw(st.booleans())):
                    break
                parent = parent[key]
            parent[key] = draw(VALUES)
            lines[at] = json.dumps(whole).encode()
        elif how == "move":
            lines.insert(draw(places), lines.pop(at))
        elif how == "drop":
            del lines[at]
        else:
            return b"\n".join([*lines[:at], lines[at][:cut]])
    return b"\n".join(lines)


@settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(mutants())
def test_a_mutated_file_gives_the_same_head_or_a_clean_refusal(content):
    with TemporaryDirectory() as scratch:
        memory, path = Memory(Path(scratch, "data")), Path(scratch, "file")
        path.write_bytes(content)
        try:
            memory.import_(path)
        except MnemologError as error:
            assert error.code in ("invalid_input", "newer_format") and str(error).isprintable()
            assert [*Path(scratch).iterdir()] == [path]
        else:
            verified = memory.verify()
            assert (verified.ok, verified.head) == (True, HEAD)
