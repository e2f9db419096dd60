"""This module gives recall the passages that were learned from the repository."""

from typing import cast

from msgspec import Struct

from ...projections.embedding.embedder import Embedding
from ...projections.embedding.models import NO_MODEL
from ..learning.rows import LearnedRow, learned_row
from ..learning.switch import is_on
from ..runtime.as_of import Clocks
from ..runtime.call import Call
from ..runtime.results import Absent
from .query import Question


class LearnedPassages(Struct):
    """This is what a recall found in the repository. It is pinned without its text."""

    numbers: list[int] = []
    model: str = NO_MODEL
    pending: int = 0
    warnings: list[str] = []


def learned_rows(
    call: Call, question: Question, clocks: dict[str, Clocks], embedded: dict[str, Embedding]
) -> tuple[list[LearnedRow], LearnedPassages]:
    """The index knows only the checkout as it is, so a question about the past gets none."""
    pinned = call.pinned(LearnedPassages)
    name = next((name for name in clocks if is_on(call.dataset(name))), None)
    from_elsewhere = call.pins.project is None
    if not (question.learned and name) or from_elsewhere or clocks[name] != Clocks():
        return _gone(pinned), pinned or LearnedPassages()
    from ..learning.search import search_learned
    from ..learning.store import LearnedStore

    if not (store := LearnedStore.of_project(call.workspace, name)):
        return _gone(pinned), pinned or LearnedPassages()
    # A later page ranks more, since scores shift while vectors come in.
    wanted = question.learned * (4 if pinned else 1)
    found = search_learned(
        call,
        store,
        question.text,
        wanted,
        phrase=question.phrase,
        by_meaning=question.mode != "lexical",
        embedded=embedded,
    )
    rows = {passage.number: learned_row(passage) for _, passage in found.passages}
    if pinned:
        gone = zip(pinned.numbers, _gone(pinned), strict=True)
        return [rows.get(number, absent) for number, absent in gone], pinned
    result = LearnedPassages([*rows], warnings=found.warnings)
    if search := found.search:
        result.model, result.pending = search.meaning.model, search.meaning.pending
        result.warnings += filter(None, [search.warning])
    return [*rows.values()], call.pin(result)


def _gone(pinned: LearnedPassages | None) -> list[LearnedRow]:
    """These keep the places of a continued result, and are never sent."""
    return [cast("LearnedRow", Absent(dataset=""))] * len(pinned.numbers if pinned else ())
