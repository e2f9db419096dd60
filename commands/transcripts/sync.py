"""Brings what is new in the agents' logs into the `transcripts` dataset."""

import os
import time
from collections.abc import Sequence
from importlib import import_module
from typing import cast

from msgspec import structs

from ...ledger.clock import iso_of
from ...ledger.errors import Busy
from ...ledger.events import Agent
from ...ledger.files import make_private_folder
from ...ledger.lock import Lock
from ...projections.runner import REBUILD_WAIT_SECONDS_MAX
from ..call import Call
from ..draft import Draft
from ..limits import TEXT_CHARS_MAX
from ..results import Item, Result
from ..workspace import TRANSCRIPTS_DATASET
from . import bookmarks
from .bookmarks import Bookmark
from .exclusions import AGENTS, exclusions, is_within
from .readers.shape import Findings, Reader, Source, UnreadableLog
from .recording import Stretch, record

CATCH_UP_SECONDS = 3.0
"""What a search spends on syncing before it answers."""

COMMIT_CHARS = 8 << 20
HURRIED_COMMIT_CHARS = 1 << 20
COMMIT_MESSAGES = 20_000
PROBLEMS_NAMED_MAX = 10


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


class Sync:
    """One run. `seconds` bounds it, and the next run goes on from there."""

    def __init__(
        self, call: Call, agents: Sequence[Agent] = (), seconds: float | None = None
    ) -> None:
        self._call = call
        self._store = call.dataset(TRANSCRIPTS_DATASET).store
        self._excluded = exclusions(call.workspace.data_dir)
        self._agents: list[Agent] = [a for a in agents or AGENTS if a not in self._excluded]
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._marks = bookmarks.Bookmarks(self._excluded)
        self._found: dict[Agent, Findings] = {}
        self._waiting: list[Stretch] = []
        self._waiting_chars = self._waiting_messages = 0
        self.state = "skipped"
        self.new = self.updated = self.vanished = self.messages = 0
        self.warnings: list[str] = []

    def run(self) -> None:
        self._found = {agent: _reader(agent).discover(os.environ) for agent in self._agents}
        self.state = "refreshed"
        if not (self._store.exists() or any(found.sources for found in self._found.values())):
            return
        data_dir = self._call.workspace.data_dir
        make_private_folder(data_dir)
        wait = REBUILD_WAIT_SECONDS_MAX if self._deadline is None else 0.2
        try:
            with Lock(data_dir / "locks" / "sync", wait).exclusive():
                self._sync()
        except Busy:
            if self._deadline is None:
                raise
            self.state = "busy"
            self.skip()

    def skip(self) -> None:
        if self._store.exists():
            self._marks = bookmarks.load(self._store, self._excluded)

    def _sync(self) -> None:
        self.skip()
        logs = self._marks.logs
        sources = [source for found in self._found.values() for source in found.sources]
        due = [s for s in sources if s.path not in logs or logs[s.path].stamp != s.stamp]
        if len(self._agents) == len(AGENTS) - len(set(AGENTS) & set(self._excluded)):
            for path in logs.keys() - {source.path for source in sources}:
                self.vanished += bool(logs.pop(path).messages)
        # Oldest first gives an original its messages before a fork can take them. A run that may be
        # cut short starts with the newest, which a search is likelier to want.
        due.sort(
            key=lambda source: source.modified,
            reverse=self._deadline is not None and len(due) > 100,
        )
        done, total = 0, sum(source.size for source in due)
        for source in due:
            if not self._read(source):
                self.state = "partial"
                break
            done += source.size
            self._call.workspace.progress("Syncing transcripts", done, total)
        if due or self.vanished:
            self._commit()

    def _read(self, source: Source) -> bool:
        """Returns whether there was time for all of it."""
        logs, folders = self._marks.logs, [each for each in self._excluded if each not in AGENTS]
        mark = logs.get(source.path) or Bookmark()
        self.new, self.updated = (
            self.new + (source.path not in logs),
            self.updated + (source.path in logs),
        )
        try:
            for batch in _reader(source.agent).read(source, mark.cursor):
                seen = batch.conversation
                if is_within(source.path, folders) or (seen and is_within(seen.cwd, folders)):
                    logs[source.path] = Bookmark(source.stamp, excluded=True)
                    return True
                mark = logs[source.path] = Bookmark(
                    cursor=batch.cursor,
                    messages=mark.messages + len(batch.messages),
                    bad_lines=mark.bad_lines + len(batch.bad_lines),
                    first_bad_line=mark.first_bad_line or next(iter(batch.bad_lines), 0),
                )
                if seen:
                    self._add(Stretch(source, seen, batch.messages))
                if self._deadline is not None and time.monotonic() > self._deadline:
                    return False
        except (UnreadableLog, OSError) as error:
            self._found[source.agent].problems[source.path] = str(error)
        else:
            logs[source.path] = structs.replace(mark, stamp=source.stamp)
        return True

    def _add(self, stretch: Stretch) -> None:
        self._waiting.append(stretch)
        self._waiting_messages += len(stretch.messages) + 1
        self._waiting_chars += sum(len(message.text) for message in stretch.messages)
        chars = COMMIT_CHARS if self._deadline is None else HURRIED_COMMIT_CHARS
        if self._waiting_chars >= chars or self._waiting_messages >= COMMIT_MESSAGES:
            self._commit()

    def _commit(self) -> None:
        def decide(draft: Draft) -> _Recorded:
            count = sum(record(draft, stretch) for stretch in self._waiting)
            return _Recorded(seq=draft.seq, count=count)

        if self._waiting:
            result = self._call.write(TRANSCRIPTS_DATASET, decide)
            self.messages, self.warnings = self.messages + result.count, result.warnings
        self._waiting, self._waiting_chars, self._waiting_messages = [], 0, 0
        self._marks.synced_at = self._call.now
        bookmarks.save(self._store, self._marks)
        if (
            self._deadline is not None and self._store.exists()
        ):  # indexing counts against the time too
            self._call.dataset(TRANSCRIPTS_DATASET).indexes.messages(self._store.head())

    def coverage(self) -> Coverage:
        agents, problems = list[AgentCoverage](), list[str]()
        for agent, found in self._found.items():
            marks = {s.path: self._marks.logs.get(s.path) or Bookmark() for s in found.sources}
            problems += (f"{path}: {cause}" for path, cause in found.problems.items())
            problems += (
                f"{path}: bad lines: {mark.bad_lines}, from line {mark.first_bad_line} on"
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
        if len(problems) > PROBLEMS_NAMED_MAX:
            problems[PROBLEMS_NAMED_MAX:] = [f"and {len(problems) - PROBLEMS_NAMED_MAX} more"]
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
            if not each.messages and (each.logs > each.excluded or each.unreadable)
        ]
        return [*silent, *self.warnings]


class _Recorded(Result, kw_only=True):
    count: int


def _reader(agent: Agent) -> Reader:
    return cast("Reader", import_module(f".readers.{agent}", __package__))
