"""This module records one version of a file as ordinary events, and a checkout's set of versions.

A version's ids derive from its content, so it is recorded once however often it comes and goes.
Its events are emitted as they stand: they never reinforce or join a memory that is there.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, cast

from ...ledger import events
from ...ledger.events import Id, Section
from ...projections.checkouts import derived_id, holdings_of, versions_in
from ...projections.graph import rows
from ...projections.graph.rows import (
    LESSON,
    CheckoutState,
    Contradiction,
    CustomType,
    Fact,
    Lesson,
    Note,
    Observation,
)
from ...projections.sessions import ContextEntry
from ...projections.tables.holdings import Holdings
from ...projections.tables.row import Row
from ..graph.ontology.types import find_type
from ..runtime.draft import Draft
from ..runtime.results import excerpt
from ..sessions.lessons import DESCRIPTION_CHARS_MAX
from ..sessions.rows import open_session
from .memory_file import Kind, MemoryFile, Mention, evidence_parts

RULES_SESSION = ".mnemolog"
"""Every rule belongs to a session, and those from files belong to this one."""
DISPUTE_REASON = "two published files give it different values, and no date says which holds"

_ORIGINALS: dict[Kind, type[Row]] = {
    "fact": Fact,
    "note": Note,
    "observation": Observation,
    "rule": ContextEntry,
    "lesson": Lesson,
    "type": CustomType,
}


class Version(NamedTuple):
    id: Id
    path: str
    file: MemoryFile
    commit: str | None = None
    author: str | None = None


class Recorder:
    """A recorder works on a draft that shows the whole ledger."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._graph = draft.graph
        self._entities: dict[str, Id] = {}
        self._created = list[Id]()

    def record(self, version: Version) -> None:
        file = version.file
        self._created.clear()
        mentions = file.mentions()
        if file.kind == "lesson":
            title = " ".join(file.title.split())
            mentions.insert(0, Mention(title, LESSON, excerpt(file.text, DESCRIPTION_CHARS_MAX)))
        mentions = [
            each._replace(type=each.type and (find_type(self._graph, each.type) or each.type))
            for each in mentions
        ]
        entities = [*map(self._entity, mentions)]
        originals = self._originals(file)
        stated = [*self._events(derived_id(version.id, file.kind), file, entities, originals)]
        at = min(file.learned_at() or self._draft.now, self._draft.now)
        for event in stated:
            self._draft.emit(event, at)
        attached = events.CueAdded | events.EvidenceAdded
        subjects = [each.id for each in stated if not isinstance(each, attached)]
        described = any(each.description for each in mentions)
        self._draft.emit(
            events.FileSeen(
                id=version.id,
                memory=file.key(version.path),
                path=version.path,
                claim=file.claim(),
                subjects=tuple(dict.fromkeys(subjects)),
                originals=originals,
                entities=tuple(entities),
                types=tuple(each.type for each in mentions),
                descriptions=tuple(each.description for each in mentions if described),
                created=tuple(self._created),
                replaces=file.replaces,
                commit=version.commit,
                author=version.author,
            )
        )

    def _entity(self, mention: Mention) -> Id:
        """Returns the row that bears the name: by its exact spelling, or else the oldest."""
        if mention.name not in self._entities:
            known = [
                row for row in self._graph.spellings(mention.name) if self._graph.entity(row.id)
            ]
            best = min(known, key=lambda row: (row.name != mention.name, row.seq), default=None)
            self._entities[mention.name] = best.id if best else self._create(mention)
        return self._entities[mention.name]

    def _create(self, mention: Mention) -> Id:
        name, type, description = mention
        id = self._draft.new_id()
        self._created.append(id)
        return self._draft.emit(
            events.EntityCreated(id=id, name=name, type=type or "Concept", description=description)
        )

    def _originals(self, file: MemoryFile) -> tuple[Id, ...]:
        row = self._draft.state.row(file.id) if file.id else None
        if row is None or type(row) is not _ORIGINALS.get(file.kind):
            return ()
        first = self._graph.first(rows.FileVersion, rows.FILES_BY_SUBJECT, row.id)
        if first:  # whose list a lesson's later versions keep, since its links may be theirs by now
            return first.originals if row.id in first.originals else ()
        if not isinstance(row, Lesson):
            return (row.id,)
        links = self._graph.edges_sharing("source", row.entity, "applies_to")
        return (row.id, row.note, *(link.fact.id for link in links))

    def _events(
        self, id: Id, file: MemoryFile, entities: Sequence[Id], originals: Sequence[Id]
    ) -> Iterator[events.Event]:
        match file.kind:
            case "fact":
                yield from self._fact(id, file, entities, originals)
            case "note":
                yield events.NoteWritten(
                    id=id,
                    text=file.text,
                    key=file.name or None,
                    summary=file.title or None,
                    source=file.source or None,
                    metadata=file.metadata or None,
                    entities=tuple(dict.fromkeys(entities)),
                )
                yield from _attached(id, file)
            case "observation":
                yield events.ObservationAdded(id=id, entity=entities[0], text=file.text)
                yield from _attached(id, file)
            case "lesson":
                yield from _lesson(id, file, entities)
            case "rule":
                yield events.ContextAdded(
                    id=id,
                    session=open_session(self._draft, RULES_SESSION).id,
                    section=cast("Section", file.section or "rules"),
                    content=file.text,
                    confidence=1.0 if file.confidence is None else file.confidence,
                )
            case "type":
                yield events.TypeDefined(
                    id=id,
                    name=file.name,
                    description=file.text,
                    parent=file.parent or None,
                    aliases=file.aliases,
                )
            case "relation":
                yield events.RelationDeclared(id=id, name=file.name, per=file.one_per or "source")

    def _fact(
        self, id: Id, file: MemoryFile, entities: Sequence[Id], originals: Sequence[Id]
    ) -> Iterator[events.Event]:
        original = self._graph.row(originals[0], Fact) if originals else None
        (start, end), cited = file.validity(), [*_cited(file)]
        first, *later = (*file.also, file.text)
        yield events.FactAsserted(
            id=id,
            source=entities[0],
            relation=file.relation,
            target=entities[1],
            description=first or None,
            evidence=tuple(text for text, _ in cited),
            digests=tuple(each for _, digests in cited for each in digests),
            notes=self._graph.support(original).notes if original else (),
            valid_from=start,
            valid_to=end,
            confidence=file.confidence,
            strength=file.strength,
            metadata=file.metadata or None,
            condition=file.condition or None,
            advice=file.advice or None,
            pitfall=file.pitfall or None,
        )
        yield from (events.FactElaborated(id=id, description=each) for each in later if each)
        yield from _cues(id, file)


def _lesson(id: Id, file: MemoryFile, entities: Sequence[Id]) -> Iterator[events.Event]:
    title, note = entities[0], derived_id(id, "note")
    evidence = evidence_parts(file.evidence[-1])[0] if file.evidence else None
    yield events.LessonPublished(id=id, entity=title, note=note, evidence=evidence)
    yield events.NoteWritten(id=note, text=file.text, summary=file.title, entities=(title,))
    yield from _attached(note, file)
    for number, target in enumerate(dict.fromkeys(entities[1:])):
        if target != title:
            link = derived_id(id, "link", str(number))
            yield events.FactAsserted(id=link, source=title, relation="applies_to", target=target)


def _cited(file: MemoryFile) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yields each piece of evidence with its digest, in the form of `project/evidence.py`."""
    for text, place, hash in map(evidence_parts, file.evidence):
        yield text, (f"{hash} {place}\n\n{text}",) if place else ()


def _attached(id: Id, file: MemoryFile) -> Iterator[events.Event]:
    for number, (text, digests) in enumerate(_cited(file)):
        own = derived_id(id, "evidence", str(number))
        yield events.EvidenceAdded(id=own, memory=id, text=text, digests=digests)
    yield from _cues(id, file)


def _cues(id: Id, file: MemoryFile) -> Iterator[events.Event]:
    for number, (kind, text) in enumerate(file.cues()):
        yield events.CueAdded(
            id=derived_id(id, "cue", str(number)), memory=id, kind=kind, text=text
        )


def state_id(versions: Collection[Id]) -> Id:
    return derived_id("checkout", *sorted(versions))


def record_checkout(draft: Draft, versions: set[Id], previous: Id | None) -> Holdings:
    """Records the set if it is new, with the contradictions that it holds."""
    graph, id = draft.graph, state_id(versions)
    if not graph.row(id, CheckoutState) and (versions or graph.epoch()):
        known = graph.row(previous or "", CheckoutState)
        base = known or graph.first(CheckoutState, rows.ALL_CHECKOUTS)
        before = versions_in(graph, base and base.id)
        added, removed = tuple(sorted(versions - before)), tuple(sorted(before - versions))
        draft.emit(events.CheckoutSeen(id=id, base=base and base.id, added=added, removed=removed))
    holdings = holdings_of(draft.state, versions)
    for first, second in holdings.disputes:
        if not graph.row(mark := derived_id(first, second), Contradiction):
            draft.emit(
                events.ContradictionMarked(
                    id=mark, first=first, second=second, reason=DISPUTE_REASON, confidence=1.0
                )
            )
    return holdings
