"""Masked copies take the place of the secrets that an earlier release stored."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import get_args

from ...ledger.events import Event, Id, MaskedField, TextsMasked
from ...ledger.log import Log
from ...ledger.secrets import Masker
from ...projections.graph.rows import Fact
from ...projections.state import State
from ..runtime.call import Call
from ..runtime.draft import Draft
from ..runtime.results import Result
from ..transcripts.erased_messages import masked_copies
from .fields import Field, field_name

RUNS_PER_COMMIT = 50


def copy_messages(call: Call, dataset: str, fields: Sequence[Field]) -> None:
    """Writes the masked messages ahead of the receipt, since they may not fit in one commit."""
    seqs = sorted({field.seq for field in fields})
    for start in range(0, len(seqs), RUNS_PER_COMMIT):
        call.write(dataset, partial(_copy_runs, seqs[start : start + RUNS_PER_COMMIT]))


def _copy_runs(seqs: list[int], draft: Draft) -> Result:
    assert draft.log is not None
    for event in [*masked_copies(draft.state, draft.log, seqs)]:
        draft.emit(event)
    return Result(seq=draft.seq)


def copies(state: State, log: Log, fields: Sequence[Field]) -> Iterator[Event]:
    """Yields the events that put back, masked, what the present would lose with these fields."""
    yield from masked_copies(state, log, {field.seq for field in fields})
    names: dict[Id, set[str]] = {}
    for field in fields:
        names.setdefault(field.subject, set()).add(field_name(log, field.seq, field.slot))
    for id, lost in names.items():
        kept: list[MaskedField] = [name for name in get_args(MaskedField) if name in lost]
        if masked := [each for name in kept for each in _masked_texts(state, id, name)]:
            yield TextsMasked(
                id=id,
                fields=tuple(name for name, _ in masked),
                texts=tuple(text for _, text in masked),
            )


def _masked_texts(state: State, id: Id, name: MaskedField) -> list[tuple[MaskedField, str]]:
    row = state.row(id)
    if isinstance(row, Fact) and name == "evidence":  # all of it, to keep its order
        texts = state.graph.support(row).evidence
    else:
        texts = [text] if isinstance(text := getattr(row, name, None), str) else []
    masked = [*map(Masker().text, texts)]
    return [] if masked == [*texts] else [(name, text) for text in masked]
