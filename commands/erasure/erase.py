"""The `erase` operation finds the fields, appends a receipt, and has the files purged."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import lmdb
from msgspec import Struct, structs

from ...ledger.disposable import discard_disposable
from ...ledger.erasure import BATCH_EVENTS
from ...ledger.errors import InvalidInput, MnemologError, NotFound, StorageFailed, quoted
from ...ledger.events import ERASED, DatasetForgotten, ErasureKind, FieldsErased, Id
from ...ledger.log import Log
from ...ledger.secrets import Masker
from ...projections.graph.name_keys import fold
from ...projections.runner import Unusable
from ...projections.state import State
from ...projections.tables.holdings import WHOLE_LEDGER
from ..graph.erased_subjects import hide_erased
from ..graph.lookup import unknown_entity
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.erasure_target import Target
from ..runtime.operation import Name, Operation
from ..runtime.results import DatasetResult, Item, Result, excerpt
from ..runtime.workspace import TRANSCRIPTS_DATASET, Dataset
from ..transcripts.sync import Sync
from . import leftovers, secrets, shared_datasets
from .fields import Field, ImportDigests, emit_receipts, field_name, fields_in
from .learned import erase_learned
from .published import files_holding, git_warnings, versions_hit
from .purge import discard_unborn_ledgers, purge_remains, recording
from .targets import entity_target, session_target

FIELDS_LISTED_MAX = 50

_CONTEXT_CHARS = 40


class FieldRow(Item, kw_only=True):
    seq: int
    type: str
    field: str
    chars: int
    excerpt: str | None = None
    """In a preview only."""


class Erasure(Item, kw_only=True):
    dataset: str
    field_count: int
    event_count: int
    fields: list[FieldRow]
    """The first fifty."""
    receipt: int | None = None
    """The `seq` that ends its commit."""


class Erased(DatasetResult, kw_only=True):
    erased: bool
    """False for a preview, and if nothing was found."""
    field_count: int
    datasets: list[Erasure]
    masked: bool = False
    """Whether masked copies take the place of the fields."""


class _Plan(Struct):
    dataset: Dataset
    target: Target
    seq: int
    fields: list[Field]
    digests: ImportDigests
    paths: list[str] = []
    """These published files have held the text."""


class Erase(Operation[Erased], frozen=True, kw_only=True):
    """Destroy for good every field that holds a text, or belongs to an entity or a session, or all
    fields; or, with `secrets`, replace each that holds a secret by a masked copy. Without `yes` it
    only shows them. With no dataset named, `text` and `secrets` look in every one."""

    tool = "erase"
    over_mcp = False
    destructive = True

    text: str | None = None
    entity: Name | None = None
    session_id: Name | None = None
    whole_dataset: bool = False
    secrets: bool = False
    yes: bool = False
    dataset: str | None = None

    def run(self, call: Call) -> Erased:
        kind = self._kind()
        call.follow_checkout(call.dataset(self.dataset))  # or a file's text would arrive afterwards
        datasets = self._datasets(call)
        if self.yes and TRANSCRIPTS_DATASET in datasets:
            Sync(call).run()  # what is in a log and not in the ledger would arrive afterwards
        searched, warnings = [self._plan(call, name) for name in datasets], list[str]()
        plans = [plan for plan in searched if plan.fields]
        queued = [(plan.dataset, self._of_the_outbox(plan.target)) for plan in searched]
        if not plans and not any(shared_datasets.waiting(call, *each) for each in queued):
            self._refuse_unknown(call, datasets)
        rows = [self._row(plan) for plan in plans]
        if self.yes:
            _check_room(plans)
            shared_datasets.check_online(call, [plan.dataset for plan in plans])
            for plan in plans:
                if self.secrets and plan.dataset.name == TRANSCRIPTS_DATASET:
                    secrets.copy_messages(call, plan.dataset.name, plan.fields)
            # All the receipts first: after that, a kill cannot leave a dataset out.
            for plan, row in zip(plans, rows, strict=True):
                shared_datasets.announce(call, plan.dataset, self._of_the_outbox(plan.target))
                row.receipt = self._record(call, plan, kind)
            self._see_through(call, datasets, [plan.dataset for plan in plans])
        for plan in plans:
            warnings += leftovers.namesakes(plan.target)
        for each in queued:
            warnings += (
                shared_datasets.see_through(call, *each)
                if self.yes
                else shared_datasets.preview(call, *each)
            )
        warnings += self._of_what_was_learned(call, searched)
        warnings += git_warnings(path for plan in searched for path in plan.paths)
        home = call.dataset(self.dataset)
        return Erased(
            dataset=home.name,
            seq=home.store.head().seq if home.store.exists() else 0,
            erased=self.yes and bool(plans),
            field_count=sum(row.field_count for row in rows),
            datasets=rows,
            masked=self.secrets,
            warnings=[*warnings, *self._caveats(call, datasets, [row.dataset for row in rows])],
        )

    def _see_through(self, call: Call, searched: list[str], erased: list[Dataset]) -> None:
        for dataset in erased:
            call.workspace.settle(dataset)
        discard_unborn_ledgers(call.workspace)
        discard_disposable(call.workspace.data_dir)
        if self.text:
            for dataset in map(call.dataset, searched):
                if dataset not in erased:
                    purge_remains(call.workspace, dataset, self.text.strip())
        for dataset in erased:
            # The erasure has happened, and must say so. This only spares the next read the wait.
            with suppress(MnemologError, Unusable, OSError, lmdb.Error):
                dataset.catch_up("index")

    def _of_what_was_learned(self, call: Call, searched: list[_Plan]) -> list[str]:
        everywhere = self.text and self.dataset is None
        name = None if everywhere else call.dataset(self.dataset).name
        own = (plan.target for plan in searched if plan.dataset.name == name)
        target = next(own, None) or self._target(State.empty())
        return [*erase_learned(call, target, name, yes=self.yes)]

    def _kind(self) -> ErasureKind:
        given: dict[ErasureKind, str | None] = {
            "text": self.text,
            "entity": self.entity,
            "session": self.session_id,
            "all": "all" if self.whole_dataset else None,
        }
        kinds: list[ErasureKind] = [kind for kind, value in given.items() if value is not None]
        if len(kinds) + self.secrets != 1:
            choices = "text, entity, session_id, whole_dataset and secrets"
            raise InvalidInput(f"erase takes exactly one of {choices}; name one")
        if self.secrets:
            return "text"
        if not fold(given[kinds[0]] or ""):
            raise InvalidInput(f"the {kinds[0]} to erase is blank; give it")
        return kinds[0]

    def _datasets(self, call: Call) -> list[str]:
        """A secret has to go wherever it is, and a conversation is in two places."""
        home, existing = call.dataset(self.dataset).name, call.workspace.existing()
        if self.dataset is not None and home not in existing:
            fixes = leftovers.unsynced(call) if home == TRANSCRIPTS_DATASET else iter(())
            fix = next(fixes, "`mnemolog datasets` lists them")
            raise NotFound(f"there is no dataset {home}; {fix}")
        if self.dataset is None and (self.text or self.secrets):
            return existing
        also = [TRANSCRIPTS_DATASET] if self.dataset is None and self.session_id else []
        return [name for name in dict.fromkeys([home, *also]) if name in existing]

    def _target(self, state: State) -> Target:
        if self.secrets:
            return Target(secrets=True)
        if self.entity:
            return entity_target(state, self.entity)
        if self.session_id:
            return session_target(state, self.session_id)
        return Target(phrases=frozenset([self.text])) if self.text else Target(everything=True)

    def _of_the_outbox(self, target: Target) -> Target:
        """A write that has yet to be decided may name an entity that the graph lacks."""
        if not self.entity:  # its secrets are masked when it is decided
            return structs.replace(target, secrets=False)
        return structs.replace(target, names=target.names | {self.entity})

    def _plan(self, call: Call, name: str) -> _Plan:
        dataset = call.dataset(name)
        with call.reading(name) as reading:
            plan = _Plan(dataset, self._target(reading.state), reading.seq, [], ImportDigests())
        for start in range(1, plan.seq + 1, BATCH_EVENTS):
            seqs = range(start, min(start + BATCH_EVENTS, plan.seq + 1))
            with dataset.store.read_log() as log:
                plan.fields += _fields(log, seqs, plan.target)
                if name != TRANSCRIPTS_DATASET:
                    plan.digests.find(log, seqs)
            call.workspace.progress(f"Searching {name}", seqs[-1], plan.seq)
        with call.reading(name) as reading:
            for version in versions_hit(reading.state, plan.target, plan.fields):
                plan.paths.append(version.path)
                plan.fields += _of_path(reading.log, version.seq)
        if call.checkouts.get(name):
            plan.paths += files_holding(call, plan.target)
        plan.fields = sorted(set(plan.fields))
        if plan.digests.left_over and not plan.fields:
            plan.fields, plan.digests = plan.digests.fields, ImportDigests()
        return plan

    def _refuse_unknown(self, call: Call, datasets: list[str]) -> None:
        if self.entity:
            with call.reading(self.dataset) as reading:
                fix = "it may be erased already, and `erase --text` finds any mention"
                raise unknown_entity(reading.graph, self.entity, fix)
        if self.session_id:
            fix = next(leftovers.unsynced(call), "it may be erased already")
            raise NotFound(
                f"there is no session or transcript {quoted(self.session_id)} in "
                f"{' or '.join(datasets) or 'this project'}; {fix}"
            )

    def _row(self, plan: _Plan) -> Erasure:
        with plan.dataset.store.read_log() as log:
            listed = [self._listed(log, each) for each in islice(plan.fields, FIELDS_LISTED_MAX)]
        return Erasure(
            dataset=plan.dataset.name,
            field_count=len(plan.fields),
            event_count=len({field.seq for field in plan.fields}),
            fields=listed,
        )

    def _listed(self, log: Log, field: Field) -> FieldRow:
        stored = log.stored(field.seq).texts[field.slot]
        text = "" if isinstance(stored, bytes) else stored[1]
        shown = Masker().text(text) if self.secrets else text  # a preview ends up in a log too
        sought = "[masked " if self.secrets else self.text or self.entity or ""
        start = max(0, shown.lower().find(sought.lower()) - _CONTEXT_CHARS)
        return FieldRow(
            seq=field.seq,
            type=log.envelope(field.seq).type,
            field=field_name(log, field.seq, field.slot),
            chars=len(text),
            excerpt=None if self.yes else "…" * (start > 0) + excerpt(shown[start:]),
        )

    def _record(self, call: Call, plan: _Plan, kind: ErasureKind) -> int:
        def decide(draft: Draft) -> Result:
            assert draft.log is not None
            target = self._target(draft.state)
            # Only what has been written since the search is read with writers locked out.
            known, after = (plan.fields, plan.seq) if target == plan.target else ([], 0)
            fields = [*known, *_fields(draft.log, range(after + 1, draft.seq + 1), target)]
            digests = ImportDigests()
            digests.find(draft.log, range(plan.seq + 1, draft.seq + 1))
            record_erasure(draft, kind, target, sorted(set(fields)))
            if not target.everything:
                record_erasure(draft, kind, Target(), plan.digests.fields + digests.fields)
            return Result(seq=draft.seq)

        with recording(call.workspace, plan.dataset):
            return call.write(plan.dataset.name, decide).seq

    def _caveats(self, call: Call, searched: list[str], found_in: list[str]) -> Iterator[str]:
        if self.entity and not found_in:
            yield "the ledger has no such entity; `erase --text` finds any mention there"
        if TRANSCRIPTS_DATASET in found_in and not (self.text or self.secrets):
            yield "no more of an erased conversation is synced, even if it goes on; new ones are"
        if not self.whole_dataset:
            yield from leftovers.unsearched(call.workspace, searched)
            yield from () if self.secrets else leftovers.unsynced(call)
        if self.text:
            yield from leftovers.permanent(call.workspace, searched, self.text)


def record_erasure(draft: Draft, kind: ErasureKind, target: Target, fields: list[Field]) -> None:
    if target.everything:
        draft.emit(FieldsErased(id=draft.new_id(), chosen_by=kind))
        draft.emit(DatasetForgotten(id=draft.new_id()))
        return
    draft.state.narrow(WHOLE_LEDGER)  # so that what other branches hold is hidden too
    emit_receipts(draft, kind, fields)
    if target.secrets:
        assert draft.log is not None
        for event in [*secrets.copies(draft.state, draft.log, fields)]:
            draft.emit(event)

    def lost(id: Id, field: str, text: str) -> bool:
        return id in target.subjects or (text != ERASED and target.takes(field, text))

    hide_erased(draft, dict.fromkeys(each.subject for each in fields), lost)


def _fields(log: Log, seqs: range, target: Target) -> Iterator[Field]:
    return (field for seq in seqs for field in fields_in(log, seq, target))


def _of_path(log: Log, seq: int) -> Iterator[Field]:
    every = fields_in(log, seq, Target(everything=True))
    return (each for each in every if field_name(log, seq, each.slot) in ("path", "claim"))


def _check_room(plans: list[_Plan]) -> None:
    """A dataset cannot be used between its receipt and the end of the erasure."""
    for plan in plans:
        size = (plan.dataset.store.ledger / "data.mdb").stat().st_size
        if shutil.disk_usage(plan.dataset.store.folder).free < size:
            raise StorageFailed(
                f"erasing copies the ledger of {plan.dataset.name}, which takes "
                f"{size / 1e6:,.0f} MB; free that much space. Nothing has been erased"
            )
