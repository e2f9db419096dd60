"""This module reports a shared dataset's state on disk. It asks nothing of the network."""

from collections.abc import Iterator
from typing import cast

import msgspec

from ...ledger.clock import iso_of
from ...ledger.errors import Damaged
from ...projections.store import Store
from ..runtime.health_findings import Finding, advice, problem
from ..runtime.results import Item, excerpt
from .outbox import Outbox, Waiting
from .share_file import address_of, place_of

ARGUMENTS_CHARS_MAX = 300
IDS_NAMED_MAX = 10


class WaitingRow(Item, kw_only=True):
    id: str
    tool: str
    queued_at: str
    arguments: str
    """An excerpt; the whole call is in the dataset's `outbox` folder."""
    refusal: str | None
    overruled: bool = False
    """It gave way, wholly or in part, to a write or an erasure that was authored later."""


def waiting_row(waiting: Waiting) -> WaitingRow:
    given = _filled(waiting.arguments | {"dataset": None})
    return WaitingRow(
        id=waiting.id,
        tool=waiting.tool,
        queued_at=iso_of(waiting.at),
        arguments=excerpt(msgspec.json.encode(given).decode(), ARGUMENTS_CHARS_MAX),
        refusal=waiting.refusal,
        overruled=waiting.overruled,
    )


def _filled(value: object) -> object:
    """Without what is empty, which would crowd the rest out of an excerpt."""
    if isinstance(value, list):
        return [*map(_filled, cast("list[object]", value))]
    if isinstance(value, dict):
        given = cast("dict[str, object]", value).items()
        return {k: _filled(v) for k, v in given if v is not False and v not in (None, "", [])}
    return value


class SharingHealth(Item, kw_only=True):
    url: str | None
    """`None` if its file is damaged."""
    reached_at: str | None
    waiting: int
    waiting_ids: list[str]
    """The first ten."""
    refused: list[WaitingRow]
    erasure_unchecked: bool


def sharing_health(store: Store) -> SharingHealth:
    place, writes = place_of(store), Outbox(store).all()
    waiting = [each.id for each in writes if each.refusal is None]
    try:
        url = address_of(store).url
    except Damaged:
        url = None
    return SharingHealth(
        url=url,
        reached_at=iso_of(place.reached_at) if place.reached_at else None,
        waiting=len(waiting),
        waiting_ids=waiting[:IDS_NAMED_MAX],
        refused=[waiting_row(each) for each in writes if each.refusal],
        erasure_unchecked=place.scrub_from is not None,
    )


def sharing_findings(name: str, health: SharingHealth) -> Iterator[Finding]:
    sync = ("mnemolog", "-d", name, "sync")
    if health.url is None:
        yield problem("share_damaged", f"the address of {name}'s stream is lost; join it again")
    if health.waiting:
        ids = ", ".join(health.waiting_ids) + ", …" * (health.waiting > IDS_NAMED_MAX)
        message = f"writes wait for {name}'s stream: {health.waiting} ({ids})"
        yield advice("writes_waiting", message, *sync)
    if health.erasure_unchecked:
        yield problem("stream_unerased", f"{name}'s stream may still hold erased text", *sync)
    for row in health.refused:
        fate = "overruled" if row.overruled else "refused"
        message = f"a queued {row.tool} in {name} was {fate}: {row.refusal}. It was {row.arguments}"
        yield problem("write_refused", message, *sync, "--discard", row.id)
