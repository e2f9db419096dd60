"""`overview` says in a few counts how a project's memory stands."""

from collections.abc import Iterable
from itertools import islice

from ..learning.store import LearnedStore
from ..learning.switch import is_declined
from ..review.memories import KINDS, MemoryKind, memories_of
from ..review.pending import Review
from ..runtime.call import Call
from ..runtime.operation import Read
from ..runtime.results import DatasetResult
from ..upkeep.contradictions import open_contradictions

COUNTED_MAX = 2_000


class Summary(DatasetResult, kw_only=True):
    folder: str
    counts: dict[MemoryKind, int]
    """Each kind of memory is counted up to 2,000."""
    documents: int | None
    commits: int | None
    """These two are null unless the repository has been learned."""
    learning_declined: bool
    to_review: int
    contradictions: int


class Overview(Read[Summary], frozen=True, kw_only=True):
    """How much is remembered and learned, and what waits for a person."""

    tool = "overview"
    over_mcp = False

    dataset: str | None = None

    def run(self, call: Call) -> Summary:
        dataset, waiting = (
            call.dataset(self.dataset),
            Review(limit=1, dataset=self.dataset).run(call),
        )
        learned = LearnedStore.of_project(call.workspace, dataset.name)
        manifest = (index := learned and learned.current()) and index.manifest
        with call.reading(dataset.name) as reading:
            counts: dict[MemoryKind, int] = {
                kind: _count(memories_of(reading, kind)) for kind in KINDS
            }
            return Summary(
                dataset=dataset.name,
                seq=reading.seq,
                folder=str(call.workspace.working_tree),
                counts=counts,
                documents=len(manifest.documents) if manifest else None,
                commits=manifest.commits if manifest else None,
                learning_declined=is_declined(dataset),
                to_review=len(waiting.commits) + waiting.more + len(waiting.captures),
                contradictions=_count(open_contradictions(reading)),
            )


def _count(items: Iterable[object]) -> int:
    return sum(1 for _ in islice(items, COUNTED_MAX))
