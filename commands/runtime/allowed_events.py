"""Each type of event belongs in `transcripts`, in the other datasets, or in both. Recall reads only
the one kind and transcript search the other, so a misplaced event would be lost."""

from ...ledger import events
from .workspace import TRANSCRIPTS_DATASET

_OF_TRANSCRIPTS = (
    events.TranscriptDescribed,
    events.MessagesRecorded,
    events.MessagesRevised,
    events.TranscriptForgotten,
    events.TranscriptDistilled,
)
_OF_ANY_DATASET = (
    events.LedgerCreated,
    events.DatasetForgotten,
    events.CommitUndone,
    events.EventReversed,
    events.FieldsErased,
    events.TextsMasked,
)


def belongs(event: object, dataset: str) -> bool:
    if isinstance(event, _OF_ANY_DATASET):
        return True
    return isinstance(event, _OF_TRANSCRIPTS) == (dataset == TRANSCRIPTS_DATASET)
