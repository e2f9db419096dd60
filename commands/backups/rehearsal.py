"""Applies events to a state that is thrown away.

Anybody can compute a sound chain, and an event that a projector cannot apply would stop the
dataset for good.
"""

import re
from pathlib import Path

import msgspec

from ...ledger import events
from ...ledger.clock import iso_of
from ...ledger.codec import ids_in
from ...ledger.events import ERASED, Id
from ...ledger.log import READ_CHARS_MAX, DamagedRecord
from ...ledger.record import Record
from ...projections.graph.rows import Entity, Fact
from ...projections.message_runs import check_columns
from ...projections.runner import Unusable
from ...projections.state import State
from .temp_files import ScratchTable

EVENTS_PER_FLUSH = 2_000

_ID = re.compile("[0-9a-f]{16}")
_MERGING = (events.EntityMerged, events.FactFolded, events.EventReversed)
_FAULTS = (Unusable, ValueError, LookupError, TypeError, OverflowError, AssertionError)


class Rehearsal:
    def __init__(self, data_dir: Path) -> None:
        self._tables = ScratchTable(data_dir), ScratchTable(data_dir)
        self._state = State(*self._tables, 0)
        self._chars = 0

    def apply(self, record: Record) -> None:
        try:
            _check_values(record)
            self._state.apply(record)
            if isinstance(record.event, _MERGING):
                self._check_no_circle(record.event.id)
        except _FAULTS as error:
            raise DamagedRecord(record.seq, f"cannot be applied ({error})") from error
        self._chars += record.text_chars
        if record.seq % EVENTS_PER_FLUSH == 0 or self._chars > READ_CHARS_MAX:
            self._chars = 0
            for table in self._tables:
                table.flush()

    def close(self) -> None:
        for table in self._tables:
            table.close()

    def _check_no_circle(self, start: Id) -> None:
        seen: set[Id] = set()
        id: Id | None = start
        while id:
            if id in seen:
                raise ValueError("it merges something into itself")
            seen.add(id)
            match self._state.row(id):
                case Entity(merged_into=into) | Fact(folded_into=into):
                    id = into
                case _:
                    id = None


def _check_values(record: Record) -> None:
    """What the search indexes and the reads rely on, and an event's types do not say."""
    event = record.event
    if not all(map(_ID.fullmatch, ids_in(event))):
        raise ValueError("an id is not 16 hex digits")
    for time in (record.recorded_at, record.occurred_at):
        iso_of(time)
    if isinstance(event, events.FactStated | events.NoteWritten | events.NoteRevised):
        if event.metadata not in (None, ERASED):
            _check_metadata(event.metadata)
    elif isinstance(event, events.MessagesRecorded | events.MessagesRevised):
        check_columns(event)


def _check_metadata(text: str) -> None:
    try:
        msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        raise ValueError("its metadata is not a JSON object") from None
