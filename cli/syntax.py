"""The fact syntax: `source:Type --relation--> target:Type`."""

import re

from msgspec import Struct

from ..ledger.errors import InvalidInput, quoted

SHAPE = "'source:Type --relation--> target:Type'"


class Endpoint(Struct, frozen=True):
    name: str
    type: str | None = None


class Statement(Struct, frozen=True):
    source: Endpoint
    relation: str
    target: Endpoint


def parse_fact(text: str) -> Statement:
    """Names may hold spaces, colons and dashes: the last `--` before `-->` opens the relation."""
    left, arrow, target = text.partition("-->")
    source, dashes, relation = left.rpartition("--")
    if not arrow or not dashes:
        cause = "has no --relation--> arrow"
        fix = f"write it in quotes as {SHAPE}, or store it as a note with --text"
    elif "-->" in target:
        cause, fix = "has more than one arrow", "give each fact as an argument of its own"
    elif not all(part.strip() for part in (source, relation, target)):
        cause, fix = "lacks a source, a relation or a target", f"write it as {SHAPE}"
    else:
        return Statement(parse_endpoint(source), relation.strip(), parse_endpoint(target))
    raise InvalidInput(f"the fact {quoted(text)} {cause}; {fix}")


def parse_endpoint(text: str) -> Endpoint:
    """What follows the last colon is a type if it is shaped like one. `std::Vec` is a name."""
    name, colon, type = text.rpartition(":")
    if colon and not name.endswith(":") and re.fullmatch(r"[A-Z][A-Za-z0-9]*", type.strip()):
        return Endpoint(name.strip(), type.strip())
    return Endpoint(text.strip())
