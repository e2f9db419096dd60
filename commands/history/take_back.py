"""This module takes several commits back, and `undo_conversation` all those of a conversation."""

from collections.abc import Sequence
from functools import partial

from ...ledger import events
from ...ledger.errors import Conflict, InvalidInput, NotFound, quoted
from ...ledger.events import Id
from ..graph.conversation_writes import commits_of, statements
from ..graph.lookup import clean_name
from ..graph.terms import forget_facts
from ..runtime.call import Call, Reading
from ..runtime.draft import Draft
from ..runtime.operation import Name, Operation
from ..runtime.results import Item, Result
from ..runtime.workspace import USER_DATASET
from .commit_summary import CommitSummary, commit_summary
from .undo import Undo
from .undo_conflicts import AUTOMATIC, Footprints, stands


class Leftover(Item, kw_only=True):
    """A leftover is a commit that could not be undone whole."""

    dataset: str
    commit: int
    cause: str
    forgotten: int
    """How many things that only it had stated were forgotten instead."""


class TakenBack(Result, kw_only=True):
    undone: bool
    """False for a preview."""
    commits: list[CommitSummary]
    leftovers: list[Leftover] = []  # noqa: RUF012


class UndoConversation(Operation[TakenBack], frozen=True, kw_only=True):
    """Undo all that a conversation wrote, or that was stored under its session id, in the project's
    dataset and in `user`. Without `yes` it only shows the commits."""

    tool = "undo_conversation"
    over_mcp = False
    destructive = True

    conversation: Name
    yes: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> TakenBack:
        conversation, known = clean_name(self.conversation, "conversation"), False
        result, names = (
            TakenBack(seq=0, undone=self.yes, commits=[]),
            own_datasets(call, self.dataset),
        )
        for name in names:
            with call.reading(name) as reading:
                own = [*commits_of(reading, conversation)]
                standing = _standing(reading, own)
                result.commits += (commit_summary(reading, seqs) for seqs in standing)
                known |= bool(own or reading.sessions.ever_keyed(conversation))
            if self.yes:
                result.leftovers += take_back(call, name, standing)
        if not known:
            raise NotFound(
                f"no commit is of the conversation {quoted(conversation)}; "
                "`mnemolog log --by agent` gives each one's whole id"
            )
        store = call.dataset(names[0]).store
        result.seq = store.head().seq if store.exists() else 0
        return result


def own_datasets(call: Call, name: str | None) -> list[str]:
    """Returns the named dataset, or else the two in which a project's agents write."""
    return [*dict.fromkeys([call.dataset(name).name, *([] if name else [USER_DATASET])])]


def _standing(reading: Reading, commits: list[range]) -> list[range]:
    """Leaves out an undo of another of these commits, since the two cancel out."""
    ends = {seqs[-1] for seqs in commits}

    def cancels(seqs: range) -> bool:
        opening = reading.log.record(seqs[0]).event
        return isinstance(opening, events.CommitUndone) and opening.commit in ends

    return [seqs for seqs in commits if stands(reading.state, seqs[-1]) and not cancels(seqs)]


def take_back(call: Call, dataset: str, commits: Sequence[range]) -> list[Leftover]:
    """Undoes each commit, newest first. If somebody has built on one, say by naming its entity,
    what only that commit stated is forgotten instead."""
    leftovers, own = list[Leftover](), {seqs[-1] for seqs in commits}
    later = Footprints(keep=True)
    for done, seqs in enumerate(reversed(commits), 1):
        call.pins.heads.pop(dataset, None)  # or it would not see the undos before it
        try:
            Undo(seq=seqs[-1], dataset=dataset).run_among(call, later)
        except (Conflict, InvalidInput) as refusal:
            count = call.write(dataset, partial(_forget_own, seqs, own)).count
            cause = str(refusal).partition("; ")[0]
            leftovers.append(
                Leftover(dataset=dataset, commit=seqs[-1], cause=cause, forgotten=count)
            )
        call.workspace.progress(f"Undoing in {dataset}", done, len(commits))
    return leftovers


class _Counted(Result, kw_only=True):
    count: int


def _forget_own(seqs: range, own: set[int], draft: Draft) -> _Counted:
    log, end = draft.log, draft.seq
    assert log is not None

    def is_shared(id: Id) -> bool:
        later = (log.record(seq) for seq in draft.graph.changes(id) if seqs[-1] < seq <= end)
        return any(
            each.envelope.last not in own
            and stands(draft.state, each.envelope.last)
            and not isinstance(each.event, (*AUTOMATIC, events.EventReversed))
            for each in later
        )

    done = [log.record(seq).event for seq in seqs]
    entities = [event.id for event in done if isinstance(event, events.EntityCreated)]
    # A note comes before its facts, and would no longer be counted once they had hidden it.
    count = sum(_forget(draft, id) for id in (*statements(done), *entities) if not is_shared(id))
    return _Counted(seq=draft.seq, count=count)


def _forget(draft: Draft, id: Id) -> bool:
    graph = draft.graph
    if edge := graph.edge(id):
        forget_facts(draft, events.FactForgotten(id=edge.fact.id), [edge])
    elif graph.observation(id):
        draft.emit(events.ObservationForgotten(id=id))
    elif draft.sessions.entry(id):
        draft.emit(events.ContextRetired(id=id))
    elif graph.note(id) and not any(graph.edges_at(id)):
        draft.emit(events.NoteForgotten(id=id))
    elif (entity := graph.entity(id)) and entity.id == id and not _is_in_use(draft, id):
        draft.emit(events.EntityForgotten(id=id))
    else:
        return False
    return True


def _is_in_use(draft: Draft, entity: Id) -> bool:
    graph = draft.graph
    uses = graph.edges_at, graph.notes_about, graph.observations, graph.absorbed
    return any(any(use(entity)) for use in uses)
