"""A state is all that the ledger knew at one `seq`."""

from ..ledger.events import Id
from ..ledger.record import Entry
from .graph.reads import Graph
from .sessions import Sessions
from .tables.holdings import WHOLE_LEDGER, Holdings
from .tables.row import Row
from .tables.table import BufferedTable, FrozenTable, MemoryTable, Table


class State:
    def __init__(
        self, graph: Table, sessions: Table, seq: int, *, below_floor: bool = False
    ) -> None:
        self._tables = graph, sessions
        self.graph = Graph(graph, seq, below_floor=below_floor)
        self.sessions = Sessions(sessions, seq, below_floor=below_floor)

    @classmethod
    def empty(cls) -> "State":
        """A state in memory, to which events can be applied."""
        return cls(MemoryTable(), MemoryTable(), 0)

    @property
    def seq(self) -> int:
        return self.graph.seq

    @property
    def seqs(self) -> range:
        """The events that count: those since the dataset was last forgotten."""
        return range(self.graph.floor + 1, self.seq + 1)

    def at(self, seq: int, *, below_floor: bool = False) -> "State":
        """The state at an earlier `seq`. History looks `below_floor`, past a forgotten dataset.

        It shows the whole ledger, even if this state has been narrowed to a checkout.
        """
        assert seq <= self.seq
        return State(*self._tables, seq, below_floor=below_floor)

    def scratch(self) -> "State":
        """The same state, to which events can be applied in memory and to no effect."""
        graph, sessions = (BufferedTable(FrozenTable(each, self.seq)) for each in self._tables)
        return State(graph, sessions, self.seq).narrow(self.graph.holdings)

    def narrow(self, holdings: Holdings) -> "State":
        """From here on, reads see what one checkout holds. Returns this same state."""
        self.graph.holdings = self.sessions.holdings = holdings
        self.graph.reconsider()
        return self

    def row(self, id: Id) -> Row | None:
        return self.graph.row(id, Row) or self.sessions.row(id, Row)

    def apply(self, entry: Entry) -> None:
        """What is stored never depends on a checkout, so a projector sees the whole ledger."""
        graph, sessions, holdings = self.graph, self.sessions, self.graph.holdings
        graph.holdings = sessions.holdings = WHOLE_LEDGER
        graph.apply(entry)
        sessions.apply(entry)
        graph.holdings = sessions.holdings = holdings
