"""`continue_result` gives the next page of a result that was cut, for every profile."""

from collections.abc import Iterator
from typing import cast

from ..graph.rows import EntityRow
from ..runtime import paging
from ..runtime.arguments import parse_arguments
from ..runtime.call import Call
from ..runtime.limits import BUDGET_BYTES_DEFAULT
from ..runtime.operation import Budget, Name, Read, WideRead
from ..runtime.repair import repairing
from ..runtime.results import Absent, DatasetResult, Item, Result
from .execute import run_anywhere

_WIDE_READ = cast("type[WideRead[Result]]", WideRead)


class ContinueResult(Read[Result], frozen=True, kw_only=True):
    """The next page of a truncated result, given its `continuation`."""

    tool = "continue_result"

    token: Name
    max_bytes: Budget = BUDGET_BYTES_DEFAULT

    def run(self, call: Call) -> Result:
        saved, id, sent = paging.load(call.workspace, self.token)
        declared = call.workspace.services.operation_named(saved.tool, _WIDE_READ)
        operation = parse_arguments(declared, saved.tool, saved.arguments)
        again = Call(call.workspace, saved.pins)
        result = repairing(again, lambda: run_anywhere(operation, again))
        default = (
            result.dataset if isinstance(result, DatasetResult) else again.pins.default_dataset
        )
        gone = {
            place
            for name, seq in again.pins.heads.items()
            for place in _gone(call, result, name, seq, default)
        }
        for name, items in paging.item_lists(result).items():
            gone |= {(name, index) for index, item in enumerate(items) if isinstance(item, Absent)}
        return paging.cut(result, self.max_bytes, id, sent, gone, operation)


def _gone(
    call: Call, result: Result, dataset: str, since: int, default: str | None
) -> Iterator[paging.Place]:
    """Yield one dataset's items that were remembered at `since` and are not now. An item that
    names no dataset is of `default`."""
    with call.reading(dataset) as reading:
        if reading.seq <= since:
            return
        then = reading.state.at(since)

        def gone(holder: Item | Result) -> bool:
            return not holder.remembered(reading.state) and holder.remembered(then)

        subject_gone = gone(result)
        for name, items in paging.item_lists(result).items():
            for index, item in enumerate(items):
                if getattr(item, "dataset", default) != dataset or getattr(item, "route", None):
                    continue
                if subject_gone or (isinstance(item, Item) and gone(item)):
                    yield name, index
                elif isinstance(item, EntityRow):
                    item.observations = [each for each in item.observations if not gone(each)]
