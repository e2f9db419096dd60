"""An event as a permanent skeleton and a list of erasable texts, and back."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast, get_args

import msgspec
from msgspec import Struct

from .errors import NewerFormat
from .events import EVENT_TYPES, ID_MARK, TEXT_MARK, Event, Id
from .transcripts_v1 import MessagesRecordedV1, TranscriptDescribedV1

Skeleton = dict[str, Any]


def tag_of(event_type: type[Event]) -> str:
    return str(event_type.__struct_config__.tag)


_BY_TAG = {tag_of(event_type): event_type for event_type in EVENT_TYPES}


class Upcast(Struct, frozen=True):
    """How to read an event that is no longer written."""

    old: type[Event]
    step: Callable[[Any], Event]
    """To the next version. It moves texts whole, since any of them may be `ERASED`."""


UPCASTS: dict[str, Upcast] = {
    tag_of(old): Upcast(old, old.upcast) for old in (TranscriptDescribedV1, MessagesRecordedV1)
}
"""By the old tag. Stored bytes never change, so neither do hashes or the slots of texts."""


def stored_type(tag: str) -> type[Event]:
    """The struct that a record was written from."""
    if tag in UPCASTS:
        return UPCASTS[tag].old
    if tag not in _BY_TAG:
        raise NewerFormat(f"this release does not know the event {tag!r}; upgrade mnemolog")
    return _BY_TAG[tag]


def text_fields(event_type: type[Event]) -> tuple[str, ...]:
    return _marked(event_type, TEXT_MARK)


def id_fields(event_type: type[Event]) -> tuple[str, ...]:
    return _marked(event_type, ID_MARK)


def ids_in(event: Event) -> set[Id]:
    """The subject, and every other id that the event refers to."""
    found: set[Id] = set()
    for name in id_fields(type(event)):
        value: Id | tuple[Id, ...] | None = getattr(event, name)
        found.update((value,) if isinstance(value, str) else value or ())
    return found


@cache
def _marked(event_type: type[Event], mark: str) -> tuple[str, ...]:
    def holds(annotation: object) -> bool:
        return annotation == mark or any(map(holds, get_args(annotation)))

    return tuple(field.name for field in msgspec.structs.fields(event_type) if holds(field.type))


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
    """The inverse of `split`, and then each step to the event's present version."""
    event_type = stored_type(tag)
    fields = dict(skeleton)
    for name in text_fields(event_type):
        slots = fields.get(name)
        if isinstance(slots, int):
            fields[name] = texts[slots]
        elif slots is not None:
            fields[name] = [texts[slot] for slot in cast("list[int]", slots)]
    event = msgspec.convert(fields, event_type)
    while upcast := UPCASTS.get(tag):
        event = upcast.step(event)
        tag = tag_of(type(event))
    return event
