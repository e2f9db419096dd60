"""`overview` says in a few counts how a project's memory stands."""

from collections.abc import Iterable
from itertools import islice

from ...projections.documents import RULE_SECTIONS
from ..learning.store import LearnedStore
from ..learning.switch import is_declined
from ..review.pending import Review
from ..runtime.call import Call
from ..runtime.operation import Read
from ..runtime.results import DatasetResult
from ..sessions.rows import lessons
from ..upkeep.contradictions import open_contradictions

COUNTED_MAX = 10_000


class Summary(DatasetResult, kw_only=True):
    folder: str
    counts: dict[str, int]
    """Each kind of memory is counted up to 10,000."""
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
            graph, taught = reading.graph, _count(lessons(reading.state, dataset.name))
            observations = (
                seen for each in graph.entities() for seen in graph.observations(each.id)
            )
            counts = {
                "fact": _count(filter(reading.holds, graph.edges())),
                "note": min(
                    COUNTED_MAX, _count(graph.notes(), taught) - taught
                ),  # a lesson has one
                "observation": _count(observations),
                "rule": _count(reading.sessions.entries_in(RULE_SECTIONS)),
                "lesson": taught,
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


def _count(items: Iterable[object], more: int = 0) -> int:
    return sum(1 for _ in islice(items, COUNTED_MAX + more))
