"""Finds where two replies differ, other than in ids, times and ranking."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

ABSENT = "<absent>"

_GENERATED_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|^[0-9a-f]{32}$")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(?P<zone>Z|\+00:00)")


@dataclass(frozen=True)
class Exchange:
    """One call, and what each side answered. A refusal is `{"refused": message}`."""

    tool: str
    arguments: dict[str, Any]
    ours: Any
    theirs: Any
    previous: "Exchange | None" = field(default=None, repr=False)

    @property
    def accepted(self) -> bool:
        return not (refusal(self.ours) or refusal(self.theirs))


def refusal(reply: Any) -> str:
    return reply.get("refused", "") if isinstance(reply, dict) else ""


@dataclass(frozen=True)
class Difference:
    call: Exchange
    path: str
    """Such as `recall.facts[].evidence`."""
    ours: Any
    theirs: Any

    def at(self, pattern: str) -> bool:
        """`[]` and `.` stand for themselves, `*` for any text, and `(a|b)` for a or b."""
        literal = pattern.replace("[]", r"\[\]").replace(".", r"\.")
        return bool(re.fullmatch(literal.replace("*", ".*"), self.path))

    def is_only_ours(self, pattern: str) -> bool:
        return self.theirs == ABSENT and self.at(pattern)

    def is_only_theirs(self, pattern: str) -> bool:
        return self.ours == ABSENT and self.at(pattern)

    def only_we_refuse(self, tools: str, cause: str) -> bool:
        return self.at(tools) and not refusal(self.theirs) and cause in refusal(self.ours)

    def only_they_refuse(self, tools: str, cause: str) -> bool:
        return self.at(tools) and not refusal(self.ours) and cause in refusal(self.theirs)

    def __str__(self) -> str:
        sides = {"call": self.call.arguments, "ours": self.ours, "theirs": self.theirs}
        shown = (f"  {k}: {json.dumps(v, default=str)[:400]}" for k, v in sides.items())
        return "\n".join([self.path, *shown])


Rules = Mapping[str, Callable[[Difference], object]]
"""The deliberate differences, by the names that docs/guides/migrating.md gives them."""


@dataclass(frozen=True)
class Noise:
    times: frozenset[str] = frozenset()
    """Keys whose values must be written in the same way, but need not be equal."""
    scores: frozenset[str] = frozenset()
    ids: tuple[str, ...] = ()
    """Ends of the paths of ids that are not known by their looks, such as counted ones."""
    ranked: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Lists in any order, by the end of their path, with the keys that tell their rows apart."""


class Comparison:
    """Remembers which of the peer's ids each of ours stood for, and holds it to that."""

    def __init__(self, noise: Noise) -> None:
        self._noise = noise
        self._their_id: dict[str, Any] = {}

    def differences(self, call: Exchange) -> list[Difference]:
        if not call.accepted:
            agreed = refusal(call.ours) and refusal(call.theirs)
            return [] if agreed else [Difference(call, call.tool, call.ours, call.theirs)]
        return [Difference(call, *each) for each in self._walk(call.tool, call.ours, call.theirs)]

    def _walk(self, path: str, ours: Any, theirs: Any) -> Iterator[tuple[str, Any, Any]]:
        if isinstance(ours, dict) and isinstance(theirs, dict):
            for key in ours | theirs:
                yield from self._walk(
                    f"{path}.{key}", ours.get(key, ABSENT), theirs.get(key, ABSENT)
                )
        elif isinstance(ours, list) and isinstance(theirs, list):
            for pair in self._paired(path, ours, theirs):
                yield from self._walk(f"{path}[]", *pair)
        elif not self._same(path, ours, theirs):
            yield path, ours, theirs

    def _paired(self, path: str, ours: list[Any], theirs: list[Any]) -> Iterator[tuple[Any, Any]]:
        keys = next((keys for end, keys in self._noise.ranked.items() if path.endswith(end)), None)

        def identity(row: Any) -> list[Any]:
            values = [row.get(key) for key in keys or ()] if isinstance(row, dict) else [row]
            return [self._their_id.get(str(value), value) for value in values] if keys else []

        left = list(theirs)
        for row in ours:
            twin = next((n for n, each in enumerate(left) if identity(each) == identity(row)), None)
            yield row, ABSENT if twin is None else left.pop(twin)
        yield from ((ABSENT, row) for row in left)

    def _same(self, path: str, ours: Any, theirs: Any) -> bool:
        key = path.rpartition(".")[2]
        if key in self._noise.times | self._noise.scores and _form(ours):
            return _form(ours) == _form(theirs)
        generated = isinstance(theirs, str) and _GENERATED_ID.search(theirs)
        is_id = generated or path.endswith(self._noise.ids)
        if is_id and type(ours) is type(theirs) and re.search(r"\d|[a-f]{8}", str(ours)):
            return self._their_id.setdefault(str(ours), theirs) == theirs
        return ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)


def _form(value: Any) -> str | None:
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, str) and re.fullmatch(r"F\d+", value):
        return "place in a ranking"
    instant = _INSTANT.fullmatch(value) if isinstance(value, str) else None
    return instant["zone"] if instant else None
