"""This module turns a caller's arguments into an operation, or says how to mend them."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sized
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect

from ...ledger.errors import InvalidInput, quoted, with_article
from .decoding import unicode_fault
from .limits import ITEMS_MAX, NESTING_MAX, TEXT_CHARS_MAX

S = TypeVar("S", bound=msgspec.Struct)

_NAME_PART_CHARS_MIN = 4
_HALF_PAIR = r"(?i)(?<!\\)\\ud[89ab][0-9a-f]{2}(?!\\ud[c-f])"
_TYPE_WORDS = {
    "str": "a string",
    "int": "a whole number",
    "float": "a decimal number",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}


def parse_json(text: str | bytes, what: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        if isinstance(error, RecursionError):
            raise InvalidInput(f"{what} is nested over {NESTING_MAX} deep; flatten it") from None
        if re.search(_HALF_PAIR, text if isinstance(text, str) else text.decode("latin-1")):
            cause = "an escape such as \\ud83d lacks its second half"  # msgspec says "truncated"
        raise InvalidInput(
            f'{what} is not valid JSON ({cause}); send UTF-8 such as {{"name": "value"}}'
        ) from None


def parse_arguments(
    declared: type[S], name: str, arguments: object, mask: Callable[[str], str] = str
) -> S:
    """Secrets are masked here too, so that a decision compares what would really be stored."""
    try:
        prepared = _Preparer(name, mask).prepare(arguments, _shape(declared), "", 0)
        return msgspec.convert(prepared, declared, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        raise InvalidInput(f"{path.rstrip('`') or name} {_in_words(problem)}") from None


def _in_words(problem: str) -> str:
    """msgspec's "Expected `int`, got `str`" as "must be a whole number, not a string"."""
    words = re.sub(r"`(\w+)[^`]*`", lambda match: _TYPE_WORDS.get(match[1], match[1]), problem)
    if not words.startswith("Expected "):
        return f"is not valid: {words}"
    return words.replace("Expected", "must be").replace(", got", ", not")


def nearest(given: str, known: Iterable[str], similarity_min: int = 75) -> str:
    """ "did you mean …?" for a message, or nothing if no name is close."""
    from rapidfuzz import fuzz, process, utils

    scoring: dict[str, Any] = {"processor": utils.default_process, "score_cutoff": similarity_min}
    found = process.extract(given, list(known), scorer=fuzz.WRatio, limit=None, **scoring)
    close = [  # a very short name is part of too many others: "Bo" of "nobody"
        quoted(name)
        for name, _, _ in found
        if len(name) >= _NAME_PART_CHARS_MIN or fuzz.ratio(given, name, **scoring)
    ]
    return f"did you mean {' or '.join(close[:3])}? " if close else ""


@cache
def _shape(declared: type[msgspec.Struct]) -> inspect.Type:
    return inspect.type_info(declared)


class _Preparer:
    """The preparer forgives harmless slips: JSON in a string, one item for a list, or a null."""

    def __init__(self, operation: str, mask: Callable[[str], str]) -> None:
        self._operation = operation
        self._mask = mask

    def prepare(self, value: object, shape: inspect.Type, path: str, depth: int) -> object:
        if value is None:
            return None
        if isinstance(value, msgspec.Struct):
            value = msgspec.structs.asdict(value)
        match shape := _bare(shape):
            case inspect.StrType() if isinstance(value, str):
                return self._text(value, path, max(shape.max_length or 0, TEXT_CHARS_MAX))
            case inspect.StrType() if type(value) is int:  # a year, or a session's name
                return str(value)
            case inspect.LiteralType() if value not in shape.values:
                choices = ", ".join(map(str, shape.values))
                raise InvalidInput(f"{path} cannot be {quoted(str(value))}; use one of {choices}")
            case inspect.StructType():
                return self._struct(_unwrapped(value, "{", path), shape, path, depth)
            case inspect.CollectionType():
                value = _unwrapped(value, "[", path)
                items = cast("list[object]", value) if isinstance(value, list | tuple) else [value]
                return self._items(items, shape.item_type, path, depth)
            case inspect.DictType():
                free = self._free(_unwrapped(value, "{", path), path, depth)
                # As a whole too, since a key may be all that shows its value to be a secret.
                text = msgspec.json.encode(free).decode()
                return free if (masked := self._mask(text)) == text else parse_json(masked, path)
            case inspect.FloatType() if isinstance(value, float):
                return self._free(value, path, depth)
            case inspect.AnyType():
                return self._free(value, path, depth)
            case _:
                return value

    def _struct(self, value: object, shape: inspect.StructType, path: str, depth: int) -> object:
        where = path or self._operation
        fields = {field.encode_name: field for field in shape.fields}
        if not isinstance(value, Mapping):
            raise InvalidInput(f"{where} takes an object with the keys {', '.join(fields)}")
        prepared: dict[str, object] = {}
        for key, item in cast("Mapping[str, object]", value).items():
            if key not in fields:
                raise InvalidInput(
                    f"{where} has no argument {quoted(str(key))}; {nearest(str(key), fields)}"
                    f"it takes {', '.join(fields) or 'none'}"
                )
            if item is not None:
                prepared[key] = self.prepare(
                    item, fields[key].type, f"{path}.{key}".lstrip("."), depth
                )
        if missing := [
            key for key, field in fields.items() if field.required and key not in prepared
        ]:
            raise InvalidInput(f"{where} lacks a required argument; add {' and '.join(missing)}")
        return prepared

    def _items(self, items: list[object], shape: inspect.Type, path: str, depth: int) -> object:
        _check_count(items, path)
        return [self.prepare(item, shape, f"{path}[{n}]", depth) for n, item in enumerate(items)]

    def _free(self, value: object, path: str, depth: int) -> object:
        """Any JSON value: metadata. Only its own levels count, wherever it stands."""
        anything = inspect.AnyType()
        if depth >= NESTING_MAX and isinstance(value, dict | list | tuple):
            raise InvalidInput(f"{path[:60]} is nested over {NESTING_MAX} deep; flatten it")
        match value:
            case str():
                return self._text(value, path)
            case dict():
                _check_count(cast("Sized", value), path)
                return {
                    self._text(str(key), path): self.prepare(item, anything, path, depth + 1)
                    for key, item in cast("dict[object, object]", value).items()
                }
            case list() | tuple():
                return self._items(list(cast("list[object]", value)), anything, path, depth + 1)
            case float() if not math.isfinite(value):
                raise InvalidInput(f"{path} holds {value}, which JSON cannot; use a finite number")
            case int() | float():
                return value
            case _:
                kind = with_article(type(value).__name__)
                raise InvalidInput(f"{path} holds {kind}; use JSON values only")

    def _text(self, text: str, path: str, chars_max: int = TEXT_CHARS_MAX) -> str:
        if len(text) > chars_max:
            raise InvalidInput(f"{path} has {len(text):,} characters; send {chars_max:,} at most")
        if fault := unicode_fault(text):
            raise InvalidInput(f"{path} {fault}; send it as UTF-8")
        return self._mask(str.__str__(text))  # a subclass, such as an enum's, as plain text


def _check_count(items: Sized, path: str) -> None:
    if len(items) > ITEMS_MAX:
        raise InvalidInput(f"{path} has {len(items):,} items; send {ITEMS_MAX:,} a call at most")


def _bare(shape: inspect.Type) -> inspect.Type:
    """Without its description, and without `| None`."""
    if isinstance(shape, inspect.Metadata):
        return _bare(shape.type)
    if isinstance(shape, inspect.UnionType):
        return _bare(next(each for each in shape.types if not isinstance(each, inspect.NoneType)))
    return shape


def _unwrapped(value: Any, opening: str, path: str) -> object:
    if isinstance(value, str) and value.lstrip().startswith((opening, "{")):
        return parse_json(value, path or "the input")
    return value
