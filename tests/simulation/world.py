"""Memory as plain lists that are changed in place and scanned for every question.

It shares no code with the product, and works another way: merges and forgetting rewrite the
lists, and time is asked about one instant at a time.
"""

from collections import Counter
from copy import copy
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby

from .model_types import TICK, Fact

LISTS = (
    *("entities", "observations", "facts", "notes", "declarations", "types", "contradictions"),
    *("dismissals", "summaries", "sessions", "turns", "entries", "lessons", "merged"),
)


@dataclass
class Step:
    """One change, with what decides whether it can be left out."""

    do: object
    made: object = None
    uses: set = field(default_factory=set)
    writes: set = field(default_factory=set)  # thing, field


class World:
    """Each list is oldest first. Every change is a `Step`, so that it can be done over."""

    def __init__(self):
        self.steps = []
        self.erased = set()  # by number; no undo takes anything from it
        self.clear()

    def clear(self):
        for name in LISTS:
            setattr(self, name, [])

    # Changing

    def step(self, do, made=None, uses=(), writes=()):
        self.steps.append(Step(do, made, {made, *uses} - {None}, set(writes)))
        do()

    def make(self, kind, thing, uses=()):
        birth = {
            name: copy(value) if type(value) is list else value
            for name, value in vars(thing).items()
        }
        del birth["id"]

        def do():
            vars(thing).update({k: copy(v) if type(v) is list else v for k, v in birth.items()})
            if isinstance(thing, Fact):
                thing.source, thing.target = (end.now for end in thing.named)
            getattr(self, kind).append(thing)

        self.step(do, thing, uses)
        return thing

    def put(self, thing, uses=(), counts_as=None, **values):
        """Sets those values that are given and new, and says if there were any."""
        new = {k: v for k, v in values.items() if v not in (None, "", getattr(thing, k))}
        if new:
            writes = [(thing, counts_as or name) for name in new]
            self.step(lambda: vars(thing).update(new), uses=(thing, *uses), writes=writes)
        return bool(new)

    # Finding

    def entity(self, name):
        return next((e for e in self.entities if name.lower() in map(str.lower, e.names)), None)

    def named(self, name):
        """The entity whose own name it is, even if that has become an alias."""
        kept = self.entity(name)
        family = (e for e in (kept, *self.merged) if kept and e.now is kept)
        return next((e for e in family if e.names[0].lower() == name.lower()), None)

    def terms(self, triple):
        return [fact for fact in self.facts if fact.shown and fact.triple == triple]

    def session(self, key):
        return next((each for each in self.sessions if each.shown and each.key == key), None)

    def setting(self, kind, name):
        named = (each for each in reversed(getattr(self, kind)) if each.name == name)
        return next((each for each in named if each.number not in self.erased), None)

    def observed(self, entity):
        return [each for each in self.observations if each.shown and each.entity.now is entity]

    def names_clash(self):
        kinds = (
            [name.lower() for entity in self.entities for name in entity.names],
            [note.key for note in self.notes if note.shown and note.key],
            [session.key for session in self.sessions if session.shown],
            [each.name for each in self.types],
        )
        return any(len(set(names)) < len(names) for names in kinds)

    def twins(self, now):
        """How often each fact holds and each observation stands, by its things' numbers."""
        said = [
            (f.source.number, f.relation, f.target.number)
            for f in self.facts
            if f.shown and self.standing(f, now)[0] == "current"
        ]
        return Counter(said + [(o.entity.now.number, o.text) for o in self.observations if o.shown])

    # Valid time

    def rivals(self, fact, erased=False):
        """The facts of which only one may hold at a time, this one included."""
        declared = self.setting("declarations", fact.relation)
        side = declared and declared.value
        there = [f for f in self.facts if f.shown or (erased and f.kept)]
        named = [f for f in there if f.relation == fact.relation]
        return [f for f in named if getattr(f, side) is getattr(fact, side)] if side else [fact]

    def beaten_by(self, fact):
        """The earliest in the unbroken run of later statements that reaches an undated fact."""
        dated = [f for f in self.rivals(fact, True) if not f.undated and f.start <= fact.start]
        dated.sort(key=lambda each: each.start)
        found = None
        if fact.undated and not fact.only_past and dated and dated[-1].covers(fact):
            while dated and dated[-1].beats and dated[-1].heir is not fact:
                number, at = dated[-1].beats
                if fact.number > number or fact.learned_at > at:
                    break
                found = dated.pop()
        return found

    def takeovers(self, fact):
        return [next(run) for _, run in groupby(self._queue(fact), key=lambda turn: turn[1])]

    def _queue(self, fact):
        """Who takes over when: (time, fact)."""
        rivals, queue = self.rivals(fact, True), []
        for rank, term in enumerate(rivals):
            if term.only_past or self.beaten_by(term):
                continue
            ends = [end for end in (term.end, term.replaced_at) if end]
            queue += [(at, rank, term) for at, _ in term.restarts if all(at < e for e in ends)]
            at = term.start
            queue.append((at, rank, term))
            for heir in term.heirs():
                if heir not in rivals or (heir.start, rivals.index(heir)) > (at, rank):
                    break
                at, term = max(at, term.replaced_at), heir
                queue.append((at, rank, heir))
        return [(at, term) for at, _, term in sorted(queue, key=lambda turn: turn[:2])]

    def standing(self, fact, instant):
        """The fact's status at an instant, and what superseded it."""
        so_far = [turn for turn in self._queue(fact) if turn[0] <= instant]
        own = [place for place, (_, term) in enumerate(so_far) if term is fact]
        ends = [(fact.replaced_at, fact.heir), *(so_far[own[-1] + 1 :] if own else [])]
        if (winner := self.beaten_by(fact)) and not own:
            ends.append((winner.start, winner))
        ends = [end for end in (*ends, (fact.end, None)) if end[0] and end[0] <= instant]
        if ends:
            successor = min(ends, key=lambda end: end[0])[1]
            return "superseded" if successor else "expired", successor
        over_when_learned = (
            winner or fact.only_past or (fact.heir and fact.replaced_at < fact.start)
        )
        begun = fact.start <= instant or (over_when_learned and not fact.valid_from)
        return "current" if begun else "future", None

    def holds(self, fact, valid):
        """At some moment of the period. A fact can only begin to hold when a turn begins."""
        instants = [valid[0], *(at for at, _ in self._queue(fact) if valid[0] < at < valid[1])]
        return any(self.standing(fact, instant)[0] == "current" for instant in instants)

    def _stale(self, note, instant):
        about = [each.now for each in note.about]
        shown = [fact for fact in self.facts if fact.shown]
        current = [f.triple for f in shown if self.standing(f, instant)[0] == "current"]
        replaced = [f for f in shown if self.standing(f, instant)[0] == "superseded"]
        if at := note.reworded_at:
            learned = {f: self.standing(f, instant)[1].learned_at for f in replaced}
            replaced = [f for f in replaced if at <= f.stated_at or at < learned[f]]
        return any(fact in about and fact.triple not in current for fact in replaced)

    def undismissed(self):
        return [each for each in self.contradictions if not self.setting("dismissals", str(each))]

    def open_contradictions(self, instant):
        pairs = ((each, {side.now for side in each.sides}) for each in self.undismissed())
        return [
            each
            for each, sides in pairs
            if len(sides) == 2
            and all(
                f.shown and self.standing(f, instant)[0] in ("current", "future") for f in sides
            )
        ]

    # Reading

    def graph(self, now, valid, every):
        entities = [
            (
                *(e.names[0], sorted(e.names[1:]), e.type, e.description or e.inherited),
                *(e.mentions, [(each.id, each.text) for each in self.observed(e)]),
            )
            for e in self.entities
        ]
        return entities, [self._row(fact, now, valid) for fact in self.listed(valid, every)]

    def search(self, word, valid, every):
        """The entities, facts, notes and turns that have the word in them."""

        def has(*texts):
            return word.lower() in " ".join(filter(None, texts)).lower().split()

        return (
            sorted(
                e.names[0]
                for e in self.entities
                if has(*e.names, e.description or e.inherited, *(o.text for o in self.observed(e)))
            ),
            sorted(
                f.id
                for f in self.listed(valid, every)
                if (every or not self._settled(f, valid[1] - TICK))
                and has(
                    f.source.names[0],
                    f.target.names[0],
                    f.description,
                    *f.earlier,
                    f.advice,
                    *map(str, f.evidence),
                )
            ),
            sorted(
                (n.id, n.text, self._stale(n, valid[1] - TICK))
                for n in self.notes
                if n.shown and has(n.text)
            ),
            sorted((t.session.key, t.text) for t in self.turns if t.session.shown and has(t.text)),
        )

    def _settled(self, fact, instant):
        """Whether it only links the subjects of contradictions that are no longer open."""
        disputes = self.open_contradictions(instant)
        marks = [each for each in fact.evidence if each in self.contradictions]
        return marks and marks == fact.evidence and not any(each in disputes for each in marks)

    def listed(self, valid, every):
        return [fact for fact in self.facts if fact.shown and (every or self.holds(fact, valid))]

    def _row(self, fact, now, valid):
        disputes = self.open_contradictions(valid[1] - TICK)
        status, successor = self.standing(fact, valid[1] - TICK)
        return {
            "id": fact.id,
            "source": fact.source.names[0],
            "relation": fact.relation,
            "target": fact.target.names[0],
            "description": fact.description,
            "earlier_descriptions": fact.earlier,
            "all_evidence": list(map(str, fact.evidence)),
            "advice": fact.advice,
            "confidence": fact.confidence,
            "decayed_confidence": fact.confidence and _faded(fact.confidence, now - fact.stated_at),
            "contested": any(side.now is fact for each in disputes for side in each.sides),
            "valid_from": fact.valid_from,
            "valid_to": fact.valid_to,
            "status": status,
            "superseded_by": successor.id if successor and successor.shown else None,
        }


def _faded(confidence, age):
    left = confidence / 2 ** (age / timedelta(days=30))
    return confidence if confidence < 0.1 else round(max(left, 0.1), 4)
