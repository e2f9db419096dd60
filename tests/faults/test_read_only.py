"""A data folder that cannot be written, as in an agent's sandbox or on a mounted backup."""

import shutil
from pathlib import Path

import pytest

from support.agent_logs import claude_session
from support.cli import mnemolog, output_of
from support.unprivileged import read_only, unprivileged

READS = [
    "recall billing",
    "recall billing --as-of @2",
    "recall 'what is reset at night'",
    "history billing",
    "graph",
    "replay",
    "diff @1",
    "log",
    "ontology",
    "datasets",
    "maintain",
    "contradictions",
    "context",
    "session list",
    "session get s1",
    "verify",
    "export",
]
WRITES = [
    "remember 'billing --uses--> Kafka:Technology'",
    "-d user remember --text 'Prefers tabs.'",
    "forget --entity Redis",
    "session start",
    "undo 2",
    "erase --entity Redis --yes",
    "rebuild",
    "transcripts sync",
]


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def fill(home):
    output_of("remember 'billing:System --uses--> Redis:Technology'")
    output_of("remember --text 'Staging is reset every night.'")
    output_of("session start s1")
    output_of("session turn s1 --text 'The billing run is late.'")
    claude_session(home, "one", [("user", "Why is the mango late?")], cwd=Path.cwd())
    output_of("transcripts sync")
    output_of("index")


def assert_reads_as_before(data_dir, change=lambda: None):
    expected = [output_of(line) for line in READS]
    change()
    with read_only(data_dir):
        outcomes = unprivileged(*READS)
    assert [(each.code, each.err) for each in outcomes] == [(0, "")] * len(READS)
    assert [each.out for each in outcomes] == expected


def test_every_read_answers_as_on_a_writable_folder(real_model, scratch_home, data_dir, temporary):
    fill(scratch_home)
    assert_reads_as_before(data_dir)
    assert not [*temporary.glob("mnemolog*")]


def test_reads_need_neither_projections_nor_lock_files(scratch_home, data_dir, temporary):
    def strip():
        for folder in [*data_dir.rglob("projections"), *data_dir.rglob("locks")]:
            shutil.rmtree(folder)

    fill(scratch_home)
    assert_reads_as_before(data_dir, strip)
    assert not [*temporary.glob("mnemolog*")]


def test_recall_sees_writes_that_the_indexes_lack(real_model, scratch_home, data_dir):
    fill(scratch_home)
    output_of("remember 'search:System --uses--> Kafka:Technology'")
    output_of("forget --entity Redis")
    with read_only(data_dir):
        kafka, redis = unprivileged("--json recall Kafka", "--json recall Redis")
    assert [fact["fact"] for fact in kafka.json["facts"]] == ["search --uses--> Kafka"]
    assert "searched by text and graph only" in kafka.json["warnings"][0]
    assert redis.json["facts"] == redis.json["entities"] == []


def test_transcripts_are_searched_as_last_synced(scratch_home, data_dir):
    fill(scratch_home)
    claude_session(scratch_home, "two", [("user", "And the papaya?")], cwd=Path.cwd())
    with read_only(data_dir):
        mango, papaya, recent = unprivileged(
            "transcripts search mango", "transcripts search papaya", "transcripts recent"
        )
    assert mango.code == papaya.code == recent.code == 0
    assert "Why is the" in mango.out
    assert "read-only" in papaya.err
    assert "read-only" in recent.err


def test_a_write_says_that_the_folder_is_read_only(scratch_home, data_dir):
    fill(scratch_home)
    claude_session(scratch_home, "two", [("user", "And the papaya?")], cwd=Path.cwd())
    before = output_of("export")
    with read_only(data_dir):
        outcomes = unprivileged(*WRITES)
    for line, outcome in zip(WRITES, outcomes, strict=True):
        assert outcome.code == 1, line
        assert outcome.err.startswith("error: the data folder is read-only here"), line
    assert output_of("export") == before
    assert mnemolog("verify --projections").code == 0
