"""A view shows one dataset at one point on both clocks, which is all that a row depends on."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from ...ledger.clock import Period
from ...ledger.events import Micros
from ...projections.graph.rows import Edge
from ...projections.state import State
from .confidence import Decay

if TYPE_CHECKING:
    from ...ledger.log import Log
    from ..project.branches import Branches
    from ..project.evidence import Checkout


class DatasetView:
    def __init__(
        self, dataset: str, state: State, now: Micros, valid: Period, decay: Decay | None = None
    ) -> None:
        self.dataset = dataset
        self.state = state
        self.graph = state.graph
        self.graph.set_time(now)
        self.sessions = state.sessions
        self.now = now
        """For a question about the past, the time of `as_of`."""
        self.valid = valid
        self.decay = decay or Decay()
        self.find_checkout: Callable[[], Checkout | None] = lambda: None
        self.find_branches: Callable[[], Branches | None] = lambda: None
        self.find_log: Callable[[], Log | None] = lambda: None

    @cached_property
    def branches(self) -> "Branches | None":
        return self.find_branches()

    @cached_property
    def checkout(self) -> "Checkout | None":
        """The files that its evidence points at. Most calls never need them."""
        return self.find_checkout()

    @property
    def seq(self) -> int:
        return self.state.seq

    def earlier(self, seq: int) -> "DatasetView":
        """The same checkout and clocks, with what the ledger held at an earlier `seq`."""
        state = self.state.at(seq).narrow(self.graph.holdings)
        return DatasetView(self.dataset, state, self.now, self.valid, self.decay)

    def holds(self, edge: Edge) -> bool:
        return self.graph.standing(edge, self.valid).holds
