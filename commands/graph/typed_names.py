"""This module reads `name:Type` as people type it: quoted or bare, alone or in a list."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ...ledger.errors import InvalidInput, quoted
from .ontology.types import BUILT_IN

_TYPE = r"[A-Z][A-Za-z0-9]*+"
_TYPED = rf"(?<!:):\s*+{_TYPE}"
_MARKS = ('""', "''", "``", "“”", "‘’", "„“", "«»", "「」", ("**", "**"))
_QUOTED = "|".join(
    f"{re.escape(opening)}(?:(?!{re.escape(closing)}).)++{re.escape(closing)}"
    for opening, closing in _MARKS
)
_SEPARATOR = r"\s*+[,;，、]\s*+(?:(?:and|&)\s++)?|\s++(?:and|&)\s++"
_QUOTED_ITEM = re.compile(rf"((?:{_QUOTED})(?:\s*+{_TYPED})?)(?:{_SEPARATOR}|\.?$)")
_TYPED_ITEM_END = re.compile(rf"({_TYPED})(?:{_SEPARATOR}|\.?$)")

_LIST_ITEM_WORDS_MAX = 3
_CONTINUES_A_NAME = re.compile(
    r"(?i:inc|ltd|llc|llp|plc|corp|co|gmbh|jr|sr|phd|not|no|then|but|so|the|\d+)\b"
)


class Endpoint(Struct, frozen=True):
    name: str
    type: str | None = None


def parse_endpoints(text: str) -> list[Endpoint]:
    """A list is split only after a type or a closing quote, since a name may hold a comma."""
    found: list[Endpoint] = []
    for item in list_items(text):
        inside = unquoted(item)
        for each in [item] if inside == item or len(list_items(inside)) < 2 else list_items(inside):
            found.append(_endpoint(each))
    return found


def list_items(text: str) -> list[str]:
    """Without the list's brackets, its separators and a final full stop."""
    text = text.strip().rstrip(",;").rstrip()
    if text[:1] + text[-1:] in ("[]", "{}", "()") and re.search(rf"{_TYPED}\s*+.$", text):
        text = text[1:-1].strip()
    return list(_items(text))


def unquoted(text: str) -> str:
    """Without one pair of quotes, backticks or bold marks round the whole text."""
    if not re.fullmatch(_QUOTED, text):
        return text
    width = 2 if text.startswith("**") else 1
    return text[width:-width].strip()


def _items(text: str) -> Iterator[str]:
    at = 0
    while end := _QUOTED_ITEM.match(text, at) or _TYPED_ITEM_END.search(text, at):
        yield text[at : end.end(1)]
        at = end.end()
    if at < len(text):
        yield text[at:]


def _endpoint(item: str) -> Endpoint:
    """What follows the last colon is a type if it is shaped like one. `std::Vec` is a name."""
    text = unquoted(item)
    typed = re.search(rf"{_TYPED}$", text)
    if typed is None:
        return Endpoint(text)
    name, type = text[: typed.start()].strip(), typed[0][1:].strip()
    if text == item and unquoted(name) == name and _may_be_several(name, type):
        raise InvalidInput(
            f"{quoted(item)} could be one name or several; write several as A:{type}, B:{type} "
            f'and one in double quotes, as "A, B":{type}'
        )
    return Endpoint(unquoted(name), type)


def _may_be_several(name: str, type: str) -> bool:
    """`Redis, Postgres` may be. `Acme, Inc.`, `Map<K, V>` and `queues, not cron` are names."""
    if any(inner in (type, *BUILT_IN) for inner in re.findall(rf"(?<!:):({_TYPE})[\s/|+.]", name)):
        return True
    parts = [part.strip() for part in re.split("[,，、]", re.sub(r"[(<\[{].*", "", name))]
    return (
        len(parts) > 1
        and all(0 < len(part.split()) <= _LIST_ITEM_WORDS_MAX for part in parts)
        and not any(map(_CONTINUES_A_NAME.match, parts[1:]))
    )
