"""This module edits JSON and JSONC by splicing text, so that a removal undoes an addition.

Comments and trailing commas are blanked in a copy of the same length. The standard library parses
that copy, and its offsets hold for the original.
"""

import json
import re
from typing import Any, NamedTuple

from .document import Keys, Malformed, nested, newline_of, squeezed

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/|\A\ufeff)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SPACE = re.compile(r"[ \t\r\n]*")
_BETWEEN = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class JsonDocument:
    def __init__(self, text: str) -> None:
        self._newline = newline_of(text)
        if not _blanked(_COMMENT, text).strip():  # hosts read an empty file as an empty object
            gap = self._newline if text.lstrip("\ufeff") and not text.endswith("\n") else ""
            text = f"{text}{gap}{{}}{self._newline}"
        self._load(text)
        indented = re.search(r'^([ \t]+)"', self._bare, re.MULTILINE)
        self._step = indented[1] if indented else "  "
        one_line = bool(self.value) and "\n" not in self.source(())
        self._one_line, self._tight = one_line, one_line and '": ' not in text

    def put(self, keys: Keys, value: object) -> None:
        member, depth = self._find(keys)
        if depth < len(keys):
            self._append(member, keys[depth], nested(keys[depth + 1 :], value))
        else:
            indent = None if self._one_line else self._indent(member.start)
            self._splice((member.value_start, member.end, self._spelt(value, indent)))

    def remove(self, keys: Keys) -> None:
        members = self._members(self._find(keys[:-1])[0])
        member = self._find(keys)[0]
        before = members[: members.index(member)]
        comma = self._comma_after(member) or (self._comma_after(before[-1]) if before else None)
        start = self._space_before(member.start)
        rest = self.text[member.end :].removeprefix(",").partition("\n")[0]
        if self._comment_ends.get(start, "").startswith("//") and rest.strip():
            start = member.start  # or the rest of the line would join the comment
        self._splice((start, member.end, ""), *([(comma, comma + 1, "")] if comma else []))

    def line(self, keys: Keys) -> int:
        return self.text.count("\n", 0, self._find(keys)[0].start) + 1

    def extension(self) -> str | None:
        comments = (m for m in _COMMENT.finditer(self.text) if m[1] and m[1] != "\ufeff")
        commas = (m for m in _TRAILING_COMMA.finditer(self._bare) if m[1])
        if first := min([*comments, *commas], key=lambda match: match.start(), default=None):
            line = self.text.count("\n", 0, first.start()) + 1
            return f"line {line}: {'a trailing comma' if first[1] == ',' else 'a comment'}"
        return None

    def source(self, keys: Keys) -> str:
        member = self._find(keys)[0]
        return self.text[member.value_start : member.end]

    def tidy(self, keys: Keys, source: str | None) -> None:
        member, now = self._find(keys)[0], squeezed(self.source(keys))
        if source is None and now in ("{}", "[]"):
            self.remove(keys)
        elif source is not None and now == squeezed(source):
            self._splice((member.value_start, member.end, source))

    def _load(self, text: str) -> None:
        self.text = text
        self._comment_ends = {m.end(): m[1] for m in _COMMENT.finditer(text) if m[1]}
        self._bare = _blanked(_COMMENT, text)
        self._strict = _blanked(_TRAILING_COMMA, self._bare)
        try:
            self.value: dict[str, Any] = json.loads(self._strict)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise Malformed(f"line {error.lineno}: not JSON ({cause})") from None
        except (RecursionError, ValueError):
            raise Malformed("line 1: a value is nested too deeply, or too long") from None
        if not self._strict.lstrip().startswith("{"):
            raise Malformed(f"line {self.line(())}: the file should hold one JSON object")

    def _find(self, keys: Keys) -> tuple[_Member, int]:
        """The last value that exists on the way, and how many keys led to it."""
        start = _skip(_SPACE, self._strict, 0)
        found = _Member("", start, start, len(self._strict.rstrip()))
        for depth, key in enumerate(keys):
            member = {each.key: each for each in self._members(found)}.get(key)
            if member is None:
                return found, depth
            found = member
        return found, len(keys)

    def _members(self, container: _Member) -> list[_Member]:
        members: list[_Member] = []
        at = container.value_start + 1
        while (start := _skip(_BETWEEN, self._strict, at)) < container.end - 1:
            key, value_start = len(members), start
            if self._strict[container.value_start] == "{":
                key, at = _DECODER.raw_decode(self._strict, start)
                value_start = _skip(_BETWEEN, self._strict, at)
            at = _DECODER.raw_decode(self._strict, value_start)[1]
            members.append(_Member(key, start, value_start, at))
        return members

    def _append(self, container: _Member, key: str | int, value: object) -> None:
        members, closer = self._members(container), container.end - 1
        last = members[-1] if members else None
        comma = self._comma_after(last) if last else None
        space = "" if self._tight else " "
        label = f"{json.dumps(key)}:{space}" if isinstance(key, str) else ""
        at, outer = self._space_before(closer), self._indent(container.value_start)
        if last and "\n" not in self.text[self._space_before(last.start) : last.start]:
            at, added = comma + 1 if comma else last.end, space + label + self._spelt(value, None)
        elif self._one_line:
            added = label + self._spelt(value, None)
        else:
            indent = self._indent(last.start) if last else outer + self._step
            added = self._newline + indent + label + self._spelt(value, indent)
            if not last and "\n" not in self.text[at:closer]:
                added += self._newline + outer
        separator = [(last.end, last.end, ",")] if last and not comma else []
        self._splice(*separator, (at, at, added + ("," if comma else "")))

    def _spelt(self, value: object, indent: str | None) -> str:
        if indent is None:
            separators = (",", ":") if self._tight else None
            return json.dumps(value, ensure_ascii=False, separators=separators)
        text = json.dumps(value, ensure_ascii=False, indent=self._step)
        return text.replace("\n", self._newline + indent)

    def _comma_after(self, member: _Member) -> int | None:
        at = _skip(_SPACE, self._bare, member.end)
        return at if self._bare[at] == "," else None

    def _space_before(self, at: int) -> int:
        while at not in self._comment_ends and self.text[at - 1] in " \t\r\n":
            at -= 1
        return at

    def _indent(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in reversed(sorted(edits, key=lambda edit: edit[0])):  # noqa: C413
            text = text[:start] + new + text[end:]  # edits at one place keep their order
        self._load(text)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda m: re.sub(r"[^\n]", " ", m[1]) if m[1] else m[0], text)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
