"""These operations settle the items of a review. An agent is refused each of them."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ...ledger.errors import InvalidInput, NotFound, quoted
from ..graph.remember import Remember
from ..history.commit_summary import commit_summary
from ..history.take_back import TakenBack, own_datasets, take_back
from ..runtime.as_of import commit_end
from ..runtime.call import Call, Reading
from ..runtime.draft import Draft
from ..runtime.operation import Name, Operation
from ..runtime.results import DatasetResult, excerpt
from ..sessions.context import SessionSetContext
from .captures import Capture, captures, discard
from .marks import mark_reviewed
from .requests import is_rule, statement_in
from .wording import reword, wordings

RULES_SESSION = "review"

Seq = Annotated[int, Meta(ge=1)]


class Settled(DatasetResult, kw_only=True):
    count: int
    """How many items it took off the list."""


class ReviewKeep(Operation[Settled], frozen=True, kw_only=True):
    """Take the commits that hold these events off the review list, or `all` of them."""

    tool = "review_keep"
    over_mcp = False

    seqs: Sequence[Seq] = ()
    all: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Settled:
        _require_person(call)
        if bool(self.seqs) == self.all:
            raise InvalidInput("name the commits to keep, as in @42, or keep all")
        with call.reading(self.dataset) as reading:
            ends = {_commit(reading, seq)[-1] for seq in self.seqs}
        names = own_datasets(call, self.dataset) if self.all else [reading.dataset]
        count = sum(mark_reviewed(call, name, ends or None) for name in names)
        return Settled(dataset=reading.dataset, seq=reading.seq, count=count)


class ReviewEdit(Operation[Settled], frozen=True, kw_only=True):
    """Reword a note, rule, lesson, observation or description of a commit, and keep the commit.
    If it has several texts, `id` names one."""

    tool = "review_edit"
    over_mcp = False

    seq: Seq
    text: str
    id: Name | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Settled:
        _require_person(call)
        text = _given(self.text)
        with call.reading(self.dataset) as reading:
            seqs = _commit(reading, self.seq)
            every = wordings(reading, seqs)
        if not every:
            raise InvalidInput(
                f"@{seqs[-1]} has no text to edit; undo it, and remember what is right"
            )
        if len(chosen := [each for each in every if self.id in (None, each.id)]) != 1:
            listed = ", ".join(f"{each.id} ({excerpt(each.text, 30)})" for each in every)
            raise InvalidInput(f"say which text to edit; give one of these as its id: {listed}")

        def decide(draft: Draft) -> Settled:
            reword(draft, chosen[0].id, text)
            return Settled(dataset=draft.dataset, seq=draft.seq, count=1)

        result = call.write(self.dataset, decide)
        mark_reviewed(call, result.dataset, [seqs[-1]])
        return result


class ReviewUndo(Operation[TakenBack], frozen=True, kw_only=True):
    """Undo the commit that holds event `seq`. If a later one builds on it, forget what only it
    stated instead."""

    tool = "review_undo"
    over_mcp = False
    destructive = True

    seq: Seq
    dataset: str | None = None

    def run(self, call: Call) -> TakenBack:
        _require_person(call)
        with call.reading(self.dataset) as reading:
            seqs = _commit(reading, self.seq)
            summary = commit_summary(reading, seqs)
        leftovers = take_back(call, reading.dataset, [seqs])
        if any(each.forgotten for each in leftovers):
            mark_reviewed(call, reading.dataset, [seqs[-1]])
        seq = call.dataset(reading.dataset).store.head().seq
        return TakenBack(seq=seq, undone=True, commits=[summary], leftovers=leftovers)


class ReviewStore(Operation[Settled], frozen=True, kw_only=True):
    """Store a capture, or `text` in its place: as a rule if it says always or never, and otherwise
    as a note."""

    tool = "review_store"
    over_mcp = False

    capture: Name
    text: str | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Settled:
        _require_person(call)
        found = _capture(call, self.capture, self.dataset)
        text = _given(statement_in(found.text) if self.text is None else self.text)
        write = (
            SessionSetContext(session_id=RULES_SESSION, section="rules", content=text)
            if is_rule(found.text) or is_rule(text)
            else Remember(source_text=text)
        )
        stored = call.write(self.dataset, write.decide)
        discard(call.workspace, found)
        return Settled(dataset=stored.dataset, seq=stored.seq, count=1, warnings=stored.warnings)


class ReviewDrop(Operation[Settled], frozen=True, kw_only=True):
    """Delete a capture without storing it."""

    tool = "review_drop"
    over_mcp = False
    destructive = True

    capture: Name
    dataset: str | None = None

    def run(self, call: Call) -> Settled:
        _require_person(call)
        discard(call.workspace, _capture(call, self.capture, self.dataset))
        with call.reading(self.dataset) as reading:
            return Settled(dataset=reading.dataset, seq=reading.seq, count=1)


def _require_person(call: Call) -> None:
    if call.caller.by == "agent":
        raise InvalidInput(
            "a review is a person's to settle, and this is an agent's shell; ask the user to run "
            "`mnemolog review` in a terminal of their own"
        )


def _commit(reading: Reading, seq: int) -> range:
    last = commit_end(reading.log if reading.seq else None, reading.seq, seq)
    return reading.log.commit_holding(last)


def _capture(call: Call, id: str, dataset: str | None) -> Capture:
    """It is looked for in the project too, so that it can be stored in `user`."""
    projects = {call.dataset(dataset).name, call.dataset().name}
    for found in (each for project in projects for each in captures(call.workspace, project)):
        if found.id == id:
            return found
    raise NotFound(f"there is no capture {quoted(id)}; `mnemolog review` lists them")


def _given(text: str) -> str:
    if not text.strip():
        raise InvalidInput("the text is blank; give it")
    return text.strip()
