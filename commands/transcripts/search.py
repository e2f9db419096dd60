"""`search_sessions`: "didn't we fix this before?", put to every agent's past conversations."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, get_args

import msgspec
from msgspec import Meta, Struct, structs

from ...ledger.errors import InvalidInput, ModelUnavailable
from ...ledger.events import Agent, MessageKind, Role
from ...projections.documents import Address
from ...projections.transcripts import Spot, Transcripts
from ..call import Call, Reading
from ..clocks import Clocks
from ..limits import QUERY_CHARS_MAX
from ..operation import Name, WideRead
from ..results import DatasetResult
from ..rows import MERGED
from ..times import parse_time
from ..workspace import TRANSCRIPTS_DATASET
from . import ranking
from .exclusions import AGENTS
from .messages import Messages
from .rows import (
    LOCAL,
    REMOTES_FILE,
    Pointed,
    account_of,
    choices,
    is_archived,
    pointer_to,
    timestamp,
)
from .sync import CATCH_UP_SECONDS, Coverage, Sync
from .working_folders import anchored, selecting

if TYPE_CHECKING:
    from ...projections.fulltext.messages import MessageSearch, Scope

HITS_MAX = 100
FILE_CALLS_READ_MAX = 5_000

KINDS: tuple[MessageKind, ...] = get_args(MessageKind)
_OWN_SESSION = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CODEX_SESSION_ID")

Sources = Annotated[Name, Meta(description="Comma-separated: " + ",".join(AGENTS))]


class Hit(Pointed, kw_only=True):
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


class Hits(DatasetResult, kw_only=True):
    hits: list[Hit]
    coverage: list[Coverage]
    warnings: list[str]  # pyright: ignore[reportGeneralTypeIssues]
    excluded_sessions: list[str]

    unpaged = ("coverage",)


class _Found(Struct):
    spots: list[tuple[Spot, float]]
    excluded: list[str]
    warnings: list[str]


class SearchSessions(WideRead[Hits], frozen=True):
    """Search the past conversations of all coding agents here and on remotes, deleted ones too.
    A hit's pointer opens in get_context, and serves as evidence."""

    tool = "search_sessions"

    query: Annotated[str, Meta(max_length=QUERY_CHARS_MAX)] = ""
    source: Sources | None = None
    kinds: Annotated[Name, Meta(description="Comma-separated: " + ",".join(KINDS))] | None = None
    cwd: Annotated[str, Meta(description="A part of the working folder")] | None = None
    since: Name | None = None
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

    def run(self, call: Call) -> Hits:
        if not (self.query.strip() or self.file):
            raise InvalidInput("the query is blank; say what to look for, or name a file")
        if self._stays_here(call):
            return self.here(call)
        from ..remotes.transcripts import search

        choices(self.source, AGENTS, "source")  # a mistake is refused here, and not by each machine
        choices(self.kinds, KINDS, "kinds")
        cwd = anchored(self.cwd, call.workspace.project_dir)
        return search(structs.replace(self, cwd=cwd), call)

    def _stays_here(self, call: Call) -> bool:
        if call.pins.ranking:
            return not call.pins.ranking.startswith(MERGED)
        if self.host in (None, "all"):
            return not (call.workspace.data_dir / REMOTES_FILE).exists()
        return self.host == LOCAL

    def excluded(self, call: Call) -> list[str]:
        own = [*call.sessions, *map(os.environ.get, _OWN_SESSION)]
        ids = (*self.exclude_session_ids, *([] if self.include_current_session else own))
        return [each for each in dict.fromkeys(ids) if each]

    def here(self, call: Call) -> Hits:
        agents, kinds = choices(self.source, AGENTS, "source"), choices(self.kinds, KINDS, "kinds")
        since = parse_time(self.since, "since", call.now).period.start if self.since else None
        sync = Sync(call, agents, CATCH_UP_SECONDS)
        sync.run() if self.sync and call.pins.ranking is None else sync.skip()
        coverage = sync.coverage()
        if call.pins.ranking is None:
            found = self._find(call, agents, kinds or [k for k in KINDS if k != "reasoning"], since)
            call.pins.ranking = msgspec.msgpack.encode(found)
        else:
            found = msgspec.msgpack.decode(call.pins.ranking, type=_Found)
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            return Hits(
                dataset=reading.dataset,
                seq=reading.seq,
                hits=self._hits(reading, found.spots),
                coverage=[coverage],
                warnings=sync.alarms(coverage) + found.warnings,
                excluded_sessions=found.excluded,
            )

    def _find(
        self, call: Call, agents: list[Agent], kinds: list[MessageKind], since: int | None
    ) -> _Found:
        from ...projections.fulltext.messages import Scope
        from ...projections.fulltext.search import stems

        found = _Found([], self.excluded(call), [])
        dataset, limit = call.dataset(TRANSCRIPTS_DATASET), min(self.limit, HITS_MAX)
        head, words = call.locate(dataset, Clocks())[0], stems(self.query)
        if not head.seq or (self.query.strip() and not words):
            return found
        index = dataset.indexes.messages(head)
        near = self._near(call, found.warnings) if self.semantic and words else {}
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            messages = Messages(reading)
            left_out = [row.id for id in found.excluded for row in messages.transcripts.named(id)]
            scope = Scope(
                seqs=reading.state.seqs,
                kinds=kinds,
                agents=agents,
                within=self._in_folder(call, messages.transcripts),
                without=[*messages.transcripts.forgotten(), *left_out],
                since=since,
                injected=self.include_injected,
            )
            if self.file:
                calls = self._calls_on_file(call, index, messages, scope)
                scope = structs.replace(scope, within=calls.keys())
                found.spots = [(spot, 0.0) for spot in calls.values()][:limit]
            if words:
                cosines = ranking.in_scope(messages, near, scope, limit)
                found.spots = ranking.rank(index, words, scope, limit, cosines)
        return found

    def _in_folder(self, call: Call, transcripts: Transcripts) -> set[str] | None:
        if not self.cwd:
            return None
        in_folder = selecting(self.cwd, call.workspace.project_dir)
        return {row.id for row in transcripts.all() if in_folder(row.cwd)}

    def _calls_on_file(
        self, call: Call, index: "MessageSearch", messages: Messages, scope: "Scope"
    ) -> dict[str, Spot]:
        """Each conversation's latest tool call on the file, the latest first."""
        given = os.path.normpath(os.path.expanduser(self.file or ""))  # noqa: PTH111
        whole = os.path.normpath(call.workspace.project_dir / given)
        on_file = structs.replace(scope, kinds=["tool_call"], files={given, whole})
        owners: dict[int, str] = {}
        calls: dict[str, Spot] = {}
        for spot in index.search([], on_file, FILE_CALLS_READ_MAX, every=True):
            if spot.seq not in owners:
                owners[spot.seq] = messages.at(spot).transcript
                calls.setdefault(owners[spot.seq], spot)
        return calls

    def _near(self, call: Call, warnings: list[str]) -> dict[Address, float]:
        dataset = call.dataset(TRANSCRIPTS_DATASET)
        head = call.locate(dataset, Clocks())[0]
        try:
            if (index := dataset.indexes.vectors()) is None:
                raise ModelUnavailable("MNEMOLOG_MODEL is none")
            search, query = index.search(head), index.embedder.embed_query(self.query)
        except ModelUnavailable as error:
            warnings.append(f"searched by words only: {error}")
            return {}
        if search.pending:
            warnings.append(
                f"{search.pending:,} messages are not embedded yet; run "
                "`mnemolog transcripts sync --semantic`"
            )
        shelf, seqs = search.shelves["message"], range(head.seq + 1)
        return shelf.nearest(query.vector, seqs, ranking.NEAREST_MESSAGES) if query.legible else {}

    def _hits(self, reading: Reading, spots: list[tuple[Spot, float]]) -> list[Hit]:
        from ...projections.fulltext.search import stems
        from .snippets import snippet

        messages, words, hits = Messages(reading), stems(self.query), list[Hit]()
        node = reading.log.envelope(1).machine if spots else ""
        for spot, score in (each for each in spots if each[0].seq <= reading.seq):
            message = messages.at(spot)
            if transcript := messages.transcripts.get(message.transcript):
                hits.append(
                    Hit(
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
                        snippet=snippet(message.text, words),
                        rank=round(-score, 4),
                        account=account_of(transcript),
                        archived=is_archived(transcript),
                        host=LOCAL,
                        node=node,
                    )
                )
        return hits
