"""This module helps an erasure with messages, whose text may lie in several fields and events."""

from collections.abc import Callable, Iterable, Iterator

from ...ledger.events import ERASED, MessagesRecorded, MessagesRevised
from ...ledger.log import Log
from ...ledger.record import Stored, envelope_of
from ...ledger.secrets import Masker
from ...projections.message_runs import (
    StoredMessage,
    arguments_text,
    messages_in,
    recording,
    revision,
)
from ...projections.state import State
from ...projections.transcripts import Transcripts, read_run


def masked_copies(state: State, log: Log, seqs: Iterable[int]) -> Iterator[MessagesRevised]:
    """For events that are about to lose fields with secrets: what puts masked copies in place.

    Events that hold no messages are passed over.
    """
    transcripts = Transcripts(state.sessions)
    runs: set[int] = set()
    for seq in seqs:
        event = log.record(seq).event
        if isinstance(event, MessagesRecorded | MessagesRevised) and transcripts.ever(event.id):
            runs.add(event.seq if isinstance(event, MessagesRevised) else seq)
    for seq in sorted(runs):
        before = read_run(log, seq, transcripts.revisions(seq))
        if revised := revision(seq, before, masked(before)):
            yield revised


def masked(run: list[StoredMessage]) -> list[StoredMessage]:
    """As they would be stored."""
    return messages_in(Masker().event(recording(run, ())))


def arguments_holding(stored: Stored, is_in: Callable[[str], bool]) -> set[int]:
    """The slots of the arguments that hold a text as a read shows them, if not as JSON."""
    if b'"arguments":[' not in stored.envelope:
        return set()
    body, found = envelope_of(stored).body, set[int]()
    texts = [ERASED if isinstance(field, bytes) else field[1] for field in stored.texts]
    holders = body.get("text_messages", range(len(body.get("texts", ()))))
    slots: list[int] = body.get("texts", [])
    names: dict[int, str] = {n: texts[slot] for n, slot in zip(holders, slots, strict=True)}
    for message, _, index, *_ in body["uses"]:
        slot: int | None = None if index is None else body["arguments"][index]
        if slot is not None and texts[slot] != ERASED:
            name, shown = names.get(message, ""), arguments_text(texts[slot])
            if is_in(shown if is_in(name) else f"{name}\n{shown}"):
                found.add(slot)
    return found
