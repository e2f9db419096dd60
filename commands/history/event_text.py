"""This module tells an event in one line of history: what was done, and to what."""

from typing import Any

import msgspec

from ...ledger import events
from ...ledger.clock import iso_of
from ...ledger.codec import tag_of
from ...ledger.errors import with_article
from ...ledger.events import Event, Id, Moment
from ...ledger.record import Author, Record
from ...projections.graph.rows import (
    Entity,
    Evidence,
    Fact,
    FileVersion,
    Note,
    Observation,
    StatedCue,
)
from ...projections.sessions import ContextEntry, Session
from ...projections.state import State
from ...projections.transcripts import Transcript
from ..graph.rows import arrow, cue_text, typed
from ..runtime.call import Reading
from ..runtime.results import Item, excerpt

_ACTIONS: dict[type[Event], tuple[str, str]] = {
    events.LedgerCreated: ("create", "dataset"),
    events.DatasetForgotten: ("forget", "dataset"),
    events.CommitUndone: ("undo", "commit"),
    events.EventReversed: ("reverse", "event"),
    events.FieldsErased: ("erase", "fields"),
    events.TextsMasked: ("mask", "fields"),
    events.ItemsImported: ("import", "file"),
    events.OntologyImported: ("import_ontology", "ontology"),
    events.TypeDefined: ("add_entity_type", "ontology"),
    events.EntityRated: ("rate", "entity"),
    events.ObservationAdded: ("observe", "observation"),
    events.ObservationFolded: ("fold", "observation"),
    events.ObservationForgotten: ("forget", "observation"),
    events.ContradictionMarked: ("mark_contradiction", "contradiction"),
    events.CandidateDismissed: ("dismiss", "candidate"),
    events.BucketSummarized: ("set_bucket_summary", "bucket"),
    events.LessonPublished: ("publish_lesson", "lesson"),
    events.FileSeen: ("read", "file"),
    events.FileCommitted: ("commit", "file"),
    events.FileRetired: ("publish", "file"),
    events.CheckoutSeen: ("follow", "checkout"),
    events.SessionEnded: ("end", "session"),
    events.SessionDistilled: ("distill", "session"),
    events.ContextAdded: ("set_context", "context"),
    events.ContextRetired: ("retire", "context"),
    events.TranscriptDescribed: ("describe", "transcript"),
    events.MessagesRecorded: ("sync", "transcript"),
    events.MessagesRevised: ("revise", "transcript"),
    events.TranscriptForgotten: ("forget", "transcript"),
    events.TranscriptDistilled: ("distill", "transcript"),
    events.RelationDeclared: ("declare_functional", "ontology"),
    events.EntityCreated: ("create", "entity"),
    events.EntityMentioned: ("mention", "entity"),
    events.EntityMerged: ("merge", "entity"),
    events.MergeUsed: ("use_alias", "entity"),
    events.EntityForgotten: ("forget", "entity"),
    events.NoteWritten: ("create", "note"),
    events.NoteRevised: ("revise", "note"),
    events.NoteForgotten: ("forget", "note"),
    events.EvidenceAdded: ("add_evidence", "evidence"),
    events.CueAdded: ("add_cue", "cue"),
    events.CueRemoved: ("remove_cue", "cue"),
    events.FactAsserted: ("assert", "relation"),
    events.FactReinforced: ("reassert", "relation"),
    events.FactElaborated: ("reassert", "relation"),
    events.FactRedated: ("redate", "relation"),
    events.FactRestamped: ("restamp", "relation"),
    events.FactRestored: ("restore", "relation"),
    events.TermBackdated: ("backdate", "relation"),
    events.TermKept: ("keep_term", "relation"),
    events.FactSuperseded: ("supersede", "relation"),
    events.FactSucceeded: ("supersede", "relation"),
    events.FactFolded: ("fold", "relation"),
    events.FactForgotten: ("forget", "relation"),
    events.SessionStarted: ("create", "session"),
    events.SessionForgotten: ("forget", "session"),
    events.TurnAdded: ("add_turn", "session"),
}


class EventRow(Item, kw_only=True):
    seq: int
    commit: int
    """The `seq` that ends its commit."""
    at: str
    occurred_at: str | None = None
    """Where it differs from `at`."""
    actor: str
    channel: str
    author: Author = Author()
    """Its commit's, unless nothing is known."""
    action: str
    kind: str
    ref_id: str
    text: str
    type: str
    payload: dict[str, Any]


def logged_row(reading: Reading, seq: int) -> EventRow:
    """Tells the event with that `seq`, and who made its commit."""
    row = event_row(reading.state.at(reading.seq, below_floor=True), reading.log.record(seq))
    row.author = reading.log.author(row.commit)
    return row


def event_row(state: State, record: Record) -> EventRow:
    """`state` must look below the floor, for history names what has been forgotten too."""
    event = record.event
    action, kind = _ACTIONS[type(event)]
    return EventRow(
        seq=record.seq,
        commit=record.envelope.last,
        at=iso_of(record.recorded_at),
        occurred_at=iso_of(record.occurred_at)
        if record.occurred_at != record.recorded_at
        else None,
        actor=record.envelope.actor,
        channel=record.envelope.channel,
        action=action,
        kind=kind,
        ref_id=event.id,
        text=_Narrator(state).tell(event),
        type=tag_of(type(event)),
        payload=_payload(event),
    )


def _payload(event: Event) -> dict[str, Any]:
    if isinstance(event, events.MessagesRecorded):  # `get_session` has the messages themselves
        return {"place": event.place, "count": len(event.texts)}
    if isinstance(event, events.MessagesRevised):
        return {"places": event.places}
    if isinstance(event, events.TranscriptDescribed):  # its title may be another project's
        return {"agent": event.agent, "session": event.session}
    if isinstance(event, events.TextsMasked):  # one may be another project's title
        return {"fields": event.fields}
    if isinstance(event, events.ItemsImported):
        return {"kind": event.kind}
    fields = {name: getattr(event, name) for name in msgspec.to_builtins(event) if name != "tag"}
    if isinstance(event, events.FactRedated) and event.later_starts:
        fields["later_starts"] = [start.iso for start in event.later_starts]
    return {k: v.iso if isinstance(v, Moment) else v for k, v in fields.items() if k != "id"}


class _Narrator:
    def __init__(self, state: State) -> None:
        self._state = state

    def tell(self, event: Event) -> str:
        subject = self._name(event.id)
        match event:
            case events.LedgerCreated():
                return f"the ledger, in format {event.format}"
            case events.DatasetForgotten():
                return "the whole dataset"
            case events.RelationDeclared():
                return f"{event.name} holds one value per {event.per}"
            case events.CommitUndone():
                return f"commit @{event.commit}"
            case events.EventReversed():
                return _with(f"@{event.seq}", subject if subject != event.id else None)
            case events.FieldsErased():
                return _erasure(event)
            case events.TextsMasked():
                return _with(subject, ", ".join(dict.fromkeys(event.fields)))
            case events.ItemsImported(kind="clone"):
                return "this commit, from another clone's memory"
            case events.ItemsImported():
                return f"items of a {event.kind} file"
            case events.OntologyImported():
                return f"{event.name}, with {event.class_count} classes"
            case events.TypeDefined():
                return _with(
                    event.name, event.parent and with_article(event.parent), event.description
                )
            case events.EntityRated():
                return f"{subject} {event.change:+g}"
            case events.ContradictionMarked():
                return _with(
                    f"{self._name(event.first)} against {self._name(event.second)}", event.reason
                )
            case events.CandidateDismissed():
                return _with(event.key, event.reason)
            case events.BucketSummarized():
                return _with(event.bucket, event.summary)
            case events.LessonPublished():
                return self._name(event.entity)
            case events.FileSeen() | events.FileCommitted():
                git = event.commit and f"commit {event.commit[:12]} by {event.author}"
                return _with(subject, git or "not committed yet")
            case events.FileRetired():
                return _with(subject, "its changes have been written")
            case events.CheckoutSeen():
                return self._checkout(event)
            case events.MessagesRecorded():
                return f"{subject}; messages {event.place + 1} to {event.place + len(event.texts)}"
            case events.MessagesRevised():
                return f"{subject}; {len(event.places)} of its messages"
            case events.TranscriptDistilled():
                return f"{subject}; up to message {event.count}"
            case events.SessionEnded():
                return _with(subject, event.outcome)
            case events.EntityCreated():
                return _with(typed(event.name, event.type), event.description)
            case events.EntityMentioned():
                retyped = event.type and f"now {with_article(event.type)}"
                return _with(subject, retyped, event.description)
            case events.EntityMerged():
                return f"{subject} into {self._name(event.into)}"
            case events.NoteWritten() | events.NoteRevised():
                return excerpt(event.text or event.summary or subject)
            case events.FactStated():
                start = event.valid_from if isinstance(event, events.FactAsserted) else None
                evidence = f"evidence {', '.join(event.evidence)}" if event.evidence else None
                return _with(subject, _dates(start, event.valid_to), event.description, evidence)
            case events.FactRedated():
                starts = event.later_starts
                again = f"stated from {starts[-1].iso} too" if starts else None
                return _with(subject, _dates(event.valid_from, event.valid_to), again)
            case events.TermBackdated():
                return _with(subject, "it ends the undated terms that were stated before it")
            case events.MergeUsed():
                return f"@{event.seq} took {subject} for {self._name(event.other)}"
            case events.FactSuperseded() | events.FactSucceeded():
                reason = event.reason if isinstance(event, events.FactSuperseded) else None
                return _with(subject, f"by {self._name(event.by)} from {event.at.iso}", reason)
            case events.FactFolded():
                return _with(subject, f"into {self._name(event.into)}" if event.into else "a loop")
            case events.TurnAdded():
                said = f"{event.speaker or event.role}: {event.text}"
                return _with(self._name(event.session), said)
            case _:
                return subject

    def _checkout(self, event: events.CheckoutSeen) -> str:
        """A file that has changed is both added and removed, and is named only as read."""
        added = {*map(self._name, event.added)} if event.removed else set[str]()
        gone = [path for path in map(self._name, event.removed) if path not in added]
        counts = f"published files: {len(event.added):,} new or changed, {len(gone):,} gone"
        return _with(counts, ", ".join(gone))

    def _name(self, id: Id) -> str:
        """What the subject was called when it was made, whatever has been merged since."""
        match self._state.row(id):
            case Entity() as entity:
                return entity.name
            case Note() as note:
                return note.key or excerpt(note.text, 60)
            case Fact() as fact:
                return arrow(self._name(fact.source), fact.relation, self._name(fact.target))
            case Observation() as observation:
                return _with(self._name(observation.entity), observation.text)
            case Evidence() as evidence:
                return _with(self._name(evidence.memory), f"evidence {evidence.text}")
            case StatedCue() as cue:
                return _with(self._name(cue.memory), cue_text(cue))
            case ContextEntry() as entry:
                return _with(self._name(entry.session), f"{entry.section}: {entry.content}")
            case Transcript() as transcript:
                return f"{transcript.agent} {transcript.session}"
            case FileVersion() as file:
                return file.path
            case Session() as session:
                return session.key
            case _:
                return id


def _dates(start: Moment | None, end: Moment | None) -> str:
    return " ".join(f"{word} {at.iso}" for word, at in (("from", start), ("to", end)) if at)


def _erasure(receipt: events.FieldsErased) -> str:
    if receipt.chosen_by == "all":
        return "every field of every earlier event"
    seqs, count = ", ".join(f"@{seq}" for seq in dict.fromkeys(receipt.seqs)), len(receipt.seqs)
    return _with(f"{count:,} field{'s' * (count != 1)}, chosen by {receipt.chosen_by}", seqs)


def _with(subject: str, *details: str | None) -> str:
    return "; ".join((subject, *(excerpt(detail) for detail in details if detail)))
