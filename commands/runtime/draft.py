"""A decision works on a draft, which gives it a state, the time and ids, and takes its events."""

from collections.abc import Callable, Mapping

from ...ledger.clock import Period
from ...ledger.events import Event, Id, Micros
from ...ledger.log import Log, check_commit_size
from ...ledger.record import Entry, random_id
from ...ledger.secrets import Masker
from ...projections.state import State
from .dataset_view import DatasetView


class Draft(DatasetView):
    """A draft is a commit in the making. It reads no clock or file, so decisions stay pure.

    Each event is applied as it is emitted, so a decision sees its own earlier steps. If the
    decision then refuses, the state is thrown away with them.
    """

    def __init__(
        self,
        dataset: str,
        state: State,
        now: Micros,
        new_id: Callable[[], Id] = random_id,
        *,
        masker: Masker | None = None,
        digests: Mapping[str, str] | None = None,
        log: Log | None = None,
        occurred_at: Micros | None = None,
    ) -> None:
        super().__init__(dataset, state, now, Period.instant(now))
        self.new_id = new_id
        self.digests = digests or {}
        """Of the lines that the call's evidence points at."""
        self.log = log
        """The events so far, for the one decision that is about them: `undo`."""
        self.find_log = lambda: log
        self.entries: list[Entry] = []
        self.warnings: list[str] = []
        self._masker = masker or Masker()
        self.occurred_at = now if occurred_at is None else occurred_at
        """When the call was made, which for a queued write is before `now`."""
        self.began_at = state.seq
        """The `seq` before the call's first event, which for an import is in an earlier commit."""

    def emit(self, event: Event, occurred_at: Micros | None = None) -> Id:
        """The one gate through which events reach a ledger. Returns the event's subject."""
        check_commit_size(len(self.entries) + 1)
        occurred_at = self.occurred_at if occurred_at is None else occurred_at
        entry = Entry(self.seq + 1, self.now, occurred_at, self._masker.event(event))
        self.state.apply(entry)
        self.entries.append(entry)
        return event.id

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
