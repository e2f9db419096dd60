"""A reader checks the whole file, and lists in a plan the small steps that bring it in.

    def read(rows, plan):
        for where, row in rows:
            checked = plan.checked(Model, row, where)
            plan.add("facts", where, ("fact", checked.id), partial(_state, checked))

A reader refuses a bad file with `InvalidInput`. Nothing is written until it has returned.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Annotated, TypeVar, cast

import msgspec
from msgspec import Struct
from pydantic import BaseModel, StringConstraints, ValidationError

from ...ledger.errors import Conflict, InvalidInput, NotFound, quoted
from ...ledger.events import FileKind, Id, ItemsImported
from ...ledger.secrets import Masker
from ...projections.graph import rows
from ..erasure.suppressions import Suppressions
from ..runtime.decoding import unicode_fault
from ..runtime.draft import Draft
from ..runtime.limits import NAME_CHARS_MAX, NESTING_MAX, TEXT_CHARS_MAX
from .report import Remarks

M = TypeVar("M", bound=BaseModel)

STEPS_MAX = 2_000_000
_AWS_SECRET_NAME = "secret_access_key="

Name = Annotated[str, StringConstraints(max_length=NAME_CHARS_MAX)]
"""For a reader's models. Every other string is held to `TEXT_CHARS_MAX` by `ImportPlan.checked`."""

Key = Sequence[object]
"""Plain JSON values, taken from checked rows so that no secret is hashed."""

Decision = Callable[["Stage"], Id | None]
"""Emits a few events on `stage.draft`, and returns the id of what the item became. It may run
more than once, so it must do nothing else. If it emits nothing, the item counts as present."""

STEPS_PER_COMMIT = 2_000
EVENTS_PER_COMMIT = 2_000
BYTES_PER_COMMIT = 4 << 20
"""A commit ends with the step that reaches any of these, and other writers get their turn."""
FORGOTTEN = "it needs what has been forgotten, erased or superseded since an earlier import"


class Skip(Exception):
    """A step raises this before it emits anything. The next import tries the item again."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


class Step(Struct, frozen=True):
    counted_as: str
    where: str
    digest: str
    ref: str | None
    decide: Decision


class ImportPlan:
    def __init__(self, kind: FileKind, file: str) -> None:
        self.kind: FileKind = kind
        self.file = file
        self.steps: list[Step] = []
        self.changed, self.skipped = Remarks(), Remarks()
        self.items_skipped = 0
        self.warnings: list[str] = []
        self._masker = Masker()

    def add(
        self, counted_as: str, where: str, key: Key, decide: Decision, ref: Key | None = None
    ) -> None:
        """Steps run in this order, and one whose `key` a dataset has seen never runs there again.

        So a key holds what tells the item from those of any other store, and whatever a later copy
        of this one should bring up to date. `ref` holds what stays the same from copy to copy:
        `Stage.subject` finds by either. `counted_as` is a plural, or empty for no count.
        """
        self.check_count(len(self.steps) + 1)
        named = None if ref is None else self.digest(ref)
        self.steps.append(Step(counted_as, where, self.digest(key), named, decide))

    def check_count(self, items: int) -> None:
        """Call it before the items are checked one by one, which is slow."""
        if items > STEPS_MAX:
            raise InvalidInput(f"{self.file} has over {STEPS_MAX:,} items; split it")

    def change(self, reason: str, where: str, detail: str = "") -> None:
        """Report that an item is stored otherwise than the file has it. `reason` groups them."""
        self.changed.add(reason, where, detail)

    def skip(self, reason: str, where: str, detail: str = "") -> None:
        """Report that an item is left out, which makes the import incomplete."""
        self.skipped.add(reason, where, detail)
        self.items_skipped += 1

    def ignore(self, reason: str, where: str, detail: str = "") -> None:
        """Report something left out that is no item, such as a comment or an unknown column."""
        self.skipped.add(reason, where, detail)

    def refusal(self, where: str, cause: str) -> InvalidInput:
        return InvalidInput(f"{where} of {self.file}: {cause}. Nothing was imported")

    def digest(self, key: Key) -> str:
        encoded = msgspec.json.encode((self.kind, *key), order="sorted")
        return blake2b(encoded, digest_size=12).hexdigest()

    def checked(self, model: type[M], row: object, where: str) -> M:
        """The row as the model, within our limits and with its secrets masked."""
        try:
            return model.model_validate(self.masked(row, where))
        except ValidationError as error:
            raise self.refusal(where, _in_words(error)) from None

    def masked(self, value: object, where: str) -> object:
        """For what `checked` does not see whole, such as JSON inside a column."""
        self._masker.found.clear()
        masked = self._masked(value, where, "", 0)
        if self._masker.found:
            self.change("a secret was masked", where, ", ".join(self._masker.found))
        return masked

    def _masked(self, value: object, where: str, key: str, depth: int) -> object:
        if depth > NESTING_MAX + 1:
            raise self.refusal(where, f"it is nested over {NESTING_MAX} deep; flatten it")
        match value:
            case str():
                return self._text(value, where, key)
            case dict():
                return {
                    self._text(str(k), where, ""): self._masked(item, where, str(k), depth + 1)
                    for k, item in cast("dict[object, object]", value).items()
                }
            case list() | tuple():
                items = cast("Sequence[object]", value)
                self.check_count(len(items))
                return [self._masked(item, where, key, depth + 1) for item in items]
            case float() if not math.isfinite(value):
                raise self.refusal(where, f"{quoted(key)} is {value}; use a finite number")
            case _:
                return value

    def _text(self, text: str, where: str, key: str) -> str:
        if len(text) > TEXT_CHARS_MAX:
            cause = f"{quoted(key)} has {len(text):,} characters; cut it to {TEXT_CHARS_MAX:,}"
            raise self.refusal(where, cause)
        if fault := unicode_fault(text):
            raise self.refusal(where, f"{quoted(key)} {fault}; mend it")
        # An AWS secret is known only by its name, which here is the key.
        name = _AWS_SECRET_NAME * key.replace("_", "").lower().endswith("secretaccesskey")
        return self._masker.text(name + text).removeprefix(name)


def _in_words(error: ValidationError) -> str:
    first = error.errors(include_url=False)[0]
    field = ".".join(map(str, first["loc"])) or "it"
    if first["type"] == "missing":
        return f"{field} is missing; add it"
    rule = "must be an object" if first["type"] == "model_type" else first["msg"]
    rule = rule.removeprefix("Value error, ").replace("Input should", "must")
    given = "null" if first["input"] is None else quoted(str(first["input"]), 40)
    return f"{field} is {given}, and {rule.replace('String should', 'must')}"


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
    """A stage is what a step works on."""

    def __init__(self, plan: ImportPlan, draft: Draft, suppressions: Suppressions) -> None:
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
        """Like `ImportPlan.change`, for what only the dataset's state can tell."""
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
