"""One commit of an import: as many steps as fit, then a receipt that names them."""

from collections import Counter

import msgspec

from ...ledger.errors import Conflict, InvalidInput, NotFound
from ...ledger.events import Id, ItemsImported
from ...projections.graph import rows
from ..erasure.suppressions import Suppressions
from ..runtime.draft import Draft
from .plan import Key, Plan, Skip, Step
from .remarks import Remarks

STEPS_PER_COMMIT = 2_000
EVENTS_PER_COMMIT = 2_000
BYTES_PER_COMMIT = 4 << 20
"""A commit ends with the step that reaches any of these, and other writers get their turn."""

FORGOTTEN = "it needs what has been forgotten, erased or superseded since an earlier import"


class Tally:
    def __init__(self) -> None:
        self.added, self.present = Counter[str](), Counter[str]()
        self.changed, self.skipped = Remarks(), Remarks()
        self.steps = self.items_skipped = 0

    def extend(self, other: "Tally") -> None:
        self.added += other.added
        self.present += other.present
        self.changed.extend(other.changed)
        self.skipped.extend(other.skipped)
        self.steps += other.steps
        self.items_skipped += other.items_skipped

    def skip(self, reason: str, where: str, detail: str) -> None:
        self.skipped.add(reason, where, detail)
        self.items_skipped += 1


class Stage:
    """What a step works on."""

    def __init__(self, plan: Plan, draft: Draft, suppressions: Suppressions) -> None:
        self.draft, self._suppressions = draft, suppressions
        self.observed: dict[Id, dict[str, Id]] = {}
        """For steps to keep each entity's observations by text, while this commit lasts."""
        self._plan, self._tally, self._where = plan, Tally(), ""
        self._receipt = draft.new_id()
        self._taken: dict[str, Id] = {}

    def subject(self, key: Key) -> Id | None:
        """What the step with this key or ref returned, in this import or an earlier one. It may
        since have been merged, forgotten or erased: ask the graph."""
        return self._subject(self._plan.digest(key))

    def change(self, reason: str, detail: str = "") -> None:
        """Like `Plan.change`, for what only the dataset's state can tell."""
        self._tally.changed.add(reason, self._where, detail)

    def run(self, start: int) -> Tally:
        entries, size = self.draft.entries, 0
        for step in self._plan.steps[start : start + STEPS_PER_COMMIT]:
            before = len(entries)
            self._take(step)
            self._tally.steps += 1
            size += sum(len(msgspec.msgpack.encode(entry.event)) for entry in entries[before:])
            if len(entries) >= EVENTS_PER_COMMIT or size >= BYTES_PER_COMMIT:
                break
        if self._taken:
            digests, subjects = tuple(self._taken), tuple(self._taken.values())
            kind = self._plan.kind
            self.draft.emit(
                ItemsImported(id=self._receipt, kind=kind, digests=digests, subjects=subjects)
            )
        return self._tally

    def _take(self, step: Step) -> None:
        tally, before, self._where = self._tally, self.draft.seq, step.where
        if self._subject(step.digest) is None:
            try:
                subject = step.decide(self) or self._receipt
            except Skip as skip:
                assert self.draft.seq == before, "a step is skipped whole or not at all"
                tally.skip(skip.reason, step.where, skip.detail)
                return
            except (InvalidInput, NotFound, Conflict) as error:
                if self.draft.seq != before:
                    raise type(error)(f"{step.where} of {self._plan.file}: {error}") from None
                tally.skip("it does not fit the dataset", step.where, str(error))
                return
            self._taken |= dict.fromkeys(filter(None, (step.digest, step.ref)), subject)
        if step.counted_as:
            (tally.present if self.draft.seq == before else tally.added)[step.counted_as] += 1

    def _subject(self, digest: str) -> Id | None:
        if digest in self._taken:
            return self._taken[digest]
        graph = self.draft.graph
        receipt = graph.first(rows.ImportReceipt, rows.IMPORTS_BY_DIGEST, digest)
        if receipt is None:
            return self._suppressions.subject(graph, digest)
        return next(graph.links(rows.SUBJECTS_BY_DIGEST, digest, until=receipt.seq))[1]
