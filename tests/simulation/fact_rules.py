"""Operations on entities, facts and notes."""

from itertools import permutations

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from . import facts, upkeep
from .machine import Machine
from .values import (
    WORDS,
    dates,
    keys,
    knows,
    names,
    one_of,
    pick,
    picks,
    relations,
    sides,
    statements,
    texts,
    types,
    words,
)


class FactRules(Machine):
    @rule(
        name=names,
        type=types,
        description=one_of(["", *WORDS]),
        retype=st.booleans(),
        observations=st.lists(words, max_size=2),
    )
    def remember_entity(self, name, type, description, retype, observations):
        entity = {
            "name": name,
            "type": type,
            "description": description,
            "observations": observations,
        }
        self.write(
            "remember",
            {"entities": [entity], "retype": retype},
            lambda world, now: facts.remember(world, now, [entity], retype=retype),
        )

    @rule(fact=statements)
    def remember_fact(self, fact):
        self.remember_facts([fact], None, None)

    @rule(said=st.lists(statements, max_size=3), text=texts, key=keys)
    def remember_facts(self, said, text, key, type="Concept"):
        entities = [
            {"name": each[side], "type": type} for each in said for side in ("source", "target")
        ]
        if results := self.write(
            "remember",
            {"entities": entities, "relations": said, "source_text": text, "note_key": key},
            lambda world, now: facts.remember(world, now, entities, said, text, key),
        ):
            stated, result = results
            assert [fact.id for fact in stated] == [row["id"] for row in result["relations"]]

    @knows("facts")
    @rule(number=picks, evidence=words, confidence=one_of([None, 0.7]))
    def restate(self, number, evidence, confidence):
        fact = pick(self.world.facts, number)
        self.remember_facts(
            [_said(fact) | {"evidence": evidence, "confidence": confidence}], None, None
        )

    @rule(name=relations, per=sides)
    def declare_functional(self, name, per):
        self.write(
            "declare_functional_relations",
            {"names": [name], "per": per},
            lambda world, now: upkeep.declare(world, name, per),
        )

    @knows("facts", 2)
    @rule(pairs=st.lists(st.tuples(picks, picks), min_size=1, max_size=3))
    def supersede(self, pairs):
        for pair in pairs:
            old, new = (pick(self.world.facts, number) for number in pair)
            self.write(
                "supersede",
                {"old_relation_id": old.id, "new_relation_id": new.id, "reason": "it changed"},
                lambda world, now, old=old, new=new: facts.supersede(world, now, old, new),
            )

    @precondition(lambda self: self.rivals())
    @rule(number=picks)
    def supersede_rival(self, number):
        """Two facts picked blindly are seldom terms of one functional relation."""
        self.supersede([pick(self.rivals(), number)])

    def rivals(self):
        return [
            (i, j)
            for (i, a), (j, b) in permutations(enumerate(self.world.facts), 2)
            if a.shown and b.shown and not a.heir and b in self.world.rivals(a)
        ]

    @knows("entities", 2)
    @rule(first=picks, second=picks)
    def merge(self, first, second):
        known = [entity.names[-1] for entity in self.world.entities]
        keep = known.pop(first % len(known))
        self.merge_names(keep, pick(known, second))

    @knows("facts")
    @rule(number=picks, valid_to=dates, evidence=words, keep_new=st.booleans())
    def restate_under_another_name_and_merge(self, number, valid_to, evidence, keep_new):
        """Blind merges seldom make two facts equal."""
        fact, other = pick(self.world.facts, number), f"alias{self.model.head.seq}"
        if not fact.shown:
            return
        name, twin = (
            fact.source.names[0],
            {"source": other, "valid_to": valid_to, "evidence": evidence},
        )
        self.remember_facts([_said(fact) | twin], evidence, None)
        if self.world.entity(other):
            self.merge_names(*((other, name) if keep_new else (name, other)))

    def merge_names(self, keep, drop):
        self.write(
            "merge_entities",
            {"keep": keep, "drop": drop},
            lambda world, now: facts.merge(world, world.entity(keep), world.entity(drop)),
        )

    @knows("entities")
    @rule(number=picks)
    def forget_entity(self, number):
        entity = pick(self.world.entities, number)
        self.forget({"entity": entity.names[-1]}, entity, True)

    @knows("facts")
    @rule(number=picks)
    def forget_fact(self, number):
        fact = pick(self.world.facts, number)
        self.forget({"relation_id": fact.id}, fact, fact.shown)

    @knows("notes")
    @rule(number=picks)
    def forget_note(self, number):
        note = pick(self.world.notes, number)
        self.forget({"note": note.id}, note, not note.forgotten)

    @knows("observations")
    @rule(number=picks)
    def forget_observation(self, number):
        seen = pick(self.world.observations, number)
        self.forget({"observation_id": seen.id}, seen.now, seen.now.shown)

    def forget(self, arguments, thing, there):
        self.write("forget", arguments, lambda world, now: there and facts.forget(world, thing))


def _said(fact):
    ends = {"source": fact.source.names[0], "target": fact.target.names[0]}
    return ends | {"name": fact.relation, "valid_from": fact.valid_from}
