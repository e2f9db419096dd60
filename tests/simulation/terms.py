"""The model's side of terms: joining those that overlap, parting them, and which one wins."""

from itertools import pairwise

from .model_types import Fact


def describe(fact, description):
    said = [*fact.earlier, fact.description]
    fact.earlier = [each for each in said if each not in ("", description)]
    fact.description = description


def set_heir(world, old, heir, at):
    values = {"heir": heir, "replaced_at": at}
    world.step(lambda: vars(old).update(values), uses=(old, heir), writes=[(old, "heir")])


def merged_into(world, thing):
    """What was done to the whole cannot be taken back for one part."""
    return [(each, "into") for each in world.merged if each.into and each.now is thing]


def folding(world, fact):
    merges = (*merged_into(world, fact.source), *merged_into(world, fact.target))
    return [(fact, "into"), (fact, "statement"), *merges]


def fold(world, kept, gone, valid_to):
    def do():
        world.facts.remove(gone)
        gone.into = kept
        world.merged.append(gone)
        kept.valid_to = valid_to
        _take_over(kept, gone)
        for fact in world.facts:
            fact.heir = fact.heir and fact.heir.now

    world.step(do, uses=(kept, gone), writes=[(kept, "statement"), *folding(world, gone)])


def _take_over(kept, gone):
    said = [
        each for each in (*gone.earlier, gone.description) if each not in ("", kept.description)
    ]
    if said and kept.description and kept.stated_at >= gone.stated_at:
        said.append(kept.description)
    for description in said:
        describe(kept, description)
    kept.stated_at = max(kept.stated_at, gone.stated_at)
    kept.evidence = kept.evidence + [e for e in gone.evidence if e not in kept.evidence]
    for name in ("confidence", "advice"):
        setattr(kept, name, getattr(kept, name) or getattr(gone, name))


def _order(fact):
    return fact.start, fact.number


def _overlap(world, one, other, known):
    """`known` are those of the two that are in the world already."""
    first, second = sorted((one, other), key=_order)
    if any(f.heir or f.only_past or world.beaten_by(f) for f in known) or not first.covers(second):
        return False
    last = max([second.start, *(at for f in (one, other) for at, _ in f.restarts)])
    return all(term in known for at, term in world.takeovers(known[0]) if first.start <= at <= last)


def _joined_dates(world, one, other):
    first, second = sorted((one, other), key=_order)
    starts = [*first.restarts, (second.start, second.valid_from), *second.restarts]
    restarts = sorted({at: date for at, date in starts if date and at > first.start}.items())
    if world.setting("declarations", one.relation):
        last = max(second, first, key=lambda f: f.restarts[-1][0] if f.restarts else f.start)
    else:
        last = max(first, second, key=lambda f: (not f.end, f.end or f.start))
    dates = {"valid_from": first.valid_from, "valid_to": last.valid_to, "restarts": restarts}
    return dates | {"start": first.start}


def _redate(world, fact, dates):
    world.step(lambda: vars(fact).update(dates), uses=[fact], writes=[(fact, "statement")])


def widen(world, said):
    for fact in reversed(world.terms(said.triple)):
        if _overlap(world, fact, said, [fact]):
            _redate(world, fact, _joined_dates(world, fact, said))
            return fact
    return None


def join(world, triple):
    joinable = sorted((f for f in world.terms(triple) if not (f.heir or f.only_past)), key=_order)
    for first, second in pairwise(joinable):
        if _overlap(world, first := first.now, second, [first, second]):
            dates = _joined_dates(world, first, second)
            older_stays = first.valid_from and second.number < first.number
            kept, gone = (second, first) if older_stays else (first, second)
            fold(world, kept, gone, kept.valid_to)
            _redate(world, kept, dates)


def settle(world, facts, moved=()):
    seen = []
    for fact in facts:
        if world.setting("declarations", fact.relation) and fact not in seen:
            seen += (rivals := world.rivals(fact))
            for term in (each for each in rivals if not each.undated):
                _beat_undated(world, term, rivals, term in moved)
            split(world, rivals)


def _beat_undated(world, term, rivals, moved):
    at, made_now = term.stated_at if moved else term.learned_at, [s.made for s in world.steps]
    earlier = [
        each.number
        for each in rivals
        if each.undated and not each.only_past and term.start < each.start and term.covers(each)
        if (each not in made_now and each.stated_at <= at if moved else each.stated_at < at)
    ]
    if earlier and not (term.beats and term.beats[0] >= max(earlier)):
        beats = max(earlier), at
        world.step(lambda: setattr(term, "beats", beats), uses=[term], writes=[(term, "beats")])


def split(world, rivals):
    for fact in rivals:
        while fact:
            turns = world.takeovers(fact)
            following = [at for at, _ in turns[1:]] + [None]
            own = [(at, to) for (at, f), to in zip(turns, following, strict=False) if f is fact]
            ends = [end for end in (fact.end, fact.replaced_at) if end]
            resumed = [at for at, to in own[1:] if at != to and all(at < end for end in ends)]
            place = next((n for n, (at, _) in enumerate(fact.restarts) if at in resumed), None)
            fact = place is not None and _part(world, fact, place)


def _part(world, fact, place):
    (start, date), *rest = fact.restarts[place:]
    _redate(world, fact, {"restarts": fact.restarts[:place]})
    source, target = fact.named
    term = Fact(source, fact.relation, target, start, fact.stated_at, date, fact.valid_to)
    world.make("facts", term, fact.named)
    notes = [note for note in world.notes if fact in [each.now for each in note.about]]

    def do():
        _take_over(term, fact)
        term.restarts = rest
        for note in notes:
            note.about.append(term)

    world.step(do, uses=(term, *notes), writes=[(term, "statement")])
    if fact.heir:
        set_heir(world, term, fact.heir, fact.replaced_at)
    return term
