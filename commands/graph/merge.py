"""The `merge_entities` operation makes one entity of two names for the same thing."""

from ...ledger.clock import Period
from ...ledger.errors import InvalidInput, quoted, with_article
from ...ledger.events import (
    ERASED,
    EntityMerged,
    Event,
    FactFolded,
    Id,
    ObservationAdded,
    ObservationFolded,
)
from ...projections.graph import terms
from ...projections.graph.name_keys import fold
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Edge, Entity, Fact
from ..runtime.draft import Draft
from ..runtime.limits import NAMES_PER_ENTITY_MAX
from ..runtime.operation import Name, Write
from ..runtime.results import DatasetResult
from .lookup import made_up, require_entity
from .terms import (
    Supersession,
    fold_fact,
    in_effect,
    join_terms,
    record_successions,
    settle,
    successions,
)

_DESCRIPTION_CHARS_MAX = 200


class Merged(DatasetResult, kw_only=True):
    kept: str
    dropped: str
    kept_name: str
    dropped_name: str
    relations_repointed: int
    relations_folded: int
    superseded: list[Supersession]


class MergeEntities(Write[Merged], frozen=True, kw_only=True):
    """Join two entities that are one. The dropped name stays as an alias; equal facts fold."""

    tool = "merge_entities"

    keep: Name
    drop: Name

    def stand_ins(self) -> list[Event]:
        return made_up([self.keep, self.drop])

    def decide(self, draft: Draft) -> Merged:
        graph = draft.graph
        keep, drop = require_entity(graph, self.keep), require_entity(graph, self.drop)
        if keep.id == drop.id and fold(self.keep) == fold(self.drop):
            raise InvalidInput(f"keep and drop are both {quoted(keep.name)}; name two entities")
        if keep.id == drop.id and fold(self.keep) != fold(keep.name):
            draft.warn(f"they are one already, named {keep.name}; to rename it, undo that merge")
        moved = [] if keep.id == drop.id else [edge.fact.id for edge in graph.edges_at(drop.id)]
        before, folded = successions(graph, _edges(graph, moved)), 0
        if keep.id != drop.id:
            if len(graph.family(keep.id)) + len(graph.family(drop.id)) > NAMES_PER_ENTITY_MAX:
                raise InvalidInput(
                    f"an entity may have {NAMES_PER_ENTITY_MAX} names at most; forget "
                    f"{quoted(drop.name)}, or link the two with a fact"
                )
            before |= successions(graph, graph.edges_at(keep.id) if graph.functional else ())
            _keep_description(draft, keep, drop)
            draft.emit(EntityMerged(id=drop.id, into=keep.id))
            _fold_observations(draft, keep.id)
            if keep.type != drop.type:
                old, new = with_article(drop.type), with_article(keep.type)
                draft.warn(f"{drop.name} was {old} and is now {new}; if they differ, undo this")
            folded = sum(_fold(draft, triple) for triple in _triples(graph, moved))
            settle(draft, _edges(graph, moved))
        after = successions(graph, _edges(graph, moved))
        caused = {pair: at for pair, at in after.items() if pair not in before}
        record_successions(draft, caused)
        return Merged(
            dataset=draft.dataset,
            seq=draft.seq,
            kept=keep.id,
            dropped=drop.id,
            kept_name=keep.name,
            dropped_name=self.drop if keep.id == drop.id else drop.name,
            relations_repointed=len(moved),
            relations_folded=folded,
            superseded=in_effect(draft, caused),
        )


def _keep_description(draft: Draft, keep: Entity, drop: Entity) -> None:
    """An entity has one description, so the other goes on as an observation."""
    ours, theirs = draft.graph.description(keep), draft.graph.description(drop)
    if ours and theirs not in ("", ERASED, ours):
        draft.emit(ObservationAdded(id=draft.new_id(), entity=drop.id, text=theirs))
        draft.warn(
            f"{keep.name} keeps its description; {drop.name}'s was "
            f"{quoted(theirs, _DESCRIPTION_CHARS_MAX)}, and is now an observation"
        )


def _fold_observations(draft: Draft, entity: Id) -> None:
    first: dict[str, Id] = {}
    for row in draft.graph.observations(entity):
        if (kept := first.setdefault(row.text, row.id)) != row.id:
            draft.emit(ObservationFolded(id=row.id, into=kept))


def _edges(graph: Graph, ids: list[Id]) -> list[Edge]:
    return [edge for id in ids if (edge := graph.edge(id))]


def _triples(graph: Graph, ids: list[Id]) -> list[tuple[Id, str, Id]]:
    triples = dict.fromkeys(edge.triple for edge in _edges(graph, ids))
    # Loops go first: they are no longer terms, and must not stand between two that are equal.
    return sorted(triples, key=lambda triple: triple[0] != triple[2])


def _fold(draft: Draft, triple: tuple[Id, str, Id]) -> int:
    """Fold the facts of one triple that have become equal. Returns how many went."""
    oldest_first = list(draft.graph.edges_between(*triple))[::-1]
    if triple[0] == triple[2]:
        for edge in oldest_first:
            draft.emit(FactFolded(id=edge.fact.id))
        return len(oldest_first)
    kept: list[Id] = []
    for later in oldest_first:
        twins = (e for e in _edges(draft.graph, kept) if _same_term(draft.graph, e, later))
        earlier = next(twins, None)
        if earlier is None:
            kept.append(later.fact.id)
        elif later.fact.valid_from:  # ties go to the later, so that is the one to keep its place
            _absorb(draft, later.fact, earlier.fact)
            kept[kept.index(earlier.fact.id)] = later.fact.id
        else:  # undated terms start when learned, so here it is the earlier
            _absorb(draft, earlier.fact, later.fact)
    return len(oldest_first) - len(kept) + join_terms(draft, triple)


def _same_term(graph: Graph, earlier: Edge, later: Edge) -> bool:
    """Whether stating the later fact would have reinforced the earlier, under one name."""
    a, b = earlier.fact, later.fact
    if a.override or b.override or a.later_starts or b.later_starts:  # folding would lose those
        return False
    if a.valid_from and b.valid_from:
        return a.valid_from.at == b.valid_from.at or a.valid_from.iso == b.valid_from.iso
    if a.valid_from or b.valid_from:
        return False
    others = [term for term in graph.line(earlier) if term.fact.id != b.id]
    still_held = terms.standing(terms.spans(others)[a.id], Period.instant(b.created_at)).holds
    return still_held or (a.valid_to is not None and a.valid_to == b.valid_to)


def _absorb(draft: Draft, kept: Fact, gone: Fact) -> None:
    later = max(kept, gone, key=lambda fact: fact.seq)
    fold_fact(draft, kept, gone, later.valid_to or kept.valid_to or gone.valid_to)
