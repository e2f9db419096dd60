"""The `remember` operation stores entities, facts and their source text in one commit."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import EntityMentioned, Event, FactAsserted, Id, NoteWritten
from ...projections.cues import Cue
from ...projections.graph.rows import PROCEDURE, Entity, Fact, Note, Observation
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.omissions import Omissions
from ..runtime.operation import Name, Share, Write
from ..runtime.results import DatasetResult, Item
from ..times import parse_validity
from .assertions import (
    Repeats,
    Stated,
    add_evidence,
    check_copies,
    note_meant,
    state_entity,
    state_fact,
    state_note,
    state_observations,
    warn_if_superseded,
    warn_of_ends,
)
from .cues import cues_from, state_cues, state_evidence
from .duplicates import Duplicate, near_duplicates
from .flags import lesson_links
from .hotspots import Hotspot, hotspots
from .lookup import (
    check_relation,
    clean_name,
    find_named,
    made_up,
    require_edge,
    require_entity,
    require_statement,
    unknown_entity,
)
from .rows import EntityBrief, entity_brief, fact_text, metadata_text
from .terms import Supersession, take_turns

NEW_ENTITIES_COMPARED_MAX = 100
DUPLICATES_REPORTED_MAX = 10
HOTSPOTS_REPORTED_MAX = 5
HOTSPOT_FACTS_REPORTED_MAX = 5
"""A reply only hints; `maintain` has the whole list."""


class EntityInput(Struct, frozen=True):
    name: Name
    type: Name | None = None
    """Needed for a new entity."""
    description: str = ""
    observations: Sequence[str] = ()


class LinkInput(Struct, frozen=True):
    source: Name
    name: Annotated[Name, Meta(description="snake_case, as in owned_by")]
    target: Name
    description: str = ""
    evidence: Annotated[str, Meta(description="Where it can be checked")] | None = None


class RelationInput(LinkInput, frozen=True):
    valid_from: Name | None = None
    valid_to: Name | None = None
    condition: Annotated[str, Meta(description="Between Procedures: when to go on")] | None = None
    advice: str | None = None
    pitfall: str | None = None
    confidence: Share | None = None
    strength: Share | None = None
    metadata: dict[str, Any] | None = None
    replace_description: bool = False


class RememberedEntity(EntityBrief, kw_only=True):
    merged: bool
    """The entity was known already."""


class RememberedFact(Item, kw_only=True):
    id: str
    fact: str
    evidence: str | None
    new: bool


class Remembered(DatasetResult, kw_only=True):
    entities: list[RememberedEntity]
    relations: list[RememberedFact]
    superseded: list[Supersession]
    chunks_stored: int
    note_id: str | None = None
    hotspots: list[Hotspot]
    near_duplicates: list[Duplicate] = []  # noqa: RUF012
    """Known entities (`keep`) that a new one (`drop`) may be another name for."""
    warnings: list[str]  # pyright: ignore[reportGeneralTypeIssues]


class Remember(Write[Remembered], frozen=True, kw_only=True):
    """Store entities, facts between them and the text they came from, or source_text alone as a
    note. Restating a fact adds to it."""

    tool = "remember"
    bounded_work = True

    entities: Sequence[EntityInput] = ()
    relations: Sequence[RelationInput] = ()
    summary: str | None = None
    source_text: str | None = None
    source: Annotated[str, Meta(description="Where source_text came from")] | None = None
    note_key: Annotated[Name, Meta(description="Names the note; reuse to revise")] | None = None
    metadata: dict[str, Any] | None = None
    session_id: Name | None = None
    retype: Annotated[bool, Meta(description="Let known entities change type")] = False
    evidence: Annotated[str, Meta(description="For all of it: path:line")] | None = None
    on_file: Annotated[Sequence[Name], Meta(description="Hint it at these globs")] = ()
    on_command: Sequence[Name] = ()
    on_error: Sequence[Name] = ()
    when: Annotated[Sequence[Name], Meta(description="When it applies, in a sentence")] = ()
    replace_cues: bool = False
    id: Annotated[Name, Meta(description="A known memory to give evidence or cues")] | None = None

    def evidence_pointers(self) -> list[str]:
        of_facts = (each.evidence or self.evidence or self.source for each in self.relations)
        return [each.strip() for each in dict.fromkeys((*of_facts, self.evidence)) if each]

    def stand_ins(self) -> list[Event]:
        ends = (end for each in self.relations for end in (each.source, each.target))
        names = [*(each.name for each in self.entities), *ends]
        return made_up(names, types=(each.type for each in self.entities))

    def anchored(self, call: Call) -> "Remember":
        return structs.replace(self, on_file=[call.project_files.anchored(g) for g in self.on_file])

    def decide(self, draft: Draft) -> Remembered:
        if self.id:
            return self._add_to_known(draft, self.id)
        entities, named = self._state_entities(draft)
        note = self._state_note(draft, named)
        if not (entities or note or self.relations):
            raise InvalidInput("there is nothing to remember; give facts, entities or a text")
        if copied := self.evidence or (None if note else self.source):
            check_copies(copied, sum(not each.evidence for each in self.relations))
        repeats = Repeats()
        facts = [self._state_fact(draft, each, note, repeats) for each in self.relations]
        self._state_cues(draft, facts, [*self._texts(draft, note)])
        said_more = note or facts or any(each.observations for each in self.entities)
        if draft.entries or not said_more:  # a mere repeat is no new mention
            for entity in entities.values():
                if not entity.changed:
                    draft.emit(EntityMentioned(id=entity.id))
        return remembered(draft, list(entities.values()), facts, note)

    def _add_to_known(self, draft: Draft, id: str) -> Remembered:
        of_a_note = (self.source_text, self.summary, self.source, self.note_key, self.metadata)
        if self.entities or self.relations or any(of_a_note):
            raise InvalidInput("id takes only evidence and cues; store the rest in another call")
        evidence = (self.evidence or "").strip()
        if not (self._cues() or evidence or self.replace_cues):
            raise InvalidInput("there is nothing to add to that memory; give evidence or a cue")
        known = require_statement(draft.graph, id)
        stated = Stated(known.id, new=False, changed=False)
        if not isinstance(known, Fact):
            self._state_cues(draft, [], [known])
            for link in lesson_links(draft, known) if evidence else ():
                add_evidence(draft, link.fact, evidence)
            entity = known.entity if isinstance(known, Observation) else None
            entities = [structs.replace(stated, id=entity)] if entity else []
            return remembered(draft, entities, [], None if entity else stated)
        if evidence:
            add_evidence(draft, known, evidence)
        self._state_cues(draft, [stated], [])
        return remembered(draft, [], [stated], None)

    def _texts(self, draft: Draft, note: Stated | None) -> Iterator[Note | Observation]:
        """The call's observations, and its note unless that is only the text behind its facts."""
        graph = draft.graph
        if not (self.evidence or self._cues() or self.replace_cues):
            return
        if note and not self.relations and (row := graph.note(note.id)):
            yield row
        for each in (each for each in self.entities if each.observations):
            entity = require_entity(graph, each.name)
            for text in dict.fromkeys(map(str.strip, each.observations)):
                yield from graph.observations_saying(entity.id, text)

    def _cues(self) -> list[Cue]:
        files, commands, errors = self.on_file, self.on_command, self.on_error
        return [
            *cues_from({"file": files, "command": commands, "error": errors, "when": self.when})
        ]

    def _state_cues(
        self, draft: Draft, facts: list[Stated], texts: list[Note | Observation]
    ) -> None:
        cues, evidence = self._cues(), (self.evidence or "").strip()
        if (cues or evidence) and not (facts or texts):
            raise InvalidInput(
                "cues and evidence belong to a fact, a note or an observation; add one"
            )
        if not (cues or evidence or self.replace_cues):
            return
        check_copies(" ".join([evidence, *(cue.text for cue in cues)]), len(facts) + len(texts))
        for text in texts:
            state_cues(draft, text.id, cues, replace=self.replace_cues)
            if evidence:
                state_evidence(draft, text, evidence)
        for fact in (require_edge(draft.graph, each.id).fact for each in facts):
            # Between two steps, `when` may have become the transition's condition.
            taken = fact.condition == "; ".join(self.when)
            own = [cue for cue in cues if not (cue.kind == "when" and taken)]
            state_cues(draft, fact.id, own, replace=self.replace_cues)

    def _state_entities(self, draft: Draft) -> tuple[dict[Id, Stated], tuple[Id, ...]]:
        """Each entity once, and the rows of the names that they were called by."""
        found: dict[Id, Stated] = {}
        named: dict[Id, None] = {}
        for each in self.entities:
            stated = state_entity(draft, each.name, each.type, each.description, retype=self.retype)
            row = stated.named or stated.id
            state_observations(draft, row, each.observations)
            first, named[row] = found.get(stated.id, stated), None
            found[stated.id] = Stated(stated.id, first.new, first.changed or stated.changed)
        return found, tuple(named)

    def _state_note(self, draft: Draft, entities: tuple[Id, ...]) -> Stated | None:
        summary = (self.summary or "").strip() or None
        given = (self.source_text or "").strip()
        text = given or summary
        if text is None:
            if self.note_key or self.metadata:
                raise InvalidInput("note_key and metadata belong to a note; add source_text")
            return None
        note = NoteWritten(
            id=draft.new_id(),
            text=text,
            key=None if self.note_key is None else clean_name(self.note_key, "note_key"),
            summary=summary,
            source=self.source or None,
            session=self.session_id,
            metadata=metadata_text(self.metadata),
            entities=entities,
        )
        known = note_meant(draft, note)
        if known and not given and known.text != known.summary:  # a new summary of the same text
            note = structs.replace(note, text=known.text)
        return state_note(draft, note, known)

    def _state_fact(
        self, draft: Draft, relation: RelationInput, note: Stated | None, repeats: Repeats
    ) -> Stated:
        name = check_relation(relation.name)
        source_row, source = _endpoint(draft, relation.source)
        target_row, target = _endpoint(draft, relation.target)
        if source.id == target.id:
            raise InvalidInput(f"{quoted(source.name)} is at both ends of {name}; name two things")
        guidance = (relation.condition, relation.advice, relation.pitfall)
        steps = all(isinstance(end, Entity) and end.type == PROCEDURE for end in (source, target))
        if any(guidance) and not steps:
            raise InvalidInput(
                "condition, advice and pitfall belong between two Procedures; use description and "
                f"when, or make {quoted(source.name)} and {quoted(target.name)} Procedures"
            )
        start, end = parse_validity(relation.valid_from, relation.valid_to, draft.occurred_at)
        repeats.count((source.id, name, target.id), f"{source.name} {name} {target.name}")
        from_now = start is None or start.at == draft.occurred_at
        if from_now and (per := draft.graph.functional.get(name)):
            holder = source if per == "source" else target  # to see what holds, all terms are read
            repeats.count((holder.id, name), f"{holder.name} {name}, from now on,")
        # With no note to hold it, the call's source is the best evidence there is.
        evidence = (
            relation.evidence or self.evidence or (None if note else self.source) or ""
        ).strip()
        replace = relation.replace_description
        statement = FactAsserted(
            id=draft.new_id(),
            source=source_row,
            relation=name,
            target=target_row,
            description=relation.description.strip() or ("" if replace else None),
            evidence=(evidence,) if evidence else (),
            notes=(note.id,) if note else (),
            valid_from=start,
            valid_to=end,
            confidence=relation.confidence,
            strength=relation.strength,
            metadata=metadata_text(relation.metadata),
            condition=relation.condition or ("; ".join(self.when) if steps else None) or None,
            advice=relation.advice or None,
            pitfall=relation.pitfall or None,
            session=self.session_id,
        )
        stated = state_fact(draft, statement, replace=replace)
        if not stated.new:
            warn_of_ends(draft, statement, require_edge(draft.graph, stated.id))
        return stated


class CrossConnect(Write[Remembered], frozen=True, kw_only=True):
    """Add facts between known entities, as maintain proposed."""

    tool = "cross_connect"

    relations: Sequence[LinkInput]

    def _as_remember(self) -> Remember:
        relations = [RelationInput(**structs.asdict(link)) for link in self.relations]
        return Remember(relations=relations, source="memify:cross_connect")

    def evidence_pointers(self) -> list[str]:
        return self._as_remember().evidence_pointers()

    def stand_ins(self) -> list[Event]:
        return self._as_remember().stand_ins()

    def decide(self, draft: Draft) -> Remembered:
        return self._as_remember().decide(draft)


def _endpoint(draft: Draft, given: str) -> tuple[Id, Entity | Note]:
    """The row that bears the name, and what it stands for after merges."""
    graph, name = draft.graph, clean_name(given, "a fact's source or target")
    row = find_named(graph, given) or graph.note_keyed(name) or graph.note(name)
    node = row and graph.node(row.id)
    if row is None or node is None:
        fix = (
            "if it is new, give it a type: list it in entities, or write name:Type, with a capital"
        )
        raise unknown_entity(graph, name, fix)
    return row.id, node


def remembered(
    draft: Draft, entities: list[Stated], facts: list[Stated], note: Stated | None
) -> Remembered:
    """Record what the new facts supersede, and report on the whole call."""
    graph = draft.graph
    edges = [require_edge(graph, fact.id) for fact in facts]
    superseded = take_turns(draft, edges, [fact.id for fact in facts if fact.new or fact.redated])
    edges = [require_edge(graph, fact.id) for fact in facts]
    for stated, edge in zip(facts, edges, strict=True):
        warn_if_superseded(draft, edge, new=stated.new)
    slots = (edge.triple[:2] for edge in edges)
    omissions, spots = Omissions(1), hotspots(draft, slots, HOTSPOT_FACTS_REPORTED_MAX)
    found = omissions.take("hotspots", spots, HOTSPOTS_REPORTED_MAX)
    if found:
        draft.warn("if only one of a hotspot's values can hold, supersede or declare it functional")
    alike = _near_duplicates(draft, entities, omissions)
    stored = graph.row(note.id, Note) if note else None
    return Remembered(
        dataset=draft.dataset,
        seq=draft.seq,
        entities=[_entity(draft, entity) for entity in entities],
        relations=[
            RememberedFact(
                id=edge.fact.id,
                fact=fact_text(edge),
                evidence=edge.fact.latest_evidence,
                new=stated.new,
            )
            for stated, edge in zip(facts, edges, strict=True)
        ],
        superseded=superseded,
        chunks_stored=len(stored.cuts) if stored else 0,
        note_id=stored.id if stored else None,
        hotspots=found,
        near_duplicates=alike,
        warnings=omissions.warnings("maintain lists them"),
    )


def _near_duplicates(draft: Draft, entities: list[Stated], omissions: Omissions) -> list[Duplicate]:
    made = filter(None, (draft.graph.entity(entity.id) for entity in entities if entity.new))
    compared = islice(made, NEW_ENTITIES_COMPARED_MAX)
    alike = (each for entity in compared for each in near_duplicates(draft.state, entity))
    found = omissions.take("near_duplicates", alike, DUPLICATES_REPORTED_MAX)
    for each in found:
        draft.warn(f"{quoted(each.drop.name)} may be {quoted(each.keep.name)}; if so, merge them")
    return found


def _entity(draft: Draft, stated: Stated) -> RememberedEntity:
    entity = draft.graph.entity(stated.id)
    assert entity is not None
    brief = structs.asdict(entity_brief(draft.graph, entity))
    return RememberedEntity(**brief, merged=not stated.new)
