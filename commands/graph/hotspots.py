"""A hotspot is a source with several values for a relation that is likely to have one.

Most relations make lists, so only the relation's words or its values can show that it has one.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count, islice

from ...ledger.clock import iso_of
from ...ledger.events import Id
from ...projections.graph.name_keys import name_words
from ...projections.graph.rows import Edge, Node
from ...projections.state import State
from ..runtime.dataset_view import DatasetView
from ..runtime.results import Item
from .dismissals import VALUES_READ_MAX, is_dismissed
from .flags import fact_flags
from .rows import fact_text

HOTSPOT_FACTS_MAX = 15

Slot = tuple[Id, str]
"""A source and a relation."""

_QUALIFIERS = """
default primary main current latest preferred canonical active max maximum min minimum
"""
_NOUNS = """
owner maintainer lead leader manager assignee boss ceo cto employer parent
version status state priority severity license licence name title email address url host hostname
port region location timezone path branch point entrypoint format language framework backend
provider database runtime model timeout ttl limit size threshold interval retention schedule
deadline date price cost budget count value
"""
_PHRASES = """
owned_by maintained_by led_by managed_by run_by assigned_to reports_to belongs_to works_at works_for
employed_by lives_in located_in located_at based_in born_in born_on runs_in runs_on hosted_on
hosted_in hosted_at hosted_by deployed_on deployed_to deployed_in stored_in defined_in
implemented_in written_in listens_on licensed_under pinned_to pinned_at set_to defaults_to
due_on due_by scheduled_for expires_on expires_after replaced_by superseded_by renamed_to moved_to
"""
_LISTING_VERBS = """
uses depends requires supports tested tests exposes contains includes mentions affects returns
accepts allows released fixed fixes had
"""
_QUALIFIER, _NOUN, _PHRASE, _LISTING_VERB = (
    frozenset(words.split()) for words in (_QUALIFIERS, _NOUNS, _PHRASES, _LISTING_VERBS)
)
_AUXILIARIES = frozenset(("is", "are", "has", "now", "currently"))
_QUANTITY = r"[<>=~^$€£v]{0,2} ?\d[\d.,:_]* ?(?:%|[^\W\d]+(?:/\w+)?)?"


class CandidateFact(Item, kw_only=True):
    fact_id: str
    """A short label, good within one reply."""
    relation_id: str
    subject: str
    relation: str
    object: str
    text: str
    evidence: str | None
    valid_from: str | None
    valid_to: str | None
    updated_at: str
    flags: list[str] = []  # noqa: RUF012

    def remembered(self, state: State) -> bool:
        return state.graph.edge(self.relation_id) is not None


class Hotspot(Item, kw_only=True):
    key: str
    subject_relation: str
    facts: list[CandidateFact]

    def remembered(self, state: State) -> bool:
        return all(fact.remembered(state) for fact in self.facts)


def candidate_fact(view: DatasetView, edge: Edge, number: int) -> CandidateFact:
    fact = edge.fact
    return CandidateFact(
        fact_id=f"F{number}",
        relation_id=fact.id,
        subject=edge.source.name,
        relation=fact.relation,
        object=edge.target.name,
        text=fact_text(edge),
        evidence=fact.latest_evidence,
        valid_from=fact.valid_from.iso if fact.valid_from else None,
        valid_to=fact.valid_to.iso if fact.valid_to else None,
        updated_at=iso_of(fact.stated_at),
        flags=fact_flags(view, fact),
    )


def hotspots(
    view: DatasetView,
    slots: Iterable[Slot],
    facts_max: int = HOTSPOT_FACTS_MAX,
    labels: Iterator[int] | None = None,
) -> Iterator[Hotspot]:
    """Among the given slots, but for those dismissed."""
    labels = labels or count()
    for source, relation in dict.fromkeys(slots):
        key = f"hotspot:{source}:{relation}"
        if view.graph.functional.get(relation) == "source":
            continue
        recent = islice(view.graph.edges_sharing("source", source, relation), VALUES_READ_MAX)
        values = {
            e.target.id: e for e in islice(filter(lambda e: _counts(view, e), recent), facts_max)
        }
        rivals = len(values) > 1 and expects_one_value(
            relation, (e.target for e in values.values())
        )
        if rivals and not is_dismissed(view.state, key):
            edges = list(values.values())
            yield Hotspot(
                key=key,
                subject_relation=f"{edges[0].source.name} --{relation}",
                facts=[candidate_fact(view, edge, next(labels)) for edge in edges],
            )


def _counts(view: DatasetView, edge: Edge) -> bool:
    return not edge.is_transition and view.holds(edge)


def expects_one_value(relation: str, values: Iterable[Node]) -> bool:
    """`owned_by`, `default_branch` and `has_timeout` do. So does `waits`, given 30s and 60s."""
    by_words = has_one_value(relation)
    return all(map(is_quantity, values)) if by_words is None else by_words


@lru_cache(maxsize=10_000)
def has_one_value(relation: str) -> bool | None:
    """`None` if the relation's words do not tell."""
    words = [word for word in name_words(relation) if word not in _AUXILIARIES]
    if not words or words[0] in _LISTING_VERB:
        return False
    if "_".join(words) in _PHRASE or words[-1] in _NOUN:
        return True
    return True if words[0] in _QUALIFIER and not words[-1].endswith("s") else None


def is_quantity(value: Node) -> bool:
    return re.fullmatch(_QUANTITY, value.name) is not None
