"""The model's side of types, contradictions, dismissals and summaries."""

from . import terms
from .facts import state_fact, type_named
from .model_types import Contradiction, Refused, Setting

FACTS_PER_MEMBER = 10


def set_value(world, kind, name, value, uses=()):
    if known := world.setting(kind, name):
        world.put(known, uses, value=value)
    else:
        world.make(kind, Setting(kind, name, value), uses)


def declare(world, name, per):
    known = world.setting("declarations", name)
    if not known or known.value != per:
        world.make("declarations", Setting("declarations", name, per))
        terms.settle(world, [f for f in reversed(world.facts) if f.shown and f.relation == name])


def define_type(world, name, description, parent):
    uses, ancestor = type_named(world, parent), parent
    for _ in range(len(world.types) + 1):
        if ancestor == name:
            raise Refused
        ancestor = (known := world.setting("types", ancestor)) and known.value[1]
    set_value(world, "types", name, (description, parent), uses)


def mark(world, now, first, second, reason):
    over = (world.standing(f, now)[0] in ("superseded", "expired") for f in (first, second))
    if first is second or not (first.shown and second.shown) or any(over):
        raise Refused
    same = [c for c in world.undismissed() if {side.now for side in c.sides} == {first, second}]
    if same:
        world.put(marked := same[-1], marked.sides, reason=reason)
    else:
        marked = Contradiction((first, second), reason)
        world.make("contradictions", marked, marked.sides)
    source, target = (side.now.source for side in marked.sides)
    if source is not target:
        state_fact(world, now, (source, "contradicts", target), evidence=marked)


def _drawn_from(world, now, type):
    """What a summary of that type's bucket is about, and how each is worded."""
    found = {}
    for member in (entity for entity in world.entities if entity.type == type):
        found[member] = member.description or member.inherited
        found |= dict.fromkeys(world.observed(member))
        facts = [f for f in world.facts if f.shown and member in f.triple]
        for f in [f for f in facts if world.standing(f, now)[0] == "current"][-FACTS_PER_MEMBER:]:
            found[f] = f.source.names[0], f.target.names[0], f.description or f.advice, f.valid_to
    return found


def summarize(world, now, type, text):
    inputs = _drawn_from(world, now, type)
    if not inputs:
        raise Refused
    known = world.setting("summaries", type)
    if not known or known.value[:2] != (text, inputs) or _vanished(known):
        facts = [f for f in world.facts if f.shown and (f.source in inputs or f.target in inputs)]
        set_value(world, "summaries", type, (text, inputs, facts, now), inputs)


def _vanished(summary):
    """Its writer may have known any fact about a member, even one that no longer held."""
    _, inputs, facts, _ = summary.value
    return any(not each.now.shown for each in (*inputs, *facts))


def buckets(world, now):
    """For each type: the summary, and whether it is stale."""
    found = {}
    for type in {entity.type for entity in world.entities}:
        summary = world.setting("summaries", type)
        if summary and not _vanished(summary):
            found[type] = summary.value[0], summary.value[1] != _drawn_from(world, now, type)
        else:
            found[type] = None, True
    return found
