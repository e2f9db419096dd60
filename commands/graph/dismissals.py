"""A dismissal records a judgement, so that upkeep does not propose the same thing again."""

from collections.abc import Iterator
from itertools import islice

from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import ERASED, CandidateDismissed, Id
from ...projections.graph import rows
from ...projections.graph.reads import Graph
from ...projections.graph.rows import Contradiction, Dismissal
from ...projections.state import State
from ...projections.tables.row import Row
from ..runtime.draft import Draft
from ..runtime.operation import Name, Write
from ..runtime.results import DatasetResult, Item

VALUES_READ_MAX = 60
"""Of one hotspot."""

_KINDS = (
    *("hotspot", "contradiction", "consolidate", "cross_connect"),
    *("bucket", "evidence", "session", "transcript", "transition"),
)
_NAMING_NO_ROW = ("bucket", "session", "transcript")


class DismissalRow(Item, kw_only=True):
    key: str
    reason: str

    def remembered(self, state: State) -> bool:
        row = _stored(state, self.key)
        return row is not None and not _about_forgotten(state, row)


class Dismissed(DatasetResult, kw_only=True):
    dismissed: str
    reason: str


class DismissCandidate(Write[Dismissed], frozen=True, kw_only=True):
    """Decline an upkeep candidate by its key, so that it is not proposed again."""

    tool = "dismiss_candidate"

    key: Name
    reason: str

    def decide(self, draft: Draft) -> Dismissed:
        key, reason = self.key.strip(), self.reason.strip()
        kind, _, rest = key.partition(":")
        if kind not in _KINDS or not rest:
            raise InvalidInput(
                f"{quoted(key)} is not a candidate's key; copy one from `maintain`: they start "
                f"with {':, '.join(_KINDS)}:"
            )
        if not reason:
            raise InvalidInput("a dismissal needs a reason, for whoever looks next; give one")
        if kind not in _NAMING_NO_ROW and not draft.graph.row(rest.partition(":")[0], Row):
            draft.warn(f"{quoted(key)} names nothing in {draft.dataset}; check it with `maintain`")
        known = _stored(draft.state, key)
        if known is None or known.reason != reason:
            id = known.id if known else draft.new_id()
            draft.emit(CandidateDismissed(id=id, key=key, reason=reason))
        return Dismissed(dataset=draft.dataset, seq=draft.seq, dismissed=key, reason=reason)


def pair_key(kind: str, first: Id, second: Id) -> str:
    return f"{kind}:{min(first, second)}:{max(first, second)}"


def is_dismissed(state: State, key: str) -> bool:
    return _stored(state, key) is not None


def dismissal_of(state: State, key: str) -> DismissalRow | None:
    row = _stored(state, key)
    return DismissalRow(key=row.key, reason=row.reason) if row else None


def dismissals(state: State) -> Iterator[DismissalRow]:
    """Newest first. A reason may name its subject, so it goes when that is forgotten."""
    for row in state.graph.rows(Dismissal, rows.ALL_DISMISSALS):
        if row.key != ERASED and not _about_forgotten(state, row):
            yield DismissalRow(key=row.key, reason=row.reason)


def _about_forgotten(state: State, dismissal: Dismissal) -> bool:
    kind, _, rest = dismissal.key.partition(":")
    if kind == "session":
        return state.sessions.ever_keyed(rest) and not state.sessions.session_keyed(rest)
    then = state.at(next(state.graph.changes(dismissal.id))).graph
    return any(map(state.graph.forgotten, _shown_by(then, kind, rest.split(":"))))


def _shown_by(graph: Graph, kind: str, parts: list[str]) -> Iterator[Id]:
    """What the candidate showed to whoever judged it."""
    yield from parts
    if kind == "hotspot":
        values = graph.edges_sharing("source", parts[0], parts[-1])
        yield from (edge.fact.id for edge in islice(values, VALUES_READ_MAX))
    elif kind == "contradiction" and (row := graph.row(parts[0], Contradiction)):
        yield from (row.first, row.second)
    elif kind == "bucket":
        yield from (entity.id for entity in graph.entities() if entity.type == parts[0])


def _stored(state: State, key: str) -> Dismissal | None:
    return state.graph.first(Dismissal, rows.DISMISSALS_BY_KEY, key)
