"""This module decides the writes that have waited in an outbox, in their order."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from msgspec import structs

from ...ledger.codec import tag_of
from ...ledger.errors import Conflict, Damaged, MnemologError, NewerFormat
from ...ledger.events import FieldsErased
from ...ledger.log import Log
from ...ledger.record import Envelope
from ..runtime.arguments import parse_arguments
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.repair import repairing
from ..runtime.results import Result
from ..runtime.workspace import Dataset, Workspace
from .outbox import Outbox, Waiting, write_named
from .precedence import LateDraft, Overruled
from .sent_writes import keep_sent

if TYPE_CHECKING:
    from .replica import Replica

R = TypeVar("R", bound=Result)


def send_waiting(workspace: Workspace, dataset: Dataset, replica: "Replica") -> int:
    """Within `replica.exchanging`. Returns how many writes were decided."""
    outbox = Outbox(dataset.store)
    commits = _Commits(min((each.after for each in outbox.due()), default=0))
    decided = 0
    while outbox.due():
        with dataset.store.read_log() as log:
            commits.read(log)
        known = len(commits.erasures)
        replica.heed_notices()  # each was sent before its receipt
        try:
            for waiting in outbox.due():
                replica.check_time()
                _send(_LateCall(workspace, dataset, waiting, commits, known))
                decided += 1
        except _NewErasure:
            continue
    return decided


class _NewErasure(Exception):
    """A receipt has come in since the outbox was redacted."""


class _Unannounced(Conflict):
    """An erasure may have been about the write, and this replica has had no notice of it."""


class _Commits:
    """The commits that have come in since a `seq`."""

    def __init__(self, after: int) -> None:
        self._after = after
        self.ends: dict[str, int] = {}
        self.erasures: list[Envelope] = []

    def read(self, log: Log) -> None:
        while self._after < log.length:
            envelope = log.envelope(self._after + 1)
            self._after = self.ends[envelope.commit] = envelope.last
            if envelope.type == tag_of(FieldsErased):
                self.erasures.append(envelope)


class _LateCall(Call):
    """The call of one waiting write."""

    def __init__(
        self, workspace: Workspace, home: Dataset, waiting: Waiting, commits: _Commits, known: int
    ) -> None:
        """`known` counts the erasures whose notices have been looked for."""
        super().__init__(workspace, authorship=waiting.authorship, current=[home.name])
        self.home, self.waiting, self.outbox = home, waiting, Outbox(home.store)
        self._commits, self._known = commits, known

    def has_landed(self) -> bool:
        """One that was long on its way may have come in with the last one's race."""
        with self.home.store.read_log() as log:
            self._commits.read(log)
        return self.waiting.id in self._commits.ends

    def write(
        self, name: str | None, decide: Callable[[Draft], R], evidence: Sequence[str] = ()
    ) -> R:
        def late(draft: Draft) -> R:
            assert draft.log is not None
            self._commits.read(draft.log)
            self._check_erasures()
            return decide(LateDraft(draft, self.waiting, self._note_omission))

        return super().write(name, late, evidence)

    def _check_erasures(self) -> None:
        waiting, erasures = self.waiting, self._commits.erasures
        if len(erasures) > self._known:
            raise _NewErasure
        for each in erasures:
            unseen = each.seq > waiting.after and each.occurred_at > waiting.at
            if unseen and each.commit not in waiting.heeded:
                raise _Unannounced(
                    f"a later erasure, @{each.last}, may have been about it; retry it only if it "
                    "holds nothing that was erased"
                )

    def _note_omission(self, omission: str) -> None:
        """On disk before the commit, so that a kill cannot lose the report."""
        if omission not in self.waiting.omissions:
            omissions = (*self.waiting.omissions, omission)
            self.waiting = structs.replace(self.waiting, omissions=omissions)
            self.outbox.update(self.waiting)


def _send(call: _LateCall) -> None:
    error = None if call.has_landed() else _decide(call)
    waiting = call.waiting
    if error:
        overruled = isinstance(error, Overruled | _Unannounced)
        call.outbox.update(structs.replace(waiting, refusal=str(error), overruled=overruled))
    elif waiting.omissions:
        refusal = f"{'; '.join(waiting.omissions)}; anything else in it has been stored"
        call.outbox.update(structs.replace(waiting, refusal=refusal, overruled=True))
    else:
        keep_sent(call.home.store, waiting)
        call.outbox.remove(waiting.id)


def _decide(call: _LateCall) -> MnemologError | None:
    """Returns why the write is refused, if it is."""
    tool, arguments = call.waiting.tool, call.waiting.arguments | {"dataset": call.home.name}
    try:
        operation = parse_arguments(write_named(call.workspace, tool), tool, arguments)
        repairing(call, lambda: operation.run(call))
    except MnemologError as error:
        if error.retryable or isinstance(error, Damaged | NewerFormat):
            raise
        return error
    return None
