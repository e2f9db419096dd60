"""The `list_memories` operation lists what is remembered, of any kind, for a person to look at."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from msgspec import Meta

from ...ledger.errors import InvalidInput
from ...ledger.events import ERASED, Id
from ...ledger.record import Author
from ...projections.documents import RULE_SECTIONS, Kind
from ...projections.graph import rows
from ...projections.graph.rows import Fact
from ...projections.sessions import ENTRIES_BY_SECTION, ContextEntry
from ..graph.rows import arrow, cue_texts
from ..hints.candidates import Candidate, candidate
from ..hints.hint_log import deliveries
from ..history.event_text import logged_row
from ..publishing.publish import project_dataset
from ..publishing.status import Status, status_of
from ..runtime.as_of import Clocks
from ..runtime.call import Call, Reading
from ..runtime.dataset_view import DatasetView
from ..runtime.limits import QUERY_CHARS_MAX
from ..runtime.operation import Limit, Name, Offset, Read
from ..runtime.results import DatasetResult, Item

if TYPE_CHECKING:
    from ...projections.fulltext.search import TextSearch

MemoryKind = Literal["fact", "note", "observation", "rule", "lesson"]
KINDS: tuple[MemoryKind, ...] = get_args(MemoryKind)

_INDEXES: dict[MemoryKind, bytes] = {
    "fact": rows.ALL_FACTS,
    "note": rows.ALL_NOTES,
    "observation": rows.ALL_OBSERVATIONS,
    "lesson": rows.ALL_LESSONS,
}
_DOCUMENTS: dict[MemoryKind, Kind] = {
    "fact": "fact",
    "note": "chunk",
    "observation": "entity",
    "rule": "rule",
    "lesson": "chunk",
}
_FIRST_DEPTH = 256


class MemoryRow(Item, kw_only=True):
    id: str
    """As the verbs know the memory. That of a rule is its number."""
    kind: MemoryKind
    title: str
    """A fact's ends and relation, a note's summary, an observation's entity, a rule's section or a
    lesson's title."""
    text: str
    """Of a fact, its latest description."""
    cues: list[str]
    evidence: list[str]
    """The latest first."""
    flags: list[str]
    publication: Status | None
    """`None` where the dataset cannot be published."""
    commit: int
    """The `seq` that ends the commit that stored it. The next three fields are that commit's."""
    at: str
    actor: str
    author: Author


class Memories(DatasetResult, kw_only=True):
    memories: list[MemoryRow]
    next_offset: int | None
    """The `offset` of the next page, if there is one."""


class ListMemories(Read[Memories], frozen=True, kw_only=True):
    """The facts, notes, observations, rules and lessons that hold now, with their cues, author and
    flags. The newest come first or, with a `query`, the best of those that have all its words."""

    tool = "list_memories"
    over_mcp = False

    kind: MemoryKind | None = None
    query: Annotated[str, Meta(max_length=QUERY_CHARS_MAX)] = ""
    id: Annotated[Name, Meta(description="Only this memory")] | None = None
    by: Literal["person", "agent"] | None = None
    never_given: Annotated[bool, Meta(description="Only those that are not in list_hints")] = False
    limit: Limit = 50
    offset: Offset = 0
    dataset: str | None = None

    def run(self, call: Call) -> Memories:
        dataset = call.dataset(self.dataset)
        kinds: Sequence[MemoryKind] = [self.kind] if self.kind else KINDS
        head = call.locate(dataset, Clocks())[0]
        index = dataset.indexes.text(head) if head.seq and self.query.strip() else None
        given = _given(call, dataset.name) if self.never_given else set[str]()
        publishable = _is_publishable(call, dataset.name)
        with call.reading(self.dataset) as reading:
            if self.id:
                found = filter(None, [find_memory(reading, self.id)])
            else:
                ids = self._matches(reading, index, kinds) if index else _newest(reading, kinds)
                found = _distinct(reading, ids)
            chosen = (
                each
                for each in found
                if kind_of(each) in kinds
                and public_id(each) not in given
                and (not self.by or _author(reading, each).by == self.by)
            )
            end = self.offset + self.limit
            page = [*islice(chosen, self.offset, end + 1)]
            return Memories(
                dataset=reading.dataset,
                seq=reading.seq,
                memories=[_row(reading, each, publishable) for each in page[: self.limit]],
                next_offset=end if len(page) > self.limit else None,
            )

    def _matches(
        self, view: DatasetView, index: "TextSearch", kinds: Sequence[MemoryKind]
    ) -> Iterator[Id]:
        from ...projections.fulltext.search import stems

        words = stems(self.query)

        def best_first(kind: Kind) -> Iterator[tuple[float, Id]]:
            depth, done = _FIRST_DEPTH, 0
            while True:
                hits = index.search(words, kind, view.state.seqs, depth, every=True)
                yield from ((-score, id) for (id, _), score in islice(hits.items(), done, None))
                if len(hits) < depth:
                    return
                depth, done = 4 * depth, depth

        documents: set[Kind] = {_DOCUMENTS[kind] for kind in kinds}
        return (id for _, id in merge(*map(best_first, documents)))


def find_memory(view: DatasetView, id: str) -> Candidate | None:
    """Finds a memory that holds now by the id under which it is listed."""
    entry = view.sessions.entry_numbered(int(id)) if id.isdecimal() and len(id) < 16 else None
    return candidate(view, entry.id if entry else id)


def public_id(memory: Candidate) -> str:
    return str(memory.row.seq) if isinstance(memory.row, ContextEntry) else memory.id


def kind_of(memory: Candidate) -> MemoryKind:
    return memory.kind if memory.kind in KINDS else "fact"  # as a step is


def memories_of(view: DatasetView, kind: MemoryKind) -> Iterator[Candidate]:
    return (each for each in _distinct(view, _newest(view, [kind])) if kind_of(each) == kind)


def _newest(view: DatasetView, kinds: Sequence[MemoryKind]) -> Iterator[Id]:
    links = [view.graph.links(_INDEXES[kind]) for kind in kinds if kind != "rule"]
    if "rule" in kinds:
        links += (view.sessions.links(ENTRIES_BY_SECTION, each) for each in RULE_SECTIONS)
    return (id for _, id in merge(*links, reverse=True))


def _distinct(view: DatasetView, ids: Iterable[Id]) -> Iterator[Candidate]:
    """Several ids may stand for one memory, as a lesson's note and links do."""
    seen = set[Id]()
    for id in ids:
        if id not in seen and (found := candidate(view, id)) and found.id not in seen:
            seen.add(found.id)
            yield found


def _given(call: Call, dataset: str) -> set[str]:
    hints = (hint for each in deliveries(call.workspace) for hint in each.hints)
    return {hint.id for hint in hints if hint.dataset == dataset}


def _author(reading: Reading, memory: Candidate) -> Author:
    return reading.log.author(reading.log.envelope(memory.row.seq).last)


def _is_publishable(call: Call, dataset: str) -> bool:
    try:
        return dataset == call.dataset().name == project_dataset(call).name
    except InvalidInput:
        return False


def _row(reading: Reading, memory: Candidate, publishable: bool) -> MemoryRow:
    row, stored = memory.row, logged_row(reading, memory.row.seq)
    title, text = memory.heading, memory.text
    if isinstance(row, Fact):
        title, text = arrow(memory.names[0], row.relation, memory.names[1]), row.description
    elif isinstance(row, ContextEntry):
        title = row.section
    return MemoryRow(
        id=public_id(memory),
        kind=kind_of(memory),
        title=title,
        text="" if text == ERASED else text,
        cues=cue_texts(reading.graph, row.id),
        evidence=[*memory.evidence],
        flags=[*memory.hint(reading, "", "").flags],
        publication=status_of(reading, memory.id).status if publishable else None,
        commit=stored.commit,
        at=stored.at,
        actor=stored.actor,
        author=stored.author,
    )
