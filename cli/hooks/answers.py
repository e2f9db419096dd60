"""What each hook does. It imports only what its own event needs, as a prompt waits for it."""

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from ...commands.call import Call
from ...commands.hurried import HurriedWorkspace, mending
from ...commands.sessions.position import position_of
from ...commands.workspace import USER_DATASET
from ...ledger.errors import MnemologError
from .dialects import Occasion, occasion_of, read_stdin, reply
from .framing import Section, framed
from .request import Request
from .switches import switched_off

if TYPE_CHECKING:
    from ...commands.transcripts.readers.shape import Source

T = TypeVar("T")

SYNC_SECONDS = 2.0
BACKLOG_EVENTS_MAX = {"session-start": 10_000, "prompt": 3_000, "stop": 20_000}
"""What each hook can bring into a projection, well within its deadline."""


def answers(request: Request) -> Iterator[bytes]:
    """Replies for the host, each fuller than the last, so that a deadline leaves the best yet."""
    occasion = occasion_of(read_stdin(), request.host)
    workspace = HurriedWorkspace(
        os.environ.get("MNEMOLOG_PROJECT_DIR") or occasion.folder,
        request.dataset,
        BACKLOG_EVENTS_MAX[request.event],
    )
    if request.event in switched_off(workspace):
        return
    hook = _Hook(request.event, Call(workspace), occasion)
    if request.event == "stop":
        hook.stop()
        return
    for sections in hook.prompt() if request.event == "prompt" else hook.session_start():
        if context := framed(sections):
            yield reply(occasion.host, request.event, context)


class _Hook:
    def __init__(self, event: str, call: Call, occasion: Occasion) -> None:
        self._event = event
        self._call = call
        self._occasion = occasion

    def session_start(self) -> Iterator[list[Section]]:
        from ...commands.briefing import standing, upkeep_reminder
        from .wording import briefing, naming, reminder

        call, occasion = self._call, self._occasion
        head = [naming(occasion.conversation)] if occasion.conversation else []
        yield head
        names = dict.fromkeys((call.dataset().name, USER_DATASET))
        known = [self._attempt(lambda name=name: standing(call, name)) for name in names]
        body = briefing([*filter(None, known)])
        yield [*head, *body]
        if not occasion.resumed:
            due = self._attempt(lambda: upkeep_reminder(call, occasion.conversation))
            yield [*head, *([reminder(due)] if due else []), *body]

    def prompt(self) -> Iterator[list[Section]]:
        from ...commands.hints import hints
        from .wording import guidance, hinted

        call, id = self._call, self._occasion.conversation
        position = self._attempt(lambda: position_of(call, id)) if id else None
        ways = [guidance(position)] if position else []
        yield ways
        prompt = _typed(self._occasion.prompt)
        if found := prompt and self._attempt(lambda: hints(call, prompt)):
            yield [hinted(found), *ways]

    def stop(self) -> None:
        from ...commands.transcripts.exclusions import AGENTS
        from ...commands.transcripts.sync import Sync

        call, project = self._call, self._call.dataset()
        if (agent := self._occasion.host) in AGENTS:  # Cursor's logs have no reader
            sync = Sync(call, [agent], SYNC_SECONDS, first=self._is_this_conversation)
            self._attempt(lambda: sync.run(self._occasion.transcript))
        if project.store.exists():  # so that the next prompt does not have to
            self._attempt(lambda: call.dataset().indexes.text(project.store.head()))

    def _is_this_conversation(self, source: "Source") -> bool:
        id, path = self._occasion.conversation, self._occasion.transcript
        return source.path == path or bool(id and id in source.path)

    def _attempt(self, work: Callable[[], T]) -> T | None:
        """One dataset's trouble must not cost what the others have to say."""
        try:
            return mending(self._call, work)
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
