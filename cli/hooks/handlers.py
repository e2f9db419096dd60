"""What each hook does. It imports only what its own event needs, as a prompt waits for it."""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from ...commands.bootstrap import open_hook_workspace
from ...commands.runtime.call import Call
from ...commands.runtime.hook_workspace import HookWorkspace, Postponed
from ...commands.runtime.repair import repairing
from ...commands.runtime.workspace import USER_DATASET, Dataset
from ...commands.sessions.position import position_of
from ...ledger.errors import MnemologError
from ...ledger.events import Micros
from . import sections
from .catch_up import is_running
from .context import Section, framed
from .formats import Occasion, occasion_of, read_stdin, reply
from .readiness import REFRESH_AGE_MAX, OwedBriefings, Readiness, is_offline
from .request import Request
from .switches import switched_off

if TYPE_CHECKING:
    from ...commands.hints.selection import Hint
    from ...commands.sessions.standing import Standing
    from ...commands.transcripts.readers.protocol import Source

T = TypeVar("T")

SYNC_SECONDS = 2.0
GIT_SECONDS = 0.5
BACKLOG_EVENTS_MAX = {"session-start": 3_000, "prompt": 1_000, "stop": 10_000}
"""What each hook itself brings into a projection, well within its deadline."""
WAIT_SECONDS = {"session-start": 3.5, "prompt": 1.3, "stop": 4.0}
"""How long each hook waits for a larger backlog to be caught up, or for a stream to answer."""


def answers(request: Request) -> Iterator[bytes]:
    """Replies for the host. Each replaces the last, so that a deadline leaves the best yet."""
    occasion = occasion_of(read_stdin(), request.host)
    workspace = open_hook_workspace(
        os.environ.get("MNEMOLOG_PROJECT_DIR") or occasion.folder,
        request.dataset,
        BACKLOG_EVENTS_MAX[request.event],
    )
    if request.event in switched_off(workspace):
        return
    hook = _Hook(request.event, workspace, occasion)
    if request.event == "stop":
        hook.stop()
        return
    for reply_sections in hook.prompt() if request.event == "prompt" else hook.session_start():
        context = framed(reply_sections)
        yield reply(occasion.host, request.event, context) if context else b""


class _Hook:
    def __init__(self, event: str, workspace: HookWorkspace, occasion: Occasion) -> None:
        self._event = event
        self._workspace = workspace
        self._occasion = occasion
        self._began_at = workspace.clock()
        self._project = workspace.default_dataset
        self._names = [*dict.fromkeys((self._project, USER_DATASET))]
        self._readiness = Readiness(workspace, event, WAIT_SECONDS[event])
        self._owed = OwedBriefings(workspace, occasion.conversation)

    def session_start(self) -> Iterator[list[Section]]:
        from ...commands.hints.session_start import upkeep_reminder

        occasion, behind = self._occasion, self._readiness.behind
        head = [sections.naming(occasion.conversation)] if occasion.conversation else []
        yield head + self._defer_briefings(self._being_caught_up())
        body, known = list[Section](), list["Standing"]()
        for _ in self._readiness.rounds():
            names = self._readiness.usable(self._names, lambda dataset: self._began_at)
            if behind:  # the exchange may hold the locks that the next step needs
                yield head + self._defer_briefings(behind) + body
            known = self._standing(names)
            body = self._offline(names) + sections.briefing(known)
            yield head + self._defer_briefings(behind) + body
        for each in known:
            self._owed.remove(each.dataset)
        if not (occasion.resumed or behind):
            due = self._attempt(lambda call: upkeep_reminder(call, occasion.conversation))
            yield head + ([sections.reminder(due)] if due else []) + body

    def prompt(self) -> Iterator[list[Section]]:
        id, behind = self._occasion.conversation, self._readiness.behind
        prompt = _typed(self._occasion.prompt)
        owed = {name: at for name in self._names if (at := self._owed.since(name))}

        def since(dataset: Dataset) -> Micros:
            return owed.get(dataset.name, self._began_at - REFRESH_AGE_MAX)

        waiting = [sections.HINTS_DEFERRED] if self._being_caught_up() else []
        yield waiting
        for _ in self._readiness.rounds():
            names = self._readiness.usable(self._names, since)
            known = self._standing([name for name in names if name in owed])
            position = None
            if id and self._project in names:
                position = self._attempt(lambda call: position_of(call, id))
            body = ([sections.guidance(position)] if position else []) + sections.briefing(known)
            yield ([sections.HINTS_DEFERRED] if behind else waiting) + body
            if found := prompt and self._hints(prompt, names):
                body.insert(0, sections.hinted(found))
            waiting = [sections.HINTS_DEFERRED] if behind else []
            yield waiting + (body and self._offline(names) + body)
            for each in known if not behind else ():
                self._owed.remove(each.dataset)

    def stop(self) -> None:
        for name in self._names:
            if self._workspace.dataset(name).store.share.exists():
                self._readiness.start_catch_up(name)
        synced = False
        for _ in self._readiness.rounds():
            if not synced:
                self._attempt(self._sync)
                synced = not self._readiness.behind
            for name in self._names:  # so that the next prompt does not have to
                self._attempt(lambda call, name=name: self._index(call, name))

    def _sync(self, call: Call) -> None:
        from ...commands.transcripts.readers.catalog import AGENTS
        from ...commands.transcripts.sync import Sync

        if (agent := self._occasion.host) in AGENTS:  # Cursor's logs have no reader
            sync = Sync(call, [agent], SYNC_SECONDS, first=self._is_this_conversation)
            sync.run(self._occasion.transcript)

    def _is_this_conversation(self, source: "Source") -> bool:
        id, path = self._occasion.conversation, self._occasion.transcript
        return source.path == path or bool(id and id in source.path)

    def _index(self, call: Call, name: str) -> None:
        dataset = call.dataset(name)
        if dataset.store.exists() and not dataset.store.share.exists():
            dataset.indexes.text(dataset.store.head())

    def _standing(self, names: list[str]) -> "list[Standing]":
        if not names:
            return []
        from ...commands.hints.session_start import standing

        found = (self._attempt(lambda call, name=name: standing(call, name)) for name in names)
        return [each for each in found if each]

    def _hints(self, prompt: str, names: list[str]) -> "list[Hint] | None":
        from ...commands.hints.selection import hints

        found = self._attempt(lambda call: hints(call, prompt, names, limit=None))
        others = [name for name in names if name not in self._readiness.behind]
        return self._hints(prompt, others) if found is None and others != names else found

    def _being_caught_up(self) -> set[str]:
        """Their locks may be held until the deadline, so the host is told before any is taken."""
        return {name for name in self._names if is_running(self._workspace.dataset(name))}

    def _defer_briefings(self, names: set[str]) -> list[Section]:
        for name in names:
            self._owed.add(name, self._began_at)
        return [sections.BRIEFING_DEFERRED] if names else []

    def _offline(self, names: list[str]) -> list[Section]:
        offline = any(is_offline(self._workspace.dataset(name)) for name in names)
        return [sections.OFFLINE] if offline else []

    def _attempt(self, work: Callable[[Call], T]) -> T | None:
        """One dataset's trouble must not cost what the others have to say."""
        call = Call(self._workspace)
        call.git_seconds = GIT_SECONDS
        try:
            return repairing(call, lambda: work(call))
        except Postponed as postponed:
            self._readiness.await_catch_up(postponed.dataset)
        except MnemologError as error:
            from .failures import note_failure

            note_failure(self._event, error)
        return None


def _typed(prompt: str) -> str:
    """Without what the host has put around it."""
    if "<" not in prompt and not prompt.startswith("#"):
        return prompt
    from ...commands.transcripts.readers.content import split_prompt

    return "\n".join(part for part, injected in split_prompt(prompt) if not injected)
