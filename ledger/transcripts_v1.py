"""The transcript events of format 1 are still read, and converted here to the present ones."""

from msgspec import structs

from .events import (
    Agent,
    Event,
    MessageKind,
    MessagesRecorded,
    Micros,
    Role,
    Text,
    TranscriptDescribed,
)


class TranscriptDescribedV1(Event, frozen=True, kw_only=True, tag="transcript_described.v1"):
    agent: Agent
    key: int
    session: Text
    path: Text
    cwd: Text | None = None
    title: Text | None = None
    parent: Text | None = None

    def upcast(self) -> TranscriptDescribed:
        return TranscriptDescribed(**structs.asdict(self))


class MessagesRecordedV1(Event, frozen=True, kw_only=True, tag="messages_recorded.v1"):
    """The text of a tool call is the tool's name and its arguments' values, one to a line."""

    place: int
    keys: tuple[int, ...]
    lines: tuple[int, ...]
    times: tuple[Micros | None, ...]
    roles: tuple[Role, ...]
    kinds: tuple[MessageKind, ...]
    texts: tuple[Text, ...]
    injected: tuple[int, ...] = ()
    files: tuple[Text, ...] = ()
    file_messages: tuple[int, ...] = ()

    def upcast(self) -> MessagesRecorded:
        return MessagesRecorded(**structs.asdict(self))
