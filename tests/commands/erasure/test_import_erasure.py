"""After an erasure, nothing that an import wrote lets a guess at the erased text be confirmed."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mnemolog.ledger.errors import Conflict
from support.facts import triples
from support.importing import entity, jsonl, relation, saved
from support.ledgers import files_in
from support.prerequisites import TESTS, shared

TABLE = "source,relation,target\nbilling:System,owned_by,Mara:Person\nbilling,uses,Redis:Technology"
MEMORIES = {
    "headers": ["id", "at", "text", "meta", "created_at"],
    "rows": [["Mara", [1, True], "on leave", {}, 1], ["b", [2, True], "billing", {}, 2]],
}
FILES = {
    "csv": TABLE,
    "server-memory": jsonl(entity("Mara", "on leave"), entity("b"), relation("Mara", "owns", "b")),
    "mnestic": json.dumps({"memories_hist": MEMORIES}),
}
FORMAT_1 = TESTS / "golden" / "format-1" / "import-erased.jsonl"
"""Written by format 1, which imported `TABLE` and then erased the entity Mara."""


def exported(memory):
    return Path(memory.export("all.jsonl").path).read_text()


def digests(memory):
    return re.findall(r'"text":"([0-9a-f]{24})"', exported(memory))


@pytest.mark.parametrize("kind", FILES)
def test_no_digest_outlives_an_erasure_and_the_text_stays_out(memory, data_dir, kind):
    memory.import_(saved(FILES[kind]))
    before = digests(memory)
    memory.erase(text="Mara", yes=True)
    assert before and digests(memory) == []
    on_disk = b"".join(files_in(data_dir).values())
    assert not any(each.encode() in on_disk or bytes.fromhex(each) in on_disk for each in before)
    seq = memory.verify().seq
    assert memory.import_(saved(FILES[kind])).seq == seq


@pytest.mark.parametrize("kind", FILES)
def test_a_restored_dataset_does_not_take_the_erased_text_again(memory, kind):
    memory.import_(saved(FILES[kind]))
    memory.erase(text="Mara", yes=True)
    seq = memory.import_(memory.export("all.jsonl").path, dataset="copy").seq
    with pytest.raises(Conflict, match="might bring erased text back"):
        memory.import_(saved(FILES[kind]), dataset="copy")
    assert memory.verify(dataset="copy").seq == seq
    other = saved(FILES[kind].replace("Mara", "Ines"))
    assert memory.import_(other, dataset="copy", unrelated=True).seq > seq


def test_an_erasure_takes_the_digests_of_later_imports_too(memory):
    memory.import_(saved(TABLE))
    memory.erase(entity="Mara", yes=True)
    later = TABLE + "\nbilling,paged,Ines:Person\nbilling,uses,Kafka"
    assert memory.import_(saved(later)).added["facts"] == 2
    assert memory.erase(entity="Ines", yes=True).field_count == 3
    memory.import_(saved(later))
    assert digests(memory) == []
    assert sorted(triples(memory.get_graph().facts)) == ["billing uses Kafka", "billing uses Redis"]


@pytest.mark.parametrize("way", ["forget", "erase"])
def test_a_dataset_that_was_emptied_takes_the_file_again(memory, data_dir, way):
    memory.import_(saved(TABLE))
    memory.erase(entity="Mara", yes=True)
    getattr(memory, way)(whole_dataset=True, **({"yes": True} if way == "erase" else {}))
    assert bool([*data_dir.glob("datasets/*/imported-items")]) == (way == "forget")
    assert memory.import_(saved(TABLE)).added == {"entities": 3, "facts": 2}


def test_erasing_again_takes_the_digests_that_format_1_left(memory):
    memory.import_(FORMAT_1)
    before = digests(memory)
    assert memory.erase(entity="Mara", yes=True).field_count == len(before) > 0
    assert digests(memory) == []
    memory.import_(saved(TABLE))
    assert triples(memory.get_graph().facts) == ["billing uses Redis"]


def test_memoose_ids_which_are_hashes_of_names_are_not_stored(memory, clock, tmp_path):
    clock.set("2027-01-01T00:00:00")
    sample = shutil.copy(shared("data/stores/memoose.sqlite"), tmp_path)
    with closing(sqlite3.connect(sample)) as database:
        tables = ("entities", "relations", "chunks", "contradictions", "lessons")
        ids = [id for table in tables for (id,) in database.execute(f"SELECT id FROM {table}")]
    memory.import_(sample)
    stored = exported(memory)
    assert ids and [id for id in ids if id in stored] == []
    memory.erase(entity=memory.get_graph().entities[0].name, yes=True)
    seq = memory.verify().seq
    assert (digests(memory), memory.import_(sample).seq) == ([], seq)
