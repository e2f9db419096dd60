"""This module edits TOML through tomlkit, but adds and cuts whole tables as text.

To tomlkit, the comments after a table are part of it. Deleting ours would take the user's heading
for the next one, and leave the blank line that came with ours.
"""

import re
import tomllib
from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .document import Keys, Malformed, lookup, nested, newline_of

ENDS_MAX = 50

_BOM = "\ufeff"


class TomlDocument:
    def __init__(self, text: str) -> None:
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._newline = newline_of(text)
        self.text, self._body = text, text.removeprefix(_BOM)
        try:
            self.value: dict[str, Any] = tomllib.loads(self._body)
        except tomllib.TOMLDecodeError as error:
            cause, _, where = str(error).rpartition(" (at ")
            line = re.search(r"line (\d+)", where)
            number = line[1] if line else len(text.splitlines())
            raise Malformed(f"line {number}: not TOML ({cause})") from None

    def put(self, keys: Keys, value: object) -> None:
        is_item = isinstance(keys[-1], int) and lookup(self.value, keys[:-1]) is not None
        if isinstance(keys[-1], int) and not is_item:
            self.put(keys[:-1], [value])
            return
        is_new_table = hasattr(value, "items") or lookup(self.value, keys[:-1]) is None

        def spellings() -> Iterator[str]:
            if is_item:
                yield from self._with_item(keys, value)
            elif is_new_table:
                yield self._with_table(tomlkit.dumps(nested(keys, value)))
            else:
                yield self._with_key(keys, value)
            document = tomlkit.parse(self._body)
            _assign(document, keys, _inline(value))
            yield document.as_string()

        expected = deepcopy(self.value)
        _assign(expected, keys, value)
        self._adopt(spellings(), expected, keys)

    def remove(self, keys: Keys) -> None:
        def spellings() -> Iterator[str]:
            if isinstance(keys[-1], int):
                yield from self._without_item(lookup(self.value, keys))
            else:
                yield self._without_tables(keys)
                yield re.sub(rf"(?m)^{re.escape(keys[-1])} = \[\]\r?\n", "", self._ended())
            document = tomlkit.parse(self._body)
            del lookup(document, keys[:-1])[keys[-1]]
            yield document.as_string()

        expected = deepcopy(self.value)
        del lookup(expected, keys[:-1])[keys[-1]]
        self._adopt(spellings(), expected, keys)

    def line(self, keys: Keys) -> int:
        key = re.search(rf"^[^#=\n]*\b{re.escape(str(keys[-1]))}\b", self._body, re.MULTILINE)
        return self._body.count("\n", 0, key.start() if key else 0) + 1

    def extension(self) -> None:
        return None

    def source(self, keys: Keys) -> str:
        return lookup(tomlkit.parse(self._body), keys).as_string()

    def tidy(self, keys: Keys, source: str | None) -> None:
        """An empty container keeps its spelling through our edits."""
        if source is None:
            self.remove(keys)

    def _with_item(self, keys: Keys, value: object) -> Iterator[str]:
        """Each place where the array may end is tried, with a comma before the item and without."""
        body, item = self._body, tomlkit.item(value).as_string()
        name = re.search(rf"(?m)^[^#\n]*\b{re.escape(str(keys[-2]))}\b", body)
        for end in islice(re.compile(r"\]").finditer(body, name.end() if name else 0), ENDS_MAX):
            for text in (f", {item}", item):
                yield body[: end.start()] + text + body[end.start() :]

    def _without_item(self, value: object) -> Iterator[str]:
        item = tomlkit.item(value).as_string()
        for text in (f", {item}]", f"{item}]"):
            for found in re.finditer(re.escape(text), self._body):
                yield f"{self._body[: found.start()]}]{self._body[found.end() :]}"

    def _with_key(self, keys: Keys, value: object) -> str:
        line = tomlkit.dumps({str(keys[-1]): value}).replace("\n", self._newline)
        header = rf"(?m)^[ \t]*\[\s*{_dotted(keys[:-1])}\s*\].*\n"
        return re.sub(header, lambda found: found[0] + line, self._ended(), count=1)

    def _with_table(self, table: str) -> str:
        table = table.replace("\n", self._newline)
        return self._ended() + self._newline + table if self._body else table

    def _without_tables(self, keys: Keys) -> str:
        header = rf"[ \t]*\[\s*{_dotted(keys)}\s*[.\]].*\n"
        entries = r"(?:(?:[ \t]*(?:#.*)?\r?\n)*+[ \t]*+[^\[\n].*\n)*"
        return re.sub(rf"(?m)^(?:\r?\n)?{header}{entries}", "", self._ended())

    def _ended(self) -> str:
        return self._body if self._body.endswith("\n") else self._body + self._newline

    def _adopt(self, spellings: Iterator[str], expected: dict[str, Any], keys: Keys) -> None:
        """The first spelling that means just what was intended."""
        try:
            for body in spellings:
                if self._body and not self._body.endswith("\n"):
                    body = body.removesuffix("\n").removesuffix("\r")
                try:
                    value = tomllib.loads(body)
                except tomllib.TOMLDecodeError:
                    continue
                if _meaning(value) == _meaning(expected):
                    self.text, self._body, self.value = self._bom + body, body, value
                    return
        except TOMLKitError:
            pass
        raise Malformed(f"line {self.line(keys[:1])}: write {keys[0]} as a [table]")


def _dotted(keys: Keys) -> str:
    return r"\s*\.\s*".join(rf"[\"']?{re.escape(str(key))}[\"']?" for key in keys)


def _assign(table: Any, keys: Keys, value: object) -> None:
    if isinstance(keys[-1], int):
        lookup(table, keys[:-1]).append(value)
        return
    depth = 0
    while depth < len(keys) - 1 and keys[depth] in table:
        table, depth = table[keys[depth]], depth + 1
    table[keys[depth]] = nested(keys[depth + 1 :], value)


def _inline(value: Any) -> Any:
    if not hasattr(value, "items"):
        return value
    table: Any = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def _meaning(value: dict[str, Any]) -> dict[str, Any]:
    """An empty table at the top means the same as none."""
    return {key: each for key, each in value.items() if each != {}}
