"""Every row of the graph and the sessions derives from `Row`."""

from typing import Any, ClassVar, TypeVar

from msgspec import Struct, structs

from ...ledger.events import Id, Micros, TextsMasked
from ...ledger.record import Entry

R = TypeVar("R", bound="Row")


class Row(Struct, frozen=True, kw_only=True, array_like=True, tag_field="tag"):
    """A row is what the events about one subject add up to. Only `undo` ever removes one."""

    counts: ClassVar[tuple[str, ...]] = ()
    """Fields that events add to. Reversing an event takes out its share and leaves the rest."""

    id: Id
    seq: int
    """Of the event that made it."""
    created_at: Micros
    updated_at: Micros
    forgotten: bool = False


def born(entry: Entry) -> dict[str, Any]:
    """The common fields of the row that `entry` makes."""
    at = entry.occurred_at
    return {"id": entry.event.id, "seq": entry.seq, "created_at": at, "updated_at": at}


def with_texts(row: R, event: TextsMasked) -> R:
    """The row with the event's texts in those of its fields that hold a single text."""
    texts = zip(event.fields, event.texts, strict=True)
    single = {name: text for name, text in texts if isinstance(getattr(row, name, None), str)}
    return structs.replace(row, **single)


def reversed_row(before: Row | None, after: Row | None, current: Row | None) -> Row | None:
    """`current` without the change from `before` to `after`. `None` is a row that is not there."""
    if before is None or after is None or current is None:
        return before
    changes: dict[str, object] = {}
    for name in current.__struct_fields__:
        old, new, now = getattr(before, name), getattr(after, name), getattr(current, name)
        if name in current.counts:
            changes[name] = now - (new - old)
        elif now == new:
            changes[name] = old
    return structs.replace(current, **changes)
