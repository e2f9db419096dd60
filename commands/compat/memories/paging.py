"""Budgets and continuations for the reads of memories."""

from typing import TypeVar, cast

import msgspec

from ...runtime import paging
from ...runtime.call import Call
from ...runtime.limits import BUDGET_BYTES_DEFAULT
from ...runtime.operation import Budget, Name, Read
from ...runtime.repair import repairing
from ...runtime.results import Item, Result

CUT_NOTE = "for the rest, call continue_result"


class Page(Result, kw_only=True):
    note: str | None = None


P = TypeVar("P", bound=Page, covariant=True)


class PagedRead(Read[P], frozen=True, kw_only=True):
    """A wide read whose cut pages carry a `note`, for which the budget must leave room."""

    max_bytes: Budget = BUDGET_BYTES_DEFAULT

    def whole(self, call: Call) -> P:
        raise NotImplementedError

    def run(self, call: Call) -> P:
        result = self.whole(call)
        if len(msgspec.json.encode(result)) <= self.max_bytes:
            return result
        result.note = CUT_NOTE
        return _noted(paging.first_page(call, self.tool, self, result, self.max_bytes))


class ContinueMemories(Read[Page], frozen=True, kw_only=True):
    """The next page, without the memories that have been deleted since the first."""

    tool = "continue_memories"

    token: Name
    max_bytes: Budget = BUDGET_BYTES_DEFAULT

    def run(self, call: Call) -> Page:
        paged_read = cast("type[PagedRead[Page]]", PagedRead)
        operation, again, id, sent = paging.resume(call.workspace, self.token, paged_read)
        result = repairing(again, lambda: operation.whole(again))
        with call.reading(again.pins.default_dataset) as reading:
            gone = {
                (name, index)
                for name, items in paging.item_lists(result).items()
                for index, item in enumerate(items)
                if isinstance(item, Item) and not item.remembered(reading.state)
            }
        result.note = CUT_NOTE
        return _noted(paging.cut(result, self.max_bytes, id, sent, gone))


def _noted(page: P) -> P:
    if not page.truncated:
        page.note = None
    return page
