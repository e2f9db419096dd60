"""The `undo` operation reverses a commit with new events. Both stay in history."""

from typing import Annotated

from msgspec import Meta

from ...ledger.errors import InvalidInput
from ...ledger.events import (
    ERASED,
    CheckoutSeen,
    CommitUndone,
    EventReversed,
    FieldsErased,
    FileCommitted,
    FileRetired,
    FileSeen,
    MessageColumns,
    Micros,
    TranscriptDescribed,
)
from ..graph.erased_subjects import hide_erased
from ..runtime.as_of import commit_end
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.operation import Write
from ..runtime.results import DatasetResult
from .event_text import event_row
from .undo_conflicts import AUTOMATIC, Footprints, UndoTarget, stands

_OF_FILES = FileSeen | FileCommitted | FileRetired | CheckoutSeen


class Undone(DatasetResult, kw_only=True):
    commit: int
    reversed: list[str]
    """What the commit did, event by event. Empty if it had been undone already."""


class Undo(Write[Undone], frozen=True, kw_only=True):
    """Reverse the commit that holds event `seq`, unless a later commit builds on it."""

    tool = "undo"

    seq: Annotated[int, Meta(ge=1)]

    def validate(self, now: Micros) -> None:
        """`run` has made its checks before it tries to write."""

    def run(self, call: Call) -> Undone:
        return self.run_among(call, Footprints())

    def run_among(self, call: Call, later: Footprints) -> Undone:
        # Every later event must be read, so most of that is done before writers are locked out.
        with call.reading(self.dataset) as reading:
            last = commit_end(reading.log if reading.seq else None, reading.seq, self.seq)
            if last == 1:
                raise InvalidInput(
                    "event 1 starts the ledger and cannot be undone; use `forget --all`"
                )
            seqs = reading.log.commit_holding(last)
            target = UndoTarget(reading.state, lambda seq: reading.log.record(seq), seqs, later)
            if any(
                isinstance(each.event, TranscriptDescribed | MessageColumns)
                for each in target.records
            ):
                raise InvalidInput("a sync cannot be undone; use `mnemolog transcripts forget`")
            if any(isinstance(each.event, _OF_FILES) for each in target.records):
                raise InvalidInput(
                    "that commit only records the published files; change those, or `forget` one"
                )
            if isinstance(target.records[0].event, FieldsErased):
                raise InvalidInput("an erasure cannot be undone: the text no longer exists")
            if stands(reading.state, last):
                target.check(reading.state, lambda seq: reading.log.record(seq))
        return call.write(self.dataset, lambda draft: _reverse(draft, target))


def _reverse(draft: Draft, target: UndoTarget) -> Undone:
    told: list[str] = []
    if draft.log and stands(draft.state, target.last):
        target.check(draft.state, draft.log.record)
        before = draft.state.at(draft.seq)
        history = draft.state.at(draft.seq, below_floor=True)
        rows = (event_row(history, record) for record in target.records)
        told = [f"{row.action} {row.text}" for row in rows]
        draft.emit(CommitUndone(id=draft.new_id(), commit=target.last))
        for record in reversed(target.records):
            if not isinstance(record.event, AUTOMATIC):
                draft.emit(EventReversed(id=record.event.id, seq=record.seq))
        touched = dict.fromkeys(target.touched(draft.state))
        if hide_erased(draft, touched, lambda _id, _field, text: text == ERASED):
            draft.warn("what has been erased since stays hidden")
        target.check_names(before, draft.state)
        target.check_twins(before, draft.state, draft.valid)
    return Undone(dataset=draft.dataset, seq=draft.seq, commit=target.last, reversed=told)
