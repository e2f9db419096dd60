"""The model's side of sessions, context, lessons and procedures."""

from itertools import pairwise

from .facts import end_fact, forget, said_through_merges, state_entity, state_fact, state_note
from .model_types import Entry, Lesson, Refused, Session, Turn


def open_session(world, key):
    return world.session(key) or world.make("sessions", Session(key))


def require(thing):
    if thing is None:
        raise Refused
    return thing


def _note(world, session, what):
    writes = [] if what == "turn" else [(session, what)]
    world.step(lambda: session.timeline.append(what), uses=[session], writes=writes)


def add_turn(world, key, text, position):
    step = position and require(world.entity(position))
    if step and step.type != "Procedure":
        raise Refused
    session = open_session(world, key)
    step = step and world.named(position)
    world.make("turns", Turn(session, text, step), (session, step))
    _note(world, session, "turn")


def end(world, key, outcome):
    session = require(world.session(key))
    resumed = session.timeline[-1:] == ["turn"]
    if world.put(session, ended=True, outcome=outcome) or resumed:
        _note(world, session, "end")


def set_context(world, key, section, content, confidence, retire=None):
    if retire and not retire.session.shown:
        raise Refused
    if retire and retire.shown:
        alike = (e for e in world.entries if (e.section, e.content) == ("rules", retire.content))
        for entry in [e for e in alike if e.shown] if retire.section == "rules" else [retire]:
            forget(world, entry)
    session = open_session(world, key)
    said = (session, section, content)
    same = [e for e in world.entries if e.shown and (e.session, e.section, e.content) == said]
    if same and section != "feedback":
        if same[-1].confidence == confidence:
            return
        forget(world, same[-1])
    world.make("entries", Entry(*said, confidence), [session])


def rate(world, key, sign, name):
    """Returns the new weight."""
    set_context(world, key, "feedback", sign + name, 1.0)
    if entity := world.entity(name):
        weight = round(min(3, max(0.1, entity.weight + float(f"{sign}0.25"))), 4)
        if world.put(entity, weight=weight):
            said_through_merges(world, world.named(name), entity)
        return {entity.names[0]: weight}
    return {}


def publish(world, now, key, title, text, target):
    session, other = require(world.session(key)), world.entity(title)
    if other and other.type != "Lesson":
        raise Refused
    entity = state_entity(world, title, "Lesson", text)
    lesson = next((each for each in reversed(world.lessons) if each.entity is entity), None)
    steps = len(world.steps)
    known = lesson and lesson.note.shown and lesson.note
    note = state_note(world, now, text, known, None, [entity])
    world.put(note, source=key)
    if not lesson:
        world.make("lessons", Lesson(entity, note), (entity, note))
    elif len(world.steps) > steps:

        def do():
            lesson.note = note
            world.lessons.sort(key=lambda each: each is lesson)

        world.step(do, uses=(lesson, entity, note), writes=[(lesson, "note")])
    links = [f for f in reversed(world.facts) if f.shown and f.triple[:2] == (entity, "applies_to")]
    held = [link for link in links if world.standing(link, now)[0] == "current"]
    for link in (each for each in held if each.triple[2] is not require(world.entity(target))):
        end_fact(world, now, link)
    if require(world.entity(target)) is not entity:
        state_fact(world, now, (entity, "applies_to", world.named(target)))
    turns = [turn for turn in world.turns if turn.session is session]
    read = session.distilled or ()
    if not read or not all(any(turn is each for each in read) for turn in turns):
        world.put(session, distilled=(len(world.steps), *turns))


def lessons(world):
    shown = (each for each in world.lessons if each.entity.now.shown and each.note.shown)
    return sorted((each.entity.now.names[0], each.note.text) for each in shown)


def trace(world, session):
    steps = (turn.position for turn in world.turns if turn.session is session)
    return [step.now for step in steps if step and step.now.shown]


def _moves(world, session):
    """Those made before its last end."""
    turns = [turn for turn in world.turns if turn.session is session]
    ended = " ".join(session.timeline).rpartition("end")[0].count("turn")
    return list(pairwise(turn.position.now for turn in turns[:ended] if turn.position))


def contents(world):
    return [
        (
            (session.key, session.ended, session.outcome, bool(session.distilled)),
            [turn.text for turn in world.turns if turn.session is session],
            [
                (e.section, e.content, e.confidence)
                for e in world.entries
                if e.shown and e.session is session
            ],
            [step.names[0] for step in trace(world, session)],
        )
        for session in reversed(world.sessions)
        if session.shown
    ]


def guidance(world, now, step):
    """Each transition within two hops: its hop, its id, and the outcomes of those who took it."""

    def ways(sources):
        holding = (f for f in world.facts if f.shown and world.standing(f, now)[0] == "current")
        onward = (f for f in holding if f.source in sources and f.target.type == "Procedure")
        return [fact for fact in onward if fact.relation != "contradicts"]

    def outcomes(fact):
        move = (fact.source, fact.target)
        took = [s for s in world.sessions if s.shown and move in _moves(world, s)]
        return sorted(s.outcome for s in took if s.outcome and move[0] is not move[1])

    first = ways({step})
    second = ways({fact.target for fact in first} - {step})
    hops = ((1, first), (2, second))
    return sorted((hop, fact.id, outcomes(fact)) for hop, facts in hops for fact in facts)
