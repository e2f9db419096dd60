"""A `Question` is a query that has been read once, for all the datasets that it is put to."""

import re

from msgspec import Struct

from ...projections.documents import Kind
from ..project.pointers import PATH_CHARS_MAX, Pointer, pointer_in
from ..times.mentions import Dates
from .modes import Mode

PASSAGES_DEFAULT = 3


class Question(Struct, frozen=True, kw_only=True):
    text: str
    mode: Mode
    wanted: dict[Kind, int]
    """How many rows of each kind."""
    phrase: str | None
    """Must stand in a row as it is."""
    dates: Dates | None
    """Those in the query, unless the caller gave `valid_at`."""
    every_term: bool
    """Also facts that do not hold at `valid_at`."""
    hops: int
    observations_max: int
    """Of one entity."""
    passages: int = 0
    """How many passages of past conversations."""
    learned: int = 0
    """How many passages of the repository."""
    places: list[Pointer] = []
    """The file that is asked about, if one is, and then its former paths."""
    is_about_a_file: bool = False
    """The caller has said so, and the query does not just look like a path."""


def path_in(query: str) -> Pointer | None:
    """The file, with any lines, if the whole query may be a path."""
    text = query.strip()
    is_word = len(text) <= PATH_CHARS_MAX and len(text.split()) == 1
    return pointer_in(text) if is_word and re.search(r"[./]\w|file\b", text) else None


def wanted_rows(mode: Mode, limit: int, *, routed: bool) -> dict[Kind, int]:
    few = min(limit, max(3, limit // 2))
    wanted: dict[Kind, int] = {
        "entity": few,
        "fact": limit,
        "chunk": limit,
        "turn": limit,
        "rule": few,
    }
    match mode:
        case "facts":
            wanted["entity"] = 0
        case "neighbourhood":
            wanted |= {"entity": min(limit, max(2, limit // 3)), "fact": 2 * limit}
        case "summaries":  # "who owns the report service" is routed here, and still wants its fact
            wanted["fact"] = few if routed else 0
        case "rules":
            wanted |= {"fact": few, "rule": limit}
        case "session":
            wanted |= {"entity": 0, "fact": 0, "chunk": 0, "rule": 0}
        case "conversations":
            wanted = dict.fromkeys(wanted, 0)
        case _:
            pass
    return wanted


def wanted_passages(mode: Mode | None, limit: int) -> int:
    """`mode` is the one that the caller gave. Most ask for one kind of memory."""
    if mode == "conversations":
        return limit
    return min(limit, PASSAGES_DEFAULT) if mode in (None, "hybrid", "lexical", "temporal") else 0


def wanted_learned(mode: Mode | None, limit: int) -> int:
    return (limit + 1) // 2 if mode != "conversations" and wanted_passages(mode, limit) else 0
