"""`search_sessions` asks every agent's past conversations "didn't we fix this before?"."""

import os
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, ClassVar, get_args

from msgspec import Meta, Struct, structs

from ...ledger.errors import InvalidInput
from ...ledger.events import Agent, Id, MessageKind, Role
from ...ledger.log import Head
from ...projections.embedding.models import NO_MODEL
from ...projections.fulltext.tokens import quoted_phrase
from ...projections.transcripts import Spot
from ..runtime.as_of import Clocks
from ..runtime.call import Call, Reading
from ..runtime.limits import QUERY_CHARS_MAX
from ..runtime.operation import Name, WideRead
from ..runtime.workspace import TRANSCRIPTS_DATASET, Dataset
from ..search.weights import ALL_WORDS
from ..times import parse_time
from .messages import Messages
from .omissions import ELSEWHERE, FILTERS, LIMIT, Partial
from .readers.catalog import AGENTS
from .rows import (
    LOCAL,
    Pointed,
    account_of,
    choices,
    is_archived,
    own_sessions,
    pointer_to,
    timestamp,
)
from .scope import AllProjects, logs_selected, selected, settle_project
from .sync import CATCH_UP_SECONDS, Coverage, Sync

if TYPE_CHECKING:
    from ...projections.fulltext.messages import Scope
    from .matching import MatchingMessages, Nearest

HITS_MAX = 100

KINDS: tuple[MessageKind, ...] = get_args(MessageKind)

Sources = Annotated[Name, Meta(description="Comma-separated: " + ",".join(AGENTS))]


class MessageHit(Pointed, kw_only=True):
    path: str
    lineno: int
    source: Agent
    session_id: str
    cwd: str | None
    ts: str | None
    role: Role
    kind: MessageKind
    envelope: int
    snippet: str
    rank: float
    """Lower is better. Below -1, the message has every word."""
    account: str
    archived: bool
    host: str
    node: str
    route: list[str] | None = None
    """The remotes through which another machine's hit came."""


class MessageHits(Partial, kw_only=True):
    hits: list[MessageHit]
    coverage: list[Coverage]
    warnings: list[str]  # pyright: ignore[reportGeneralTypeIssues]
    excluded_sessions: list[str]

    unpaged = ("coverage",)


class _RankedMessages(Struct):
    spots: list[tuple[Spot, float]]
    excluded: list[str]
    warnings: list[str]
    left_out: dict[str, int] = {}


def time_bounds(since: str | None, until: str | None, now: int) -> tuple[int | None, int | None]:
    """Returns the first instant of `since`, and the last of `until`."""
    return (
        parse_time(since, "since", now).period.start if since else None,
        parse_time(until, "until", now).period.end - 1 if until else None,
    )


class SearchSessions(WideRead[MessageHits], frozen=True):
    """Search all agents' past conversations in this project, here and on remotes, deleted ones too.
    A hit's pointer opens in get_context, and serves as evidence."""

    tool = "search_sessions"
    hits_max: ClassVar[int] = HITS_MAX

    query: Annotated[str, Meta(max_length=QUERY_CHARS_MAX)] = ""
    source: Sources | None = None
    kinds: Annotated[Name, Meta(description="Comma-separated: " + ",".join(KINDS))] | None = None
    cwd: Annotated[str, Meta(description="A part of any project's folder")] | None = None
    all_projects: AllProjects = False
    since: Name | None = None
    until: Name | None = None
    host: Name | None = None
    limit: Annotated[int, Meta(ge=1)] = 20
    include_injected: bool = False
    exclude_session_ids: Sequence[Name] = ()
    include_current_session: bool = False
    file: Annotated[str, Meta(description="Only conversations that read or edited it")] | None = (
        None
    )
    semantic: bool = False
    sync: bool = True

    def __post_init__(self) -> None:
        if not (self.query.strip() or self.file):
            raise InvalidInput("the query is blank; say what to look for, or name a file")
        choices(self.source, AGENTS, "source")  # a mistake is refused here, and not by each remote
        choices(self.kinds, KINDS, "kinds")

    def asks_remotes(self, call: Call) -> bool:
        if self.host not in (None, "all"):
            return self.host != LOCAL
        if call.pins.has_remotes is None:
            call.pins.has_remotes = call.workspace.settings.remotes.exists()
        return call.pins.has_remotes

    def excluded(self, call: Call) -> list[str]:
        own = [] if self.include_current_session else own_sessions(call)
        ids = (*self.exclude_session_ids, *own)
        return [each for each in dict.fromkeys(ids) if each]

    @property
    def keeps_to_project(self) -> bool:
        return not (self.all_projects or self.cwd)

    def run(self, call: Call) -> MessageHits:
        agents, kinds = choices(self.source, AGENTS, "source"), choices(self.kinds, KINDS, "kinds")
        since, until = time_bounds(self.since, self.until, call.now)
        if agents and self.keeps_to_project:
            settle_project(call, sync=self.sync)
        sync, found = Sync(call, agents, CATCH_UP_SECONDS), call.pinned(_RankedMessages)
        sync.run() if self.sync and not found else sync.skip()
        kinds = kinds or [kind for kind in KINDS if kind != "reasoning"]
        found = found or call.pin(self._find(call, agents, kinds, since, until))
        coverage = sync.coverage(logs_selected(call, self.cwd, all_projects=self.all_projects))
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            result = MessageHits(
                dataset=reading.dataset,
                seq=reading.seq,
                hits=self._hits(reading, found.spots),
                coverage=[coverage],
                warnings=sync.alarms(coverage) + found.warnings,
                excluded_sessions=found.excluded,
            )
        return self.noted(result, found.left_out)

    def noted(self, result: MessageHits, left_out: dict[str, int]) -> MessageHits:
        rough = self.semantic or quoted_phrase(self.query) is not None
        result.leave_out(left_out, "match", at_least=rough)
        if LIMIT in result.left_out and self.limit >= self.hits_max:
            result.notes.append(
                f"A search gives {self.hits_max} hits at most; add a word or a filter."
            )
        return result

    def _find(
        self,
        call: Call,
        agents: list[Agent],
        kinds: list[MessageKind],
        since: int | None,
        until: int | None,
    ) -> _RankedMessages:
        from ...projections.fulltext.messages import Scope
        from .matching import MatchingMessages, words_of

        found = _RankedMessages([], self.excluded(call), [])
        dataset, limit = call.dataset(TRANSCRIPTS_DATASET), min(self.limit, self.hits_max)
        head, words = call.locate(dataset, Clocks())[0], words_of(self.query)
        if not head.seq or (self.query.strip() and not words):
            return found
        index = dataset.indexes.messages(head)
        by_meaning = self.semantic and words and not quoted_phrase(self.query)
        nearest = self._nearest(dataset, head, found.warnings) if by_meaning else None
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            messages = Messages(reading)
            transcripts = messages.transcripts
            forgotten = transcripts.forgotten()
            left_out = [row.id for id in found.excluded for row in transcripts.named(id)]
            scope = Scope(
                seqs=reading.state.seqs,
                kinds=kinds,
                agents=agents,
                within=selected(call, transcripts, self.cwd, all_projects=self.all_projects),
                without=[*forgotten, *left_out],
                since=since,
                until=until,
                files=self._files(call),
                injected=self.include_injected,
            )
            matches = MatchingMessages(index, messages, self.query, nearest)
            found.spots = matches.best(scope, limit)
            found.warnings += matches.warnings()
            found.left_out = dict(self._left_out(matches, scope, found.spots, forgotten))
        return found

    def _files(self, call: Call) -> set[str]:
        if not self.file:
            return set()
        given = os.path.normpath(os.path.expanduser(self.file))  # noqa: PTH111
        return {given, os.path.normpath(call.workspace.project_dir / given)}

    def _left_out(
        self,
        matches: "MatchingMessages",
        scope: "Scope",
        spots: list[tuple[Spot, float]],
        forgotten: list[Id],
    ) -> Iterator[tuple[str, int]]:
        if scope.within is not None and not self.cwd:
            others = structs.replace(scope, within=None, without=[*scope.without, *scope.within])
            yield ELSEWHERE, matches.count(others, loosely=not spots or spots[0][1] < ALL_WORDS)
        if len(spots) == min(self.limit, self.hits_max):
            yield LIMIT, matches.beyond(scope, len(spots))
        if spots:
            return
        lifts: dict[str, dict[str, object]] = {
            "since": {"since": None},
            "until": {"until": None},
            "source": {"agents": []},
            "kinds": {"kinds": [*KINDS]},
            "cwd": {"within": None} if self.cwd else {},
            "file": {"files": set[str]()} if self.query.strip() else {},
            "injected": {"injected": True},
            "sessions": {"without": forgotten},
        }
        lifted = {name: structs.replace(scope, **lift) for name, lift in lifts.items()}
        counts = {n: matches.count(s, loosely=True) for n, s in lifted.items() if s != scope}
        if not any(counts.values()):
            every = structs.replace(scope, **{k: v for e in lifts.values() for k, v in e.items()})
            counts = {FILTERS: matches.count(every, loosely=True)}
        yield from counts.items()

    def _nearest(self, dataset: Dataset, head: Head, warnings: list[str]) -> "Nearest":
        from ..search.vector_leg import VectorLeg

        leg = VectorLeg(dataset, head, self.query)
        if leg.model == NO_MODEL:
            warnings.append(f"searched by words only: {leg.failure or 'MNEMOLOG_MODEL is none'}")
        if leg.pending:
            warnings.append(
                f"{leg.pending:,} messages are not embedded yet; run "
                "`mnemolog transcripts sync --semantic`"
            )
        return cache(partial(leg.nearest, "message", range(head.seq + 1)))

    def _hits(self, reading: Reading, spots: list[tuple[Spot, float]]) -> list[MessageHit]:
        from .matching import words_of
        from .snippets import snippet

        messages, words, hits = Messages(reading), words_of(self.query), list[MessageHit]()
        node = reading.log.envelope(1).machine if spots else ""
        for spot, score in (each for each in spots if each[0].seq <= reading.seq):
            message = messages.at(spot)
            if transcript := messages.transcripts.get(message.transcript):
                hits.append(
                    MessageHit(
                        pointer=pointer_to(message),
                        path=transcript.path,
                        lineno=message.line,
                        source=transcript.agent,
                        session_id=transcript.session,
                        cwd=transcript.cwd,
                        ts=timestamp(message.at),
                        role=message.role,
                        kind=message.kind,
                        envelope=int(message.injected),
                        snippet=snippet(messages.searched(spot), words, quoted_phrase(self.query)),
                        rank=round(-score, 4),
                        account=account_of(transcript),
                        archived=is_archived(transcript),
                        host=LOCAL,
                        node=node,
                    )
                )
        return hits
