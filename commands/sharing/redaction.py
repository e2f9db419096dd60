"""This module takes out of a waiting write what an erasure took out of the ledger."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, cast, get_origin

import msgspec
from msgspec import Struct, structs

from ...ledger.errors import MnemologError
from ...ledger.events import ERASED, EntityCreated, FieldsErased, Id, Micros, SessionStarted
from ...ledger.log import Log
from ...ledger.record import Record
from ..runtime.erasure_target import Target
from ..runtime.limits import NAME_CHARS_MAX
from ..runtime.operation import Write
from ..runtime.results import Result
from ..runtime.workspace import Workspace
from .outbox import Outbox, Waiting, write_named

_GONE = object()
_OMISSION = "a later erasure took a part of it"
_VOCABULARY = ("type", "parent", "relation", "rel")
"""Fields whose words are the ontology's, and so name no entity."""
_NOTE_FIELDS = ("source_text", "summary", "note_key", "metadata")


class Notice(Struct, frozen=True, kw_only=True):
    """What an erasure is about. Its receipt does not say, so each replica is told in private."""

    commit: Id
    at: Micros
    target: Target
    note_keys: frozenset[str] = frozenset()
    """Of the notes that go with an entity, whatever they say."""
    inferred: bool = False
    """It was worked out from the receipt, so there may have been more to the erasure."""

    def is_in(self, text: str) -> bool:
        session = self.target.session
        labels = (session, f"session:{session}") if session else ()
        return text in labels or text in self.note_keys or self.target.is_in(text)


def inferred_notice(log: Log, receipt: Record) -> Notice:
    """For an erasure of which no notice has come: what this ledger is about to lose to it."""
    erasure = receipt.event
    assert isinstance(erasure, FieldsErased)
    texts, names, session = set[str](), set[str](), None
    for seq, slot in zip(erasure.seqs, erasure.slots, strict=False):
        if seq <= log.length and isinstance(field := log.stored(seq).texts[slot], tuple):
            match erasure.chosen_by, log.record(seq).event:
                case "text", _ if len(field[1]) <= NAME_CHARS_MAX:
                    texts.add(field[1])
                case "entity", EntityCreated(name=name) if name == field[1]:
                    names.add(name)
                case "session", SessionStarted(key=key):
                    session = key
                case _:
                    pass
    whole = erasure.chosen_by == "all"
    target = Target(
        everything=whole, phrases=frozenset(texts), names=frozenset(names), session=session
    )
    commit = receipt.envelope.commit
    return Notice(commit=commit, at=receipt.occurred_at, target=target, inferred=True)


def heed(workspace: Workspace, outbox: Outbox, notice: Notice) -> None:
    """Redact each write that was made before the erasure, and leave word of that for `sync`."""
    for waiting in outbox.all():
        if notice.commit not in waiting.heeded:
            rest = redacted(workspace, waiting, notice) if waiting.at <= notice.at else waiting
            if rest is None:
                rest = _emptied(_without_author_texts(waiting, notice))
            elif rest.arguments != waiting.arguments and _OMISSION not in rest.omissions:
                rest = structs.replace(rest, omissions=(*rest.omissions, _OMISSION))
            heeded = rest.heeded if notice.inferred else (*rest.heeded, notice.commit)
            outbox.update(structs.replace(rest, heeded=heeded))
    for path in scraps_holding(outbox, notice):
        path.unlink(missing_ok=True)


def _emptied(waiting: Waiting) -> Waiting:
    authorship = structs.replace(waiting.authorship, digests=None)
    refusal = "a later erasure took what it said"
    return structs.replace(
        waiting, arguments={}, authorship=authorship, refusal=refusal, overruled=True
    )


def scraps_holding(outbox: Outbox, notice: Notice) -> list[Path]:
    def holds(path: Path) -> bool:
        with suppress(FileNotFoundError):
            text, session = path.read_text(errors="replace"), notice.target.session
            return notice.is_in(text) or bool(session and f'"{session}"' in text)
        return False

    return [path for path in outbox.scraps() if notice.target.everything or holds(path)]


def redacted(workspace: Workspace, waiting: Waiting, notice: Notice) -> Waiting | None:
    """The write itself if it holds nothing of what is erased; `None` if nothing is left of it."""
    waiting = _without_author_texts(waiting, notice)
    if not waiting.arguments:
        return waiting
    if notice.target.everything:
        return None
    try:
        whole = msgspec.convert(
            waiting.arguments | {"dataset": None}, write_named(workspace, waiting.tool)
        )
    except (MnemologError, msgspec.ValidationError):  # a later release may have made it
        return None if notice.is_in(msgspec.json.encode(waiting.arguments).decode()) else waiting
    if waiting.refusal and notice.is_in(waiting.refusal):
        waiting = structs.replace(waiting, refusal=ERASED)
    digests = waiting.authorship.digests or {}
    if any(map(notice.is_in, digests.values())):  # each has a whole path, which was not typed
        digests = {pointer: each for pointer, each in digests.items() if not notice.is_in(each)}
        authorship = structs.replace(waiting.authorship, digests=digests)
        waiting = structs.replace(waiting, authorship=authorship)
    if (rest := _without(whole, notice)) == whole:
        return waiting
    if not isinstance(rest, Write):
        return None
    rest = _without_its_note(cast("Write[Result]", rest), whole)
    if not _says_something(rest, waiting.at):
        return None
    pointers = set(rest.evidence_pointers())
    digests = {pointer: digest for pointer, digest in digests.items() if pointer in pointers}
    return structs.replace(
        waiting,
        arguments=msgspec.to_builtins(rest),
        authorship=structs.replace(waiting.authorship, digests=digests),
    )


def _without_author_texts(waiting: Waiting, notice: Notice) -> Waiting:
    if not (origin := waiting.authorship.origin):
        return waiting
    texts = {"conversation": origin.author.conversation, "branch": origin.author.branch}
    gone = [
        k for k, text in texts.items() if text and (notice.target.everything or notice.is_in(text))
    ]
    if not gone:
        return waiting
    origin = structs.replace(origin, author=structs.replace(origin.author, **dict.fromkeys(gone)))
    return structs.replace(waiting, authorship=structs.replace(waiting.authorship, origin=origin))


def _without(value: object, notice: Notice) -> object:
    """A list loses the items that hold it, and a struct the fields that it can do without."""
    if isinstance(value, str):
        return _GONE if notice.is_in(value) else value
    if isinstance(value, dict):  # metadata, whose keys are the author's too
        return _GONE if notice.is_in(msgspec.json.encode(value).decode()) else cast("object", value)
    if isinstance(value, list):
        items = (_without(each, notice) for each in cast("list[object]", value))
        return [each for each in items if each is not _GONE]
    if not isinstance(value, Struct):
        return value
    kept: dict[str, object] = {}
    for field in structs.fields(value):
        given = getattr(value, field.name)
        exempt = get_origin(field.type) is Literal or (
            _is_vocabulary(value, field.name) and not notice.target.phrases
        )
        if (rest := given if exempt else _without(given, notice)) is not _GONE:
            kept[field.name] = rest
        elif field.required:
            return _GONE
    return type(value)(**kept)


def _is_vocabulary(holder: Struct, name: str) -> bool:
    return name in _VOCABULARY or (name == "name" and hasattr(holder, "target"))


def _without_its_note(rest: Write[Result], whole: Write[Result]) -> Write[Result]:
    """A note goes with its text or its key, and with any entity or fact that was drawn from it."""
    from ..graph.remember import Remember

    def parts(call: Remember) -> object:
        return call.source_text, call.note_key, len(call.entities), len(call.relations)

    if isinstance(rest, Remember) and isinstance(whole, Remember) and parts(rest) != parts(whole):
        return structs.replace(rest, **dict.fromkeys(_NOTE_FIELDS))
    return rest


def _says_something(rest: Write[Result], at: Micros) -> bool:
    if not any(structs.astuple(rest)):
        return False
    with suppress(MnemologError):
        rest.validate(at)
        return True
    return False
