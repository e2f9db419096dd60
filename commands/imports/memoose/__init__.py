"""Imports one dataset of memoose, which is one SQLite file.

Its tables are the truth. Its audit trail cannot be replayed, and holds what was forgotten.
"""

from pathlib import Path

from ..plan import Plan
from . import entities, facts, notes, ontology, outcomes, sessions, supersessions, upkeep
from .store import Store


def read(copy: Path, plan: Plan) -> None:
    store = Store(copy, plan)
    ontology.plan_ontology(store)
    entities.plan_entities(store)
    notes.plan_notes(store)
    facts.plan_facts(store, (row for row in store.relations.values() if not facts.marks(row)))
    supersessions.plan_supersessions(store)
    upkeep.plan_contradictions(store)
    sessions.plan_sessions(store)
    outcomes.plan_outcomes(store)
    notes.plan_lessons(store)
    upkeep.plan_dismissals(store)
    upkeep.plan_summaries(store)  # last, since a summary records what it was drawn from
