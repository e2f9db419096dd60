"""This module brings messages that format 1 archived up to what the readers now take from logs."""

from typing import Any

from msgspec import json, structs

from ...ledger.codec import tag_of
from ...ledger.events import ERASED, Id, MessagesRecorded
from ...ledger.transcripts_v1 import MessagesRecordedV1
from ...projections.message_runs import StoredMessage, revision
from ...projections.transcripts import Transcript, Transcripts, read_run
from ..runtime.draft import Draft
from .readers.content import SHORTENED, fields, items


class Archive:
    """The archive looks up what the ledger held before a commit, once for all its stretches."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.transcripts = Transcripts(draft.sessions)
        self._erased: dict[Id, bool] = {}
        self._old: dict[int, bool] = {}
        self._runs: dict[int, list[StoredMessage]] = {}

    def is_old(self, seq: int) -> bool:
        """Whether the run of messages at `seq` is of format 1."""
        if seq not in self._old and (log := self.draft.log) and seq <= log.length:
            self._old[seq] = log.envelope(seq).type == tag_of(MessagesRecordedV1)
        return self._old.get(seq, False)

    def has_erasures(self, transcript: Transcript) -> bool:
        """Nothing says what was erased, so any text that is new to the ledger might hold it."""
        if transcript.id not in self._erased and (log := self.draft.log):
            runs = (seq for seq in self.transcripts.batches(transcript.id) if seq <= log.length)
            self._erased[transcript.id] = transcript.title == ERASED or any(
                isinstance(text, bytes) for seq in runs for text in log.stored(seq).texts
            )
        return self._erased.get(transcript.id, False)

    def bars_recovery(self, transcript: Transcript) -> bool:
        """Whether an erasure may have missed a message only because format 1 had passed it over."""
        first = self.transcripts.batches(transcript.id)[:1]
        return any(map(self.is_old, first)) and self.has_erasures(transcript)

    def revise(self, transcript: Transcript, seq: int, reread: dict[int, StoredMessage]) -> None:
        """`reread` has messages of the old run at `seq` as the log now gives them, by key."""
        assert self.draft.log
        run = self.draft.log.record(seq).event
        assert isinstance(run, MessagesRecorded)
        if run.id != transcript.id:  # a fork has only copies
            return
        before = self._run(seq)
        self._runs[seq] = [
            self._enriched(transcript, old, reread[key]) if key in reread else old
            for key, old in zip(run.keys, before, strict=True)
        ]
        if revised := revision(seq, before, self._runs[seq]):
            self.draft.emit(revised)

    def reopen(self, id: Id) -> None:
        """States the first prompt again, if what passed for it has turned out to be none."""
        for seq in self.transcripts.batches(id):
            is_stored = self.draft.log and seq <= self.draft.log.length
            for message in self._run(seq) if is_stored else ():
                if message.is_prose and message.role == "user":
                    if again := revision(seq, [structs.replace(message, body="")], [message]):
                        self.draft.emit(again)
                    return

    def _run(self, seq: int) -> list[StoredMessage]:
        assert self.draft.log
        return self._runs.get(seq) or read_run(self.draft.log, seq, self._revisions(seq))

    def _revisions(self, seq: int) -> list[int]:
        length = self.draft.log.length if self.draft.log else 0
        return [each for each in self.transcripts.revisions(seq) if each <= length]

    def _enriched(
        self, transcript: Transcript, old: StoredMessage, new: StoredMessage
    ) -> StoredMessage:
        """The text that was archived stands, unless it was misread."""
        if old.body == ERASED or old.use is not None:
            return old
        arguments = new.use and new.use.arguments
        if arguments and _has_inner_names(json.decode(arguments)) and self.has_erasures(transcript):
            return old
        is_misread = bool(arguments) or new.kind != old.kind
        is_restored = old.body.startswith(SHORTENED) and not self.has_erasures(transcript)
        body = new.body if is_misread or is_restored else old.body
        return structs.replace(
            old, role=new.role, kind=new.kind, injected=new.injected, body=body, use=new.use
        )


def _has_inner_names(arguments: dict[str, Any]) -> bool:
    """A tool chooses its arguments' names, but those further in may be anyone's words."""
    values = [*arguments.values()]
    for value in values:  # which grows
        values += items(value)
    return any(map(fields, values))
