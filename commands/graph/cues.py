"""States the cues of a fact, note or observation, and the evidence of the last two."""

from collections.abc import Iterator, Sequence

from ...ledger.errors import InvalidInput, quoted
from ...ledger.events import CueAdded, CueKind, CueRemoved, EvidenceAdded, Id
from ...projections.cues import Cue
from ...projections.graph.rows import Note, Observation
from ..runtime.draft import Draft
from .unmerged import branch_of, merged_digests

CUES_MAX = 50
"""Of one memory."""


def cues_from(given: dict[CueKind, Sequence[str]]) -> Iterator[Cue]:
    for kind, texts in given.items():
        for text in dict.fromkeys(" ".join(each.split()) for each in texts):
            if not (text and (kind == "when" or Cue(kind, text).key)):
                raise InvalidInput(f"the {kind} cue {quoted(text)} has no word; give its text")
            yield Cue(kind, text)


def state_cues(draft: Draft, memory: Id, cues: Sequence[Cue], *, replace: bool) -> None:
    """Adds the cues to the memory's own, unless they are to `replace` those."""
    known = {row.id: Cue(row.kind, row.text) for row in draft.graph.cues(memory)}
    # A merge may have brought more together, and then only adding to them is refused.
    if len({*cues, *(() if replace else known.values())}) > max(CUES_MAX, len({*known.values()})):
        raise InvalidInput(f"a memory has {CUES_MAX} cues at most; use a glob, or replace_cues")
    for id in (id for id, cue in known.items() if replace and cue not in cues):
        draft.emit(CueRemoved(id=id))
    for cue in (cue for cue in cues if cue not in known.values()):
        draft.emit(CueAdded(id=draft.new_id(), memory=memory, kind=cue.kind, text=cue.text))


def state_evidence(draft: Draft, memory: Note | Observation, evidence: str) -> None:
    """Stating the same evidence again confirms the memory against the code as it is now."""
    digests = (draft.digests[evidence],) if evidence in draft.digests else ()
    latest = next(iter(draft.graph.evidence(memory.id)), None)
    if latest and digests and draft.checkout:
        digests = (*draft.checkout.retirements(merged_digests(draft, memory), digests), *digests)
    is_repeat = latest and latest.text == evidence and digests == latest.digests[-1:]
    if not is_repeat or branch_of(draft, memory):
        added = EvidenceAdded(id=draft.new_id(), memory=memory.id, text=evidence, digests=digests)
        draft.emit(added)
