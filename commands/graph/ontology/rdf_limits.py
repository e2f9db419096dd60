"""This module refuses a document that would make its parser fetch something, or swell."""

import re
from collections import Counter
from typing import cast
from xml.parsers import expat

from ....ledger.errors import InvalidInput, quoted

ENTITY_CHARS_MAX = 2_000
EXPANSION_CHARS_MAX = 4_000_000

_REFERENCE = re.compile(r"&([^#&;\s]+);")
_PREDEFINED: dict[str, int] = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)


def check_json_ld(document: object) -> None:
    """A context may stand at any depth, and a text in its place is an address."""
    pending = [("", document)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += cast("dict[str, object]", value).items()
        elif isinstance(value, list):
            pending += ((key, item) for item in cast("list[object]", value))
        elif isinstance(value, str) and key in ("@context", "@import"):
            raise InvalidInput(
                f"{key} points at {quoted(value)}, and an import fetches nothing; "
                "put the context itself in its place"
            )


class XmlCheck:
    """Weighs each entity as it is declared, which is before anything can expand it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._uses = Counter(_REFERENCE.findall(text))
        self._chars = dict(_PREDEFINED)
        self._expansion = 0
        self.root: tuple[str, dict[str, str]] = ("", {})
        """The first element's name and attributes."""
        self._parser = expat.ParserCreate()
        self._parser.StartDoctypeDeclHandler = self._doctype
        self._parser.EntityDeclHandler = self._entity
        self._parser.AttlistDeclHandler = self._attribute
        self._parser.StartElementHandler = self._element

    def run(self) -> None:
        self._parser.Parse(self._text, True)

    def _element(self, name: str, attributes: dict[str, str]) -> None:
        self.root = name, attributes
        self._parser.StartElementHandler = None

    def _doctype(self, name: str, address: str | None, *_: object) -> None:
        if address is not None:
            raise self._refusal(f"the DOCTYPE points at {quoted(address)}, which is never fetched")

    def _entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        entity = f"the entity {quoted(name)}"
        if value is None:
            raise self._refusal(f"{entity} is external, and an import fetches nothing")
        inner: list[str] = _REFERENCE.findall(value)
        if is_parameter or not all(each in self._chars for each in inner):
            raise self._refusal(f"{entity} is not made of text and earlier entities alone")
        self._chars[name] = len(value) + sum(self._chars[each] for each in inner)
        self._expansion += self._chars[name] * self._uses[name]
        if self._chars[name] > ENTITY_CHARS_MAX or self._expansion > EXPANSION_CHARS_MAX:
            raise self._refusal(f"{entity} expands to too much text")

    def _attribute(self, element: str, name: str, type: str, default: str | None, _: int) -> None:
        if default:  # copied into every such element, so it multiplies as an entity does
            raise self._refusal(f"the DOCTYPE gives {quoted(name)} a default")

    def _refusal(self, cause: str) -> InvalidInput:
        return InvalidInput(f"line {self._parser.CurrentLineNumber}: {cause}; take it out")
