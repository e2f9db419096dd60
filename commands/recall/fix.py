"""This module answers recall's `fix`: what mended an error before, and what memory says of it."""

from typing import TYPE_CHECKING

from ..runtime.as_of import Clocks
from ..runtime.call import Call
from ..runtime.workspace import TRANSCRIPTS_DATASET
from ..transcripts.error_lines import signature_of
from ..transcripts.fixes import Cases, cases_of
from ..transcripts.messages import Messages
from ..transcripts.project_archive import project_conversations, sync_if_due
from .conversations import archive_clocks
from .nearest import NearRow

if TYPE_CHECKING:
    from .render import Recalled

FIXES_MAX = 3


def add_fixes(
    call: Call, result: "Recalled", error: str, clocks: dict[str, Clocks], limit: int
) -> None:
    cases = Cases()
    if at := archive_clocks(call, clocks):
        if TRANSCRIPTS_DATASET not in call.pins.heads:
            result.warnings = result.warnings + sync_if_due(call, always=True)
        cases = _cases(call, error, at)
    distinct = {tuple(step.text for step in row.steps): row for row in reversed(cases.fixes)}
    kept = [row for row in cases.fixes if row in distinct.values()]
    result.fixes = kept[: min(limit, FIXES_MAX)]
    result.cued = [row for name, at in clocks.items() for row in _cued(call, error, name, at)]
    del result.cued[limit:]
    if cases.unfixed and not kept:
        result.no_fix = (
            f"This error was met before, at {cases.unfixed[-1]}, but its command was not seen to "
            "pass afterwards."
        )
    elif not kept:
        result.no_fix = "No fix for this error was found in this project's conversations."


def _cases(call: Call, error: str, clocks: Clocks) -> Cases:
    dataset = call.dataset(TRANSCRIPTS_DATASET)
    head, point = call.locate(dataset, clocks)
    if not point.seq:
        return Cases()
    index = dataset.indexes.messages(head)
    with call.reading(TRANSCRIPTS_DATASET) as now:
        within = project_conversations(call, now)
    with call.reading(TRANSCRIPTS_DATASET, clocks) as then:
        return cases_of(signature_of(error), index, Messages(then), within, range(point.seq + 1))


def _cued(call: Call, error: str, dataset: str, clocks: Clocks) -> list[NearRow]:
    from ...projections.fulltext.tokens import uncoloured
    from ..hints.cue_matches import cue_matches
    from ..hints.triggers import ErrorTrigger

    with call.reading(dataset, clocks) as view:
        matches = cue_matches(view, ErrorTrigger(uncoloured(error)))
        hints = [match.candidate.hint(view, match.passage(), match.why) for match in matches]
    return [
        NearRow(dataset=dataset, kind=hint.kind, id=hint.id, text=hint.text, flags=[*hint.flags])
        for hint in hints
    ]
