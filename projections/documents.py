"""What the text and vector indexes hold, and how each commit changes it.

A fact's document has its endpoints' names in it, and a note's goes when a fact drawn from it is
forgotten. So documents are read off the state before and after a commit, not off its events.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import groupby, takewhile
from typing import Literal

from msgspec import Struct, structs

from ..ledger import events
from ..ledger.events import ERASED, Event, Id, Section
from ..ledger.record import Record
from .graph import rows
from .graph.reads import Graph
from .graph.rows import Edge, Entity, Fact, Note, Observation
from .graph.support import Page, distinct
from .message_runs import prose
from .sessions import ContextEntry, Session, Turn
from .state import State
from .store import Store
from .tables.row import Row

Kind = Literal["entity", "fact", "chunk", "turn", "rule", "message"]
KINDS: tuple[Kind, ...] = ("entity", "fact", "chunk", "turn", "rule", "message")

RULE_SECTIONS: tuple[Section, ...] = (
    "rules",
    "preferences",
    "lessons_learned",
    "tool_rules",
    "success_patterns",
    "failure_lessons",
    "environment_facts",
)
"""The context entries that outlast their session."""

Address = tuple[Id, int]
"""A note and a chunk's number, a fact and a page's, a session and a turn's place, or any other
subject and 0."""

MESSAGE_CHARS_MAX = 300
"""Only a message's start is embedded. That says what it is about, and takes far less time."""

STILL_CURRENT = (1 << 63) - 1
"""The `until` of a document that no commit has replaced."""


class Document(Struct, frozen=True):
    kind: Kind
    address: Address
    text: str
    keywords: str = ""
    """Worth finding by its words, but noise to an embedding model: paths, links, who spoke."""


class Change(Struct, frozen=True):
    """`document` became current, or stopped being so, with the commit that ends at `seq`."""

    seq: int
    document: Document
    current: bool


def number_of(id: Id) -> int:
    """An id as the signed 64-bit integer that the indexes store."""
    return int.from_bytes(bytes.fromhex(id), signed=True)


def id_of(number: int) -> Id:
    return number.to_bytes(8, signed=True).hex()


def message_changes(records: Sequence[Record]) -> Iterator[Change]:
    """Transcripts' prompts and answers, for the vectors. They have a text index of their own."""
    for record in records:
        if isinstance(event := record.event, events.MessagesRecorded | events.MessagesRevised):
            for place, _, text in prose(event):
                document = Document("message", (event.id, place), text[:MESSAGE_CHARS_MAX])
                yield Change(record.envelope.last, document, True)


States = Callable[[], AbstractContextManager[State]]
"""Opens the tables that an index is read off: the live ones, or a replay's."""


def states_of(store: Store) -> States:
    @contextmanager
    def opened() -> Generator[State]:
        # Reopening the files often lets go of their mapped pages, which a rebuild would pile up.
        with store.reading(hold_seconds=0) as snapshot:
            yield snapshot.state

    return opened


def changes(store: Store, records: Sequence[Record]) -> list[Change]:
    return changes_in(states_of(store), records)


def changes_in(states: States, records: Sequence[Record]) -> list[Change]:
    found: list[Change] = []
    with states() as state:
        for last, group in groupby(records, key=lambda record: record.envelope.last):
            commit = list(group)
            before, after = state.at(commit[0].seq - 1), state.at(last)
            found.extend(_changes(before, after, [record.event for record in commit]))
    return found


def _changes(before: State, after: State, commit: list[Event]) -> Iterator[Change]:
    only_revised: dict[Id, bool] = {}
    for event in commit:
        for id in _touched(before, after, event):
            only_revised[id] = only_revised.get(id, True) and isinstance(event, events.NoteRevised)
    for id, revised in only_revised.items():
        row = after.row(id)
        if revised:  # only a note that is shown is revised, so its entities need not be read
            old, new = (_chunk_documents(state.graph.row(id, Note)) for state in (before, after))
        else:
            is_paged = isinstance(row, Fact) and row.page.number
            first = _first_page_changed(before, after, id) if is_paged else 0
            old = [] if row and row.seq > before.seq else documents(before, id, first)
            new = documents(after, id, first)
        kept = set(old) & set(new)
        yield from (Change(after.seq, each, False) for each in old if each not in kept)
        yield from (Change(after.seq, each, True) for each in new if each not in kept)


def _first_page_changed(before: State, after: State, id: Id) -> int:
    """So that stating a fact again reads only its last page, however many it has."""
    new = after.graph.edge(id)
    old = before.graph.edge(id) if new and new.fact.page.number else None
    if not (old and new and old.fact.id == new.fact.id == id and _triple(old) == _triple(new)):
        return 0
    pages = old.fact.page, new.fact.page
    if pages[0].described_from == pages[1].described_from:
        return min(page.number for page in pages)
    return min(page.described_from for page in pages)


def _touched(before: State, after: State, event: Event) -> Iterator[Id]:
    """Every subject whose documents the event may have changed."""
    yield event.id
    match event:
        case events.EntityMentioned() if entity := after.graph.entity(event.id):
            yield entity.id
        case events.EntityMerged() | events.EntityForgotten() | events.NoteForgotten():
            yield from dependents(after, event.id)
        case events.FactForgotten() | events.SessionForgotten():
            yield from dependents(after, event.id)
        case events.TextsMasked() if not isinstance(after.row(event.id), Fact | Session):
            yield from dependents(after, event.id)
        case events.EvidenceAdded() | events.CueAdded() | events.CueRemoved():
            yield from dependents(after, event.id)
        case events.FactFolded() | events.ObservationFolded() if event.into:
            yield event.into  # which gains its cues
        case events.EventReversed():
            if isinstance(row := before.row(event.id), Fact | Observation) and row.folded_into:
                yield row.folded_into
            yield from dependents(before, event.id)
            yield from dependents(after, event.id)
        case _:
            pass


def dependents(state: State, id: Id) -> Iterator[Id]:
    """The subjects that take a name from this one, or are hidden with it."""
    graph = state.graph
    match state.row(id):
        case Entity() | Note():
            if kept := graph.node(id):
                yield kept.id
            for member in graph.family(id):
                for index in (rows.NOTES_BY_ENTITY, rows.OBSERVATIONS_BY_ENTITY):
                    yield from (linked for _, linked in graph.links(index, member))
                for fact in graph.rows(Fact, rows.FACTS_BY_NODE, member):
                    yield fact.id
                    yield from graph.support(fact).notes
        case Fact() as fact:
            yield from graph.support(fact).notes
        case rows.Evidence(memory=memory) | rows.StatedCue(memory=memory):
            yield kept.id if (kept := graph.statement(memory)) else memory
        case Session():
            yield from state.sessions.member_ids(id)
        case _:
            pass


def documents(state: State, id: Id, first_page: int = 0) -> list[Document]:
    """A subject's documents; none if it is forgotten, merged, folded or erased."""
    found = [document for document in _documents(state, id, first_page) if document.text]
    return [_with_cues(state.graph, found[0]), *found[1:]] if found else []


def _with_cues(graph: Graph, document: Document) -> Document:
    """A situation is searched like the memory's own text, and any other cue by its words."""
    id = document.address[0]
    if not isinstance(row := graph.row(id, Row), rows.Statement):
        return document
    cues, evidence = graph.cues(id), () if isinstance(row, Fact) else graph.evidence(id)
    situations = (cue.text for cue in cues if cue.kind == "when")
    keywords = [cue.text for cue in cues if cue.kind != "when"] + [each.text for each in evidence]
    text = _joined("\n", document.text, *situations)
    return structs.replace(document, text=text, keywords=_joined(" ", document.keywords, *keywords))


def _documents(state: State, id: Id, first_page: int) -> list[Document]:
    graph = state.graph
    match state.row(id):
        case Entity(merged_into=None, forgotten=False) as entity:
            return [entity_document(graph, entity)]
        case Observation() as seen if graph.observation(id) and (
            entity := graph.entity(seen.entity)
        ):
            return [Document("entity", (id, 0), _joined(": ", entity.name, seen.text))]
        case Fact(folded=False) if edge := graph.edge(id):
            pages = takewhile(lambda page: page.number >= first_page, graph.pages(edge.fact))
            return [fact_document(edge, page) for page in pages]
        case Note() as note if graph.note(id):
            return _chunk_documents(note)
        case Turn(forgotten=False) as turn if state.sessions.session(turn.session):
            return [turn_document(turn)]
        case ContextEntry() as entry if entry.section in RULE_SECTIONS and state.sessions.entry(id):
            return [Document("rule", (id, 0), _joined("", entry.content))]
        case _:
            return []


def entity_document(graph: Graph, entity: Entity) -> Document:
    names = _joined(", ", entity.name, *(row.name for row in graph.absorbed(entity.id)))
    text = _joined(": ", names, graph.description(entity))
    return Document("entity", (entity.id, 0), text, _joined(" ", entity.type))


def fact_document(edge: Edge, page: Page) -> Document:
    fact, said = edge.fact, page.items.descriptions
    if page.number == fact.page.number:
        guidance = (fact.condition, fact.advice, fact.pitfall)
        said = (*distinct(said, fact.description), fact.description, *guidance)
    text = _joined(": ", _triple(edge), _joined(". ", *said))
    return Document("fact", (fact.id, page.number), text, _joined(" ", *page.items.evidence))


def _triple(edge: Edge) -> str:
    return _joined(" ", edge.source.name, edge.fact.relation.replace("_", " "), edge.target.name)


def _chunk_documents(note: Note | None) -> list[Document]:
    chunks = (chunk_document(note, part) for part in range(len(note.cuts))) if note else ()
    return [document for document in chunks if document.text]


def chunk_document(note: Note, part: int) -> Document:
    summary = note.summary if part == 0 and note.summary != note.text else None
    text = _joined("\n", summary, note.chunk(part))
    return Document("chunk", (note.id, part), text, _joined(" ", note.key, note.source))


def turn_document(turn: Turn) -> Document:
    address = (turn.session, turn.place)
    return Document("turn", address, _joined("", turn.text), _joined("", turn.speaker))


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(part for part in parts if part and part != ERASED)
