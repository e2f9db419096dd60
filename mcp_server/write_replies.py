"""This module fits a write's reply into a budget. It has no next page, which would write again."""

from typing import Any, cast

import msgspec

from ..commands.runtime.limits import NAME_CHARS_MAX, WRITE_REPLY_BYTES_MAX
from ..commands.runtime.results import Result

_FIELDS_MAX = 32
"""An object with more keys than this is a table, such as weights by name, and is cut as a list."""

# Characters of a text, and items of a list. Texts give way first, so that every rule of a
# `session_start` is still there, if only by its opening.
_STEPS = (
    *((chars, 256) for chars in (8_000, 2_000, NAME_CHARS_MAX, 200)),
    *((NAME_CHARS_MAX, items) for items in (128, 64, 16, 4, 1, 0)),
)
_NOTICE = (
    "the whole call took effect, but this reply is abridged; recall, history and session_get "
    "have the rest"
)


def abridged(result: Result) -> object:
    whole = msgspec.json.encode(result)
    if len(whole) <= WRITE_REPLY_BYTES_MAX:
        return msgspec.Raw(whole)
    reply: dict[str, Any] = msgspec.json.decode(whole)
    reply["warnings"] = result.warnings[::-1]  # those about the call as a whole come last
    short = reply
    for chars, items in _STEPS:
        cutter = _Cutter(chars, items)
        short = cutter.cut(reply)
        short["warnings"] = [*reversed(short["warnings"]), _NOTICE]
        short |= {"truncated": True, "remaining": cutter.left_out}
        if len(msgspec.json.encode(short)) <= WRITE_REPLY_BYTES_MAX:
            break
    return short


class _Cutter:
    def __init__(self, chars_max: int, items_max: int) -> None:
        self._chars_max, self._items_max = chars_max, items_max
        self.left_out = 0

    def cut(self, value: object) -> Any:
        match value:
            case str() if len(value) > self._chars_max:
                return value[: self._chars_max] + "…"
            case list():
                return [self.cut(item) for item in self._first(cast("list[object]", value))]
            case dict():
                pairs = list(cast("dict[str, object]", value).items())
                kept = self._first(pairs) if len(pairs) > _FIELDS_MAX else pairs
                return {key: self.cut(item) for key, item in kept}
            case _:
                return value

    def _first(self, items: list[Any]) -> list[Any]:
        self.left_out += max(0, len(items) - self._items_max)
        return items[: self._items_max]
