"""An event as a permanent skeleton and a list of erasable texts, and back."""

from collections.abc import Sequence
from functools import cache
from typing import Any, cast, get_args

import msgspec

from .errors import NewerFormat
from .events import EVENT_TYPES, TEXT_MARK, Event

Skeleton = dict[str, Any]


def tag_of(event_type: type[Event]) -> str:
    return str(event_type.__struct_config__.tag)


_BY_TAG = {tag_of(event_type): event_type for event_type in EVENT_TYPES}


@cache
def text_fields(event_type: type[Event]) -> tuple[str, ...]:
    fields = msgspec.structs.fields(event_type)
    return tuple(field.name for field in fields if _holds_text(field.type))


def _holds_text(annotation: object) -> bool:
    return annotation == TEXT_MARK or any(map(_holds_text, get_args(annotation)))


def split(event: Event) -> tuple[str, Skeleton, list[str]]:
    """Tag, skeleton and texts. In the skeleton, each text has become its index in the list."""
    skeleton: Skeleton = msgspec.to_builtins(event)
    texts: list[str] = []
    for name in text_fields(type(event)):
        value: str | Sequence[str] | None = skeleton.get(name)
        if isinstance(value, str):
            skeleton[name] = len(texts)
            texts.append(value)
        elif value is not None:
            skeleton[name] = list(range(len(texts), len(texts) + len(value)))
            texts.extend(value)
    return skeleton.pop("tag"), skeleton, texts


def join(tag: str, skeleton: Skeleton, texts: Sequence[str]) -> Event:
    """The inverse of `split`."""
    event_type = _BY_TAG.get(tag)
    if event_type is None:
        raise NewerFormat(f"this release does not know the event {tag!r}; upgrade mnemolog")
    fields = dict(skeleton)
    for name in text_fields(event_type):
        slots = fields.get(name)
        if isinstance(slots, int):
            fields[name] = texts[slots]
        elif slots is not None:
            fields[name] = [texts[slot] for slot in cast("list[int]", slots)]
    return msgspec.convert(fields, event_type)
