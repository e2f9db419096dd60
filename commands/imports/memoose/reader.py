"""The reader plans the import of memoose's tables, beginning with those that others refer to."""

from pathlib import Path

from ..plan import ImportPlan
from . import entities, facts, notes, ontology, sessions, upkeep
from .store import MemooseStore


def read(copy: Path, plan: ImportPlan) -> None:
    store = MemooseStore(copy, plan)
    ontology.plan_ontology(store)
    entities.plan_entities(store)
    notes.plan_notes(store)
    facts.plan_facts(store, (row for row in store.relations.values() if not facts.marks(row)))
    facts.plan_supersessions(store)
    upkeep.plan_contradictions(store)
    sessions.plan_sessions(store)
    sessions.plan_outcomes(store)
    notes.plan_lessons(store)
    upkeep.plan_dismissals(store)
    upkeep.plan_summaries(store)  # last, since a summary records what it was drawn from
