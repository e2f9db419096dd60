"""Memory as plain lists that are changed in place and scanned for every question.

It shares no code with the product, and works another way: merges and forgetting rewrite the
lists, the past is a stack of copies, and time is asked about one instant at a time.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

TICK = timedelta(microseconds=1)


class Refused(Exception):
    pass


def period(date):
    """The start and end of `2025`, `2025-06` or `2025-06-03`."""
    parts = [int(part) for part in date.split("-")]
    year, month, day = [*parts, 1, 1][:3]
    start = datetime(year, month, day, tzinfo=UTC)
    if len(parts) == 3:
        return start, start + timedelta(days=1)
    month = month if len(parts) == 2 else 12
    return start, datetime(year + month // 12, month % 12 + 1, 1, tzinfo=UTC)


@dataclass(eq=False)
class Entity:
    names: list[str]  # its own, then aliases
    type: str
    description: str = ""
    inherited: str = ""
    forgotten: bool = False


@dataclass(eq=False)
class Note:
    text: str
    key: str | None
    about: list = field(default_factory=list)  # the entities and facts that were drawn from it
    forgotten: bool = False
    id: str | None = None

    @property
    def shown(self):
        return not self.forgotten and not any(each.forgotten for each in self.about)


@dataclass(eq=False)
class Fact:
    source: Entity
    relation: str
    target: Entity
    start: datetime
    valid_from: str | None
    valid_to: str | None = None
    description: str = ""
    evidence: list[str] = field(default_factory=list)
    heir: "Fact | None" = None  # by hand
    replaced_at: datetime | None = None
    forgotten: bool = False
    id: str | None = None

    @property
    def triple(self):
        return self.source, self.relation, self.target

    @property
    def shown(self):
        return not self.forgotten and self.source is not self.target

    @property
    def end(self):
        return self.valid_to and period(self.valid_to)[1]

    @property
    def only_past(self):
        return bool(self.end and self.end <= self.start)

    def heirs(self):
        chain, fact = [], self
        while fact.heir and fact.heir not in chain:
            chain.append(fact := fact.heir)
        return chain


@dataclass
class World:
    """All that is known after one commit. Entities and facts are oldest first."""

    entities: list[Entity] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    turns: list[tuple[str, str]] = field(default_factory=list)  # session, text
    functional: dict[str, str] = field(default_factory=dict)

    # Writing

    def entity(self, name):
        for entity in self.entities:
            if name.lower() in map(str.lower, entity.names):
                return entity
        return None

    def state_entity(self, name, type, description="", retype=False):
        entity = self.entity(name)
        if entity is None:
            self.entities.append(entity := Entity([name], type))
        entity.type = type if retype else entity.type
        entity.description = description or entity.description
        return entity

    def state_note(self, text, key, about):
        same = [n for n in self.notes if n.shown and (n.key == key if key else n.text == text)]
        if not same:
            self.notes.append(Note(text, key))
        note = (same or self.notes)[-1]
        if note.text != text:  # of two notes with one text, the last to be given it is meant
            self.notes = [*(each for each in self.notes if each is not note), note]
        note.text = text
        note.about += about
        return note

    def state_fact(self, now, triple, valid_from, valid_to, description, evidence):
        start = period(valid_from)[0] if valid_from and valid_from != str(now.date()) else now
        fact = Fact(*triple, start, valid_from, valid_to)
        if fact.source is fact.target or (valid_from and fact.only_past):
            raise Refused
        if known := self._meant(fact, now):
            fact = known
        else:
            self.facts.append(fact)
        fact.valid_to = valid_to or fact.valid_to
        fact.description = description or fact.description
        if evidence:
            fact.evidence = [each for each in fact.evidence if each != evidence] + [evidence]
        return fact

    def _meant(self, said, now):
        terms = [f for f in reversed(self.facts) if f.shown and f.triple == said.triple]
        terms = [f for f in terms if not (said.end and f.valid_from and f.start >= said.end)]
        holding = [f for f in terms if self.standing(f, now)[0] == "current"]
        if not said.valid_from:
            found = holding + [f for f in terms if said.valid_to and f.valid_to == said.valid_to]
        else:
            from_now = said.valid_from if said.start == now else None
            found = [f for f in terms if _dated_alike(f, said)]
            found = [f for f in found if f.valid_from != from_now or f in holding]
        return found[0] if found else None

    def supersede(self, now, old, new):
        if not (old.shown and new.shown):
            raise Refused
        if old is new or old.heir is new:
            return
        if (old.heir and old.heir.shown) or old in new.heirs():
            raise Refused
        old.heir, old.replaced_at = new, new.start if new.valid_from else now

    def merge(self, keep, drop):
        self.entities.remove(drop)
        keep.names += drop.names
        keep.inherited = drop.description or drop.inherited or keep.inherited
        self._repoint(drop, keep)
        moved = [fact for fact in self.facts if drop in fact.triple]
        moved_shown = [fact for fact in moved if fact.shown]
        for fact in moved:
            fact.source, _, fact.target = (keep if end is drop else end for end in fact.triple)
        for triple in dict.fromkeys(fact.triple for fact in reversed(moved_shown)):
            kept = []
            for later in [fact for fact in self.facts if fact.shown and fact.triple == triple]:
                earlier = next((fact for fact in kept if self._equal(fact, later)), None)
                if earlier:
                    kept[kept.index(earlier)] = self._fold(earlier, later)
                else:
                    kept.append(later)

    def _equal(self, earlier, later):
        if earlier.heir or later.heir:
            return False
        if earlier.valid_from or later.valid_from:
            return _dated_alike(earlier, later)
        without = World(facts=[f for f in self.facts if f is not later], functional=self.functional)
        ended_alike = earlier.valid_to and earlier.valid_to == later.valid_to
        return ended_alike or without.standing(earlier, later.start)[0] == "current"

    def _fold(self, earlier, later):
        kept, gone = (later, earlier) if later.valid_from else (earlier, later)
        kept.valid_to = later.valid_to or earlier.valid_to
        kept.description = kept.description or gone.description
        kept.evidence += [each for each in gone.evidence if each not in kept.evidence]
        self.facts.remove(gone)
        self._repoint(gone, kept)
        return kept

    def _repoint(self, gone, kept):
        for note in self.notes:
            note.about = [kept if each is gone else each for each in note.about]
        for fact in self.facts:
            fact.heir = kept if fact.heir is gone else fact.heir

    def forget_entity(self, entity):
        self.entities.remove(entity)
        for each in (entity, *(fact for fact in self.facts if entity in fact.triple)):
            each.forgotten = True

    def forget_session(self, session):
        self.turns = [turn for turn in self.turns if turn[0] != session]

    def forget_everything(self):
        self.__init__()

    # Valid time

    def rivals(self, fact):
        """The facts of which only one may hold at a time, this one included."""
        side = self.functional.get(fact.relation)
        named = [f for f in self.facts if f.shown and f.relation == fact.relation]
        return [f for f in named if getattr(f, side) is getattr(fact, side)] if side else [fact]

    def _queue(self, fact):
        """Who takes over when: (time, fact)."""
        rivals, queue = self.rivals(fact), []
        for rank, term in enumerate(rivals):
            if term.only_past:
                continue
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
        ends = [end for end in (*ends, (fact.end, None)) if end[0] and end[0] <= instant]
        if ends:
            successor = min(ends, key=lambda end: end[0])[1]
            return "superseded" if successor else "expired", successor
        over_when_learned = fact.only_past or (fact.heir and fact.replaced_at < fact.start)
        begun = fact.start <= instant or (over_when_learned and not fact.valid_from)
        return "current" if begun else "future", None

    def holds(self, fact, valid):
        """At some moment of the period. A fact can only begin to hold when a turn begins."""
        instants = [valid[0], *(at for at, _ in self._queue(fact) if valid[0] < at < valid[1])]
        return any(self.standing(fact, instant)[0] == "current" for instant in instants)

    def _stale(self, note, instant):
        shown = [fact for fact in self.facts if fact.shown]
        current = [f.triple for f in shown if self.standing(f, instant)[0] == "current"]
        replaced = [f for f in shown if self.standing(f, instant)[0] == "superseded"]
        return any(fact in note.about and fact.triple not in current for fact in replaced)

    # Reading

    def graph(self, valid, every):
        entities = [
            (e.names[0], sorted(e.names[1:]), e.type, e.description or e.inherited)
            for e in self.entities
        ]
        return entities, [self._row(fact, valid) for fact in self._listed(valid, every)]

    def search(self, word, valid, every):
        """The entities, facts, notes and turns that have the word in them."""

        def has(*texts):
            return word.lower() in " ".join(filter(None, texts)).lower().split()

        return (
            sorted(
                e.names[0] for e in self.entities if has(*e.names, e.description or e.inherited)
            ),
            sorted(
                f.id
                for f in self._listed(valid, every)
                if has(f.source.names[0], f.target.names[0], f.description, *f.evidence)
            ),
            sorted(
                (n.id, n.text, self._stale(n, valid[1] - TICK))
                for n in self.notes
                if n.shown and has(n.text)
            ),
            sorted(turn for turn in self.turns if has(turn[1])),
        )

    def _listed(self, valid, every):
        return [fact for fact in self.facts if fact.shown and (every or self.holds(fact, valid))]

    def _row(self, fact, valid):
        status, successor = self.standing(fact, valid[1] - TICK)
        return {
            "id": fact.id,
            "source": fact.source.names[0],
            "relation": fact.relation,
            "target": fact.target.names[0],
            "description": fact.description,
            "all_evidence": fact.evidence,
            "valid_from": fact.valid_from,
            "valid_to": fact.valid_to,
            "status": status,
            "superseded_by": successor.id if successor and successor.shown else None,
        }


def _dated_alike(a, b):
    return a.valid_from and b.valid_from and (a.start == b.start or a.valid_from == b.valid_from)


@dataclass
class Commit:
    seq: int
    at: datetime
    world: World


class Model:
    """A world for each commit. None is changed once it is on the list."""

    def __init__(self):
        self.commits = [Commit(0, datetime.min.replace(tzinfo=UTC), World())]

    @property
    def head(self):
        return self.commits[-1]

    def now(self, clock):
        """The ledger's time never goes back, whatever the clock does."""
        return max(clock, self.head.at)

    def draft(self):
        return deepcopy(self.head.world)

    def locate(self, clock, as_of, valid_at):
        """The commit and the period of valid time that a question is about."""
        commit, instant = self.head, self.now(clock)
        if as_of and as_of.startswith("@"):
            commit = next(each for each in self.commits if each.seq >= int(as_of[1:]))
            instant = commit.at
        elif as_of:
            instant = min(instant, period(as_of)[1] - TICK)
            commit = [each for each in self.commits if each.at <= instant][-1]
        return commit, period(valid_at) if valid_at else (instant, instant + TICK)
