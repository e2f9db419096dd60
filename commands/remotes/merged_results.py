"""This module reads and merges the results of several machines, and keeps their order for paging.

A continuation keeps no other machine's text, only a digest and the score of each row. The next
page asks again and puts the rows back in their places, so what was forgotten there stays out.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, structs

from ..runtime.call import Call
from ..runtime.results import Absent, Item, Result, Scored
from .protocol import DUPLICATE, OK, MachineReport, failure

R = TypeVar("R", bound=Result)
T = TypeVar("T", bound=Item)

WARNINGS_EACH_MAX = 10

Keyed = dict[bytes, T]


class MergedOrder(Struct):
    """A merged order holds the digest and the score of each row, by the name of its list."""

    lists: dict[str, list[tuple[bytes, float | None]]]


def settled(call: Call, lists: dict[str, tuple[Keyed[T], int | None]]) -> dict[str, list[Any]]:
    """Cut each list to its limit. For a later page, give the same rows as for the first."""

    def first(rows: Keyed[T], limit: int | None) -> list[tuple[bytes, float | None]]:
        return [(key, getattr(row, "score", None)) for key, row in rows.items()][:limit]

    def restored(rows: Keyed[T], key: bytes, score: float | None) -> Item:
        row = rows.get(key) or Absent(dataset="")
        return structs.replace(row, score=score) if isinstance(row, Scored) else row

    order = call.pinned(MergedOrder) or call.pin(MergedOrder({n: first(*lists[n]) for n in lists}))
    return {n: [restored(lists[n][0], *place) for place in order.lists[n]] for n in lists}


def keyed(rows: Iterable[T], identity: Callable[[T], object]) -> Keyed[T]:
    """One machine's rows, by keys that the same rows have on any other. Its own twins stay two."""
    found: Keyed[T] = {}
    twins = Counter[bytes]()
    for row in rows:
        twins[same := msgspec.json.encode(identity(row))] += 1
        found[blake2b(same + b"%d" % twins[same], digest_size=8).digest()] = row
    return found


def by_rank(lists: Sequence[Keyed[T]], rank: Callable[[int, T], Any]) -> Keyed[T]:
    """`rank` is given a row's place in its own list. A row that several machines have takes its
    best rank, and is shown from the first of them."""
    nearest = {key: row for rows in reversed(lists) for key, row in rows.items()}
    ranked = [(rank(n, rows[key]), key) for rows in lists for n, key in enumerate(rows)]
    return {key: nearest[key] for _, key in sorted(ranked, key=lambda each: each[0])}


def arguments_of(operation: Struct, **changes: object) -> dict[str, Any]:
    """Defaults are left out, so an older machine is skipped only for an argument that is used."""
    given: dict[str, Any] = structs.asdict(operation) | {"host": None, "max_bytes": None} | changes
    return {
        field.name: given[field.name]
        for field in structs.fields(operation)
        if given[field.name] != field.default and given[field.name] != []
    }


def results_in(reports: list[MachineReport], shape: type[R]) -> list[tuple[MachineReport, R]]:
    """A report whose result has another shape becomes a failure."""
    found: list[tuple[MachineReport, R]] = []
    for report in (each for each in reports if each.status == OK):
        try:
            found.append((report, msgspec.json.decode(report.result, type=shape)))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            report.status = "failed"
            report.problem = failure("failed", f"its result cannot be read: {error}").problem
    return found


def warnings_in(
    reports: list[MachineReport], results: Sequence[tuple[MachineReport, Result]]
) -> list[str]:
    heard = {report.machine for report, _ in results}
    skipped = [
        f"{report.host} was skipped ({report.status}): {report.problem}"
        for report in reports
        if report.status not in (OK, DUPLICATE) and not (report.machine and report.machine in heard)
    ]
    for report, result in results:
        told = result.warnings[:WARNINGS_EACH_MAX]
        if more := len(result.warnings) - len(told):
            told.append(f"and {more:,} more warnings")
        skipped += (f"{report.host}: {failure(OK, warning).problem}" for warning in told)
    return skipped
