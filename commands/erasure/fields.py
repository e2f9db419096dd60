"""This module finds, in the log, the fields that an erasure takes."""

from collections.abc import Iterator

from msgspec import Struct

from ...ledger.codec import stored_type, tag_of, text_fields
from ...ledger.erasure import is_receipt
from ...ledger.events import ErasureKind, FactFolded, FieldsErased, Id, ItemsImported, MergeUsed
from ...ledger.log import Log
from ...ledger.record import Stored, envelope_of
from ..runtime.draft import Draft
from ..runtime.erasure_target import Target
from ..transcripts.erased_messages import arguments_holding

RECEIPT_FIELDS_MAX = 10_000

_IMPORT = tag_of(ItemsImported)


class Field(Struct, frozen=True, array_like=True, gc=False, order=True):
    seq: int
    slot: int
    """Its place among the record's texts."""
    subject: Id


def fields_in(log: Log, seq: int, target: Target) -> list[Field]:
    """Those of this record, and of any event that it shows to be about the target."""
    return _of_event(log, seq, target) + _of_author(log, seq, target)


def _of_author(log: Log, seq: int, target: Target) -> list[Field]:
    """These go only for what they say, and not with the subject of the record that holds them."""
    stored = log.stored(seq)
    return [
        Field(seq, slot, log.envelope(seq).body["id"])
        for slot, name in _author_slots(stored).items()
        if isinstance(field := stored.texts[slot], tuple)
        and (
            target.everything
            or target.is_in(field[1])
            or (name == "conversation" and field[1] == target.session)
        )
    ]


def _author_slots(stored: Stored) -> dict[int, str]:
    return envelope_of(stored).author_slots() if b'"author"' in stored.envelope else {}


def _of_event(log: Log, seq: int, target: Target) -> list[Field]:
    texts = _event_texts(log, seq)
    if not texts:
        copies = _said_through_a_merge(log, seq, target) if target.names else ()
        return [
            Field(each, slot, log.envelope(each).body["id"])
            for each in copies
            for slot in _event_texts(log, each)
        ]
    slots = {slot for slot, text in texts.items() if target.everything or target.is_in(text)}
    if slots and target.names:
        slots = {slot for slot in slots if target.takes(field_name(log, seq, slot), texts[slot])}
    if not target.secrets:
        slots |= arguments_holding(log.stored(seq), target.is_in)
    if not (slots or target.subjects or target.session):
        return []
    body = log.envelope(seq).body
    if body["id"] in target.subjects:
        relation = body.get("relation", -1)
        slots = texts.keys() - {relation if texts.get(relation, "") in target.functional else None}
    elif target.session:
        labels = {"session": target.session} | dict.fromkeys(
            ("source", "key"), f"session:{target.session}"
        )
        alike = (slot for slot, text in texts.items() if text in labels.values())
        slots = {slot for slot in alike if labels.get(field_name(log, seq, slot)) == texts[slot]}
    return [Field(seq, slot, body["id"]) for slot in sorted(slots)]


def emit_receipts(draft: Draft, kind: ErasureKind, fields: list[Field]) -> None:
    for start in range(0, len(fields), RECEIPT_FIELDS_MAX):
        named = fields[start : start + RECEIPT_FIELDS_MAX]
        seqs, slots = tuple(each.seq for each in named), tuple(each.slot for each in named)
        draft.emit(FieldsErased(id=draft.new_id(), chosen_by=kind, seqs=seqs, slots=slots))


def field_name(log: Log, seq: int, slot: int) -> str:
    envelope = log.envelope(seq)

    def holds(slots: int | list[int] | None) -> bool:
        return slots == slot or (isinstance(slots, list) and slot in slots)

    names = text_fields(stored_type(envelope.type))
    other = envelope.author_slots().get(slot, "text")
    return next((name for name in names if holds(envelope.body.get(name))), other)


def texts_of(log: Log, seq: int) -> dict[int, str]:
    """By slot, without those that are erased already."""
    stored = enumerate(log.stored(seq).texts)
    return {slot: field[1] for slot, field in stored if not isinstance(field, bytes)}


def _event_texts(log: Log, seq: int) -> dict[int, str]:
    of_author = _author_slots(log.stored(seq))
    return {slot: text for slot, text in texts_of(log, seq).items() if slot not in of_author}


def _said_through_a_merge(log: Log, seq: int, target: Target) -> Iterator[int]:
    """The events that gave the target's texts to another entity, under a merge since undone."""
    envelope = log.envelope(seq)
    body = envelope.body
    if body["id"] not in target.subjects:
        return
    if envelope.type == tag_of(MergeUsed) and body["other"] not in target.subjects:
        yield body["seq"]
    elif envelope.type == tag_of(FactFolded) and body.get("into") not in target.subjects:
        for later in range(seq + 1, envelope.last + 1):
            if log.envelope(later).body["id"] != body.get("into"):
                return
            yield later


class ImportDigests:
    def __init__(self) -> None:
        self.fields: list[Field] = []
        self.left_over = False
        """Whether some have outlived an erasure, as they did in format 1."""

    def find(self, log: Log, seqs: range) -> None:
        for seq in seqs:
            stored = log.stored(seq)
            if _IMPORT.encode() in stored.envelope and log.envelope(seq).type == _IMPORT:
                self.fields += _of_event(log, seq, Target(everything=True))
            elif self.fields and is_receipt(stored):
                self.left_over |= log.envelope(seq).type == tag_of(FieldsErased)
