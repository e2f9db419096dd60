"""This module works out what a checkout shows, from the ledger and the versions that it holds.

The result depends on that set alone, and never on the order in which its files were read.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from hashlib import blake2b

from msgspec import structs

from ..ledger.clock import moment_at
from ..ledger.events import ERASED, Id, Moment
from .graph import rows
from .graph.reads import Graph
from .graph.rows import CheckoutState, Contradiction, Declaration, Entity, Fact, FileVersion
from .graph.terms import Term
from .state import State
from .tables.holdings import Holdings, Restatement

_LEADING_SUBJECTS = 2
"""A version has one subject, except that a lesson has its note and then its links too."""


def derived_id(*parts: str) -> Id:
    """Returns the same id on every machine."""
    text = "\0".join(parts).encode(errors="surrogateescape")
    return blake2b(text, digest_size=8).hexdigest()


def versions_in(graph: Graph, checkout: Id | None) -> set[Id]:
    """Returns the versions of a checkout's recorded state."""
    chain: dict[Id, CheckoutState] = {}
    while checkout and checkout not in chain and (row := graph.row(checkout, CheckoutState)):
        chain[checkout], checkout = row, row.base
    held = set[Id]()
    for row in reversed(chain.values()):
        held.difference_update(row.removed)
        held.update(row.added)
    return held


def holdings_of(state: State, versions: Collection[Id]) -> Holdings:
    state = state.at(state.seq)
    graph = state.graph
    every = [*graph.rows(FileVersion, rows.ALL_FILES)]
    held = sorted((each for each in every if each.id in versions), key=lambda each: each.path)
    twins: dict[str, FileVersion] = {}
    current: dict[Id, FileVersion] = {}
    for each in held:  # what two people have published alike is shown once
        twin = twins.setdefault(each.id if each.claim == ERASED else each.claim, each)
        current.setdefault(each.memory, twin)
    shown = [*twins.values()]
    visible = {id for each in shown for id in each.subjects}
    withdrawn = {*_withdrawn(state, [each for each in every if each.memory not in current])}
    hidden = {id for each in every for id in (*each.subjects, *each.originals)}
    hidden -= visible | withdrawn
    stand_ins = {
        old: new
        for each in every
        if (heir := current.get(each.memory))
        for ids in (each.subjects, each.originals)
        for old, new in zip(ids[:_LEADING_SUBJECTS], heir.subjects, strict=False)
        if old in hidden
    }
    replaced = _replaced(graph, shown, current)
    groups = [*_disputed(graph, shown, replaced)]
    disputes = [pair for group in groups for pair in _pairs(group)]
    marks = graph.rows(Contradiction, rows.ALL_CONTRADICTIONS)
    past = {each.id for each in marks if each.id == derived_id(each.first, each.second)}
    return Holdings(
        epoch=graph.epoch(),
        hidden=frozenset(hidden | (past - {derived_id(*pair) for pair in disputes})),
        stand_ins=stand_ins,
        withdrawn=frozenset(withdrawn),
        restated=dict(_restated(graph, shown)),
        replaced=replaced,
        disputed={fact.id: group[0].id for group in groups for fact in group},
        disputes=disputes,
    )


def _withdrawn(state: State, absent: Sequence[FileVersion]) -> Iterator[Id]:
    """A memory whose file went before any commit is its original again, or its last change."""
    lives = defaultdict[Id, list[FileVersion]](list)
    for each in absent:
        lives[each.memory].append(each)
    for life in lives.values():
        latest = life[0]
        if latest.originals and not any(each.commit for each in life):
            changed = len(life) > 1 or any(_is_touched(state, id, latest) for id in latest.subjects)
            yield from latest.subjects if changed else latest.originals


def _is_touched(state: State, id: Id, version: FileVersion) -> bool:
    graph = state.graph
    attached = (graph.links(index, id) for index in (rows.CUES_BY_MEMORY, rows.EVIDENCE_BY_MEMORY))
    seqs = (*graph.changes(id), *state.sessions.changes(id), *(s for a in attached for s, _ in a))
    return any(seq > version.seq for seq in seqs)


def _restated(graph: Graph, shown: Sequence[FileVersion]) -> Iterator[tuple[Id, list[Restatement]]]:
    """Where files describe an entity differently, the first by path counts."""
    said = defaultdict[Id, dict[str, tuple[str, int]]](dict)
    for each in shown:
        for field, texts in (("type", each.types), ("description", each.descriptions)):
            for id, text in zip(each.entities, texts, strict=False):
                if text and text != ERASED:
                    said[id].setdefault(field, (text, each.seq))
    for id, fields in said.items():
        differing = [
            Restatement(field, getattr(then, field), text)
            for field, (text, seq) in fields.items()
            if (then := graph.row_at(id, Entity, seq)) and getattr(then, field) != text
        ]
        if differing:
            yield id, differing


def _as_read(graph: Graph, version: FileVersion) -> Fact | None:
    return graph.row_at(version.subjects[0], Fact, version.seq)


def _replaced(
    graph: Graph, shown: Sequence[FileVersion], current: dict[Id, FileVersion]
) -> dict[Id, tuple[Id, Moment]]:
    found: dict[Id, tuple[Id, Moment]] = {}
    for each in shown:
        if each.replaces and (heir := _as_read(graph, each)):
            at = heir.valid_from or moment_at(heir.created_at)
            for old in (current[id].subjects[0] for id in each.replaces if id in current):
                if old != heir.id and (old not in found or at.at < found[old][1].at):
                    found[old] = heir.id, at
    return found


def _disputed(
    graph: Graph, shown: Sequence[FileVersion], replaced: Collection[Id]
) -> Iterator[list[Fact]]:
    """Yields the values of a functional relation that no date and no `replaces` has ended."""
    subjects = {each.subjects[0] for each in shown}
    declared = graph.rows(Declaration, rows.ALL_DECLARATIONS)
    functional = {each.name: each.per for each in declared if each.id in subjects}
    slots = defaultdict[tuple[Id, str], list[Fact]](list)
    for each in shown if functional else ():
        fact = _as_read(graph, each)
        if fact and fact.relation in functional and not (fact.valid_to or fact.id in replaced):
            if functional[fact.relation] == "target":
                fact = structs.replace(fact, source=fact.target, target=fact.source)
            slots[fact.source, fact.relation].append(fact)
    for facts in slots.values():
        last_date = max((each.valid_from.at for each in facts if each.valid_from), default=None)
        left = [f for f in facts if last_date is None or Term(f, None).start >= last_date]
        if len({each.target for each in left}) > 1:
            yield left


def _pairs(group: Sequence[Fact]) -> Iterable[tuple[Id, Id]]:
    """Each fact is set against one that has another value, so that the pairs stay few."""
    first = group[0]
    other = next(each for each in group if each.target != first.target)
    return [((other if f.target == first.target else first).id, f.id) for f in group[1:]]
