"""`maintain` and `memify_candidates` list what needs a judgement, from one pass over the facts."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Literal, TypeVar, cast

from ...ledger.errors import MnemologError
from ...ledger.events import Id
from ...projections.graph import rows
from ...projections.graph.rows import Entity, Fact, Statement
from ...projections.state import State
from ..graph.dismissals import DismissalRow, dismissals, is_dismissed
from ..graph.duplicates import Duplicate, duplicates
from ..graph.flags import evidence_checks, evidence_key
from ..graph.hotspots import Hotspot, Slot, has_one_value, hotspots, is_quantity
from ..graph.rows import fact_text
from ..project.evidence import Check, EvidenceStatus
from ..runtime.call import Call
from ..runtime.dataset_view import DatasetView
from ..runtime.omissions import Omissions
from ..runtime.operation import Limit, WideRead
from ..runtime.results import DatasetResult, Item, excerpt
from ..sessions.rows import SessionRow, is_distilled, session_row
from ..transcripts.undistilled import UndistilledTranscript, undistilled_transcripts
from .contradictions import ContradictionRow, open_contradictions
from .missing_links import MissingLink, missing_links
from .summaries import StaleSummary, stale_summaries, wrong_summaries

T = TypeVar("T")
CandidateKind = Literal["cross_connect", "consolidate", "stale_summaries"]

COUNTED_MAX = 10
"""Of the candidates beyond a list's limit, since each takes work to find."""

_HOW = {
    "hotspots": "if one value replaced the rest, supersede them or declare the relation functional",
    "open_contradictions": "find out which fact is true, then supersede or forget the other",
    "consolidate": "call merge_entities only if both names mean the very same thing",
    "cross_connect": "call cross_connect only if the context states how the two are related",
    "stale_summaries": "write each from the facts given, and store it with set_bucket_summary",
    "changed_evidence": "read the code, then restate the fact with a fresh pointer or supersede it",
    "changed_notes": "read the code, then remember its id with a fresh pointer, or forget it",
    "undistilled_sessions": "read session_timeline, then call publish_lessons, even with none",
    "undistilled_transcripts": "read get_session, then call publish_lessons with its session_id",
}
_DECLINING = "Decline an item with dismiss_candidate, and it is not proposed again."


class ChangedEvidence(Item, kw_only=True):
    key: str
    relation_id: str
    fact: str
    source: str
    relation: str
    target: str
    evidence: str
    evidence_status: EvidenceStatus

    def remembered(self, state: State) -> bool:
        return state.graph.edge(self.relation_id) is not None


class ChangedNote(Item, kw_only=True):
    """A note or an observation whose evidence has changed or gone."""

    key: str
    id: str
    text: str
    evidence: str
    evidence_status: EvidenceStatus

    def remembered(self, state: State) -> bool:
        return state.graph.statement(self.id) is not None


def _broken(view: DatasetView, memory: Statement) -> tuple[str, Check | None]:
    """Returns the memory's worst pointer that has not been dismissed, with its key."""
    keys = ((evidence_key(memory, c), c) for c in evidence_checks(view, memory) if c.broken)
    return next((each for each in keys if not is_dismissed(view.state, each[0])), ("", None))


def changed_notes(view: DatasetView) -> Iterator[ChangedNote]:
    linked = (view.graph.statement(id) for _, id in view.graph.links(rows.ALL_EVIDENCE))
    for memory in {each.id: each for each in linked if each}.values():
        key, check = _broken(view, memory)
        if check and not isinstance(memory, Fact):
            text, place = excerpt(memory.text), str(check.place)
            yield ChangedNote(
                key=key, id=memory.id, text=text, evidence=place, evidence_status=check.status
            )


class FactSurvey:
    """A survey holds what one pass over the facts' rows finds out.

    Looking up each fact's ends and standing would take far longer, so that is left until a fact
    is about to be listed.
    """

    def __init__(self, view: DatasetView) -> None:
        self._view = view
        self._values: dict[Slot, list[int]] = {}
        """The `seq` of each fact that could be part of a hotspot."""
        self._with_digests: list[Fact] = []
        self.joined: set[tuple[Id, Id]] = set()
        graph, merged, named = view.graph, dict[Id, Id](), set[Id]()
        for row in graph.rows(Entity, rows.ALL_ENTITIES):
            if row.merged_into and (kept := graph.entity(row.id)):
                merged[row.id] = kept.id
            elif not is_quantity(row):
                named.add(row.id)
        for fact in graph.scan(Fact):
            if not fact.folded:
                source = merged.get(fact.source, fact.source)
                target = merged.get(fact.target, fact.target)
                self.joined.add((source, target) if source < target else (target, source))
                by_words = has_one_value(fact.relation)
                if by_words or (by_words is None and target not in named):
                    self._values.setdefault((source, fact.relation), []).append(fact.seq)
                if fact.page.items.digests:
                    self._with_digests.append(fact)

    def hotspots(self) -> Iterator[Hotspot]:
        """The most recently added to first."""
        latest = {slot: max(seqs) for slot, seqs in self._values.items() if len(seqs) > 1}
        return hotspots(self._view, sorted(latest, key=lambda slot: -latest[slot]))

    def changed_evidence(self) -> Iterator[ChangedEvidence]:
        """Each fact stands once, with its worst pointer that has not been dismissed."""
        view = self._view
        # In the order of their files, so that each is read once.
        for fact in sorted(
            self._with_digests, key=lambda f: (f.page.items.digests[-1][32:], -f.seq)
        ):
            key, check = _broken(view, fact)
            if check and (edge := view.graph.edge(fact.id)) and view.holds(edge):
                yield ChangedEvidence(
                    key=key,
                    relation_id=fact.id,
                    fact=fact_text(edge),
                    source=edge.source.name,
                    relation=fact.relation,
                    target=edge.target.name,
                    evidence=str(check.place),
                    evidence_status=check.status,
                )


def undistilled_sessions(state: State) -> Iterator[SessionRow]:
    """A session with no turn and no entry has nothing to teach."""
    for session in state.sessions.sessions():
        key = f"session:{session.key}"
        due = session.ended_at and any(state.sessions.member_ids(session.id))
        if due and not (is_distilled(state, session) or is_dismissed(state, key)):
            yield session_row(session, key=key)


class Worklist(DatasetResult, kw_only=True):
    pending: int
    """Items in the lists, but for `dismissed`."""
    hotspots: list[Hotspot]
    open_contradictions: list[ContradictionRow]
    consolidate: list[Duplicate]
    cross_connect: list[MissingLink]
    stale_summaries: list[StaleSummary]
    changed_evidence: list[ChangedEvidence]
    changed_notes: list[ChangedNote]
    undistilled_sessions: list[SessionRow]
    undistilled_transcripts: list[UndistilledTranscript]
    dismissed: list[DismissalRow]
    guidance: str


class Maintain(WideRead[Worklist], frozen=True, kw_only=True):
    """The upkeep worklist: conflicts, duplicates, missing links, stale summaries, changed code and
    undistilled sessions and transcripts."""

    tool = "maintain"
    surveys: ClassVar[bool] = True
    """Otherwise, the lists that take a pass over all facts or entities stay empty."""

    limit: Limit = 10
    dataset: str | None = None

    def run(self, call: Call) -> Worklist:
        with call.reading(self.dataset) as reading:
            state, limit = reading.state, self.limit
            omissions = Omissions(COUNTED_MAX)

            def first(name: str, items: Iterable[T]) -> list[T]:
                return omissions.take(name, items, limit)

            nothing = DatasetView(reading.dataset, State.empty(), reading.now, reading.valid)
            whole = reading if self.surveys else nothing
            survey = FactSurvey(whole)
            links = missing_links(whole.state, survey.joined, likely_only=True)
            result = Worklist(
                dataset=reading.dataset,
                seq=reading.seq,
                pending=0,
                hotspots=first("hotspots", survey.hotspots()),
                open_contradictions=first("open_contradictions", open_contradictions(reading)),
                consolidate=first("consolidate", duplicates(whole.state)),
                cross_connect=first("cross_connect", links),
                stale_summaries=first("stale_summaries", wrong_summaries(reading)),
                changed_evidence=first("changed_evidence", survey.changed_evidence()),
                changed_notes=first("changed_notes", changed_notes(reading)),
                undistilled_sessions=first("undistilled_sessions", undistilled_sessions(state)),
                undistilled_transcripts=[],
                dismissed=first("dismissed", dismissals(state)),
                guidance="",
            )
        try:
            talks = undistilled_transcripts(call, self.dataset, limit + COUNTED_MAX)
            result.undistilled_transcripts = first("undistilled_transcripts", talks)
        except MnemologError as error:  # another dataset's trouble, so the rest still holds
            result.warnings.append(f"transcripts are not listed: {error}")
        result.warnings += omissions.warnings("raise the limit")
        due = [name for name in _HOW if getattr(result, name)]
        result.pending = sum(len(getattr(result, name)) for name in due)
        steps = [f"{name}: {_HOW[name]}." for name in due]
        result.guidance = " ".join([*steps, _DECLINING] if due else ["Nothing needs attention."])
        return result


class Candidates(DatasetResult, kw_only=True):
    kind: CandidateKind
    candidates: list[MissingLink] | list[Duplicate] | list[StaleSummary]
    guidance: str


class MemifyCandidates(WideRead[Candidates], frozen=True, kw_only=True):
    """One of maintain's lists, at more length."""

    tool = "memify_candidates"

    kind: CandidateKind
    limit: Limit = 20
    dataset: str | None = None

    def run(self, call: Call) -> Candidates:
        with call.reading(self.dataset) as reading:
            if self.kind == "cross_connect":
                found = missing_links(reading.state, FactSurvey(reading).joined, likely_only=False)
            elif self.kind == "consolidate":
                found = duplicates(reading.state)
            else:
                found = stale_summaries(reading)
            how, omissions = _HOW[self.kind], Omissions(COUNTED_MAX)
            return Candidates(
                dataset=reading.dataset,
                seq=reading.seq,
                kind=self.kind,
                candidates=cast("Any", omissions.take(self.kind, found, self.limit)),
                warnings=omissions.warnings("raise the limit"),
                guidance=f"{how[0].upper()}{how[1:]}. {_DECLINING}",
            )
