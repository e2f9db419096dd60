"""This module finds the project's conversations from which nobody has drawn lessons yet."""

from itertools import islice

from ...ledger.events import TranscriptDistilled
from ...projections.transcripts import Transcript, Transcripts
from ..graph.dismissals import is_dismissed
from ..project.lineage import lineage_at
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.results import DatasetResult
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .rows import SCHEME, Pointed, timestamp
from .scope import held_in

MESSAGES_MIN = 6
"""Fewer, tool calls included, are a question and its answer at most."""

FURTHER_MESSAGES_MIN = 40
"""By which a distilled conversation must go on to be listed again. Publishing adds some itself."""


class UndistilledTranscript(Pointed, kw_only=True):
    dataset: str
    key: str
    agent: str
    session_id: str
    title: str | None
    ended_at: str | None
    new_messages: int
    """`pointer` leads to the first of them."""


def undistilled_transcripts(
    call: Call, dataset: str | None, limit: int
) -> list[UndistilledTranscript]:
    """The latest first. Only the project's own dataset has any."""
    name = call.dataset(dataset).name
    if name != call.dataset().name:
        return []
    with call.reading(TRANSCRIPTS_DATASET) as reading:
        ours = held_in(lineage_at(call.workspace.project_dir), Transcripts(reading.sessions))
    due = [*filter(_is_due, ours)]
    due.sort(key=lambda row: row.ended_at or row.updated_at, reverse=True)
    with call.reading(name) as reading:
        kept = (row for row in map(_listed, due) if not is_dismissed(reading.state, row.key))
        return [*islice(kept, limit)]


def _is_due(transcript: Transcript) -> bool:
    enough = FURTHER_MESSAGES_MIN if transcript.distilled else MESSAGES_MIN
    return transcript.parent is None and transcript.count - transcript.distilled >= enough


def _listed(transcript: Transcript) -> UndistilledTranscript:
    return UndistilledTranscript(
        dataset=TRANSCRIPTS_DATASET,
        key=f"transcript:{transcript.id}",
        agent=transcript.agent,
        session_id=transcript.session,
        title=transcript.title or transcript.opening,
        pointer=f"{SCHEME}{transcript.id}/{transcript.distilled}",
        ended_at=timestamp(transcript.ended_at),
        new_messages=transcript.count - transcript.distilled,
    )


def has_transcript(call: Call, session_id: str) -> bool:
    with call.reading(TRANSCRIPTS_DATASET) as reading:
        return bool(_of_session(Transcripts(reading.sessions), session_id))


def mark_distilled(call: Call, session_id: str) -> None:
    """As far as it has been synced."""

    def decide(draft: Draft) -> DatasetResult:
        for row in _of_session(Transcripts(draft.sessions), session_id):
            if row.distilled < row.count:
                draft.emit(TranscriptDistilled(id=row.id, count=row.count))
        return DatasetResult(dataset=draft.dataset, seq=draft.seq)

    call.write(TRANSCRIPTS_DATASET, decide)


def _of_session(transcripts: Transcripts, id: str) -> list[Transcript]:
    """Without subagents, which may share the id."""
    named = transcripts.named(id)
    return [row for row in named if row.session == id and not (row.forgotten or row.parent)]
