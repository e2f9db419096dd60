"""An export is read to its end, and checked as far as the file alone allows."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from ...ledger import events
from ...ledger.append_sealed import Chain, check_format
from ...ledger.clock import iso_of
from ...ledger.codec import ids_in
from ...ledger.errors import InvalidInput, NewerFormat
from ...ledger.events import ERASED, Id
from ...ledger.jsonl import LINE_CHARS_MAX, Header, record_in
from ...ledger.log import MALFORMED, READ_CHARS_MAX, DamagedRecord, Head
from ...ledger.record import Record, Stored, envelope_of
from ...projections.graph.rows import Entity, Fact
from ...projections.message_runs import check_columns
from ...projections.runner import Unusable
from ...projections.state import State
from ..imports.source import Source
from ..runtime.allowed_events import belongs
from ..runtime.workspace import TRANSCRIPTS_DATASET, Workspace
from .temp_files import ScratchTable, Spool

_EVENTS_PER_REPORT = 1_000
_CAUSE_CHARS_MAX = 200

EVENTS_PER_FLUSH = 2_000
_ID = re.compile("[0-9a-f]{16}")
_MERGING = (events.EntityMerged, events.FactFolded, events.EventReversed)
_FAULTS = (Unusable, ValueError, LookupError, TypeError, OverflowError, AssertionError)


def is_export(source: Source) -> bool:
    """One that has lost its header too, so that the refusal can say so."""
    keys = "mnemolog_format|envelope"
    return bool(re.match(rf'\{{[^{{}}]*"({keys})"\s*:', source.opening))


class ExportReader:
    def __init__(self, workspace: Workspace, source: Source, dataset: str, spool: Spool) -> None:
        self._workspace, self._source = workspace, source
        self._dataset, self._spool = dataset, spool
        self._chain = Chain(Head())
        self._line = 0

    def read(self) -> Head:
        """Fills the spool, and returns the head that it ends with."""
        lines = self._lines()
        try:
            header = self._header(next(lines, ""))
            with closing(Rehearsal(self._workspace.data_dir)) as rehearsal:
                for line in lines:
                    rehearsal.apply(self._take(line, header))
            return self._close(header)
        except DamagedRecord as error:
            if error.seq < self._chain.head.seq:
                self._line = next(n for n, s in self._spool if envelope_of(s).seq == error.seq)
            raise self._refusal(f"event {error.seq} {error.cause}") from None
        except NewerFormat as error:
            raise NewerFormat(f"line {self._line} of {self._source.name}: {error}") from None

    def _lines(self) -> Iterator[str]:
        for number, line in self._source.lines(LINE_CHARS_MAX):
            if line := line.strip():
                self._line = number
                yield line

    def _header(self, line: str) -> Header:
        try:
            header = msgspec.json.decode(line, type=Header)
        except (*MALFORMED, RecursionError) as error:
            if line == "{":
                raise self._refusal("an object spans lines", "mend it with `jq -c .`") from None
            raise self._refusal(f"it is not an export's header ({_cause(error)})") from None
        check_format(header.mnemolog_format)
        if header.mnemolog_format < 1 or header.events < 1:
            raise self._refusal("the header states no format or no events")
        return header

    def _take(self, line: str, header: Header) -> Record:
        seq = self._chain.head.seq + 1
        if seq > header.events:
            raise self._refusal(f"it comes after the {header.events:,} events of the header")
        stored = self._parsed(line, seq)
        record = self._chain.add(stored)
        self._check_belonging(record)
        self._spool.add(self._line, stored)
        if seq % _EVENTS_PER_REPORT == 0 or seq == header.events:
            self._workspace.progress("Checking", seq, header.events)
        return record

    def _parsed(self, line: str, seq: int) -> Stored:
        try:
            stored = record_in(line, self._chain.head.hash)
            found = envelope_of(stored).seq
        except (*MALFORMED, RecursionError) as error:
            raise self._refusal(f"it is cut off, or not an event ({_cause(error)})") from None
        if found != seq:
            raise self._refusal(f"event {found} stands where event {seq} belongs")
        return stored

    def _check_belonging(self, record: Record) -> None:
        if belongs(record.event, self._dataset):
            return
        if self._dataset == TRANSCRIPTS_DATASET:
            raise self._refusal("`transcripts` holds only the agents' logs", "name another dataset")
        raise self._refusal("this is an export of transcripts", "add `-d transcripts`")

    def _close(self, header: Header) -> Head:
        reached = self._chain.head
        if reached.seq < header.events:
            raise self._refusal(
                f"the file is cut off after {reached.seq} of {header.events} events"
            )
        if reached.hash.hex() != header.head.lower():
            raise self._refusal("the last hash is not the head that the header states")
        return self._chain.close()

    def _refusal(self, cause: str, fix: str = "use a whole, unedited export") -> InvalidInput:
        return InvalidInput(
            f"line {self._line} of {self._source.name}: {cause}; {fix}. Nothing was imported"
        )


def _cause(error: Exception) -> str:
    """It may quote the file."""
    return ascii(str(error)[:_CAUSE_CHARS_MAX])[1:-1]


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
