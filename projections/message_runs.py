"""This module converts a run of messages between its event's columns and one struct a message."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

from msgspec import DecodeError, Struct, json, structs

from ..ledger.events import (
    ERASED,
    Id,
    MessageColumns,
    MessageKind,
    MessagesRecorded,
    MessagesRevised,
    Micros,
    Role,
    ToolUse,
)


class Use(Struct, frozen=True, gc=False):
    """A use holds what is known of a tool call or of its result, beyond the text."""

    call_id: str | None = None
    arguments: str | None = None
    """A call's, as a JSON object."""
    failed: bool | None = None
    exit_code: int | None = None


class StoredMessage(Struct, frozen=True, gc=False):
    transcript: Id
    place: int
    line: int
    at: Micros | None
    role: Role
    kind: MessageKind
    injected: bool
    body: str
    """The stored text. For a call that has its arguments, that is only the tool's name."""
    files: tuple[str, ...] = ()
    use: Use | None = None

    @property
    def text(self) -> str:
        """What is shown and searched."""
        if self.use is None or self.use.arguments is None:
            return self.body
        if self.body == self.use.arguments == ERASED:
            return ERASED
        return f"{self.body}\n{arguments_text(self.use.arguments)}".strip()

    @property
    def is_prose(self) -> bool:
        """Whether it is a prompt or an answer that can still be read."""
        return self.kind == "text" and not self.injected and self.body != ERASED


def arguments_text(arguments: str) -> str:
    return arguments if arguments == ERASED else "\n".join(values(json.decode(arguments)))


def values(value: Any) -> Iterator[str]:
    """The strings and numbers inside any JSON value, in order."""
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, str):
            if value:
                yield value
        elif isinstance(value, dict):
            stack.extend(reversed(cast("dict[str, Any]", value).values()))
        elif isinstance(value, list):
            stack.extend(reversed(cast("list[Any]", value)))
        elif value is not None and not isinstance(value, bool):
            yield str(value)


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Any JSON value with each of its strings changed. The names of its fields stay."""
    if isinstance(value, dict):
        return {k: with_strings(v, change) for k, v in cast("dict[str, Any]", value).items()}
    if isinstance(value, list):
        return [with_strings(each, change) for each in cast("list[Any]", value)]
    return change(value) if isinstance(value, str) else value


def messages_in(
    run: MessagesRecorded, revisions: Iterable[MessagesRevised] = ()
) -> list[StoredMessage]:
    """As the revisions, oldest first, have left them."""
    files, uses, injected = _files(run), _uses(run), set(run.injected)
    columns = zip(run.lines, run.times, run.roles, run.kinds, run.texts, strict=True)
    messages = [
        StoredMessage(
            run.id, run.place + n, line, at, role, kind, n in injected, text, files.get(n, ()),
            uses.get(n),
        )
        for n, (line, at, role, kind, text) in enumerate(columns)
    ]  # fmt: skip
    for each in revisions:
        files, uses = _files(each), _uses(each)
        texts = dict(zip(each.text_messages, each.texts, strict=True))
        for n, place in enumerate(each.places):
            old = messages[place - run.place]
            messages[place - run.place] = structs.replace(
                old,
                role=each.roles[n],
                kind=each.kinds[n],
                injected=n in each.injected,
                body=texts.get(n, old.body),
                files=files.get(n, old.files),
                use=uses.get(n, old.use),
            )
    return messages


def prose(event: MessagesRecorded | MessagesRevised) -> Iterator[tuple[int, Role, str]]:
    """The place, role and text of each prompt and answer whose text the event holds."""
    if isinstance(event, MessagesRecorded):
        held = ((n, event.place + n) for n in range(len(event.texts)))
    else:
        held = ((n, event.places[n]) for n in event.text_messages)
    for (n, place), text in zip(held, event.texts, strict=True):
        if event.kinds[n] == "text" and n not in event.injected and text != ERASED:
            yield place, event.roles[n], text


def _files(event: MessageColumns) -> dict[int, tuple[str, ...]]:
    files: dict[int, tuple[str, ...]] = {}
    for index, path in zip(event.file_messages, event.files, strict=True):
        files[index] = (*files.get(index, ()), path)
    return files


def _uses(event: MessageColumns) -> dict[int, Use]:
    return {
        use.message: Use(
            None if use.call_id is None else event.call_ids[use.call_id],
            None if use.arguments is None else event.arguments[use.arguments],
            use.failed,
            use.exit_code,
        )
        for use in event.uses
    }


def recording(messages: Sequence[StoredMessage], keys: Iterable[int]) -> MessagesRecorded:
    return MessagesRecorded(
        id=messages[0].transcript,
        place=messages[0].place,
        keys=tuple(keys),
        lines=tuple(message.line for message in messages),
        times=tuple(message.at for message in messages),
        texts=tuple(message.body for message in messages),
        **_columns(messages),
    )


def revision(
    seq: int, before: Sequence[StoredMessage], after: Sequence[StoredMessage]
) -> MessagesRevised | None:
    """What turns the messages of run `seq` from one state into the other. It repeats no text."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
    if not pairs:
        return None
    texts = {n: new.body for n, (old, new) in enumerate(pairs) if new.body != old.body}
    changes = [
        structs.replace(
            new,
            files=() if new.files == old.files else new.files,
            use=None if new.use == old.use else new.use,
        )
        for old, new in pairs
    ]
    return MessagesRevised(
        id=changes[0].transcript,
        seq=seq,
        places=tuple(message.place for message in changes),
        texts=tuple(texts.values()),
        text_messages=tuple(texts),
        **_columns(changes),
    )


def _columns(messages: Sequence[StoredMessage]) -> dict[str, Any]:
    call_ids, arguments, uses = dict[str, int](), list[str](), list[ToolUse]()
    for index, message in enumerate(messages):
        if (use := message.use) is not None:
            call = None if use.call_id is None else call_ids.setdefault(use.call_id, len(call_ids))
            given = None if use.arguments is None else len(arguments)
            arguments += () if use.arguments is None else (use.arguments,)
            uses.append(ToolUse(index, call, given, use.failed, use.exit_code))
    files = [(index, path) for index, message in enumerate(messages) for path in message.files]
    return {
        "roles": tuple(message.role for message in messages),
        "kinds": tuple(message.kind for message in messages),
        "injected": tuple(index for index, message in enumerate(messages) if message.injected),
        "files": tuple(path for _, path in files),
        "file_messages": tuple(index for index, _ in files),
        "call_ids": tuple(call_ids),
        "arguments": tuple(arguments),
        "uses": tuple(uses),
    }


def check_columns(event: MessagesRecorded | MessagesRevised) -> None:
    """Raises `ValueError` for an event, such as an imported one, that could not be read."""
    if isinstance(event, MessagesRecorded):
        whole = (event.keys, event.lines, event.times, event.texts, event.kinds)
        text_messages = range(len(event.texts))
    else:
        whole, text_messages = (event.places, event.kinds), event.text_messages
    indexes = (
        *((index, event.roles) for index in (*event.file_messages, *text_messages)),
        *((use.message, event.roles) for use in event.uses),
        *((use.call_id, event.call_ids) for use in event.uses),
        *((use.arguments, event.arguments) for use in event.uses),
    )
    if (
        any(len(column) != len(event.roles) for column in whole)
        or (len(event.files), len(event.texts)) != (len(event.file_messages), len(text_messages))
        or any(index is not None and not 0 <= index < len(column) for index, column in indexes)
    ):
        raise ValueError("its columns do not line up")
    try:
        for arguments in set(event.arguments) - {ERASED}:
            json.decode(arguments, type=dict[str, Any])
    except (DecodeError, RecursionError):
        raise ValueError("the arguments of a tool call are not a JSON object") from None
