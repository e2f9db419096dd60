"""An action is what a button does: a person's write, refused if its subject has changed."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from ...commands.execution.execute import execute
from ...commands.graph.conversation_writes import events_of
from ...commands.graph.dismissals import DismissCandidate
from ...commands.graph.merge import MergeEntities
from ...commands.graph.ontology.functional import DeclareFunctionalRelations
from ...commands.graph.remember import CrossConnect
from ...commands.history.undo import Undo
from ...commands.history.undo_conflicts import stands
from ...commands.publishing.publish import Publish
from ...commands.review.marks import mark_waiting
from ...commands.review.steps import ReviewDrop, ReviewEdit, ReviewKeep, ReviewStore, ReviewUndo
from ...commands.runtime.arguments import parse_arguments
from ...commands.runtime.as_of import commit_end
from ...commands.runtime.call import Call
from ...commands.runtime.draft import Draft
from ...commands.runtime.operation import Name, Operation
from ...commands.runtime.repair import repairing
from ...commands.runtime.results import Result
from ...commands.runtime.workspace import Workspace
from ...commands.sessions.lessons import PublishLessons
from ...commands.upkeep.summaries import SetBucketSummary
from ...ledger.errors import Conflict
from ...ledger.events import Id
from ...ledger.record import Author
from ...projections.graph.rows import Entity, Lesson
from ...projections.state import State
from .writes import ConfirmEvidence, EditMemory, ForgetMemory, KeepFact

ACTIONS: dict[str, type[Operation[Result]]] = {
    each.tool: each
    for each in (
        *(ReviewKeep, ReviewEdit, ReviewUndo, ReviewStore, ReviewDrop),
        *(EditMemory, ForgetMemory, KeepFact, ConfirmEvidence),
        *(MergeEntities, CrossConnect, DeclareFunctionalRelations, DismissCandidate),
        *(SetBucketSummary, PublishLessons, Publish, Undo),
    )
}

_CHANGED = "that has changed since you saw it, so nothing was done; look at it again"

Seq = Annotated[int, Meta(ge=1)]


class ActionRequest(Struct, frozen=True, kw_only=True):
    dataset: Name
    seen: Annotated[int, Meta(ge=0)]
    """Where the dataset stood in what the person was looking at."""
    ids: Sequence[Name] = ()
    """The memories and entities that must be as they were then."""
    commits: Sequence[Seq] = ()
    """The commits that must still stand, with all their subjects as they were then."""
    reopen: Sequence[Seq] = ()
    """The commits to put back on the review list."""
    arguments: dict[str, Any] | None = None
    """The operation's. With none, it is not run."""


class Acted(Result, kw_only=True):
    commit: int | None
    """The one that it made, if it made one."""


def act(workspace: Workspace, operation: type[Operation[Result]], body: object) -> Acted:
    request = parse_arguments(ActionRequest, "an action", body)
    call, drafts, warnings = Call(workspace), list[Draft](), list[str]()
    name = call.dataset(request.dataset).name
    ids = repairing(call, lambda: _subjects(call, request))

    def precondition(draft: Draft) -> None:
        if draft.dataset == name:
            _require_unchanged(draft.state, request, ids)
            drafts.append(draft)

    if request.arguments is not None:
        arguments = request.arguments | ({} if operation is Publish else {"dataset": name})
        # Whoever started the server, it is a person who presses a button.
        caller = Author("person")
        warnings = execute(workspace, operation, arguments, (), caller, precondition).warnings
    if request.reopen:
        mark_waiting(Call(workspace), name, request.reopen)
    commit = drafts[-1].entries[-1].seq if drafts and drafts[-1].entries else None
    return Acted(seq=commit or request.seen, commit=commit, warnings=warnings)


def _subjects(call: Call, request: ActionRequest) -> set[Id]:
    """Checks them too, since an action that makes no commit never meets the precondition."""
    with call.reading(request.dataset) as reading:
        ids = set[Id]()
        for id in request.ids:
            is_number = id.isdecimal() and len(id) < 16
            rule = reading.sessions.entry_numbered(int(id)) if is_number else None
            lesson = reading.graph.row(id, Lesson)
            ids.add(rule.id if rule else lesson.note if lesson else id)
        for seq in request.commits:
            last = commit_end(reading.log if reading.seq else None, reading.seq, seq)
            ids.update(event.id for event in events_of(reading, reading.log.commit_holding(last)))
        _require_unchanged(reading.state, request, ids)
        return ids


def _require_unchanged(now: State, request: ActionRequest, ids: set[Id]) -> None:
    if request.seen > now.seq or not all(stands(now, seq) for seq in request.commits):
        raise Conflict(_CHANGED)
    then = now.at(request.seen)
    if then.seq < now.seq and any(_as_shown(then, id) != _as_shown(now, id) for id in ids):
        raise Conflict(_CHANGED)


def _as_shown(state: State, id: Id) -> object:
    """All that a person may have judged it by. That an entity was named again is no change."""
    graph, row = state.graph, state.row(id)
    if isinstance(row, Entity):
        kept = graph.entity(id)
        return kept and (kept.id, kept.name, kept.type, kept.description)
    edge = graph.edge(id)
    term = edge and (edge.triple, [span.successor for span in graph.spans(edge)])
    is_remembered = bool(graph.statement(id) or state.sessions.entry(id))
    return row, is_remembered, term, graph.cues(id), graph.evidence(id)
