"""Each of these writes is what one button does, as one commit, so that one Undo takes it back."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from ...commands.graph.dismissals import DismissCandidate
from ...commands.graph.flags import evidence_checks, evidence_key
from ...commands.graph.forget import Forget
from ...commands.graph.hotspots import hotspots
from ...commands.graph.lookup import require_edge, require_statement
from ...commands.graph.remember import Remember
from ...commands.graph.supersede import Supersede
from ...commands.hints.candidates import Candidate
from ...commands.review.memories import find_memory
from ...commands.review.wording import reword
from ...commands.runtime.draft import Draft
from ...commands.runtime.operation import Name, Write
from ...commands.runtime.results import DatasetResult
from ...ledger.errors import Conflict, InvalidInput, NotFound, quoted
from ...ledger.events import ContextRetired
from ...projections.graph.rows import Fact, Note, Observation

REASON = "settled in the dashboard"


class EditMemory(Write[DatasetResult], frozen=True, kw_only=True):
    """Reword a memory, or a fact's description."""

    tool = "edit_memory"

    id: Name
    text: str

    def decide(self, draft: Draft) -> DatasetResult:
        if not self.text.strip():
            raise InvalidInput("the text is blank; give it, or forget the memory")
        reword(draft, _require_memory(draft, self.id).row.id, self.text.strip())
        return _done(draft)


class ForgetMemory(Write[DatasetResult], frozen=True, kw_only=True):
    """Forget a memory of any kind."""

    tool = "forget_memory"

    id: Name

    def decide(self, draft: Draft) -> DatasetResult:
        memory = _require_memory(draft, self.id)
        match row := memory.row:
            case Fact():
                Forget(relation_id=row.id).decide(draft)
            case Note() if memory.lesson:
                Forget(entity=memory.heading).decide(draft)
            case Note():
                Forget(note=row.id).decide(draft)
            case Observation():
                Forget(observation_id=row.id).decide(draft)
            case _:
                draft.emit(ContextRetired(id=row.id))
        return _done(draft)


class KeepFact(Write[DatasetResult], frozen=True, kw_only=True):
    """Let one fact replace its rivals. With a hotspot's `key`, they must be all of them."""

    tool = "keep_fact"

    id: Name
    rivals: Annotated[Sequence[Name], Meta(min_length=1)]
    key: Name = ""

    def decide(self, draft: Draft) -> DatasetResult:
        edge = require_edge(draft.graph, self.id)
        for spot in hotspots(draft, [(edge.source.id, edge.fact.relation)]):
            values = {fact.relation_id for fact in spot.facts}
            if spot.key == self.key and values - {self.id, *self.rivals}:
                raise Conflict("it has gained another value meanwhile; look at it again")
        for rival in self.rivals:
            Supersede(old_relation_id=rival, new_relation_id=self.id, reason=REASON).decide(draft)
        return _done(draft)


class ConfirmEvidence(Write[DatasetResult], frozen=True, kw_only=True):
    """Confirm a memory against its evidence as that is now, and so close the worklist's item."""

    tool = "confirm_evidence"

    id: Name
    key: Name
    evidence: Name

    def evidence_pointers(self) -> list[str]:
        return [self.evidence.strip()]

    def decide(self, draft: Draft) -> DatasetResult:
        Remember(id=self.id, evidence=self.evidence).decide(draft)
        memory = require_statement(draft.graph, self.id)
        broken = (check for check in evidence_checks(draft, memory) if check.broken)
        if any(evidence_key(memory, check) == self.key for check in broken):
            DismissCandidate(key=self.key, reason=REASON).decide(draft)
        return _done(draft)


def _require_memory(draft: Draft, id: str) -> Candidate:
    if memory := find_memory(draft, id):
        return memory
    raise NotFound(f"the memory {quoted(id)} has been forgotten or has ended; look at it again")


def _done(draft: Draft) -> DatasetResult:
    return DatasetResult(dataset=draft.dataset, seq=draft.seq)
