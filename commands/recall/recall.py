"""This module declares `recall`, which puts one query to several datasets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct, structs

from ...ledger.errors import InvalidInput
from ...projections.documents import Kind
from ...projections.embedding.models import NO_MODEL
from ...projections.fulltext.tokens import quoted_phrase
from ..project.pointers import Pointer
from ..runtime.as_of import Clocks
from ..runtime.call import Call
from ..runtime.limits import HOPS_MAX, QUERY_CHARS_MAX
from ..runtime.operation import AsOf, Limit, Name, ValidAt, WideRead
from ..runtime.workspace import TRANSCRIPTS_DATASET, USER_DATASET
from ..search.fusion import RankedHit
from ..times.mentions import dates_in
from ..transcripts.error_lines import OUTPUT_CHARS_MAX
from .conversations import passages
from .fix import add_fixes
from .learned import learned_rows
from .modes import Mode, asks_about_other_times, route
from .nearest import NEAREST_MAX, is_little
from .query import Question, path_in, wanted_learned, wanted_passages, wanted_rows
from .render import Answer, Kept, Recalled
from .reply_size import fit

if TYPE_CHECKING:
    from ..search.hybrid_search import HybridSearch

DATASETS_MAX = 50
ROWS_DEFAULT = 10
_QUERY_ECHO_CHARS_MAX = 200

ErrorText = Annotated[str, Meta(max_length=OUTPUT_CHARS_MAX, description="An error seen before?")]


class Ranking(Struct):
    """A ranking holds what a recall found in each dataset, before any row is rendered."""

    mode: Mode
    hits: dict[str, list[RankedHit]] = {}
    nearest: dict[str, list[RankedHit]] = {}
    embedder: str = NO_MODEL
    pending: int = 0
    warnings: list[str] = []
    more: list[Kind] = []

    def note(self, search: "HybridSearch") -> None:
        self.pending += search.meaning.pending
        if self.embedder == NO_MODEL:
            self.embedder = search.meaning.model
        warnings = (*self.warnings, search.warning, *search.cuts)
        self.warnings = [*dict.fromkeys(filter(None, warnings))]


class Recall(WideRead[Recalled], frozen=True):
    """Search memory before you act or ask: facts, notes, docs, commits and past conversations, in
    this project and `user`. The wording picks the mode unless given."""

    tool = "recall"

    query: Annotated[str, Meta(max_length=QUERY_CHARS_MAX)] = ""
    mode: Mode | None = None
    limit: Annotated[Limit, Meta(description="Of each kind. Default: 10, in 3 KB")] | None = None
    datasets: Annotated[Sequence[str], Meta(max_length=DATASETS_MAX)] | None = None
    include_superseded: bool = False
    hops: Annotated[int, Meta(ge=0, le=HOPS_MAX)] = 1
    include_user: bool = True
    as_of: AsOf | None = None
    valid_at: ValidAt | None = None
    explain: Annotated[bool, Meta(description="Give each score by leg")] = False
    host: Name | None = None
    why: Annotated[Name, Meta(description="A PATH[:LINE]: its story")] | None = None
    fix: ErrorText | None = None

    def __post_init__(self) -> None:
        if not any(each and each.strip() for each in (self.query, self.why, self.fix)):
            raise InvalidInput("the query is blank; add query to say what to look for")
        if self.why and (self.query.strip() or self.mode or self.as_of):
            raise InvalidInput("`why` takes a path, and no query, mode or as_of; leave those out")
        if (self.why or self.fix or self.mode == "conversations") and self.host not in (
            None,
            "local",
        ):
            raise InvalidInput("recall reads only this machine's conversations; leave out host")

    @property
    def rows(self) -> int:
        return self.limit or ROWS_DEFAULT

    def asks_remotes(self, call: Call) -> bool:
        return self.host not in (None, "local")

    def blank(self, clocks: dict[str, Clocks]) -> Recalled:
        suggestion = route(self.query)
        return Recalled(
            seq=0,
            query=self.query[:_QUERY_ECHO_CHARS_MAX],
            mode=self.mode or suggestion.suggested,
            route=suggestion,
            datasets=list(clocks),
            embedder=NO_MODEL,
            pending=0,
            entities=[],
            facts=[],
            chunks=[],
            session_turns=[],
        )

    def run(self, call: Call) -> Recalled:
        clocks = self.clocks(call)
        result = self.blank(clocks)
        if self.why:
            self._tell_story(call, clocks, result, self.why)
        elif self.query.strip():
            self._search(call, clocks, result)
        else:
            name, at = next(iter(clocks.items()))
            result.seq = call.locate(call.dataset(name), at)[1].seq
        if self.fix:
            add_fixes(call, result, self.fix, clocks, self.rows)
        return result

    def _tell_story(
        self, call: Call, clocks: dict[str, Clocks], result: Recalled, typed: str
    ) -> None:
        from .why import add_story, story_of

        story, ranking = story_of(call, typed), call.pinned(Ranking) or Ranking("lexical")
        question = structs.replace(
            self._question(call, ranking.mode),
            text=story.place.path,
            places=[story.place, *map(Pointer, story.history.former_paths)],
            is_about_a_file=True,
        )
        answer = self._answer(call, clocks, ranking, question)
        result.query, result.mode, result.seq = story.place.path, ranking.mode, answer.seqs[0]
        answer.finish(result, _share_out(call.pin(ranking).hits, question), ranking.more)
        add_story(call, result, story, clocks, self.rows)

    def _search(self, call: Call, clocks: dict[str, Clocks], result: Recalled) -> None:
        ranking = call.pinned(Ranking) or Ranking(result.mode)
        answer = self._answer(call, clocks, ranking, self._question(call, ranking.mode))
        if ranking.mode == "session" and not any(ranking.hits.values()):
            ranking = Ranking("hybrid")
            answer = self._answer(call, clocks, ranking, self._question(call, ranking.mode))
        call.pin(ranking)
        result.seq, result.mode, result.warnings = answer.seqs[0], ranking.mode, ranking.warnings
        result.embedder, result.pending = ranking.embedder, ranking.pending
        temporal = ranking.mode == "temporal" and self._travels(ranking.mode)
        by_date = temporal and bool(self.mode or not answer.question.dates)
        kept = _share_out(ranking.hits, answer.question)
        if is_little([hit for hits in ranking.hits.values() for hit in hits]):
            result.nearest = answer.nearest(min(NEAREST_MAX, self.rows))
        answer.finish(result, kept, ranking.more, by_date=by_date)
        result.add_passages(*passages(call, answer.question, clocks, answer.embedded))
        result.add_learned(*learned_rows(call, answer.question, clocks, answer.embedded))
        if not (self.limit or self.mode or self.explain or self.asks_remotes(call)):
            fit(call, result)

    def clocks(self, call: Call) -> dict[str, Clocks]:
        """The datasets to search, in order, each with the question's clocks in its own terms."""
        given = self.datasets or [None, *([USER_DATASET] if self.include_user else [])]
        first, *others = dict.fromkeys(call.dataset(name).name for name in given)
        if TRANSCRIPTS_DATASET in (first, *others):
            raise InvalidInput(
                "transcripts is no dataset of memories; use the mode `conversations`, "
                "search_sessions, or `mnemolog transcripts search`"
            )
        clocks = call.clocks(self.as_of, self.valid_at)
        elsewhere = clocks
        if others and clocks.as_of:
            elsewhere = clocks.elsewhere(call.locate(call.dataset(first), clocks)[1])
        return {first: clocks} | dict.fromkeys(others, elsewhere)

    def _question(self, call: Call, mode: Mode) -> Question:
        phrase = quoted_phrase(self.query) if mode == "lexical" else None
        return Question(
            text=self.query,
            mode=mode,
            wanted=wanted_rows(mode, self.rows, routed=self.mode is None),
            phrase=phrase,
            dates=None if self.valid_at or phrase else dates_in(self.query, call.now),
            every_term=self.include_superseded or (self._travels(mode) and not self.valid_at),
            hops=self.hops,
            places=[*filter(None, [path_in(self.query)])],
            observations_max=self.rows,
            passages=wanted_passages(self.mode, self.rows),
            learned=wanted_learned(self.mode, self.rows),
        )

    def _travels(self, mode: Mode) -> bool:
        return mode == "temporal" if self.mode else asks_about_other_times(self.query, mode)

    def _answer(
        self, call: Call, clocks: dict[str, Clocks], ranking: Ranking, question: Question
    ) -> Answer:
        """Rank each dataset that `ranking` lacks, and render its rows in the same reading, which
        has them cached."""
        # These bring in Tantivy, which a write has no use for.
        from ..search.hybrid_search import HybridSearch
        from .ranking import Ranker

        answer = Answer(question, explain=self.explain)
        for name, at in clocks.items():
            search = None
            if name not in ranking.hits:
                ranking.hits[name], dataset = [], call.dataset(name)
                if (head := call.locate(dataset, at)[0]).seq:
                    search = HybridSearch(
                        dataset,
                        head,
                        question.text,
                        phrase=question.phrase,
                        by_meaning=question.mode != "lexical",
                        embedded=answer.embedded,
                    )
                elif self.datasets and name != USER_DATASET:
                    ranking.warnings.append(f"dataset {name} does not exist")
            with call.reading(name, at) as reading:
                if search and reading.seq:
                    ranker = Ranker(reading, search, question)
                    ranking.hits[name] = ranker.rank()
                    ranking.more += ranker.more
                    if is_little(ranking.hits[name]) and question.mode != "conversations":
                        ranking.nearest[name] = ranker.nearest()
                if search:
                    ranking.note(search)
                answer.add(reading, ranking.hits[name], ranking.nearest.get(name, []))
        return answer


def _share_out(hits: dict[str, list[RankedHit]], question: Question) -> set[Kept]:
    """The best of all datasets. `user` keeps a quarter of the rows if it can fill them."""
    kept: set[Kept] = set()
    for kind, wanted in question.wanted.items():
        rivals = [(name, hit) for name in hits for hit in hits[name] if hit.kind == kind]
        rivals.sort(key=lambda rival: -rival[1].score)
        reserved = [r for r in rivals if r[0] == USER_DATASET][: max(wanted // 4, wanted > 1)]
        for name, hit in [*reserved, *(r for r in rivals if r not in reserved)][:wanted]:
            kept.add((name, hit.kind, hit.address))
    return kept
