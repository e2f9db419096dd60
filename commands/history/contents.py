"""An audit sees notes, rules and lessons as these rows, beside the entities and the facts."""

from typing import Any

from ...projections.documents import RULE_SECTIONS
from ...projections.state import State
from ..graph.flags import latest_evidence
from ..graph.rows import cue_texts, metadata_of
from ..runtime.dataset_view import DatasetView
from ..runtime.results import Item
from ..sessions.rows import EntryRow, LessonRow, entry_row, lessons


class NoteRow(Item, kw_only=True):
    id: str
    text: str
    summary: str | None
    source: str | None
    key: str | None
    metadata: dict[str, Any] | None
    evidence: str | None = None
    cues: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        return state.graph.note(self.id) is not None


def note_rows(view: DatasetView) -> list[NoteRow]:
    """Returns every note, oldest first. A lesson's text is one too."""
    graph = view.graph
    rows = [
        NoteRow(
            id=note.id,
            text=note.text,
            summary=note.summary,
            source=note.source,
            key=note.key,
            metadata=metadata_of(note.metadata),
            evidence=latest_evidence(graph, note),
            cues=cue_texts(graph, note.id),
        )
        for note in graph.notes()
    ]
    return rows[::-1]


def rule_rows(view: DatasetView) -> list[EntryRow]:
    """Returns the entries that later sessions are given or can recall, oldest first."""
    entries = view.sessions.entries_in([*RULE_SECTIONS, "goals"])
    return [entry_row(view, entry) for entry in entries][::-1]


def lesson_rows(view: DatasetView) -> list[LessonRow]:
    return [*lessons(view.state, view.dataset)][::-1]


def note_of(lesson: LessonRow) -> str:
    return lesson.chunk_id.partition(".")[0]
