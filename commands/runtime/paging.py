"""This module cuts a wide result to a byte budget, and saves what is needed to continue it.

A continuation stores no memory, only the call, the `seq` and time at which it ran, and the ids
that it ranked. Continuing asks again at that very point, so it outlives restarts and later
writes, and can leave out what has been forgotten since.
"""

import re
from collections.abc import Container
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast, runtime_checkable

import msgspec
from msgspec import Struct, structs

from ...ledger.disposable import Disposable, make_room
from ...ledger.errors import NotFound, quoted
from ...ledger.files import write_atomically
from ...ledger.record import random_id
from .call import Call, ReadPins
from .results import Item, Result, Scored
from .workspace import Workspace

R = TypeVar("R", bound=Result)

KEPT_SECONDS = 7 * 86_400
KEPT_FILES_MAX = 1_000

_PAGING_KEYS_BYTES = len(
    ',"truncated":true,"remaining":9999999,"continuation":"0123456789abcdef.9999999"'
)

Place = tuple[str, int]  # a list's name, and an index into it


class Continuation(Struct, frozen=True):
    tool: str
    arguments: dict[str, Any]
    pins: ReadPins


@runtime_checkable
class CentredRead(Protocol):
    """A centred read gives a run of neighbours, so a cut keeps those nearest to its centre."""

    def asked_for(self, result: Any) -> list[int]:
        """Their indexes in the result's one list. With none, it is cut like any other."""
        ...


def first_page(call: Call, tool: str, operation: Struct, result: R, max_bytes: int) -> R:
    if len(msgspec.json.encode(result)) <= max_bytes:
        return result
    id, workspace = random_id(), call.workspace
    page = cut(result, max_bytes, id, 0, (), operation)
    if page.truncated:
        saved = Continuation(tool, msgspec.to_builtins(operation), call.pins)
        try:
            make_room(folder(workspace), "[0-9a-f]{16}", KEPT_FILES_MAX, KEPT_SECONDS)
            write_atomically(folder(workspace) / id, msgspec.msgpack.encode(saved))
        except OSError as error:  # on a full disk, the first page is better than a refusal
            page.continuation = None
            warning = f"it cannot be continued: {error.strerror}; ask again with more max_bytes"
            page.warnings = [*page.warnings, warning]
    return page


def load(workspace: Workspace, token: str) -> tuple[Continuation, str, int]:
    """Return a token's continuation, its id, and how many items have been sent."""
    if match := re.fullmatch(r"([0-9a-f]{16})\.([0-9]{1,9})", token.strip()):
        with suppress(OSError, msgspec.DecodeError):
            saved = (folder(workspace) / match[1]).read_bytes()
            return msgspec.msgpack.decode(saved, type=Continuation), match[1], int(match[2])
    raise NotFound(f"the continuation {quoted(token)} is unknown or has expired; ask again")


def folder(workspace: Workspace) -> Path:
    return workspace.data_dir / Disposable.CONTINUATIONS


def cut(
    result: R,
    max_bytes: int,
    id: str,
    sent: int,
    without: Container[Place] = (),
    operation: Struct | None = None,
) -> R:
    """Whole items, the best first, while they fit. A first item that cannot fit goes alone."""
    lists = item_lists(result)
    order = _best_first(lists)
    if order and isinstance(operation, CentredRead) and (centre := operation.asked_for(result)):
        order.sort(key=lambda place: (max(centre[0] - place[1], place[1] - centre[-1], 0), place))
    waiting = [(n, place) for n, place in enumerate(order) if n >= sent and place not in without]
    sizes = (len(msgspec.json.encode(lists[name][index])) + 1 for _, (name, index) in waiting)
    empty = structs.replace(result, **{name: [] for name in lists})
    room = max_bytes - len(msgspec.json.encode(empty)) - _PAGING_KEYS_BYTES
    fitting = 0
    for size in sizes:
        if (room := room - size) < 0:
            break
        fitting += 1

    def page_of(count: int) -> R:
        taken, rest = sorted(place for _, place in waiting[:count]), waiting[count:]
        page = structs.replace(
            empty, **{n: [lists[n][i] for name, i in taken if name == n] for n in lists}
        )
        end = rest[0][0] if rest else len(order)
        if rest:
            page.truncated, page.remaining, page.continuation = True, len(rest), f"{id}.{end}"
        page.cut_from(result, [index for _, index in order[:end]])
        return page

    for count in range(max(fitting, 1), 0, -1):  # `cut_from` may add a few bytes
        if len(msgspec.json.encode(page := page_of(count))) <= max_bytes:
            return page
    return structs.replace(page_of(1), oversized_item=True)


def item_lists(result: Result) -> dict[str, list[Item | str]]:
    values: dict[str, object] = structs.asdict(result)
    lists = {
        name: cast("list[Any]", v)
        for name, v in values.items()
        if isinstance(v, list) and name not in result.unpaged
    }
    return {
        name: items
        for name, items in lists.items()
        if items and (isinstance(items[0], Item) or name in result.paged_texts)
    }


def _best_first(lists: dict[str, list[Item | str]]) -> list[Place]:
    """The best of each list, then the second best of each, and so on."""

    def ranked(name: str) -> list[Place]:
        scores = [item.score or 0 if isinstance(item, Scored) else 0 for item in lists[name]]
        return [(name, index) for index in sorted(range(len(scores)), key=lambda i: -scores[i])]

    return [place for tier in zip_longest(*map(ranked, lists)) for place in tier if place]
