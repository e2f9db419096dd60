"""A sync brings what is new in the agents' logs into the `transcripts` dataset."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager

from msgspec import structs

from ...ledger.clock import iso_of
from ...ledger.errors import Busy
from ...ledger.events import Agent
from ...ledger.files import make_private_folder
from ...ledger.lock import Lock
from ...ledger.read_only import ReadOnly, raising_read_only
from ...projections.runner import REBUILD_WAIT_SECONDS_MAX
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.limits import TEXT_CHARS_MAX
from ..runtime.results import Item, Result
from ..runtime.workspace import TRANSCRIPTS_DATASET
from . import bookmarks
from .bookmarks import Bookmark
from .exclusions import excluded_folders, exclusions
from .fork_order import ForkOrigins, begun_at
from .format_1_revisions import Archive
from .log_filter import LogFilter
from .placing import Placer, aliases_of, current_folders, this_machine
from .readers.catalog import AGENTS, add_named_log, discover, is_gone, read_log
from .readers.protocol import READERS_VERSION, Batch, FoundLogs, Source, UnreadableLog
from .recording import Stretch, record
from .working_folders import ProjectFinder

CATCH_UP_SECONDS = 3.0
"""What a search spends on syncing before it answers."""

COMMIT_CHARS = 8 << 20
HURRIED_COMMIT_CHARS = 1 << 20
COMMIT_MESSAGES = 20_000
LONG_SYNC_BYTES_MIN = 32 << 20
HURRIED_LOGS_MIN = 100
PROBLEMS_NAMED_MAX = 10

STUB_BYTES_MAX = 2_000
HEADER_BYTES_MAX = 128_000
"""What a log may hold before its first message: without a session's header, and with one."""

_UNREAD = Bookmark()


class AgentCoverage(Item, kw_only=True):
    agent: Agent
    stores: list[str]
    logs: int
    messages: int
    unreadable: int
    bad_lines: int
    excluded: int


class Coverage(Item, kw_only=True):
    host: str
    status: str
    index_refresh: str
    """refreshed; partial, if time ran out; busy, if another process is syncing; or skipped."""
    last_sync: str | None
    index_warnings: list[str]
    body_char_limit: int
    bodies_may_be_truncated: bool
    agents: list[AgentCoverage]
    route: list[str] | None = None
    latency_ms: int | None = None
    problem: str | None = None
    """Why another machine was not searched."""


class Sync:
    """A sync runs for `seconds` at most, and the next one goes on from there.

    It reads the logs that `first` picks before the others.
    """

    def __init__(
        self,
        call: Call,
        agents: Sequence[Agent] = (),
        seconds: float | None = None,
        *,
        first: Callable[[Source], bool] = lambda source: False,
    ) -> None:
        self._call = call
        self._first = first
        self._store = call.dataset(TRANSCRIPTS_DATASET).store
        self._excluded = exclusions(call.workspace.data_dir)
        self._agents: list[Agent] = [a for a in agents or AGENTS if a not in self._excluded]
        self._whole = not agents
        self._bytes_done = self._bytes_due = 0
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._marks = bookmarks.Bookmarks(self._excluded, readers=READERS_VERSION)
        self._projects = ProjectFinder({})
        self._machine, self._placer = this_machine(call.workspace), Placer(call.workspace)
        self._found: dict[Agent, FoundLogs] = {}
        self._waiting: list[Stretch] = []
        self._waiting_chars = self._waiting_messages = 0
        self.state = "skipped"
        self.new = self.updated = self.vanished = self.messages = 0
        self.warnings: list[str] = []

    def run(self, named_log: str | None = None) -> None:
        """`named_log` is of the one agent that is being synced."""
        self._found = {agent: discover(agent, self._machine) for agent in self._agents}
        for agent in self._agents if named_log else ():
            add_named_log(self._found[agent], agent, named_log or "", self._machine)
        self.state = "refreshed"
        if not (self._store.exists() or any(found.sources for found in self._found.values())):
            return
        data_dir = self._call.workspace.data_dir
        make_private_folder(data_dir)
        wait = REBUILD_WAIT_SECONDS_MAX if self._deadline is None else 0.2
        try:
            with raising_read_only(), Lock(data_dir / "locks" / "sync", wait).exclusive():
                self._sync()
        except (Busy, ReadOnly) as error:
            if self._deadline is None:
                raise
            self.state = "busy"
            if isinstance(error, ReadOnly):
                self.state, self.warnings = "skipped", [f"new messages are left out: {error}"]
            self.skip()

    def finds_logs(self) -> bool:
        """Reads none, and stores nothing."""
        return any(discover(agent, self._machine).sources for agent in self._agents)

    def skip(self) -> None:
        if self._store.exists():
            self._marks = bookmarks.load(self._store, self._excluded)

    def _sync(self) -> None:
        self.skip()
        self._projects = ProjectFinder(self._marks.first_commits)
        logs = self._marks.logs
        sources = [source for found in self._found.values() for source in found.sources]
        due = self._due(sources)
        for path in self._gone(sources) if self._whole else ():
            self.vanished += bool(logs.pop(path).messages)
        # Only a new log can hold a copy of what another has yet to give.
        contested = len(due) > 1 and any(map(self._is_new, due))
        due.sort(key=begun_at if contested else lambda source: source.modified)
        self._bytes_due = sum(source.size for source in due)
        with self._indexing(), excluded_folders(self._call.workspace.data_dir) as folders:
            self._read_all(due, LogFilter(folders, sources, self._placer))
            if due or self.vanished:
                self._commit()
            if self.state == "refreshed" and "claude" in self._found:
                self._give_titles()

    def _due(self, sources: list[Source]) -> list[Source]:
        here = {
            alias for each in current_folders(self._call.workspace) for alias in aliases_of(each)
        }
        marks = ((source, self._marks.logs.get(source.path, _UNREAD)) for source in sources)
        return [s for s, mark in marks if mark.stamp != s.stamp or mark.folder_alias in here]

    def _gone(self, sources: list[Source]) -> list[str]:
        """A log that is not listed may only be out of this process's sight, by another override."""
        listed = {
            s for found in self._found.values() for s in found.stores if s not in found.problems
        }
        unlisted = self._marks.logs.keys() - {source.path for source in sources}
        return [path for path in unlisted if path.rpartition("#")[0] in listed or is_gone(path)]

    def _give_titles(self) -> None:
        logs = self._marks.logs
        if not (due := [path for path, mark in logs.items() if mark.titles_due]):
            return
        from .claude_titles import retitle
        from .readers.claude import summaries

        found = {path: summaries(path) for path in due}

        def decide(draft: Draft) -> Result:
            retitle(Archive(draft), found)
            return Result(seq=draft.seq)

        self._call.write(TRANSCRIPTS_DATASET, decide)
        logs.update({path: structs.replace(logs[path], titles_due=False) for path in due})
        self._commit()

    @contextmanager
    def _indexing(self) -> Generator[None]:
        """A long sync has a second process index while it reads on: the two take about as long."""
        if self._deadline is not None or self._bytes_due < LONG_SYNC_BYTES_MIN:
            yield
            return
        from ...projections.second_process import beside

        with beside(self._store, "follow", ["messages"]) as finish:
            yield
            finish()

    def _read_all(self, due: list[Source], log_filter: LogFilter) -> None:
        """`due` has the oldest first. Logs that say that they are forks wait for all others."""
        try:
            for source in self._in_turn(due):
                if not self._is_waiting(source):
                    self._read(source, log_filter)
            for source in filter(self._is_waiting, due):
                self._read(source, log_filter)
        except _OutOfTime:
            self.state = "partial"

    def _in_turn(self, due: list[Source]) -> Iterator[Source]:
        """A run that may be cut short starts with the newest, which a search most likely wants."""
        hurried = self._deadline is not None and len(due) > HURRIED_LOGS_MIN
        queue = sorted(due, key=lambda source: -source.modified) if hurried else due
        origins, given = ForkOrigins(due), set[str]()
        for source in sorted(queue, key=lambda source: not self._first(source)):
            early = (hurried or self._first(source)) and self._is_new(source)
            for each in (*(origins.of(source) if early else ()), source):
                if each.path not in given:
                    given.add(each.path)
                    yield each

    def _is_new(self, source: Source) -> bool:
        return self._marks.logs.get(source.path, _UNREAD).cursor is None

    def _is_waiting(self, source: Source) -> bool:
        return self._is_new(source) and self._marks.logs.get(source.path, _UNREAD).forked

    def _read(self, source: Source, log_filter: LogFilter) -> None:
        logs = self._marks.logs
        mark = before = logs.get(source.path, _UNREAD)
        stamp = source.stamp
        try:
            for batch in read_log(source, mark.cursor):
                seen = self._placer.placed(batch)
                if batch.is_foreign or log_filter.excludes(source, seen):
                    alias = seen.folder_alias if seen and not seen.cwd else None
                    mark = Bookmark(excluded=True, folder_alias=alias)
                    break
                if batch.forked and not mark.forked and mark.cursor is None:
                    logs[source.path] = Bookmark(forked=True)
                    self._check_time()
                    return
                self.new += before.cursor is None and mark is before
                self.updated += before.cursor is not None and mark is before
                mark = logs[source.path] = _after(mark, batch)
                stamp = "" if batch.is_unfinished else stamp
                if seen:
                    project = self._projects.holding(seen.cwd, source.modified)
                    self._add(Stretch(source, seen, batch.messages, project))
                self._check_time()
        except UnreadableLog as error:
            self._found[source.agent].problems[source.path] = str(error)
        else:
            logs[source.path] = structs.replace(mark, stamp=stamp)
        self._bytes_done += source.size
        self._call.workspace.progress("Syncing transcripts", self._bytes_done, self._bytes_due)

    def _check_time(self) -> None:
        if self._deadline is not None and time.monotonic() > self._deadline:
            raise _OutOfTime

    def _add(self, stretch: Stretch) -> None:
        self._waiting.append(stretch)
        self._waiting_messages += len(stretch.messages) + 1
        self._waiting_chars += sum(len(message.text) for message in stretch.messages)
        chars = COMMIT_CHARS if self._deadline is None else HURRIED_COMMIT_CHARS
        if self._waiting_chars >= chars or self._waiting_messages >= COMMIT_MESSAGES:
            self._commit()

    def _commit(self) -> None:
        def decide(draft: Draft) -> _Recorded:
            archive = Archive(draft)
            count = sum(record(archive, stretch) for stretch in self._waiting)
            return _Recorded(seq=draft.seq, count=count)

        if not self._store.exists() and any(stretch.messages for stretch in self._waiting):
            # A first write is otherwise rehearsed, so that the batch would be masked twice.
            self._store.create(self._call.now, self._call.workspace.origin)
        if self._waiting:
            result = self._call.write(TRANSCRIPTS_DATASET, decide)
            self.messages, self.warnings = self.messages + result.count, result.warnings
        self._waiting, self._waiting_chars, self._waiting_messages = [], 0, 0
        self._marks.synced_at = self._call.now
        bookmarks.save(self._store, self._marks)
        if self._deadline is not None and self._store.exists():  # indexing takes time too
            self._call.dataset(TRANSCRIPTS_DATASET).indexes.messages(self._store.head())

    def coverage(self, may_name: Callable[[str], bool] = lambda path: True) -> Coverage:
        """Faulty logs are all counted, but only those that `may_name` picks are named."""
        agents, faults = list[AgentCoverage](), list[tuple[str, str]]()
        for agent, found in self._found.items():
            marks = {s.path: self._marks.logs.get(s.path, _UNREAD) for s in found.sources}
            faults += found.problems.items()
            faults += (
                (path, f"bad lines: {mark.bad_lines}, from line {mark.first_bad_line} on")
                for path, mark in marks.items()
                if mark.bad_lines
            )
            if found.stores:
                agents.append(
                    AgentCoverage(
                        agent=agent,
                        stores=found.stores,
                        logs=len(marks),
                        messages=sum(mark.messages for mark in marks.values()),
                        unreadable=len(found.problems),
                        bad_lines=sum(mark.bad_lines for mark in marks.values()),
                        excluded=sum(mark.excluded for mark in marks.values()),
                    )
                )
        problems = [f"{path}: {cause}" for path, cause in faults if may_name(path)]
        unnamed = len(faults) - len(problems)
        if len(problems) > PROBLEMS_NAMED_MAX:
            problems[PROBLEMS_NAMED_MAX:] = [f"and {len(problems) - PROBLEMS_NAMED_MAX} more"]
        if unnamed:
            problems.append(f"faulty logs that only --all-projects names: {unnamed}")
        synced_at = self._call.now if self.state == "refreshed" else self._marks.synced_at
        return Coverage(
            host="local",
            status="searched",
            index_refresh=self.state,
            last_sync=None if synced_at is None else iso_of(synced_at),
            index_warnings=problems,
            body_char_limit=TEXT_CHARS_MAX,
            bodies_may_be_truncated=True,
            agents=agents,
        )

    def alarms(self, coverage: Coverage) -> list[str]:
        """What a caller must not overlook."""
        if self.state in ("partial", "busy"):
            return [
                "not all transcripts have been synced yet; `mnemolog transcripts sync` finishes"
            ]
        silent = [
            f"found {each.agent}'s store in {', '.join(each.stores)} but READ NOTHING from it; its "
            "format may have changed"
            for each in coverage.agents
            if not each.messages and (each.unreadable or self._should_have_spoken(each.agent))
        ]
        return [*silent, *self.warnings]

    def _should_have_spoken(self, agent: Agent) -> bool:
        """A log that is empty, or has only the header of a session just begun, is no alarm."""
        marks = ((s, self._marks.logs.get(s.path, _UNREAD)) for s in self._found[agent].sources)
        return any(
            mark.bad_lines
            or source.size > (HEADER_BYTES_MAX if mark.recognised else STUB_BYTES_MAX)
            for source, mark in marks
            if not mark.excluded
        )


class _OutOfTime(Exception):
    pass


class _Recorded(Result, kw_only=True):
    count: int


def _after(mark: Bookmark, batch: Batch) -> Bookmark:
    return Bookmark(
        cursor=batch.cursor,
        messages=mark.messages + len(batch.messages),
        bad_lines=mark.bad_lines + len(batch.bad_lines),
        first_bad_line=mark.first_bad_line or next(iter(batch.bad_lines), 0),
        forked=mark.forked,
        recognised=mark.recognised or batch.conversation is not None,
        titles_due=mark.titles_due or batch.has_summaries,
    )
