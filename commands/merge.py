"""`merge_entities`: two names for one thing."""

from ..ledger.clock import Period
from ..ledger.errors import InvalidInput, quoted, with_article
from ..ledger.events import EntityMerged, FactFolded, FactReinforced, Id
from ..projections.graph import terms
from ..projections.graph.reads import Graph
from ..projections.graph.rows import Edge, Fact
from ..projections.graph.spelling import fold
from .draft import Draft
from .limits import NAMES_PER_ENTITY_MAX
from .names import require_entity
from .operation import Name, Write
from .results import DatasetResult
from .statements import FACT_DETAILS
from .successions import Supersession, in_effect, record_successions, successions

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
            if keep.description and graph.description(drop) not in ("", keep.description):
                draft.warn(
                    f"{keep.name} keeps its description; {drop.name}'s was "
                    f"{quoted(graph.description(drop), _DESCRIPTION_CHARS_MAX)}"
                )
            draft.emit(EntityMerged(id=drop.id, into=keep.id))
            if keep.type != drop.type:
                old, new = with_article(drop.type), with_article(keep.type)
                draft.warn(f"{drop.name} was {old} and is now {new}; if they differ, undo this")
            folded = sum(_fold(draft, triple) for triple in _triples(graph, moved))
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
    return len(oldest_first) - len(kept)


def _same_term(graph: Graph, earlier: Edge, later: Edge) -> bool:
    """Whether stating the later fact would have reinforced the earlier, under one name."""
    a, b = earlier.fact, later.fact
    if a.override or b.override:  # folding would lose somebody's verdict
        return False
    if a.valid_from and b.valid_from:
        return a.valid_from.at == b.valid_from.at or a.valid_from.iso == b.valid_from.iso
    if a.valid_from or b.valid_from:
        return False
    others = [graph.term(e.fact) for e in graph.rivals(earlier) if e.fact.id != b.id]
    still_held = terms.standing(terms.spans(others)[a.id], Period.instant(b.created_at)).holds
    return still_held or (a.valid_to is not None and a.valid_to == b.valid_to)


def _absorb(draft: Draft, kept: Fact, gone: Fact) -> None:
    later = max(kept, gone, key=lambda fact: fact.seq)
    valid_to = later.valid_to or kept.valid_to or gone.valid_to
    draft.emit(FactFolded(id=gone.id, into=kept.id))
    news = FactReinforced(
        id=kept.id,
        description=gone.description if gone.description and not kept.description else None,
        evidence=tuple(each for each in gone.evidence if each not in kept.evidence),
        digests=tuple(each for each in gone.digests if each not in kept.digests),
        notes=tuple(each for each in gone.notes if each not in kept.notes),
        valid_to=None if valid_to == kept.valid_to else valid_to,
        **{name: getattr(gone, name) for name in FACT_DETAILS if getattr(kept, name) is None},
    )
    fresher = gone.stated_at > kept.stated_at  # confidence fades from the last statement
    if fresher or news != FactReinforced(id=kept.id):
        draft.emit(news, occurred_at=max(kept.stated_at, gone.stated_at))
