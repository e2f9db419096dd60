"""The model's side of stating, superseding, merging and forgetting."""

from datetime import timedelta
from functools import partial
from itertools import takewhile

from . import terms
from .model_types import Entity, Fact, Note, Observation, Refused, period
from .world import World

OWN_TYPES = ("Job", "Cron")


def type_named(world, name):
    """The definitions that a use of the type rests on."""
    if name in OWN_TYPES and not world.setting("types", name):
        raise Refused
    return [each for each in world.types if each.name == name]


def state_entity(world, name, type, description="", retype=False):
    entity, uses = world.entity(name), type_named(world, type)
    if entity is None:
        return world.make("entities", Entity([name], type, description), uses)
    retyped = world.put(entity, uses, type=type if retype else None)
    if world.put(entity, description=description) or retyped:
        mention(world, entity)
        said_through_merges(world, world.named(name), entity)
    return entity


def said_through_merges(world, named, changed):
    """The merges that made the two one can no longer be undone."""

    def above(entity):
        return {entity, *above(entity.into)} if entity.into else set()

    if named is not changed:
        merges = [(each, "into") for each in above(named) ^ above(changed)]
        world.step(lambda: None, uses=(named, changed), writes=merges)


def mention(world, entity):
    world.step(lambda: setattr(entity, "mentions", entity.mentions + 1), uses=[entity])


def remember(world, now, entities, relations=(), text=None, key=None, retype=False):
    named, rows, changed = {}, {}, set()
    for each in entities:
        steps = len(world.steps)
        entity = state_entity(world, each["name"], each["type"], each.get("description"), retype)
        row = world.named(each["name"])
        named[entity] = rows[row] = None
        changed |= {entity} if len(world.steps) > steps else set()
        for seen in each.get("observations", ()):
            if seen not in [known.text for known in world.observed(entity)]:
                world.make("observations", Observation(row, seen), [row])
    note = text and state_note(world, now, text, note_meant(world, text, key), key, rows)
    stated, moved = [], []
    for each in relations:
        details = {k: v for k, v in each.items() if k not in ("source", "name", "target")}
        triple = world.named(each["source"]), each["name"], world.named(each["target"])
        stated.append(state_fact(world, now, triple, note=note, moved=moved, **details))
    observed = any(each.get("observations") for each in entities)
    if world.steps or not (note or stated or observed):
        for entity in (each for each in named if each not in changed):
            mention(world, entity)
    terms.settle(world, [fact.now for fact in stated], moved)
    return [fact.now for fact in stated]


def note_meant(world, text, key):
    same = [n for n in world.notes if n.shown and (n.key == key if key else n.text == text)]
    return same[-1] if same else None


def state_note(world, now, text, note, key, entities):
    note = note or world.make("notes", Note(text, key))
    if world.put(note, text=text):  # of two notes with one text, the last to be given it is meant
        world.step(lambda: world.notes.sort(key=lambda each: each is note))
        world.step(lambda: setattr(note, "reworded_at", now))
    if new := [each for each in entities if each not in note.about]:
        world.step(lambda: note.about.extend(new), uses=(note, *new), writes=[(note, "entities")])
    return note


def state_fact(world, now, triple, valid_from=None, note=None, moved=None, **details):
    """`moved` is given the fact if it has a start that it did not have."""
    start = period(valid_from)[0] if valid_from and valid_from != str(now.date()) else now
    said = Fact(*triple, start, now, valid_from, details.get("valid_to"))
    ends = said.source, said.target = said.source.now, said.target.now
    if said.source is said.target or (valid_from and said.only_past):
        raise Refused
    if details.get("advice") and any(end.type != "Procedure" for end in ends):
        raise Refused
    before = len(world.steps)
    if said.valid_to:
        terms.join(world, said.triple)
    known = _meant(world, said, now)
    widened = not known and valid_from and terms.widen(world, said)
    fact = known or widened or world.make("facts", said, said.named)
    _add_to(world, now, fact, note, **details | ({"valid_to": None} if widened else {}))
    if len(world.steps) > before:
        for named, own in zip(said.named, fact.named, strict=True):
            said_through_merges(world, named, own)
        terms.join(world, said.triple)
    if moved is not None and (widened or fact.now is said):
        moved.append(fact.now)
    return fact.now


def _add_to(world, now, fact, note, evidence=None, description="", **details):
    steps = len(world.steps)
    if evidence and [evidence] != fact.evidence[-1:]:
        world.step(lambda: setattr(fact, "evidence", _last(fact.evidence, evidence)), uses=[fact])
    if description not in ("", fact.description):
        world.step(lambda: terms.describe(fact, description), uses=[fact])
    world.put(fact, counts_as="statement", **details)
    if note and fact not in [each.now for each in note.about]:
        world.step(lambda: note.about.append(fact), uses=(note, fact))
    if len(world.steps) > steps or now - fact.stated_at >= timedelta(days=1):
        world.step(
            lambda: setattr(fact, "stated_at", now), uses=[fact], writes=[(fact, "statement")]
        )


def _last(items, item):
    return [*(each for each in items if each != item), item]


def end_fact(world, now, fact):
    world.put(fact, counts_as="statement", valid_to=now.isoformat().replace("+00:00", "Z"))
    world.step(lambda: setattr(fact, "stated_at", now), uses=[fact], writes=[(fact, "statement")])


def _meant(world, said, now):
    known = world.terms(said.triple)[::-1]
    known = [f for f in known if not (said.end and f.valid_from and f.start >= said.end)]
    holding = [f for f in known if world.standing(f, now)[0] == "current"]
    if not said.valid_from:
        found = holding + [f for f in known if said.valid_to and f.valid_to == said.valid_to]
        return found[0] if found else None
    for fact in known:
        for start, date in [(fact.start, fact.valid_from), *fact.restarts]:
            if date == said.valid_from and said.start == now:
                if fact in holding:
                    return fact
            elif date and (start == said.start or date == said.valid_from):
                return fact
    return None


def supersede(world, now, old, new):
    if not (old.shown and new.shown):
        raise Refused
    if old is new or old.heir is new:
        return
    if (old.heir and old.heir.shown) or old in new.heirs():
        raise Refused
    at = new.start if new.valid_from else now
    terms.set_heir(world, old, new, at)
    terms.split(world, world.rivals(new))


def merge(world, keep, drop):
    moved = [fact for fact in world.facts if fact.shown and drop in fact.triple]

    def do():
        world.entities.remove(drop)
        keep.names += drop.names
        keep.mentions += drop.mentions
        keep.inherited = drop.description or drop.inherited or keep.inherited
        drop.into = keep
        world.merged.append(drop)
        for fact in world.facts:
            fact.source, fact.target = fact.source.now, fact.target.now

    ours, theirs = (each.description or each.inherited for each in (keep, drop))
    if ours and theirs not in ("", ours):
        world.make("observations", Observation(drop, theirs), [drop])
    world.step(do, uses=(keep, drop), writes=[(drop, "into")])
    for seen in (observed := world.observed(keep)):
        if (first := next(each for each in observed if each.text == seen.text)) is not seen:
            fold = partial(vars(seen).update, forgotten=True, into=first)
            world.step(fold, uses=(seen, first), writes=[(seen, "folded")])
    for fact in moved:
        if fact.source is fact.target:
            loop = lambda fact=fact: setattr(fact, "looped", True)  # noqa: E731
            world.step(loop, uses=[fact], writes=terms.folding(world, fact))
    for triple in dict.fromkeys(fact.triple for fact in reversed(moved)):
        kept = []
        for later in [fact for fact in world.facts if fact.shown and fact.triple == triple]:
            earlier = next((fact for fact in kept if _equal(world, fact, later)), None)
            if earlier:
                kept[kept.index(earlier)] = _fold(world, earlier, later)
            else:
                kept.append(later)
        terms.join(world, triple)
    terms.settle(world, [fact.now for fact in reversed(moved) if fact.now.shown])


def _equal(world, earlier, later):
    if earlier.heir or later.heir or earlier.restarts or later.restarts:
        return False
    if earlier.valid_from or later.valid_from:
        return _dated_alike(earlier, later)
    without = World()
    without.facts = [fact for fact in world.facts if fact is not later]
    without.declarations = world.declarations
    ended_alike = earlier.valid_to and earlier.valid_to == later.valid_to
    return ended_alike or without.standing(earlier, later.start)[0] == "current"


def _fold(world, earlier, later):
    kept, gone = (later, earlier) if later.valid_from else (earlier, later)
    terms.fold(world, kept, gone, later.valid_to or earlier.valid_to)
    return kept


def forget(world, thing):
    gone = [f for f in reversed(world.facts) if f.shown and (f is thing or thing in f.triple)]
    replaced = [old for fact in gone for old in world.facts[::-1] if old.shown and old.heir is fact]
    world.step(lambda: hide(world, thing), uses=[thing], writes=terms.merged_into(world, thing))
    for old in (each for each in replaced if each not in gone):
        chain = [old, *takewhile(lambda heir: heir in gone, old.heirs())]
        heir = chain[-1].heir if chain[-1].heir not in chain else None
        terms.set_heir(world, old, heir, heir and chain[-1].replaced_at)
    for triple in dict.fromkeys(old.triple for old in replaced):
        terms.join(world, triple)


def hide(world, thing):
    thing.forgotten = True
    if thing in world.entities:
        world.entities.remove(thing)
        for fact in world.facts:
            fact.forgotten |= thing in fact.triple


def _dated_alike(a, b):
    return a.valid_from and b.valid_from and (a.start == b.start or a.valid_from == b.valid_from)
