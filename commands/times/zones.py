"""The user's zone travels with a question to another machine, and with a queued write."""

import os
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from datetime import timedelta, timezone, tzinfo
from typing import Annotated

from msgspec import Meta, Struct

from ...ledger.clock import ZONE, local_datetime, system_clock


class Zone(Struct, frozen=True):
    name: Annotated[str, Meta(max_length=100)] = ""
    """Its name in the IANA database, which brings daylight saving along."""
    offset: Annotated[int, Meta(gt=-86_400, lt=86_400)] = 0
    """Seconds east of UTC, for where the name is not known."""


def local_zone() -> Zone:
    """The zone that `TZ` names, or else the system's."""
    name = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    if name.startswith("/"):
        name = re.sub(r".*/zoneinfo[^/]*/|^/.*", "", os.path.realpath(name))
    offset = local_datetime(system_clock()).utcoffset() or timedelta()
    return Zone(name[:100], int(offset.total_seconds()))


def named_zone(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    with suppress(ZoneInfoNotFoundError, OSError, ValueError):
        return ZoneInfo(name)
    return None


@contextmanager
def in_zone(zone: Zone | None) -> Generator[None]:
    """Reads times in that zone meanwhile, in this thread alone. `None` changes nothing."""
    rules = zone and (named_zone(zone.name) or timezone(timedelta(seconds=zone.offset)))
    token = ZONE.set(rules or ZONE.get())
    try:
        yield
    finally:
        ZONE.reset(token)
