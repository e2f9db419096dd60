"""An operation is a struct: its fields are the arguments, its docstring is the description.

The Python method, the MCP tool, `mnemolog tool NAME` and the reference all come from it.
`kw_only` is not inherited, so each operation states it.
"""

from contextlib import suppress
from typing import Annotated, ClassVar, Generic, TypeVar

from msgspec import Meta, Struct

from ...ledger.errors import NotFound
from ...ledger.events import Event, Micros
from ...ledger.record import Entry
from ...projections.state import State
from .call import Call
from .draft import Draft
from .limits import BUDGET_BYTES_MIN, NAME_CHARS_MAX, RESULTS_MAX
from .results import Result

R = TypeVar("R", bound=Result, covariant=True)

Name = Annotated[str, Meta(max_length=NAME_CHARS_MAX)]
Limit = Annotated[int, Meta(ge=1, le=RESULTS_MAX)]
Offset = Annotated[int, Meta(ge=0, le=1 << 40)]
Share = Annotated[float, Meta(ge=0, le=1)]
Budget = Annotated[int, Meta(ge=BUDGET_BYTES_MIN)]
AsOf = Annotated[Name, Meta(description="As known then: a time, or @seq")]
ValidAt = Annotated[Name, Meta(description="As true then: a time")]


class Operation(Struct, Generic[R], frozen=True, kw_only=True):
    tool: ClassVar[str]
    """Its name on every surface."""
    over_mcp: ClassVar[bool] = True
    destructive: ClassVar[bool] = False
    bounded_work: ClassVar[bool] = False
    """The operation takes no longer as the store grows, so a server may run it on its loop."""

    def run(self, call: Call) -> R:
        raise NotImplementedError

    def asks_remotes(self, call: Call) -> bool:
        """If so, `remotes/dispatch.py` answers, and calls `run` for this machine's part."""
        return False


class Read(Operation[R], frozen=True, kw_only=True):
    """A read appends nothing."""


class WideRead(Read[R], frozen=True, kw_only=True):
    """A wide read has lists that can be cut to a budget and continued."""

    max_bytes: Budget | None = None


class Write(Operation[R], frozen=True, kw_only=True):
    """A write makes at most one commit to one dataset."""

    dataset: str | None = None

    def decide(self, draft: Draft) -> R:
        """Emit events or refuse. It may run more than once, so it must do nothing else."""
        raise NotImplementedError

    def evidence_pointers(self) -> list[str]:
        """Evidence whose files are read beforehand, since `decide` reads none."""
        return []

    def anchored(self, call: Call) -> "Write[R]":
        """The same write with no path that depends on the working folder, as it may be queued."""
        return self

    def validate(self, now: Micros) -> None:
        """Refuses a call that no dataset would take, so that it is not queued for an offline one.

        The replica cannot tell, as it may be behind. So the write is decided, to no effect, in a
        dataset that holds only its stand-ins. What is invalid there is invalid everywhere.
        """
        state = State.empty()
        for event in self.stand_ins():
            state.apply(Entry(state.seq + 1, now, now, event))
        with suppress(NotFound):
            self.decide(Draft("", state, now))

    def stand_ins(self) -> list[Event]:
        """Makes up what `decide` must find before it reaches its last check of the arguments."""
        return []

    def postponed(self, call: Call) -> "tuple[Write[R], R | None]":
        """What to queue while a shared dataset is offline, and what can be answered meanwhile."""
        return self, None

    def run(self, call: Call) -> R:
        return call.write(self.dataset, self.decide, self.evidence_pointers())
