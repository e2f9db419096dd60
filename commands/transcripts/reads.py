"""These reads give a conversation around a hit, whole or by the page, and list the recent ones."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import islice, takewhile
from typing import Annotated, Self

from msgspec import Meta

from ...ledger.errors import InvalidInput, NotFound, quoted
from ...ledger.events import Agent
from ...projections.transcripts import StoredMessage, Transcript, Transcripts
from ..runtime.call import Call
from ..runtime.limits import RESULTS_MAX
from ..runtime.operation import Limit, Name, WideRead
from ..runtime.results import Absent, Item, excerpt
from ..runtime.workspace import TRANSCRIPTS_DATASET
from .digest import Digest, digest_of
from .messages import Messages
from .omissions import ELSEWHERE, FILTERS, LIMIT, Partial
from .readers.catalog import AGENTS
from .rows import (
    LOCAL,
    POINTER,
    SCHEME,
    MessageRow,
    Pointed,
    account_of,
    choices,
    is_archived,
    machine_in,
    message_row,
    require_transcript,
    timestamp,
    transcripts_named,
)
from .scope import AllProjects, selected, settle_project
from .search import Sources, time_bounds
from .sync import CATCH_UP_SECONDS, Sync

PAGE_MESSAGES_MAX = 500
PAGE_MESSAGES_DEFAULT = 100
SESSION_MESSAGE_CHARS_MAX = 16_000
"""So that one huge tool output still fits a default budget."""

Count = Annotated[int, Meta(ge=0, le=RESULTS_MAX)]
Where = Annotated[str, Meta(description="A hit's path or pointer")]


class ConversationPart(Partial, kw_only=True):
    path: str
    source: Agent
    session_id: str
    messages: list[MessageRow]
    host: str | None = None
    """With `route`, if it was read on another machine."""
    route: list[str] | None = None

    def rows(self) -> dict[int, MessageRow]:
        """By index, less the gaps that a continued read of another machine may have."""
        items: Sequence[Item] = self.messages
        return {n: self.messages[n] for n, row in enumerate(items) if not isinstance(row, Absent)}


def _opened(
    operation: "GetContext | GetSession", call: Call, transcripts: Transcripts
) -> tuple[Transcript, int | None]:
    """A pointer opens in any project: it cannot be guessed, so whoever has one was given it."""
    name = machine_in(operation.path)[0]
    transcript, place = require_transcript(transcripts, name)
    if operation.all_projects or name.startswith(SCHEME):
        return transcript, place
    ours = selected(call, transcripts, all_projects=False)
    for each in transcripts_named(transcripts, name)[0]:
        if not each.forgotten and (ours is None or each.id in ours):
            return each, place
    raise NotFound(
        f"the transcript {quoted(name, 200)} is another project's; give a hit's pointer, or add "
        "--all-projects (all_projects)"
    )


class GetContext(WideRead[ConversationPart], frozen=True):
    """The messages around a search hit or a transcript:// pointer."""

    tool = "get_context"

    path: Where
    line: int | None = None
    host: Name | None = None
    before: Count = 4
    after: Count = 8
    raw: Annotated[bool, Meta(description="full, with injected text")] = False
    full: bool = False
    max_chars: Annotated[int, Meta(ge=0)] = 2_000
    all_projects: bool = False

    def asks_remotes(self, call: Call) -> bool:
        return self.host not in (None, LOCAL, "all") or bool(machine_in(self.path)[1])

    def run(self, call: Call) -> ConversationPart:
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            messages = Messages(reading)
            transcript, place = _opened(self, call, messages.transcripts)
            hits = self._hits(messages, transcript, place)
            before = _shown(messages.walk(transcript, hits[0].place - 1, -1), self.raw)
            after = _shown(messages.walk(transcript, hits[-1].place + 1), self.raw)
            chars = 0 if self.full or self.raw else self.max_chars
            found = [*[*islice(before, self.before)][::-1], *hits, *islice(after, self.after)]
            rows: list[MessageRow] = []
            for message in found:
                rows.append(message_row(message, chars))
                rows[-1].hit = message in hits
            result = ConversationPart(
                dataset=reading.dataset,
                seq=reading.seq,
                path=transcript.path,
                source=transcript.agent,
                session_id=transcript.session,
                messages=rows,
            )
        result.leave_out(_unshown(transcript, found), "message")
        return result

    def asked_for(self, result: ConversationPart) -> list[int]:
        return [n for n, row in result.rows().items() if row.hit]

    def _hits(
        self, messages: Messages, transcript: Transcript, place: int | None
    ) -> list[StoredMessage]:
        if place is None and self.line is None:
            raise InvalidInput("a path alone names no message; add line, or give a hit's pointer")
        if place is not None and place >= transcript.count:
            raise NotFound(f"that transcript has {transcript.count} messages; copy a hit's pointer")
        if place is not None:
            return [next(messages.walk(transcript, place))]
        first = _at_line(messages, transcript, self.line or 0)
        on_line = [
            *takewhile(lambda each: each.line == first.line, messages.walk(transcript, first.place))
        ]
        return [*_shown(on_line, self.raw)] or on_line


def _at_line(messages: Messages, transcript: Transcript, line: int) -> StoredMessage:
    """The first message on that line, else the nearest."""
    return min(messages.walk(transcript, 0), key=lambda message: abs(message.line - line))


def _shown(messages: Iterable[StoredMessage], raw: bool) -> Iterator[StoredMessage]:
    return (message for message in messages if raw or not message.injected)


def _unshown(transcript: Transcript, found: Sequence[StoredMessage]) -> dict[str, int]:
    if not found:
        return {"raw": transcript.count}
    first, last = found[0].place, found[-1].place
    between = last - first + 1 - len(found)
    return {"earlier": first, "later": transcript.count - 1 - last, "raw": between}


def _pointed_at(name: str) -> tuple[str, int]:
    """A pointer's transcript and place; the place is 0 where it names none."""
    match = re.fullmatch(POINTER, name)
    return (match[1], int(match[2] or 0)) if match else ("", 0)


_CURSOR = r"([0-9a-f]{16})\.(?P<back>-?)(?P<place>[0-9]{1,9})\.(?P<limit>[0-9]{1,3})"
"""A page starts at the place or, after a minus, ends before it. So it stays good while the
conversation grows, and a page that is cut can keep the end that touches the last one."""


class PageCursors(Item, kw_only=True):
    offset: int
    limit: int
    next_cursor: str | None
    previous_cursor: str | None


def _page_at(
    id: str, start: int, stop: int, limit: int, *, earlier: bool, later: bool
) -> PageCursors:
    return PageCursors(
        offset=start,
        limit=limit,
        next_cursor=f"{id}.{stop}.{limit}" if later else None,
        previous_cursor=f"{id}.-{start}.{limit}" if earlier else None,
    )


class WholeConversation(ConversationPart, kw_only=True):
    cwd: str | None
    started_at: str | None
    ended_at: str | None
    count: int
    account: str
    archived: bool
    page: PageCursors | None = None
    digest: Digest | None = None

    def cut_from(self, whole: Self, sent: Sequence[int]) -> None:
        rows = whole.rows()
        if whole.page and (shown := [n for n in sent if n in rows]):
            (id, first), (_, last) = (_pointed_at(rows[end(shown)].pointer) for end in (min, max))
            earlier = bool(whole.page.previous_cursor) or min(shown) > min(rows)
            later = bool(whole.page.next_cursor) or max(shown) < max(rows)
            self.page = _page_at(
                id, first, last + 1, whole.page.limit, earlier=earlier, later=later
            )


class GetSession(WideRead[WholeConversation], frozen=True):
    """A whole past conversation, its digest, head or tail, or a page of `limit`."""

    tool = "get_session"

    path: Where
    host: Name | None = None
    head: Annotated[int, Meta(ge=1)] | None = None
    tail: Annotated[int, Meta(ge=1)] | None = None
    limit: Annotated[int, Meta(ge=1, le=PAGE_MESSAGES_MAX)] | None = None
    cursor: Name | None = None
    anchor_line: int | None = None
    raw: Annotated[bool, Meta(description="Unclipped, with injected text")] = False
    all_projects: bool = False
    digest: bool = False

    def __post_init__(self) -> None:
        if bool(self.head) + bool(self.tail) + self._paged + self.digest > 1:
            raise InvalidInput("digest, head, tail and paging exclude each other; give one of them")

    @property
    def _paged(self) -> bool:
        return bool(self.limit or self.cursor or self.anchor_line)

    def asks_remotes(self, call: Call) -> bool:
        return self.host not in (None, LOCAL, "all") or bool(machine_in(self.path)[1])

    def run(self, call: Call) -> WholeConversation:
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            messages = Messages(reading)
            transcript, place = _opened(self, call, messages.transcripts)
            page = digest = None
            if self.digest:
                found, digest = [], digest_of(transcript, messages.walk(transcript, 0))
            elif self._paged:
                found, page = self._page(messages, transcript, place)
            elif self.tail:
                last = _shown(messages.walk(transcript, transcript.count - 1, -1), self.raw)
                found = [*islice(last, min(self.tail, transcript.count))][::-1]
            else:
                first = _shown(messages.walk(transcript, 0), self.raw)
                found = [*islice(first, min(self.head or transcript.count, transcript.count))]
            chars = 0 if self.raw else SESSION_MESSAGE_CHARS_MAX
            result = WholeConversation(
                dataset=reading.dataset,
                seq=reading.seq,
                path=transcript.path,
                source=transcript.agent,
                session_id=transcript.session,
                cwd=transcript.cwd,
                started_at=timestamp(transcript.started_at),
                ended_at=timestamp(transcript.ended_at),
                count=transcript.count,
                messages=[message_row(message, chars) for message in found],
                account=account_of(transcript),
                archived=is_archived(transcript),
                page=page,
                digest=digest,
            )
        if not (self._paged or digest):  # a page has its cursors, and a digest its counts
            whole = len(found) < (self.head or self.tail or transcript.count + 1)
            unshown = (
                {"raw": transcript.count - len(found)} if whole else _unshown(transcript, found)
            )
            result.leave_out(unshown, "message")
        return result

    def asked_for(self, result: WholeConversation) -> list[int]:
        if self.tail or (self.cursor and ".-" in self.cursor):
            return [len(result.messages) - 1]
        if self.cursor or not result.page:
            return []
        place = _pointed_at(self.path)[1]

        def distance(row: MessageRow) -> int:
            line = self.anchor_line
            return abs(row.lineno - line if line else _pointed_at(row.pointer)[1] - place)

        rows = result.rows()
        return sorted(rows, key=lambda n: distance(rows[n]))[:1]

    def _page(
        self, messages: Messages, transcript: Transcript, place: int | None
    ) -> tuple[list[StoredMessage], PageCursors]:
        limit, start, stop = self.limit or PAGE_MESSAGES_DEFAULT, 0, transcript.count

        def back(origin: int, count: int) -> int:
            earlier = islice(_shown(messages.walk(transcript, origin - 1, -1), self.raw), count)
            return min((message.place for message in earlier), default=origin)

        if self.cursor:
            if not (match := re.fullmatch(_CURSOR, self.cursor)) or match[1] != transcript.id:
                raise InvalidInput(
                    f"{quoted(self.cursor)} is not a cursor for it; copy one from `page`"
                )
            start = min(int(match["place"]), stop)
            limit = self.limit or max(1, min(int(match["limit"]), PAGE_MESSAGES_MAX))
            if match["back"]:
                start, stop = back(start, limit), start
        elif self.anchor_line:
            start = back(_at_line(messages, transcript, self.anchor_line).place, limit // 2)
        elif place:
            start = back(place, limit // 2)
        ahead = [*islice(_shown(messages.walk(transcript, start), self.raw), limit + 1)]
        found = [message for message in ahead[:limit] if message.place < stop]
        stop = found[-1].place + 1 if found else start
        earlier, later = back(start, 1) < start, len(ahead) > len(found)
        return found, _page_at(transcript.id, start, stop, limit, earlier=earlier, later=later)


class RecentSessionRow(Pointed, kw_only=True):
    source: Agent
    cwd: str | None
    started_ts: str | None
    title: str
    session_id: str
    path: str
    messages: int
    account: str
    archived: bool


class RecentSessions(Partial, kw_only=True):
    sessions: list[RecentSessionRow]


class ListRecentSessions(WideRead[RecentSessions], frozen=True, kw_only=True):
    """This project's past conversations, the latest started first."""

    tool = "list_recent_sessions"

    source: Sources | None = None
    cwd: str | None = None
    all_projects: AllProjects = False
    since: Name | None = None
    until: Name | None = None
    limit: Limit = 25
    sync: bool = True

    def run(self, call: Call) -> RecentSessions:
        agents = choices(self.source, AGENTS, "source")
        since, until = time_bounds(self.since, self.until, call.now)
        sync, is_first_page = Sync(call, agents, CATCH_UP_SECONDS), not call.pins.heads
        if agents and not (self.all_projects or self.cwd):
            settle_project(call, sync=self.sync)
        if self.sync and is_first_page:
            sync.run()
        kept, barred = list[Transcript](), Counter[str]()
        with call.reading(TRANSCRIPTS_DATASET) as reading:
            transcripts = Transcripts(reading.sessions)
            within = selected(call, transcripts, self.cwd, all_projects=self.all_projects)
            for row in (each for each in transcripts.all() if each.parent is None):
                bars = {
                    "cwd" if self.cwd else ELSEWHERE: within is not None and row.id not in within,
                    "source": bool(agents) and row.agent not in agents,
                    "since": since is not None and (row.ended_at or row.started_at or 0) < since,
                    "until": until is not None and (row.started_at or 0) > until,
                }
                match [name for name, is_barred in bars.items() if is_barred]:
                    case []:
                        kept.append(row)
                    case [cause]:
                        barred[cause] += 1
                    case causes:
                        barred[FILTERS] += ELSEWHERE not in causes
        latest = nlargest(self.limit, kept, key=lambda row: row.started_at or 0)
        result = RecentSessions(
            dataset=reading.dataset,
            seq=reading.seq,
            sessions=[*map(_recent, latest)],
            warnings=sync.alarms(sync.coverage()),
        )
        capped = {ELSEWHERE: barred[ELSEWHERE], LIMIT: len(kept) - len(latest)}
        result.leave_out(capped if kept else barred, "conversation")
        return result


def _recent(row: Transcript) -> RecentSessionRow:
    return RecentSessionRow(
        pointer=f"{SCHEME}{row.id}",
        source=row.agent,
        cwd=row.cwd,
        started_ts=timestamp(row.started_at),
        title=excerpt(row.title or row.opening or ""),
        session_id=row.session,
        path=row.path,
        messages=row.count,
        account=account_of(row),
        archived=is_archived(row),
    )
