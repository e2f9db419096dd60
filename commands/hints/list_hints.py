"""The `list_hints` operation reads the hint log: what was given, to which conversation and why."""

from heapq import nlargest

from ...ledger.clock import iso_of
from ..runtime.call import Call
from ..runtime.operation import Limit, Name, Offset, Read
from ..runtime.results import Item, Result, excerpt
from .candidates import candidate
from .hint import POSITION, Hint, HintKind
from .hint_log import deliveries


class GivenRow(Item, kw_only=True):
    at: str
    hook: str
    host: str
    conversation: str | None
    subagent: str | None
    trigger: str | None
    dataset: str
    kind: HintKind
    id: str
    text: str | None
    """The start of the memory as it is now. There is none once it is forgotten or has ended."""
    why: str


class GivenHints(Result, kw_only=True):
    hints: list[GivenRow]
    more: bool


class ListHints(Read[GivenHints], frozen=True, kw_only=True):
    """What the hooks have given to this project's conversations and why, newest first."""

    tool = "list_hints"
    over_mcp = False

    conversation: Name | None = None
    limit: Limit = 50
    offset: Offset = 0
    dataset: str | None = None

    def run(self, call: Call) -> GivenHints:
        project, wanted = call.dataset(self.dataset).name, self.conversation or ""
        given = (
            (each, hint)
            for each in deliveries(call.workspace)
            if each.project == project and (each.conversation or "").startswith(wanted)
            for hint in each.hints
        )
        latest = nlargest(self.offset + self.limit + 1, given, key=lambda pair: pair[0].at)
        latest = latest[self.offset :]
        rows = [
            GivenRow(
                at=iso_of(each.at),
                hook=each.hook,
                host=each.host,
                conversation=each.conversation,
                subagent=each.subagent,
                trigger=hint.trigger or None,
                dataset=hint.dataset,
                kind=hint.kind,
                id=hint.id,
                text=_text(call, hint),
                why=hint.why,
            )
            for each, hint in latest[: self.limit]
        ]
        return GivenHints(seq=0, hints=rows, more=len(latest) > self.limit)


def _text(call: Call, hint: Hint) -> str | None:
    if hint.id == POSITION:
        return "the ways on from the session's step"
    if hint.kind == "fix":
        return "what mended an error in a past conversation"
    if hint.kind == "passage":
        return "a passage that was learned from the repository"
    with call.reading(hint.dataset) as view:
        if hint.kind == "rule" and hint.id.isdigit():
            entry = view.sessions.entry_numbered(int(hint.id))
            return excerpt(entry.content) if entry and not entry.retired_at else None
        found = candidate(view, hint.id)
        return found and excerpt(": ".join(filter(None, (found.heading, found.text))))
