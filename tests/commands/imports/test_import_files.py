"""What holds for an import of any kind: once only, resumable, bounded, and reported."""

import gzip
import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.imports import json_text, plan, sqlite_copy
from mnemolog.commands.imports.source import opened
from mnemolog.commands.runtime.limits import TEXT_CHARS_MAX
from mnemolog.ledger.errors import InvalidInput
from mnemolog.ledger.events import ItemsImported
from mnemolog.ledger.log import Log
from support import children
from support.cli import COMMAND, imported, mnemolog, output_of, spawned
from support.facts import tell, triples
from support.importing import entity, jsonl, relation, remarks, saved, story
from support.ledgers import dataset_of, files_in, records_of, workspace_of

ITEMS = (
    entity("billing", "sends invoices", "the vault opens with hunter2"),
    entity("auth", "issues tokens"),
    entity("Lee", "left in May", type="person"),
    relation("billing", "calls", "auth"),
    relation("Lee", "wrote", "auth"),
)
STORE = jsonl(*ITEMS)
COUNTS = {"entities": 3, "observations": 4, "relations": 2}
NONE = dict.fromkeys(COUNTS, 0)
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def small_commits(monkeypatch):
    monkeypatch.setattr(plan, "EVENTS_PER_COMMIT", 2)


def observed(memory):
    return {e.name: [row.text for row in e.observations] for e in memory.get_graph().entities}


def test_a_second_import_appends_nothing(memory):
    first, second = memory.import_(saved(STORE)), memory.import_(saved(STORE, "renamed.txt"))
    assert (first.kind, first.added, first.present) == ("server-memory", COUNTS, NONE)
    assert (second.added, second.present, second.seq) == (NONE, COUNTS, first.seq)


def test_what_was_forgotten_or_erased_does_not_come_back(memory, data_dir):
    memory.import_(saved(STORE))
    memory.forget(relation_id=memory.get_graph().facts[-1].id)
    memory.erase(text="hunter2", yes=True)
    memory.erase(entity="Lee", yes=True)
    seq = memory.verify().seq
    assert memory.import_(saved(STORE)).seq == seq

    later = jsonl(*ITEMS, entity("Lee", "came back", type="person"), entity("auth", "is slow"))
    result = memory.import_(saved(later + "\n" + jsonl(relation("Lee", "owns", "billing"))))
    assert result.added == NONE | {"observations": 1}
    assert remarks(result.skipped) == {plan.FORGOTTEN: ["line 6", "line 8"]}
    assert observed(memory) == {"billing": ["sends invoices"], "auth": ["issues tokens", "is slow"]}
    assert not any(b"hunter2" in content for content in files_in(data_dir).values())


def test_what_the_dataset_had_before_is_not_brought_back_either(memory):
    fact = tell(memory, "billing:System --uses--> auth:System")
    table = saved("source,relation,target\nbilling,uses,auth\n")
    assert memory.import_(table).present == {"entities": 2, "facts": 1}
    seq = memory.forget(relation_id=fact).seq
    assert memory.import_(table).seq == seq


@pytest.mark.parametrize("way", ["undo", "forget", "erase"])
def test_taking_it_all_back_lets_it_be_imported_again(memory, way):
    seq = memory.import_(saved(STORE)).seq
    arguments = {
        "undo": {"seq": seq},
        "forget": {"whole_dataset": True},
        "erase": {"whole_dataset": True, "yes": True},
    }
    getattr(memory, way)(**arguments[way])
    assert memory.import_(saved(STORE)).added == COUNTS


def test_receipts_outlive_a_rebuild_and_a_backup(memory):
    seq = memory.import_(saved(STORE)).seq
    memory.rebuild()
    memory.import_(memory.export("backup").path, dataset="copy")
    assert [memory.import_(saved(STORE), dataset=name).seq for name in (None, "copy")] == [seq] * 2


@pytest.mark.parametrize("appended", [False, True], ids=["before an append", "after an append"])
def test_a_killed_import_resumes_with_nothing_doubled(memory, small_commits, appended):
    def die_in_the_third_commit():
        append = Log.append

        def dying(log, entries, origin):
            fatal = entries[0].seq >= 8
            head = append(log, entries, origin) if appended or not fatal else None
            if fatal:
                os.kill(os.getpid(), signal.SIGKILL)
            return head

        Log.append = dying
        Memory().import_("file")

    saved(STORE)
    assert children.wait(children.fork(die_in_the_third_commit)) == -signal.SIGKILL
    resumed = memory.import_("file")
    assert sum(resumed.present.values()) == (6 if appended else 4)
    memory.import_("file", dataset="whole")
    events = [[event for _, event in story(memory, name)] for name in (None, "whole")]
    assert events[0] == events[1] and memory.verify().ok


def test_imports_side_by_side_take_each_item_once(memory, small_commits):
    saved(STORE)
    started = [children.fork(lambda: Memory().import_("file")) for _ in range(3)]
    assert [children.wait(pid) for pid in started] == [0] * 3
    assert len(story(memory)) == sum(COUNTS.values())


def test_commits_are_bounded_and_progress_is_told(memory, small_commits):
    told = []
    workspace_of(memory).progress = lambda *report: told.append(report)
    memory.import_(saved(STORE))
    assert [done for label, done, _ in told if label == "Importing"] == [2, 4, 6, 8, 9]
    ends = [r for r in records_of(memory)[1:] if r.seq == r.envelope.last]
    assert [type(record.event) for record in ends] == [ItemsImported] * 5
    dataset = dataset_of(memory)
    index = dataset.projections("index")[0]
    assert index.checkpoint(dataset.store.runner.folder(index)).seq == ends[-1].seq


def test_a_dry_run_counts_truly_and_leaves_nothing(memory, data_dir, small_commits):
    assert memory.import_(saved(STORE), dry_run=True).added == COUNTS
    assert not data_dir.exists()

    memory.import_(saved(jsonl(*ITEMS[:2])))
    memory.forget(entity="auth")
    before = files_in(data_dir)
    dry = memory.import_(saved(STORE), dry_run=True)
    assert files_in(data_dir) == before
    real = memory.import_(saved(STORE))
    assert (dry.added, dry.present, dry.skipped) == (real.added, real.present, real.skipped)
    assert real.added == {"entities": 1, "observations": 1, "relations": 0}


def test_a_dry_run_does_not_see_what_is_written_meanwhile(memory, small_commits, monkeypatch):
    memory.remember(source_text="first")
    monkeypatch.setattr("mnemolog.projections.store._READS_PER_LOOK_AT_CLOCK", 1)
    take, writers = plan.Stage.run, []

    def overtaken(self, start):
        if not writers:
            writers.append(subprocess.Popen([*COMMAND, "import", "file"]))
        while writers[0].poll() is None:
            self.draft.graph.spellings("anything")  # reads, which let the writer in
        return take(self, start)

    monkeypatch.setattr(plan.Stage, "run", overtaken)
    assert memory.import_(saved(STORE), dry_run=True).added == COUNTS
    assert writers[0].returncode == 0


def test_secrets_are_masked_and_their_lines_named(memory, data_dir):
    store = jsonl(entity("ci"), entity(f"bot {TOKEN}", f"uses {TOKEN}"))
    result = memory.import_(saved(store))
    assert remarks(result.changed) == {"a secret was masked": ["line 2: GitHub token"]}
    assert observed(memory)["bot [masked GitHub token]"] == ["uses [masked GitHub token]"]
    assert not any(TOKEN.encode() in content for content in files_in(data_dir).values())


REFUSED = {
    "is empty": "\n \n",
    "no kind of file": '{"mcpServers": {}}',
    "compressed, or a workbook": gzip.compress(STORE.encode()),
    "cannot be read as a database": b"SQLite format 3\0" + bytes(range(256)) * 4,
    "line 6 .* name .* at most 500 characters": jsonl(*ITEMS, entity("x" * 501)),
    "line 6 .* 1,000,001 characters": jsonl(*ITEMS, entity("x", "y" * (TEXT_CHARS_MAX + 1))),
    "line 6 .* not valid Unicode": STORE + '\n{"type": "entity", "name": "\\ud83d"}',
    "line 6 .* nested over 32": STORE + '\n{"type": "entity", "a": ' + "[" * 40 + "]" * 40 + "}",
    "line 2 .* not valid UTF-8": "é\n".encode() + "é".encode("cp1252"),
    "line 6 .* NUL after each letter": jsonl(*ITEMS, entity("x", "n\0o\0t\0e\0")),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_before_anything_is_written(memory, data_dir, small_commits, cause):
    with pytest.raises(InvalidInput, match=cause):
        memory.import_(saved(REFUSED[cause]))
    assert not data_dir.exists()


def test_a_file_is_bounded_and_stays_out_of_the_transcripts(memory, monkeypatch):
    with pytest.raises(InvalidInput, match="only the agents' logs"):
        memory.import_(saved(STORE), dataset="transcripts", dry_run=True)
    monkeypatch.setattr(json_text, "FILE_BYTES_MAX", 100)
    with pytest.raises(InvalidInput, match="split it"):
        memory.import_("file")


def test_a_database_in_use_is_read_whole_and_left_alone(memory):
    with closing(sqlite3.connect("live.db", isolation_level=None)) as live:
        live.execute("PRAGMA journal_mode = WAL")
        live.execute("CREATE TABLE only_in_the_wal (a)")
        before = files_in(Path())
        with opened("live.db") as source, sqlite_copy.copied(source) as copy:
            assert sqlite_copy.tables_of(copy) == {"only_in_the_wal"}
        with pytest.raises(InvalidInput, match="neither memoose nor mnestic"):
            memory.import_("live.db")
        assert files_in(Path()) == before and not copy.exists()


def test_the_report_as_text_and_as_json():
    store = jsonl(entity("billing", TOKEN), *[{"type": "note"}] * 7)
    assert output_of("import - -d shop --dry-run", stdin=store).splitlines() == [
        "Would import 1 entity, 1 observation into shop, from a server-memory file, "
        "but not 7 items of it",
        "Changed 1: a secret was masked",
        "  line 1: GitHub token",
        "Skipped 7: it is neither an entity nor a relation",
        *(f"  line {number}: 'note'" for number in range(2, 7)),
        "  and 2 more",
    ]
    report = mnemolog("import - -d shop --json", stdin=store).json
    assert (report["added"], report["skipped"][0]["count"]) == (
        {"entities": 1, "observations": 1},
        7,
    )
    assert output_of("import - -d shop", stdin=store).splitlines()[:2] == [
        "Nothing imported into shop: 7 items of the file skipped",
        "Present already: 1 entity, 1 observation",
    ]


def test_a_restore_does_without_pydantic(memory):
    memory.import_(saved(STORE))
    done = spawned(f"import {memory.export('backup').path} -d copy", PYTHONPROFILEIMPORTTIME="1")
    assert done.code == 0 and {"lmdb", "pydantic"} & imported(done.err) == {"lmdb"}
    assert triples(memory.get_graph(dataset="copy").facts) == triples(memory.get_graph().facts)
