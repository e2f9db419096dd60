"""The `try_hints` operation shows what the hooks would give. It logs nothing."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from ...ledger.errors import InvalidInput
from ..learning.switch import is_on
from ..runtime.call import Call
from ..runtime.limits import QUERY_CHARS_MAX
from ..runtime.operation import Read
from ..runtime.results import Item, Result
from ..runtime.workspace import USER_DATASET
from .hint import Hint, HintKind
from .hint_log import HINTS_MAX
from .tool_call import ToolCall

Text = Annotated[str, Meta(max_length=QUERY_CHARS_MAX)]

_ANY_COMMAND = "run"
"""Stands in where only an error is given, since only a command's error is matched by its words."""


class TriedRow(Item, kw_only=True):
    dataset: str
    kind: HintKind
    id: str
    text: str
    flags: list[str]
    why: str


class Tried(Result, kw_only=True):
    hints: list[TriedRow]
    more: int
    """How many a hook would only count."""


class TryHints(Read[Tried], frozen=True, kw_only=True):
    """The hints that a new conversation would get at a prompt, after reading a file, or after a
    command or an error."""

    tool = "try_hints"
    over_mcp = False

    prompt: Text = ""
    path: Text = ""
    command: Text = ""
    error: Text = ""
    dataset: str | None = None

    def run(self, call: Call) -> Tried:
        if bool(self.prompt) + bool(self.path) + bool(self.command or self.error) != 1:
            raise InvalidInput("give one of these: a prompt, a path, or a command with its error")
        names = [*dict.fromkeys((call.dataset(self.dataset).name, USER_DATASET))]
        found = self._at_prompt(call, names) if self.prompt else self._after_tool(call, names)
        rows = dict[tuple[str, str], TriedRow]()
        for h in found:
            row = TriedRow(
                dataset=h.dataset, kind=h.kind, id=h.id, text=h.text, flags=[*h.flags], why=h.why
            )
            rows.setdefault((h.dataset, h.id), row)
        return Tried(seq=0, hints=[*rows.values()][:HINTS_MAX], more=max(0, len(rows) - HINTS_MAX))

    def _at_prompt(self, call: Call, names: list[str]) -> Iterator[Hint]:
        from .learned_hints import learned_hints
        from .prompt_hints import prompt_hints

        yield from prompt_hints(call, self.prompt, names).hints
        if is_on(call.dataset(names[0])):
            yield from learned_hints(call, self.prompt, names[0], host="")

    def _after_tool(self, call: Call, names: list[str]) -> Iterator[Hint]:
        from .fix_hints import fix_hints
        from .tool_hints import hints_by_words, tool_hints

        tool = ToolCall(
            read=[self.path] if self.path else [],
            command=self.command or (_ANY_COMMAND if self.error else ""),
            output=self.error,
            failed=bool(self.error),
        )
        found = [hint for name in names for hint in tool_hints(call, tool, name, ())]
        found += (hint for name in names for hint in hints_by_words(call, tool, name))
        found += fix_hints(call, tool, None)
        yield from sorted(found, key=lambda hint: -hint.rank)
