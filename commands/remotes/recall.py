"""This module runs `recall` on several machines.

Their models may differ, so rows are merged by their places in each list and not by their scores.
"""

from msgspec import structs

from ...ledger.clock import iso_of
from ...projections.documents import Kind
from ..graph.rows import ChunkRow, EntityRow, FactRow, GuidedFactRow, TurnRow
from ..recall.nearest import NEAREST_MAX, NearRow
from ..recall.query import wanted_rows
from ..recall.recall import Recall
from ..recall.render import Recalled, SummaryRow
from ..runtime.as_of import Clocks
from ..runtime.call import Call
from ..runtime.limits import RESULTS_MAX
from ..runtime.results import Scored
from ..runtime.workspace import USER_DATASET
from ..sessions.rows import EntryRow, LessonRow
from ..times import parse_time
from ..transcripts.rows import LOCAL
from .dataset_matching import sought
from .fan_out import Network
from .merged_results import (
    Keyed,
    MergedOrder,
    arguments_of,
    by_rank,
    keyed,
    results_in,
    settled,
    warnings_in,
)
from .protocol import ALL, MachineReport

_LISTS: dict[str, Kind] = {
    "entities": "entity",
    "facts": "fact",
    "chunks": "chunk",
    "session_turns": "turn",
    "summaries": "chunk",
    "rules": "rule",
    "lessons": "rule",
    "nearest": "chunk",
}


def recall(operation: Recall, call: Call) -> Recalled:
    network, clocks = Network(call.workspace), operation.clocks(call)
    hosts, continued = network.hosts(operation.host or ALL), call.pinned(MergedOrder)
    arguments = arguments_of(
        operation,
        datasets=None,
        as_of=_as_of(call, clocks),
        valid_at=operation.valid_at and _valid_at(call, operation.valid_at),
        limit=min(operation.rows * (2 if continued else 1), RESULTS_MAX),
    )
    datasets = [sought(call.workspace, name) for name in clocks]
    result, reports = network.gather(
        network.request(operation.tool, arguments, hosts, datasets),
        lambda: operation.run(call) if {LOCAL, ALL} & {*hosts} else operation.blank(clocks),
    )
    results = results_in(reports, Recalled)
    wanted = wanted_rows(result.mode, operation.rows, routed=operation.mode is None)
    merged: dict[str, tuple[Keyed[Scored], int | None]] = {}
    for name, kind in _LISTS.items():
        lists = [getattr(result, name), *(_rows_of(*each, name) for each in results)]
        rows = by_rank([_ranked(each or [], operation.rows) for each in lists], _place)
        # A mode that lists more than was asked for, as `neighbourhood` does, still may.
        limit = max(wanted[kind], *(len(each or ()) for each in lists))
        cut = len(rows) > limit or any(name in each.more for _, each in results)
        if name == "nearest":
            limit = min(NEAREST_MAX, operation.rows)
        elif cut and name not in result.more:
            result.more.append(name)
        if result.mode == "temporal" and name == "facts" and not continued:
            rows = _by_date(rows, limit) if operation.mode or not result.query_dates else rows
        merged[name] = rows, limit
    for name, shown in settled(call, merged).items():
        if shown or getattr(result, name) is not None:
            setattr(result, name, shown)
    result.coverage = [report.row() for report in reports]
    result.warnings = result.warnings + warnings_in(reports, results) + _strangers(clocks, results)
    return result


def _as_of(call: Call, clocks: dict[str, Clocks]) -> str | None:
    """As an instant, since `@42` or `yesterday` means something else on another machine."""
    name, at = next(iter(clocks.items()))
    return iso_of(call.locate(call.dataset(name), at)[1].instant) if at.as_of else None


def _valid_at(call: Call, text: str) -> str:
    """By this machine's clock, where ISO 8601 can say it, which every release reads."""
    time = parse_time(text, "valid_at", call.now)
    plain = time.until is None and time.precision not in ("half", "quarter")
    return time.iso if plain and not (time.is_date and time.start.tzinfo) else text


def _rows_of(report: MachineReport, result: Recalled, name: str) -> list[Scored]:
    given: list[Scored] = getattr(result, name) or []
    rows: list[Scored] = []
    for row in given[: 2 * RESULTS_MAX]:
        if isinstance(row, ChunkRow | NearRow):
            row.flags = []
        for seen in row.observations if isinstance(row, EntityRow) else ():
            seen.flags = []
        if isinstance(row, FactRow):
            row.evidence_status, row.flags = None, []  # not checked against this project's files
            if row.condition or row.advice or row.pitfall:
                row = GuidedFactRow(**structs.asdict(row))
        rows.append(
            structs.replace(row, host=report.host, route=report.route, score=row.score or 0)
        )
    return rows


def _ranked(rows: list[Scored], limit: int) -> Keyed[Scored]:
    return keyed(sorted(rows, key=lambda row: -(row.score or 0)), lambda row: _same(row, limit))


def _place(place: int, row: Scored) -> tuple[int, float]:
    return place, -(row.score or 0)


def _by_date(rows: Keyed[Scored], limit: int) -> Keyed[Scored]:
    dates = {key: getattr(row, "when", None) for key, row in [*rows.items()][:limit]}
    return {key: rows[key] for key in sorted(dates, key=lambda k: (not dates[k], dates[k] or ""))}


def _same(row: Scored, limit: int) -> object:
    """By what it says, so that it holds for replicas and for a thing that was told to both."""
    match row:
        case FactRow():
            return row.fact.casefold(), row.valid_from, row.status
        case EntityRow():
            # A later page asks with a higher limit, and so gets more of a long list.
            count, texts = len(row.observations) + row.more_observations, row.observations
            seen = count if count > limit else [each.text for each in texts]
            return row.name.casefold(), row.description, seen
        case TurnRow():
            return row.session_id, row.turn_id, row.text
        case ChunkRow() | LessonRow() | NearRow():
            return row.text
        case SummaryRow():
            return row.summary
        case _:
            assert isinstance(row, EntryRow)
            return row.section, row.content


def _strangers(
    clocks: dict[str, Clocks], results: list[tuple[MachineReport, Recalled]]
) -> list[str]:
    """A machine that searched only `user` must not pass for one that knows nothing."""
    project = next(iter(clocks))
    return [
        f"{report.host} has no dataset that stands for {project}; name one of its own with -d"
        for report, result in results
        if project != USER_DATASET and result.datasets == [USER_DATASET]
    ]
