"""Front matter is YAML in which each field is a text or a list of texts.

It is read as a stream of events, so that no value changes its type and no alias is expanded.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, cast

import yaml

from .folder import Malformed

_FENCED = re.compile(r"\s*^---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_UNCLOSED = re.compile(r"\s*^---[ \t]*\n\s*\w+:", re.MULTILINE)
_NOT_FLAT = "a field holds a text or a list of texts; put quotes around a text with : [ { or *"


class Field(NamedTuple):
    value: str | list[str]
    line: int


def split(text: str) -> tuple[dict[str, Field], str]:
    """Returns the fields by their lower-case names, and the text that follows them."""
    if not (match := _FENCED.match(text)):
        if _UNCLOSED.match(text):
            raise Malformed("its front matter never ends; close it with a line of ---")
        return {}, text.strip()
    before = text.count("\n", 0, match.start(1))
    try:
        events = yaml.parse(match[1], yaml.CBaseLoader)  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
        return _fields(cast("Iterator[yaml.Event]", events), before), text[match.end() :].strip()
    except yaml.MarkedYAMLError as error:
        line = before + 1 + (error.problem_mark.line if error.problem_mark else 0)
        raise Malformed(f"its front matter is no YAML: {error.problem}", line) from None
    except yaml.YAMLError:
        raise Malformed("its front matter holds a control character; remove that") from None


def _fields(events: Iterator[yaml.Event], before: int) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for opening in events:
        if isinstance(opening, yaml.MappingStartEvent):
            break
        if isinstance(opening, yaml.NodeEvent):
            raise Malformed("its front matter has no fields; write `name: value`", before + 1)
    for key in events:
        if isinstance(key, yaml.MappingEndEvent):
            break
        line = before + 1 + (key.start_mark.line if key.start_mark else 0)
        name = re.sub("[- ]", "_", _text(key, line).lower())
        if name in fields:
            raise Malformed(f"it has two fields named {name[:40]}; keep one", line)
        fields[name] = Field(_value(events, line), line)
    return fields


def _value(events: Iterator[yaml.Event], line: int) -> str | list[str]:
    if not isinstance(first := next(events), yaml.SequenceStartEvent):
        return _text(first, line)
    items = list[str]()
    while not isinstance(item := next(events), yaml.SequenceEndEvent):
        items += filter(None, [_text(item, line)])
    return items


def _text(event: yaml.Event, line: int) -> str:
    if not isinstance(event, yaml.ScalarEvent):
        raise Malformed(_NOT_FLAT, line)
    return event.value.strip()


def joined(fields: Mapping[str, object], text: str) -> str:
    head = yaml.dump(
        fields, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=1 << 20
    )
    return f"---\n{head}---\n" + f"\n{text}\n" * bool(text)
