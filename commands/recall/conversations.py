"""This module finds the passages of this project's past conversations that bear on a question."""

from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from msgspec import Struct

from ...ledger.events import Role
from ...ledger.log import Head
from ...projections.documents import Address
from ...projections.embedding.embedder import Embedding
from ...projections.embedding.models import NO_MODEL
from ...projections.indexes import ModelMismatch
from ..runtime.as_of import Clocks
from ..runtime.call import Call, Reading
from ..runtime.workspace import TRANSCRIPTS_DATASET, Dataset
from ..transcripts.messages import Messages
from ..transcripts.project_archive import project_conversations, sync_if_due, with_subagents
from ..transcripts.rows import Pointed, own_sessions, pointer_to, timestamp
from .query import Question

if TYPE_CHECKING:
    from ..search.vector_leg import VectorLeg

PASSAGE_CHARS_MAX = 300
REPEATS_MAX = 20
"""So many further messages are ranked, to take the place of those that say the same."""


class PassageRow(Pointed, kw_only=True):
    dataset: ClassVar[str] = TRANSCRIPTS_DATASET

    role: Role
    date: str | None
    text: str


class Passages(Struct):
    """This is what a recall found in the conversations. It is pinned without its rows."""

    addresses: list[Address] = []
    more: bool = False
    model: str = NO_MODEL
    pending: int = 0
    warnings: list[str] = []


def archive_clocks(call: Call, clocks: dict[str, Clocks]) -> Clocks | None:
    """Return the question's clocks for the archive, or `None` if it is not about this project."""
    # Another machine's request has settled on no project, and ssh has chosen this folder.
    if call.pins.project is None:
        return None
    if call.pins.default_dataset not in clocks and call.workspace.project_dataset not in clocks:
        return None
    name, at = next(iter(clocks.items()))
    return at.elsewhere(call.locate(call.dataset(name), at)[1]) if at.as_of else at


def passages(
    call: Call, question: Question, clocks: dict[str, Clocks], embedded: dict[str, Embedding]
) -> tuple[list[PassageRow], Passages]:
    """Only prompts and answers count. A tool's output is mostly a copy of a file or of memory."""
    pinned = call.pinned(Passages)
    found = pinned or Passages()
    if not (question.passages and (at := archive_clocks(call, clocks))):
        return [], found
    if not pinned:
        found.warnings += sync_if_due(call)
    dataset = call.dataset(TRANSCRIPTS_DATASET)
    head, point = call.locate(dataset, at)
    if not point.seq:
        return [], found
    from ...projections.fulltext.messages import Scope
    from ..transcripts.matching import MatchingMessages

    index = dataset.indexes.messages(head)
    by_meaning = question.mode != "lexical" and not pinned and dataset.wants_vectors()
    leg = _vector_leg(dataset, head, question.text, embedded, found) if by_meaning else None
    with call.reading(TRANSCRIPTS_DATASET) as reading:
        messages = Messages(reading)
        if not pinned and (within := earlier_conversations(call, reading)):
            scope = Scope(seqs=range(point.seq + 1), kinds=["text"], within=within)
            matches = MatchingMessages(index, messages, question.text, None)
            found.addresses = matches.related(scope, question.passages + REPEATS_MAX, leg)
            found.pending = leg.pending_in("message", within) if leg else 0
        return _rows(messages, question, found), call.pin(found)


def earlier_conversations(call: Call, reading: Reading) -> frozenset[str]:
    return project_conversations(call, reading) - with_subagents(reading, own_sessions(call))


def _vector_leg(
    dataset: Dataset, head: Head, query: str, embedded: dict[str, Embedding], found: Passages
) -> "VectorLeg | None":
    from ..search.vector_leg import VectorLeg

    with suppress(ModelMismatch):  # the archive serves all projects, whatever model each has
        leg = VectorLeg(dataset, head, query, embedded=embedded, hurried=True)
        found.model = leg.model
        return leg
    return None


def _rows(messages: Messages, question: Question, found: Passages) -> list[PassageRow]:
    from ..transcripts.matching import words_of
    from ..transcripts.snippets import passage

    words, rows = words_of(question.text), dict[str, PassageRow]()
    for address in found.addresses:
        if len(rows) == question.passages:
            found.more = True
            break
        message = messages.at(messages.spot_of(*address))
        if message.is_prose and message.text not in rows:
            rows[message.text] = PassageRow(
                pointer=pointer_to(message),
                role=message.role,
                date=(time := timestamp(message.at)) and time[:10],
                text=passage(message.text, words, question.phrase, PASSAGE_CHARS_MAX),
            )
    return [*rows.values()]
