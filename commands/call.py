"""One call's dealings with the datasets: reading one at a point, and writing one in turn."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import TypeVar

from msgspec import Struct

from ..ledger.clock import Period
from ..ledger.events import Micros
from ..ledger.log import Head, Log
from ..ledger.secrets import Masker
from ..projections.state import State
from ..projections.store import Snapshot
from .clocks import Clocks, Point
from .draft import Draft
from .results import Result
from .workspace import Dataset, Workspace

R = TypeVar("R", bound=Result)


class Pins(Struct):
    """All that a read's answer depends on but its arguments. With these, it can be repeated."""

    now: Micros
    heads: dict[str, int] = {}
    default_dataset: str | None = None
    ranking: bytes | None = None
    """The ids that a search found, in order, since its scores shift as the indexes grow."""


class Reading:
    """One dataset at one point."""

    def __init__(self, dataset: str, state: State, point: Point, snapshot: Snapshot | None) -> None:
        self.dataset = dataset
        self.state = state
        self.graph = state.graph
        self.sessions = state.sessions
        self.point = point
        self.seq = point.seq
        self.valid: Period = point.valid
        self._snapshot = snapshot

    @property
    def log(self) -> Log:
        assert self._snapshot, "a dataset that does not exist has no events to ask for"
        return self._snapshot.log


class Call:
    def __init__(self, workspace: Workspace, pins: Pins | None = None) -> None:
        self.workspace = workspace
        self.pins = pins or Pins(workspace.clock())
        self.masker = Masker()
        self.last_used: Dataset | None = None

    @property
    def now(self) -> Micros:
        return self.pins.now

    def dataset(self, name: str | None = None) -> Dataset:
        """The dataset of that name; by default, the project's."""
        if name is None:
            name = self.pins.default_dataset or self.workspace.default_dataset
            self.pins.default_dataset = name
        self.last_used = self.workspace.dataset(name)
        return self.last_used

    def clocks(self, as_of: str | None, valid_at: str | None = None) -> Clocks:
        return Clocks.parse(self.now, as_of, valid_at)

    def locate(self, dataset: Dataset, clocks: Clocks) -> tuple[Head, Point]:
        """From the log alone."""
        if not dataset.store.exists():
            return self._locate(dataset, None, clocks)
        with dataset.store.read_log() as log:
            return self._locate(dataset, log, clocks)

    @contextmanager
    def reading(self, name: str | None, clocks: Clocks | None = None) -> Generator[Reading]:
        dataset, clocks = self.dataset(name), clocks or Clocks()
        if not dataset.store.exists():
            yield Reading(dataset.name, State.empty(), self._locate(dataset, None, clocks)[1], None)
            return
        with dataset.store.reading() as snapshot:
            _, point = self._locate(dataset, snapshot.log, clocks)
            yield Reading(dataset.name, snapshot.state.at(point.seq), point, snapshot)

    def _locate(self, dataset: Dataset, log: Log | None, clocks: Clocks) -> tuple[Head, Point]:
        length = log.length if log else 0
        seq = min(length, self.pins.heads.setdefault(dataset.name, length))
        head = log.head(seq) if log else Head()
        return head, clocks.locate(log, head, self.now)

    def write(self, name: str | None, decide: Callable[[Draft], R]) -> R:
        """Lock, catch up, decide, append, project, unlock."""
        workspace, dataset = self.workspace, self.dataset(name)
        if not dataset.store.exists():
            # A call that is refused, or changes nothing, must not leave an empty dataset behind.
            trial = Draft(dataset.name, State.empty(), self.now)
            result = decide(trial)
            if not trial.entries:
                return self._with_warnings(result, trial)
            dataset.store.create(self.now, workspace.origin)
        origin = workspace.origin
        with dataset.store.writing() as snapshot:
            now = max(workspace.clock(), snapshot.head.recorded_at)
            draft = Draft(dataset.name, snapshot.state, now, masker=self.masker)
            result = decide(draft)
            if draft.entries:
                snapshot.commit(draft.entries, origin)
        workspace.note_write(dataset)
        return self._with_warnings(result, draft)

    def _with_warnings(self, result: R, draft: Draft) -> R:
        result.warnings += draft.warnings
        if self.masker.found:
            found = ", ".join(f"{kind} ({count})" for kind, count in self.masker.found.items())
            result.warnings.append(f"secrets were masked before storing: {found}")
        return result
