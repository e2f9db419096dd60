"""The `review` operation lists what waits for a person. It takes nothing off the list."""

from collections.abc import Iterator

from msgspec import structs

from ...ledger import events
from ...ledger.clock import iso_of
from ...projections.fulltext.schema import analyzer
from ..graph.conversation_writes import events_of
from ..hints.common_words import commonness
from ..history.commit_summary import CommitSummary, commit_summary
from ..history.event_text import logged_row
from ..history.take_back import own_datasets
from ..runtime.call import Call, Reading
from ..runtime.operation import Limit, Read
from ..runtime.results import DatasetResult, Item
from .activity import is_under_way
from .captures import Capture, captures
from .marks import unreviewed
from .requests import statement_in
from .wording import Wording, wordings

SHARE_IN_CONVERSATION = 0.4
SHARE_ELSEWHERE = 0.75
"""A commit has stored a capture if it has this share of its words. Agents reword things."""

_STORING = (
    events.NoteWritten,
    events.NoteRevised,
    events.ObservationAdded,
    events.ContextAdded,
    events.FactStated,
)


class PendingCommit(CommitSummary, kw_only=True):
    texts: list[Wording]
    """What `review_edit` can change."""


class PendingCapture(Item, kw_only=True):
    id: str
    at: str
    host: str
    conversation: str | None
    text: str


class Pending(DatasetResult, kw_only=True):
    commits: list[PendingCommit]
    more: int
    """How many older commits wait beyond `limit`."""
    captures: list[PendingCapture]
    under_way: int = 0
    """So many more captures are of conversations that have not ended, and may yet store them."""


class Review(Read[Pending], frozen=True, kw_only=True):
    """What agents have written to the project's dataset and to `user` that no person has kept or
    undone, and what the user asked them to remember in vain. Oldest first."""

    tool = "review"
    over_mcp = False

    limit: Limit = 20
    dataset: str | None = None

    def run(self, call: Call) -> Pending:
        home = call.dataset(self.dataset).name
        result = Pending(dataset=home, seq=0, commits=[], more=0, captures=[])
        unmet = [*captures(call.workspace, home)]
        for name in own_datasets(call, self.dataset):
            with call.reading(name) as reading:
                waiting = [*unreviewed(call, reading)]
                result.more += len(waiting[: -self.limit])
                result.commits += (_pending(reading, seqs) for seqs in waiting[-self.limit :])
                result.seq = reading.seq if name == home else result.seq
                unmet = _not_stored(reading, unmet)
        result.commits.sort(key=lambda each: each.at)
        result.more += len(result.commits[: -self.limit])
        result.commits = result.commits[-self.limit :]
        space = call.workspace
        ended = [c for c in unmet if not (c.conversation and is_under_way(space, c.conversation))]
        result.under_way = len(unmet) - len(ended)
        result.captures = [
            PendingCapture(
                id=c.id, at=iso_of(c.at), host=c.host, conversation=c.conversation, text=c.text
            )
            for c in ended
        ]
        return result


def _pending(reading: Reading, seqs: range) -> PendingCommit:
    summary = structs.asdict(commit_summary(reading, seqs))
    return PendingCommit(**summary, texts=wordings(reading, seqs))


def _not_stored(reading: Reading, asked: list[Capture]) -> list[Capture]:
    if not (asked and reading.seq):
        return asked
    unmet = {each: _words(statement_in(each.text)) for each in asked}
    for seqs in reading.commits(reading.log.seq_at(min(each.at for each in asked) - 1)):
        if not unmet:
            break
        stored = _words(" ".join(_stored_texts(reading, seqs)))
        at, author = reading.log.envelope(seqs[-1]).recorded_at, reading.log.author(seqs[-1])
        for each, words in [*unmet.items()]:
            same = author.host == each.host and author.conversation in (None, each.conversation)
            share = SHARE_IN_CONVERSATION if same else SHARE_ELSEWHERE
            if at >= each.at and len(words & stored) >= max(1, share * len(words)):
                del unmet[each]
    return [*unmet]


def _stored_texts(reading: Reading, seqs: range) -> Iterator[str]:
    for seq, event in zip(seqs, events_of(reading, seqs), strict=True):
        if isinstance(event, _STORING):
            yield logged_row(reading, seq).text  # which has the names of a fact's ends
            yield from (
                getattr(event, name, None) or "" for name in ("text", "content", "description")
            )


def _words(text: str) -> set[str]:
    stems = set(analyzer().analyze(text))
    return {stem for stem in stems if commonness(stem) != "filler"} or stems
