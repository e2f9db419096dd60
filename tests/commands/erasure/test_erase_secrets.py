"""`erase --secrets`, on what the release of format 1 wrote (golden/format-1/make_secrets.py)."""

import pytest

from support.cli import mnemolog, output_of
from support.ledgers import files_in
from support.prerequisites import TESTS

GOLDEN = TESTS / "golden" / "format-1"
SECRET = "zq7walrus42"
MASKED = "DB_PASSWORD=[masked password]"


@pytest.fixture
def old(memory, clock):
    clock.set("2026-07-01")
    memory.import_(GOLDEN / "secrets-memory.jsonl")
    memory.import_(GOLDEN / "secrets-transcripts.jsonl", dataset="transcripts")
    assert SECRET in str(memory.recall("tunnel")) and SECRET in said("curl")
    return memory


def said(word):
    return output_of("transcripts search --all-projects --json", word)


def counted(memory):
    return sorted(row.secrets for row in memory.health().datasets)


def test_doctor_counts_them_and_names_the_cure(old):
    assert counted(old) == [2, 12]
    outcome = mnemolog("doctor")
    assert outcome.code == 1 and "mnemolog -d transcripts erase --secrets" in outcome.out


def test_a_preview_changes_nothing_and_shows_no_secret(old):
    shown = output_of("erase --secrets")
    assert f"staging needs {MASKED} and a tunnel" in shown and SECRET not in shown
    assert counted(old) == [2, 12]


def test_no_file_holds_the_secret_afterwards(old, data_dir, tmp_path):
    assert old.erase(secrets=True, yes=True).field_count == 14
    for dataset in (None, "transcripts"):
        old.export(tmp_path / f"{dataset}.jsonl", dataset=dataset)  # messages lie compressed
        assert SECRET not in (tmp_path / f"{dataset}.jsonl").read_text()
        assert old.verify(dataset=dataset, projections=True).ok
    assert SECRET.encode() not in b"".join(files_in(data_dir).values())
    assert counted(old) == [0, 0]
    assert not old.erase(secrets=True, yes=True).erased


def test_the_rest_of_each_text_is_still_found(old):
    old.erase(secrets=True, yes=True)
    for word, text in {
        "tunnel": f"staging needs {MASKED} and a tunnel",
        "invoices": f"invoices, {MASKED}",
        "nightly": f"nightly job has {MASKED}",
        "pooled": f"pooled, {MASKED}",
        "wiki": "https://wiki.example.com/db?access_token=[masked token]",
        "reads": MASKED,
        "migrate": f"migrate with {MASKED} today",
        "export": f"export {MASKED}",
    }.items():
        found = str(old.recall(word))
        assert text in found and "[erased]" not in found, word
    assert old.recall("tunnel").chunks[0].metadata == {
        "password": "[masked password]",
        "port": 5432,
    }
    assert "haunted" not in str(old.recall("haunted").chunks)
    assert "count the" in said("parrots") and "admin:[masked password]" in said("curl")


def test_a_masked_name_and_a_cleaned_note_can_be_written_to_again(old):
    old.erase(secrets=True, yes=True)
    before = len(old.get_graph().entities)
    old.remember(entities=[{"name": f"DB_PASSWORD={SECRET}", "description": "a setting"}])
    assert len(old.get_graph().entities) == before
    old.remember(source_text="staging needs no tunnel", note_key="staging")
    assert [each.text for each in old.recall("tunnel").chunks] == ["staging needs no tunnel"]


def test_secrets_is_a_choice_of_its_own(old):
    assert mnemolog("erase --secrets --all").code == 2
