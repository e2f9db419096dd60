"""What each hook does. It imports only what its own event needs, as a prompt waits for it."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from ...commands.bootstrap import open_hook_workspace
from ...commands.hints.hint import Hint
from ...commands.hints.hint_log import ConversationLog, Delivery
from ...commands.learning.switch import is_declined, is_on
from ...commands.review.activity import note_activity
from ...commands.runtime.call import Call
from ...commands.runtime.hook_workspace import HookWorkspace, Postponed
from ...commands.runtime.host_processes import note_conversation
from ...commands.runtime.repair import repairing
from ...commands.runtime.workspace import TRANSCRIPTS_DATASET, USER_DATASET, Dataset
from ...commands.sessions.position import position_of
from ...ledger.errors import MnemologError
from ...ledger.events import Id, Micros
from . import sections
from .catch_up import is_running, start_embedding
from .context import Section, framed
from .formats import Occasion, is_answerable, note_start, occasion_of, reply
from .readiness import REFRESH_AGE_MAX, OwedBriefings, Readiness, is_offline
from .request import EVENTS, Request
from .switches import switched_off

if TYPE_CHECKING:
    from ...commands.hints.prompt_hints import PromptHints
    from ...commands.sessions.standing import Standing
    from ...commands.transcripts.readers.protocol import Source

T = TypeVar("T")

SYNC_SECONDS = 2.0
GIT_SECONDS = 0.5
BACKLOG_EVENTS_MAX = dict.fromkeys(EVENTS, 1_000) | {"session-start": 3_000, "stop": 10_000}
"""What each hook itself brings into a projection, well within its deadline."""
WAIT_SECONDS = {"session-start": 3.5, "subagent-start": 3.5, "prompt": 1.3, "stop": 4.0}
"""How long a hook waits for a larger backlog to be caught up, or for a stream to answer."""


def answers(request: Request, sent: dict[str, object]) -> Iterator[bytes]:
    """Replies for the host. Each replaces the last, so that a deadline leaves the best yet."""
    occasion = occasion_of(sent, request.host)
    workspace = open_hook_workspace(
        os.environ.get("MNEMOLOG_PROJECT_DIR") or occasion.folder,
        request.dataset,
        BACKLOG_EVENTS_MAX[request.event],
    )
    if request.event in ("session-start", "subagent-start"):
        note_start(occasion, workspace)
    if occasion.conversation and request.event in ("session-start", "prompt"):
        switched = occasion.resumed or occasion.emptied
        note_conversation(
            workspace.data_dir, occasion.host, occasion.conversation, switched=switched
        )
    if occasion.conversation:
        note_activity(workspace, occasion.conversation)
    if request.event in switched_off(workspace) or not is_answerable(occasion, request):
        return
    with closing(_Hook(request.event, workspace, occasion)) as hook:
        given = list[Hint]()
        for reply_sections in hook.run():
            context, given = framed(reply_sections, in_bytes=occasion.traits.counts_bytes)
            yield reply(occasion, request.event, context) if context else b""
        hook.log.record(given, hook.topical, briefed=hook.briefed)


class _Hook:
    def __init__(self, event: str, workspace: HookWorkspace, occasion: Occasion) -> None:
        self._event = event
        self._workspace = workspace
        self._occasion = occasion
        self._began_at = workspace.clock()
        self._project = workspace.default_dataset
        self._names = [*dict.fromkeys((self._project, USER_DATASET))]
        self._readiness = Readiness(workspace, event, WAIT_SECONDS.get(event, 0.0))
        self._owed = OwedBriefings(workspace, occasion.conversation)
        blank = Delivery(
            at=self._began_at,
            hook=event,
            host=occasion.host,
            project=self._project,
            conversation=occasion.conversation,
            subagent=occasion.subagent,
        )
        sources, self._learns = (
            (*self._names, TRANSCRIPTS_DATASET),
            is_on(workspace.dataset(self._project)),
        )
        self._has_files = workspace.has_published_files(workspace.dataset(self._project))
        stored = (workspace.dataset(name).store.exists() for name in sources)
        has_memory = self._learns or self._has_files or any(stored)
        self.log = ConversationLog(workspace, blank, enabled=has_memory and event != "stop")
        self.topical: Sequence[Id] = ()
        self.briefed = False

    def close(self) -> None:
        self.log.close()

    def run(self) -> Iterator[list[Section]]:
        if self._event == "compact" or self._occasion.emptied:
            self.log.record(reset=True)
        match self._event:
            case "session-start" | "subagent-start":
                yield from self.start()
            case "prompt":
                reminder = self._capture()
                yield from (reminder + each for each in self.prompt())
            case "tool":
                yield from self.tool()
            case "stop":
                self.stop()
            case _:
                pass

    def start(self) -> Iterator[list[Section]]:
        from ...commands.hints.session_start import upkeep_reminder

        occasion, behind = self._occasion, self._readiness.behind
        head = [sections.naming(occasion.conversation)] if occasion.conversation else []
        project = self._workspace.dataset(self._project)
        has_memory = self._learns or self._has_files or project.store.exists()
        is_empty = not (has_memory or is_declined(project))
        if is_empty and self._event == "session-start" and self._workspace.project.repository:
            head.append(sections.EMPTY)
        if self._event == "session-start" and not project.store.exists():
            from ...commands.admin.orphaned_datasets import left_behind_warnings

            notices = left_behind_warnings(self._workspace)
            head += [sections.other_clones(notices)] if notices else []
        yield head + self._defer_briefings(self._being_caught_up())
        body, known = list[Section](), list["Standing"]()
        for _ in self._readiness.rounds():
            names = self._readiness.usable(self._names, lambda dataset: self._began_at)
            if behind:  # the exchange may hold the locks that the next step needs
                yield head + self._defer_briefings(behind) + body
            known = self._standing(names)
            news = self.log.news if occasion.traits.keeps_briefing else list[Hint]
            body = self._offline(names) + sections.briefing(known, news)
            yield head + self._defer_briefings(behind) + body
        self.briefed = True
        for each in known if self._event == "session-start" else ():
            self._owed.remove(each.dataset)
        if not (occasion.resumed or behind or self._event == "subagent-start"):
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
            known, body = self._overdue_briefing(names, owed)
            if id and self._project in names:
                position = self._attempt(lambda call: position_of(call, id))
                body[:0] = (
                    sections.guidance(position, self._project, self.log.news) if position else []
                )
            yield ([sections.HINTS_DEFERRED] if behind else waiting) + body
            if found := prompt and self._hints(prompt, names):
                self.topical = found.topical
                if self._learns:  # so that the deadline cannot take the memories with it
                    yield sections.hinted(self._beside(body, found.hints), "prompt") + body
                hints = found.hints + self._learned_hints(prompt)
                body[:0] = sections.hinted(self._beside(body, hints), "prompt")
            waiting = [sections.HINTS_DEFERRED] if behind else []
            yield waiting + (body and self._offline(names) + body)
            for each in known if not behind else ():
                self._owed.remove(each.dataset)

    def _capture(self) -> list[Section]:
        from ...commands.review.requests import memory_requests

        occasion = self._occasion
        if occasion.subagent or not (asked := memory_requests(_typed(occasion.prompt))):
            return []
        from ...commands.review.captures import capture

        capture(self._workspace, occasion.host, occasion.conversation, asked)
        return [sections.STORE_IT]

    def tool(self) -> Iterator[list[Section]]:
        """It never waits for a dataset: the agent's next step would wait too."""
        from ...commands.hints.fix_hints import fix_hints
        from ...commands.hints.tool_hints import hints_by_words, tool_hints

        tool, stale = self._occasion.tool, self._began_at - REFRESH_AGE_MAX
        names = self._readiness.usable(self._names, lambda dataset: stale)
        _, briefing = self._overdue_briefing(names, ())
        found = list[Hint]()
        for finds in (
            [partial(tool_hints, tool=tool, dataset=n, topical=self.log.topical) for n in names],
            [partial(hints_by_words, tool=tool, dataset=name) for name in names],
            [partial(fix_hints, tool=tool, conversation=self._occasion.conversation)],
        ):
            for find in finds:
                found += self._attempt(find) or ()
            fresh = self._beside(briefing, sorted(found, key=lambda hint: -hint.rank))
            changed = [hint for hint in fresh if hint.outdated and hint.trigger.startswith("edit")]
            others = [*self.log.within_share(hint for hint in fresh if hint not in changed)]
            yield sections.outdated(changed) + sections.hinted(others, "tool call") + briefing

    def _overdue_briefing(
        self, names: list[str], owed: Container[str]
    ) -> tuple["list[Standing]", list[Section]]:
        """For a conversation that was compacted, or that began before a dataset was ready."""
        self.briefed = self.log.lacks_briefing and names == self._names
        known = self._standing([name for name in names if name in owed or self.log.lacks_briefing])
        return known, sections.briefing(known, self.log.news)

    def _beside(self, body: list[Section], hints: Iterable[Hint]) -> list[Hint]:
        """Those that are news to the conversation and to this reply, each once."""
        fresh: dict[tuple[str, str], Hint] = {}
        for hint in (*(hint for each in body for hint in each.hints), *self.log.news(hints)):
            fresh.setdefault((hint.dataset, hint.id), hint)
        return [*fresh.values()][sum(len(each.hints) for each in body) :]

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
        start_embedding(self._workspace, [*self._names, TRANSCRIPTS_DATASET])

    def _sync(self, call: Call) -> None:
        from ...commands.transcripts.readers.catalog import AGENTS
        from ...commands.transcripts.sync import Sync

        if (agent := self._occasion.host) in AGENTS:
            sync = Sync(call, [agent], SYNC_SECONDS, first=self._is_this_conversation)
            sync.run(self._occasion.transcript)

    def _is_this_conversation(self, source: "Source") -> bool:
        id, path = self._occasion.conversation, self._occasion.transcript
        return source.path == path or bool(id and id in source.path)

    def _index(self, call: Call, name: str) -> None:
        call.follow_checkout(dataset := call.dataset(name))
        if dataset.store.exists() and not dataset.store.share.exists():
            dataset.indexes.text(dataset.store.head())

    def _standing(self, names: list[str]) -> "list[Standing]":
        if not names:
            return []
        from ...commands.hints.session_start import standing

        found = (self._attempt(lambda call, name=name: standing(call, name)) for name in names)
        return [each for each in found if each]

    def _hints(self, prompt: str, names: list[str]) -> "PromptHints | None":
        from ...commands.hints.prompt_hints import prompt_hints

        found = self._attempt(lambda call: prompt_hints(call, prompt, names))
        others = [name for name in names if name not in self._readiness.behind]
        return self._hints(prompt, others) if found is None and others != names else found

    def _learned_hints(self, prompt: str) -> list[Hint]:
        if not self._learns:
            return []
        from ...commands.hints.learned_hints import learned_hints

        host = self._occasion.host
        return self._attempt(lambda call: learned_hints(call, prompt, self._project, host)) or []

    def _being_caught_up(self) -> set[str]:
        """Their locks may be held until the deadline, so the host is told before any is taken."""
        return {name for name in self._names if is_running(self._workspace.dataset(name))}

    def _defer_briefings(self, names: set[str]) -> list[Section]:
        for name in names if self._event == "session-start" else ():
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
