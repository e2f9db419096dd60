"""Standing entries and lessons are what earlier sessions have left for later ones."""

from collections.abc import Iterator
from itertools import zip_longest

import msgspec

from ...ledger.events import ERASED, Section
from ...projections.sessions import STANDING_SECTIONS, ContextEntry
from ..graph.unmerged import branch_of
from ..runtime.dataset_view import DatasetView
from ..runtime.omissions import Omissions
from .rows import EntryRow, LessonRow, entry_row, lessons, with_flags

ENTRIES_READ_MAX = 500
LESSONS_READ_MAX = 200
"""More of either than any briefing has room for."""
ROW_BYTES_COUNTED_MAX = 2_000
"""So no rule is left out for its length. MCP shortens the texts of a reply that is too large."""


class Standing:
    """Each list has the newest first. Goals go out of date, so only the latest few are given."""

    def __init__(self, view: DatasetView, goals_max: int) -> None:
        self.dataset = view.dataset
        self.omissions = Omissions()
        self.entries = dict[Section, list[EntryRow]]()
        for section in STANDING_SECTIONS:
            limit = goals_max if section == "goals" else ENTRIES_READ_MAX
            taken = self.omissions.take(noun_of(section), _distinct(view, section), limit)
            self.entries[section] = [entry_row(view, e) for e in taken]
        stored = lessons(view.state, self.dataset)
        newest = self.omissions.take("lessons", stored, LESSONS_READ_MAX)
        self.lessons = [with_flags(view, row) for row in newest]


def noun_of(section: Section) -> str:
    """Lessons are counted together, whether they were noted or published."""
    return section.removesuffix("_learned")


def _distinct(view: DatasetView, section: Section) -> Iterator[ContextEntry]:
    """What several sessions said counts once, and as merged if any of them is."""
    seen, unmerged = {ERASED}, dict[str, ContextEntry]()
    for entry in view.sessions.entries_in([section]):
        if entry.content in seen:
            continue
        if section != "goals" and branch_of(view, entry):
            unmerged.setdefault(entry.content, entry)
        else:
            seen.add(entry.content)
            yield entry
    yield from (entry for content, entry in unmerged.items() if content not in seen)


def fitted(
    datasets: list[Standing], bytes_max: int
) -> tuple[list[EntryRow], list[LessonRow], Omissions]:
    """The lists take turns for the room, so none crowds another out. Entries are oldest first."""
    omissions, kept = Omissions(), set[tuple[str, int | str]]()
    lists = [rows for each in datasets for rows in (*each.entries.values(), each.lessons)]
    for row in (row for tier in zip_longest(*lists) for row in tier if row):
        if (size := min(len(msgspec.json.encode(row)) + 1, ROW_BYTES_COUNTED_MAX)) <= bytes_max:
            bytes_max -= size
            kept.add((row.dataset, row.id))
        else:
            omissions.counts[noun_of(row.section) if isinstance(row, EntryRow) else "lessons"] += 1
    entries, learned = list[EntryRow](), list[LessonRow]()
    for each in datasets:
        omissions.add(each.omissions)
        own = (row for rows in each.entries.values() for row in rows)
        entries += sorted((r for r in own if (r.dataset, r.id) in kept), key=lambda row: row.id)
        learned += (row for row in each.lessons if (row.dataset, row.id) in kept)
    return entries, learned, omissions
