"""This module holds what the editors of JSON and TOML have in common."""

from typing import Any, Protocol, cast

Keys = tuple[str | int, ...]
"""The way from a document's root to one of its values."""


class Malformed(Exception):
    """A file cannot be edited. The message gives the cause, and the caller knows the file."""


class Document(Protocol):
    """A document is a configuration file. An edit leaves all its other text as it was."""

    text: str
    value: dict[str, Any]

    def put(self, keys: Keys, value: object) -> None:
        """Replace a value, or add it at the end of its container, which is made if need be."""

    def remove(self, keys: Keys) -> None: ...

    def line(self, keys: Keys) -> int: ...

    def extension(self) -> str | None:
        """The first thing in it that a strict parser would refuse, with its line."""
        ...

    def source(self, keys: Keys) -> str:
        """A value as it is written."""
        ...

    def tidy(self, keys: Keys, source: str | None) -> None:
        """An empty container goes back to being spelt as `source`, or, given None, goes away."""


def lookup(value: Any, keys: Keys) -> Any:
    """None where the way ends early."""
    for key in keys:
        try:
            value = value[key]
        except (LookupError, TypeError):
            return None
    return value


def items_of(value: Any) -> list[object]:
    """Anything but a list has none."""
    return cast("list[object]", value) if isinstance(value, list) else []


def expect(document: Document, keys: Keys, kind: type) -> None:
    """Refuses a value of another kind. One that is absent will do."""
    parent = lookup(document.value, keys[:-1])
    if parent and keys[-1] in parent and not isinstance(parent[keys[-1]], kind):
        name, noun = ".".join(map(str, keys)), "a list" if kind is list else "an object"
        raise Malformed(f"line {document.line(keys)}: {name} should be {noun}")


def nested(keys: Keys, value: object) -> Any:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def squeezed(text: str) -> str:
    return "".join(text.split())
