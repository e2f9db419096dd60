"""Operations on types, contradictions and summaries."""

from hypothesis.stateful import rule

from . import upkeep
from .facts import OWN_TYPES
from .machine import Machine
from .values import knows, one_of, pick, picks, words


class UpkeepRules(Machine):
    @rule(name=one_of(OWN_TYPES), description=words, parent=one_of([None, "System", *OWN_TYPES]))
    def add_type(self, name, description, parent):
        self.write(
            "add_entity_type",
            {"name": name, "description": description, "parent": parent},
            lambda world, now: upkeep.define_type(world, name, description, parent),
        )

    @knows("facts", 2)
    @rule(first=picks, second=picks, reason=words)
    def mark_contradiction(self, first, second, reason):
        a, b = (pick(self.world.facts, number) for number in (first, second))
        self.write(
            "mark_contradiction",
            {"first_relation_id": a.id, "second_relation_id": b.id, "reason": reason},
            lambda world, now: upkeep.mark(world, now, a, b, reason),
        )
        self.check_upkeep()

    @knows("contradictions")
    @rule(number=picks, reason=words)
    def dismiss(self, number, reason):
        key = str(pick(self.world.contradictions, number))
        self.write(
            "dismiss_candidate",
            {"key": key, "reason": reason},
            lambda world, now: upkeep.set_value(world, "dismissals", key, reason),
        )
        self.check_upkeep()

    @knows("entities")
    @rule(number=picks, text=words)
    def summarize(self, number, text):
        type = pick(self.world.entities, number).type
        self.check_upkeep()
        self.write(
            "set_bucket_summary",
            {"bucket_id": f"bucket:{type}:0", "summary": text},
            lambda world, now: upkeep.summarize(world, now, type, text),
        )
        self.check_upkeep()
