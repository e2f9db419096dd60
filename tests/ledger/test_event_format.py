"""Events are a file format. The code, the golden bytes and docs/reference/format.md must agree.

A line of golden/events.tsv is an envelope as it is stored, a tab, and the record's texts.
A new event type needs a new line, and a released line never changes.
"""

import json
import re
import subprocess
import sys
from typing import Literal, get_args, get_origin

import msgspec
import pytest
from msgspec import structs

from mnemolog.ledger import codec, events
from mnemolog.ledger.codec import join, tag_of
from mnemolog.ledger.errors import NewerFormat
from mnemolog.ledger.events import EVENT_TYPES, Event, Id, Text
from mnemolog.ledger.record import GENESIS, Origin, Stored, link, seal, unseal
from support.ledgers import dataset_of, live_a_little, rewrite, talk_a_little
from support.prerequisites import REPOSITORY, TESTS

GOLDEN = (TESTS / "golden" / "events.tsv").read_bytes().splitlines()
FORMAT_DOC = (REPOSITORY / "docs/reference/format.md").read_text()


def tag_in(line):
    return json.loads(line.split(b"\t")[0])["type"]


def read(line):
    envelope, texts = line.split(b"\t")
    return Stored(envelope, [(bytes(16), text) for text in json.loads(texts)], GENESIS)


@pytest.mark.parametrize("line", GOLDEN, ids=tag_in)
def test_golden_bytes_are_read_and_written_again_the_same(line, monkeypatch):
    stored = read(line)
    if old_version := codec.UPCASTS.get(tag_in(line)):
        assert type(unseal(stored).event) in EVENT_TYPES
        monkeypatch.setitem(codec._BY_TAG, tag_in(line), old_version.old)
        monkeypatch.delitem(codec.UPCASTS, tag_in(line))
    record = unseal(stored)
    old = record.envelope
    origin = Origin(old.actor, old.channel, old.machine)
    again = seal(record, GENESIS, commit=old.commit, last=old.last, origin=origin)
    assert again.envelope == stored.envelope
    assert [text for _, text in again.texts] == [text for _, text in stored.texts]


@pytest.mark.parametrize("event_type", EVENT_TYPES, ids=tag_of)
def test_every_field_of_every_event_has_golden_bytes_and_is_documented(event_type):
    tag, fields = tag_of(event_type), set(event_type.__struct_fields__)
    bodies = [json.loads(read(line).envelope)["body"] for line in GOLDEN if tag_in(line) == tag]
    assert set().union(*bodies) == fields, "add a line to tests/golden/events.tsv"
    row = re.search(rf"^\| `{re.escape(tag)}` \|(.*?)\|", FORMAT_DOC, re.MULTILINE)
    assert row, "add a row to the table in docs/reference/format.md"
    assert set(re.findall(r"\w+", row[1])) == fields - {"id"}


def test_the_golden_record():
    texts = [(bytes(range(16)), "é"), bytes(range(32))]
    stored = Stored(b"{}", texts, link(GENESIS, b"{}", texts))
    assert msgspec.msgpack.encode(stored).hex() == (
        "93c4027b7d92"
        f"92c410{bytes(range(16)).hex()}a2c3a9"
        f"c420{bytes(range(32)).hex()}"
        "c420379da3fd143cdd3209f03a01c3c3c4b2736a7d801171068d179eb67fae5d4847"
    )


def test_tags_are_unique_and_every_tagged_event_is_listed():
    tags = [tag_of(event_type) for event_type in EVENT_TYPES]
    assert len(set(tags)) == len(tags)
    assert all(re.fullmatch(r"[a-z_]+\.v\d+", tag) for tag in tags)
    declared = [t for t in vars(events).values() if isinstance(t, type) and issubclass(t, Event)]
    assert {t for t in declared if "." in tag_of(t)} == set(EVENT_TYPES)


def holds_bare_str(annotation):
    if annotation in (Text, Id) or get_origin(annotation) is Literal:
        return False
    return annotation is str or any(map(holds_bare_str, get_args(annotation)))


def test_every_string_is_erasable_or_ours():
    assert holds_bare_str(tuple[str, ...] | None)
    fields = [(t.__name__, field) for t in EVENT_TYPES for field in structs.fields(t)]
    assert [(name, field.name) for name, field in fields if holds_bare_str(field.type)] == []


def test_an_unknown_tag_asks_for_an_upgrade():
    with pytest.raises(NewerFormat, match="upgrade"):
        join("fact_asserted.v99", {"id": "0" * 16}, [])


def test_the_documented_verifier_agrees_with_verify(memory):
    (script,) = re.findall(r"```python\n(.*?)```", FORMAT_DOC, re.DOTALL)
    command = [sys.executable, "-c", script, dataset_of(memory).store.ledger]
    live_a_little(memory)
    memory.erase(text="a false start", yes=True)
    assert subprocess.check_output(command, text=True).strip() == memory.verify().head

    talk_a_little(memory)
    compressed = [*command[:-1], dataset_of(memory, "transcripts").store.ledger]
    head = memory.verify(dataset="transcripts").head
    assert subprocess.check_output(compressed, text=True).strip() == head

    rewrite(memory, 5, lambda stored: structs.replace(stored, texts=[(bytes(16), "forged")]))
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, "event 5 is damaged\n")
