"""This module decides which events record a stretch of a conversation. It reads no log."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b

from msgspec import Struct, structs

from ...ledger.codec import text_fields
from ...ledger.events import ERASED, Id, TranscriptDescribed
from ...ledger.secrets import Masker
from ...projections.message_runs import StoredMessage, recording
from ...projections.transcripts import Transcript, Transcripts
from ..project.lineage import Lineage
from ..runtime.draft import Draft
from ..runtime.limits import TEXT_CHARS_MAX
from .format_1_revisions import Archive
from .readers.protocol import Conversation, Message, Source
from .working_folders import REPLACED

EVENT_CHARS = 48_000
EVENT_MESSAGES_MAX = 128
"""Enough to compress well, and little enough to unpack for one hit."""


class Stretch(Struct, frozen=True):
    """A stretch is the next messages of one log, with their conversation."""

    source: Source
    conversation: Conversation
    messages: Sequence[Message]
    project: Lineage | None = None
    """The project that holds its working folder, if that is still there."""

    @property
    def path(self) -> str:
        return self.conversation.address or self.source.path


def record(archive: Archive, stretch: Stretch) -> int:
    """Record the messages that the ledger has never had. Returns how many they were."""
    draft, transcripts, agent = archive.draft, archive.transcripts, stretch.source.agent
    key = key_of(agent, stretch.conversation.key)
    known = transcripts.keyed(key)
    if known is None and draft.sessions.floor and _before_the_wipe(draft, stretch):
        return 0
    if known.forgotten if known else _of_a_forgotten_parent(transcripts, stretch):
        return 0
    if (
        known
        and stretch.conversation.is_abridged
        and _file_of(known.path) != _file_of(stretch.path)
    ):
        return 0  # A fuller log has given all of this, in other words.
    new, old = list[tuple[int, Message]](), dict[int, dict[int, StoredMessage]]()
    for key, message in {key_of(agent, each.key): each for each in stretch.messages}.items():
        if seq := transcripts.run_with(key):
            if known and archive.is_old(seq):
                old.setdefault(seq, {})[key] = _stored(known.id, 0, message)
        elif not (
            (message.repeats and transcripts.run_with(key_of(agent, message.repeats)))
            or (message.recovered and known and archive.bars_recovery(known))
        ):
            new.append((key, message))
    if known and old:
        _revise(archive, known, old)
    if not (new or known):
        return 0
    id, place = _describe(draft, stretch, known), known.count if known else 0
    for run in _runs(new):
        stored = [_stored(id, place + index, message) for index, (_, message) in enumerate(run)]
        draft.emit(recording(stored, (key for key, _ in run)))
        place += len(run)
    return len(new)


def _file_of(log: str) -> list[str]:
    """Its name and its folder's, which a move of the agent's home keeps."""
    return log.split("/")[-2:]


def _revise(archive: Archive, known: Transcript, runs: dict[int, dict[int, StoredMessage]]) -> None:
    for seq, reread in runs.items():
        archive.revise(known, seq, reread)
    revised = archive.transcripts.get(known.id)
    if known.opening and revised and revised.opening is None:
        archive.reopen(known.id)


def _of_a_forgotten_parent(transcripts: Transcripts, stretch: Stretch) -> bool:
    if (parent := stretch.conversation.parent) is None:
        return False
    found = (*transcripts.named(parent), transcripts.keyed(key_of(stretch.source.agent, parent)))
    return any(each and each.forgotten and each.parent != parent for each in found)


def _before_the_wipe(draft: Draft, stretch: Stretch) -> bool:
    """A conversation that went with the whole dataset stays out, and so do its later subagents."""
    ever = Transcripts(draft.state.at(draft.seq, below_floor=True).sessions)
    seen = stretch.conversation
    rows = (ever.keyed(key_of(stretch.source.agent, key)) for key in (seen.key, seen.parent) if key)
    return any(row and row.seq <= draft.sessions.floor for row in rows)


def key_of(agent: str, key: str) -> int:
    digest = blake2b(key.encode(errors="replace"), digest_size=8, person=agent.encode()).digest()
    return int.from_bytes(digest) >> 1


def _describe(draft: Draft, stretch: Stretch, known: Transcript | None) -> Id:
    seen = stretch.conversation
    # The folder may be gone by now, or be another repository's. An erased one is not to be told.
    project = None if known and known.cwd == ERASED else stretch.project
    if known and project and known.repository not in (None, project.path):
        project = None
    birth = known.birth if known and known.birth != REPLACED else None
    repository = project if project and project.is_repository else None
    described = Masker().event(
        TranscriptDescribed(
            id=known.id if known else draft.new_id(),
            agent=stretch.source.agent,
            key=key_of(stretch.source.agent, seen.key),
            session=seen.session_id,
            path=stretch.path,
            cwd=seen.cwd or (known and known.cwd),
            title=seen.title or (known and known.title),
            parent=seen.parent or (known and known.parent),
            repository=(known and known.repository) or (repository and repository.path),
            first_commit=(known and known.first_commit) or (project and project.first_commit),
            origin=(known and known.origin) or (project and project.origin),
            birth=birth or (project and project.birth),
        )
    )
    if known:  # what was erased is not taken from the log again
        erased = (name for name in text_fields(type(described)) if getattr(known, name) == ERASED)
        described = structs.replace(described, **dict.fromkeys(erased, ERASED))
    if known is None or structs.replace(known, **structs.asdict(described)) != known:
        draft.emit(described)
    return described.id


def _runs(new: list[tuple[int, Message]]) -> Iterator[list[tuple[int, Message]]]:
    start = size = 0
    for end, (_, message) in enumerate(new, 1):
        size += len((message.use and message.use.arguments) or message.text)
        if size >= EVENT_CHARS or end - start == EVENT_MESSAGES_MAX or end == len(new):
            yield new[start:end]
            start, size = end, 0


def _cut(text: str) -> str:
    """Masked first, since half a secret has no known shape."""
    return text if len(text) <= TEXT_CHARS_MAX else Masker().text(text)[:TEXT_CHARS_MAX]


def _stored(id: Id, place: int, message: Message) -> StoredMessage:
    has_arguments = message.use is not None and message.use.arguments is not None
    return StoredMessage(
        id,
        place,
        message.line,
        message.at,
        message.role,
        message.kind,
        message.injected,
        message.text.partition("\n")[0] if has_arguments else _cut(message.text),
        message.files,
        message.use,
    )
