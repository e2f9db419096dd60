"""The model's side of stating, superseding, merging and forgetting."""

from datetime import timedelta

from .things import Entity, Fact, Note, Observation, Refused, period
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
    return entity


def mention(world, entity):
    world.step(lambda: setattr(entity, "mentions", entity.mentions + 1), uses=[entity])


def remember(world, now, entities, relations=(), text=None, key=None, retype=False):
    named, changed = {}, set()
    for each in entities:
        steps = len(world.steps)
        entity = state_entity(world, each["name"], each["type"], each.get("description"), retype)
        named[entity] = None
        changed |= {entity} if len(world.steps) > steps else set()
        for seen in each.get("observations", ()):
            if seen not in [known.text for known in world.observed(entity)]:
                world.make("observations", Observation(entity, seen), [entity])
    note = text and state_note(world, now, text, note_meant(world, text, key), key, named)
    stated = []
    for each in relations:
        details = {k: v for k, v in each.items() if k not in ("source", "name", "target")}
        triple = world.entity(each["source"]), each["name"], world.entity(each["target"])
        stated.append(state_fact(world, now, triple, note=note, **details))
    observed = any(each.get("observations") for each in entities)
    if world.steps or not (note or stated or observed):
        for entity in (each for each in named if each not in changed):
            mention(world, entity)
    return stated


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


def state_fact(world, now, triple, valid_from=None, evidence=None, note=None, **details):
    start = period(valid_from)[0] if valid_from and valid_from != str(now.date()) else now
    said = Fact(*triple, start, now, valid_from, details.get("valid_to"))
    ends = (said.source, said.target)
    if said.source is said.target or (valid_from and said.only_past):
        raise Refused
    if details.get("advice") and any(end.type != "Procedure" for end in ends):
        raise Refused
    fact = _meant(world, said, now) or world.make("facts", said, ends)
    steps = len(world.steps)
    if evidence:
        details["evidence"] = [*(each for each in fact.evidence if each != evidence), evidence]
    world.put(fact, counts_as="statement", **details)
    if note and fact not in [each.now for each in note.about]:
        world.step(lambda: note.about.append(fact), uses=(note, fact))
    if len(world.steps) > steps or now - fact.stated_at >= timedelta(days=1):
        world.step(
            lambda: setattr(fact, "stated_at", now), uses=[fact], writes=[(fact, "statement")]
        )
    return fact


def end_fact(world, now, fact):
    world.put(fact, counts_as="statement", valid_to=now.isoformat().replace("+00:00", "Z"))
    world.step(lambda: setattr(fact, "stated_at", now), uses=[fact], writes=[(fact, "statement")])


def _meant(world, said, now):
    terms = [f for f in reversed(world.facts) if f.shown and f.triple == said.triple]
    terms = [f for f in terms if not (said.end and f.valid_from and f.start >= said.end)]
    holding = [f for f in terms if world.standing(f, now)[0] == "current"]
    if not said.valid_from:
        found = holding + [f for f in terms if said.valid_to and f.valid_to == said.valid_to]
    else:
        from_now = said.valid_from if said.start == now else None
        found = [f for f in terms if _dated_alike(f, said)]
        found = [f for f in found if f.valid_from != from_now or f in holding]
    return found[0] if found else None


def supersede(world, now, old, new):
    if not (old.shown and new.shown):
        raise Refused
    if old is new or old.heir is new:
        return
    if (old.heir and old.heir.shown) or old in new.heirs():
        raise Refused
    at = new.start if new.valid_from else now
    world.step(
        lambda: vars(old).update(heir=new, replaced_at=at), uses=(old, new), writes=[(old, "heir")]
    )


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

    world.step(do, uses=(keep, drop), writes=[(drop, "into")])
    for fact in moved:
        if fact.source is fact.target:
            loop = lambda fact=fact: setattr(fact, "looped", True)  # noqa: E731
            world.step(loop, uses=[fact], writes=_folding(world, fact))
    for triple in dict.fromkeys(fact.triple for fact in reversed(moved)):
        kept = []
        for later in [fact for fact in world.facts if fact.shown and fact.triple == triple]:
            earlier = next((fact for fact in kept if _equal(world, fact, later)), None)
            if earlier:
                kept[kept.index(earlier)] = _fold(world, earlier, later)
            else:
                kept.append(later)


def _equal(world, earlier, later):
    if earlier.heir or later.heir:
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

    def do():
        world.facts.remove(gone)
        gone.into = kept
        world.merged.append(gone)
        kept.valid_to = later.valid_to or earlier.valid_to
        kept.stated_at = max(kept.stated_at, gone.stated_at)
        kept.evidence = kept.evidence + [e for e in gone.evidence if e not in kept.evidence]
        for name in ("description", "confidence", "advice"):
            setattr(kept, name, getattr(kept, name) or getattr(gone, name))
        for fact in world.facts:
            fact.heir = fact.heir and fact.heir.now

    world.step(do, uses=(kept, gone), writes=[(kept, "statement"), *_folding(world, gone)])
    return kept


def _folding(world, fact):
    merges = (*_merged_into(world, fact.source), *_merged_into(world, fact.target))
    return [(fact, "into"), (fact, "statement"), *merges]


def _merged_into(world, thing):
    """What was done to the whole cannot be taken back for one part."""
    return [(each, "into") for each in world.merged if each.into and each.now is thing]


def forget(world, thing):
    def do():
        thing.forgotten = True
        if thing in world.entities:
            world.entities.remove(thing)
            for fact in world.facts:
                fact.forgotten |= thing in fact.triple

    world.step(do, uses=[thing], writes=_merged_into(world, thing))


def _dated_alike(a, b):
    return a.valid_from and b.valid_from and (a.start == b.start or a.valid_from == b.valid_from)
