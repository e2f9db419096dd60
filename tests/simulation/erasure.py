"""The model's side of erasing an entity: what goes is read off every step that was ever taken."""

from .facts import hide
from .model_types import Contradiction, Entity, Entry, Fact, Note, Observation, Setting
from .terms import merged_into


def erase(world, steps, name):
    """Returns the names that are gone."""
    made = [step.made for step in steps if step.made and step.made.number not in world.erased]
    entities, names = [each for each in made if type(each) is Entity], {name.lower()}
    for _ in entities:
        roots = [each.now for each in entities if each.names[0].lower() in names]
        names |= {each.names[0].lower() for each in entities if each.now in roots}
    gone = {each for each in entities if each.names[0].lower() in names}
    gone |= {each for each in made if type(each) is Fact and gone & set(each.named)}
    gone |= {each for each in made if type(each) is Observation and each.entity in gone}
    gone |= {each for each in made if type(each) is Entry and each.content[1:].lower() in names}
    for step in [each for each in steps if each.uses & gone]:
        gone |= {each for each in step.uses if _drawn_from_others(each)}
    world.erased |= {each.number for each in gone}
    hide_erased(world)
    return names


def _drawn_from_others(thing):
    summary = type(thing) is Setting and thing.kind == "summaries"
    return summary or type(thing) in (Note, Contradiction)


def hide_erased(world):
    for thing in (*world.entities, *world.notes, *world.entries):
        there = thing.shown if type(thing) is Entry else not thing.forgotten
        if there and thing.number in world.erased:
            for fact in (each for each in world.facts if each.shown and thing in each.triple):
                if world.setting("declarations", fact.relation):
                    world.step(lambda fact=fact: setattr(fact, "kept", True), uses=[fact])
            writes = merged_into(world, thing)
            world.step(lambda thing=thing: hide(world, thing), uses=[thing], writes=writes)


def censored(rows, world, erased, valid, every):
    """A past graph, less the texts that a later erasure may have taken."""
    gone = [e.now for e in (*world.entities, *world.merged) if e.number in erased]
    kept = ("id", "valid_from", "valid_to", "status", "superseded_by", "contested", "confidence")
    entities, facts = rows
    return (
        [row for row, e in zip(entities, world.entities, strict=True) if e not in gone],
        [
            {name: row[name] for name in kept}
            if fact.source in gone or fact.target in gone
            else row
            for row, fact in zip(facts, world.listed(valid, every), strict=True)
        ],
    )
