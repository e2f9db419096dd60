"""A short row stands for a memory that matched, where a reply has no room for all of it."""

from ...projections.state import State
from ..graph.lookup import find_statement
from ..graph.rows import ChunkRow, EntityRow, FactRow
from ..hints.passages import sentences_of
from ..runtime.results import Item, excerpt
from ..sessions.rows import EntryRow, LessonRow

TEXT_CHARS_MAX = 130


class ShortRow(Item, kw_only=True):
    id: str
    text: str
    flags: list[str] = []  # noqa: RUF012
    dataset: str | None = None
    """It is given unless it is the first of the result's."""

    def remembered(self, state: State) -> bool:
        if self.id.isdecimal() and (entry := state.sessions.entry_numbered(int(self.id))):
            return not entry.retired_at
        return bool(find_statement(state.graph, self.id) or state.graph.entity(self.id))


def short_row(
    row: FactRow | ChunkRow | EntityRow | EntryRow | LessonRow, query: str, home: str
) -> ShortRow:
    match row:
        case FactRow():
            dates = (("from", row.valid_from), ("until", row.held_until))
            standing = [f"{word} {date}" for word, date in dates if date]
            standing += [row.status] * (row.status != "current")
            id, text, flags = row.id, row.fact, standing + row.flags
        case ChunkRow():
            text = row.summary or _best_start(row.text, query)
            id, flags = row.note_id, ["stale"] * row.stale + row.flags
        case EntityRow(observations=[_, *_]):
            seen = max(row.observations, key=lambda each: _shared(each.text, query))
            id, text, flags = seen.id, f"{row.name}: {seen.text}", seen.flags
        case EntityRow():
            id, text, flags = row.id, f"{row.name}: {row.description}", list[str]()
        case EntryRow():
            id, text, flags = str(row.id), row.content, row.flags
        case LessonRow():
            id, text, flags = row.id, f"{row.title}: {row.text}", row.flags
    dataset = None if row.dataset == home else row.dataset
    return ShortRow(id=id, text=excerpt(text, TEXT_CHARS_MAX), flags=flags, dataset=dataset)


def _best_start(text: str, query: str) -> str:
    sentences = sentences_of(text)
    start = max(range(len(sentences)), key=lambda n: _shared(sentences[n], query), default=0)
    return "… " * (start > 0) + " ".join(sentences[start:])


def _shared(text: str, query: str) -> int:
    """Longer words tell more."""
    return sum(map(len, {*query.casefold().split()}.intersection(text.casefold().split())))
