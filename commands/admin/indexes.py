"""Care of the store: `index`, `rebuild` and `verify`. For people, so not offered over MCP."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Literal

from ...ledger.audit import audit
from ...ledger.erasure import Receipts
from ...ledger.errors import InvalidInput, ModelUnavailable, NotFound
from ...ledger.log import DamagedRecord, Head
from ...projections.embedding.models import NO_MODEL, model_name
from ...projections.runner import BATCH_EVENTS, Progress, Projection
from ..erasure.purge import undisturbed
from ..runtime.call import Call
from ..runtime.operation import Name, Operation, Read
from ..runtime.results import DatasetResult, Item
from ..runtime.workspace import Dataset

ProjectionName = Literal["graph", "sessions", "fulltext", "messages", "vectors"]


class Indexed(DatasetResult, kw_only=True):
    embedder: str
    embedded: int
    pending: int
    model_ready: bool = False


class Index(Operation[Indexed], frozen=True, kw_only=True):
    """Bring the search indexes up to date, embedding all that is pending. `download` fetches
    the embedding model even if there is nothing to index yet."""

    tool = "index"
    over_mcp = False

    download: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Indexed:
        dataset = call.dataset(self.dataset)
        head, embedded, pending, warnings = Head(), 0, 0, list[str]()
        if self.download:
            if dataset.indexes.model() == NO_MODEL:
                raise InvalidInput("there is no model to download; unset MNEMOLOG_MODEL=none")
            dataset.indexes.embedder(insist=True)
        if dataset.store.exists():
            head = dataset.store.head()
            dataset.store.runner.catch_up(dataset.text_index())
            if vectors := dataset.wants_vectors() and dataset.indexes.vectors(insist=True):
                embedded, pending = vectors.drain(call.workspace.progress)
                warnings = vectors.warnings()
        return Indexed(
            dataset=dataset.name,
            seq=head.seq,
            embedder=dataset.indexes.model(),
            embedded=embedded,
            pending=pending,
            model_ready=self.download,
            warnings=warnings,
        )


class Rebuilt(DatasetResult, kw_only=True):
    rebuilt: list[str]
    embedded: int


class Rebuild(Operation[Rebuilt], frozen=True, kw_only=True):
    """Build projections again from the ledger: all, or those named. `model` switches the
    dataset to another embedding model."""

    tool = "rebuild"
    over_mcp = False

    names: Sequence[ProjectionName] = ()
    model: Name | None = None
    dataset: str | None = None

    def run(self, call: Call) -> Rebuilt:
        dataset = _existing(call, self.dataset)
        store, indexes = dataset.store, dataset.indexes
        result = Rebuilt(dataset=dataset.name, seq=store.head().seq, rebuilt=[], embedded=0)
        if self.model:
            if model_name(self.model) == NO_MODEL:
                raise InvalidInput("to go without a model, set MNEMOLOG_MODEL=none instead")
            indexes.switch_model(model_name(self.model))
        indexes.close()
        vectors = None
        if self.model or "vectors" in self.names or (not self.names and dataset.wants_vectors()):
            try:
                # A plain rebuild does not wait for a model that is away, only for one that is slow.
                if self.names or self.model or indexes.vectors():
                    vectors = indexes.vectors(insist=True)
            except ModelUnavailable as error:
                if self.names:
                    raise
                result.warnings.append(f"vectors were left as they are: {error}")
        if vectors is None and "vectors" in self.names:
            result.warnings.append("vectors were left as they are: MNEMOLOG_MODEL is none")
        chosen: list[Projection] = [*store.projections, dataset.text_index()]
        chosen = [each for each in chosen if not self.names or each.name in self.names]
        for projection in chosen + ([vectors.projection] if vectors else []):
            store.runner.rebuild(projection)
            result.rebuilt.append(projection.name)
        if vectors:
            result.embedded, _ = vectors.drain(call.workspace.progress)
            result.warnings += vectors.warnings()
        return result


class Compared(Item, kw_only=True):
    name: str
    ok: bool
    problem: str | None = None


class Verified(DatasetResult, kw_only=True):
    """`seq` and `head` are those of the last event that is sound."""

    ok: bool
    head: str
    first_bad_seq: int | None = None
    problem: str | None = None
    projections: Sequence[Compared] = ()
    """Those that were compared: all that have been built, if the ledger is sound."""
    fix: str | None = None
    """The command that mends those that differ."""


class Verify(Read[Verified], frozen=True, kw_only=True):
    """Check the hash chain from the first event to the last. Given a `head` noted earlier, also
    check that the ledger still holds it, which shows that nothing was cut off or rewritten.
    `projections` also compares each projection with a replay of the ledger, and mends none."""

    tool = "verify"
    over_mcp = False

    head: Name | None = None
    projections: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Verified:
        dataset, wanted = _existing(call, self.dataset), self._wanted()
        with ExitStack() as held:
            # No erasure gets past a damaged last event, and an earlier one may be the first bad.
            with suppress(DamagedRecord):
                held.enter_context(undisturbed(call.workspace, dataset))
            result = _audited(dataset, wanted, call.workspace.progress)
            if self.projections and result.ok:
                _compare(dataset, result, call.workspace.progress)
        return result

    def _wanted(self) -> bytes | None:
        if self.head is None:
            return None
        if not re.fullmatch("[0-9a-fA-F]{64}", self.head):
            raise InvalidInput(
                "head is not a chain hash; give the 64 hex digits that verify printed"
            )
        return bytes.fromhex(self.head)


def _audited(dataset: Dataset, wanted: bytes | None, progress: Progress) -> Verified:
    sound, found, bad_seq, problem = Head(), wanted is None, None, None
    try:
        with dataset.store.read_log() as log:
            length = log.length
        receipts = Receipts.read(dataset.store.read_log, length)
        while sound.seq < length:
            with dataset.store.read_log() as log:
                for _ in range(min(BATCH_EVENTS, length - sound.seq)):
                    sound = audit(log, sound, receipts)
                    found = found or sound.hash == wanted
            progress("Verifying", sound.seq, length)
    except DamagedRecord as error:
        bad_seq, problem = error.seq, str(error)
    if not found and problem is None:
        bad_seq = sound.seq + 1
        problem = "no event has that hash: the ledger was cut short or rewritten since"
    return Verified(
        dataset=dataset.name,
        seq=sound.seq,
        ok=problem is None,
        head=sound.hash.hex(),
        first_bad_seq=bad_seq,
        problem=problem,
    )


def _compare(dataset: Dataset, result: Verified, progress: Progress) -> None:
    from ...projections.verify.compare import verdicts  # which imports numpy

    result.projections = [
        Compared(name=name, ok=problem is None, problem=problem)
        for name, problem in verdicts(dataset.store, progress).items()
    ]
    if differing := [each.name for each in result.projections if not each.ok]:
        result.ok = False
        result.problem = f"projections differ from the ledger: {', '.join(differing)}"
        result.fix = f"mnemolog -d {dataset.name} rebuild {' '.join(differing)}"


def _existing(call: Call, name: str | None) -> Dataset:
    dataset = call.dataset(name)
    if not dataset.store.exists():
        raise NotFound(f"dataset {dataset.name} has no ledger yet; `mnemolog datasets` lists them")
    return dataset
