"""This module parses facts that are written as `source:Type --relation--> target:Type`."""

import re
from itertools import pairwise, product

from msgspec import Struct

from ..commands.graph.typed_names import Endpoint, parse_endpoints, unquoted
from ..commands.runtime.limits import ITEMS_MAX
from ..ledger.errors import InvalidInput, quoted

SHAPE = "'source:Type --relation--> target:Type'"

_BULLETS = re.compile(r"\s*+(?:(?:[-*+•–—>]|\d{1,3}[.)]|\[[ xX]\])\s++(?![-\s]*--|:))*")
# Editors and chats turn `--` into a dash, and `->` into an arrow.
_TYPESET_ARROW = re.compile(r"(?:--|[–—―─]{1,2})( ?\w++ ?)(?:[-–—―─]{1,2}>|[-–—―─]{0,2}[→⟶➔➜])")
_LONG_ARROW = re.compile(r"(?<!\S)-{3,}+( ?\w++ ?)-{2,}+>")

_ANY_ARROW = re.compile(r"[-=–—―─]>|<[-–—]|[→⟶➔➜←]")
_MISTYPED = re.compile(
    r"[-–—―─]\[?:?\w++\]?(?:[-–—―─]*+[>→⟶➔➜]|--(?!\S))"  # a relation in a broken arrow
    r"|^\W*+[^\s:]++(?: [^\s:]++){0,3}:[A-Z]\w++[ ,|;]"  # a typed name at the start
    r"|^[^\s,]++[ ,|]++(?:--\w++|[a-z]++_[a-z_]++)[ ,|]++\S*[^\s.!?]$"  # three bare words
)
_SHORT_WORDS_MAX = 7


class Statement(Struct, frozen=True):
    source: Endpoint
    relation: str
    target: Endpoint


def is_sentence(text: str) -> bool:
    """Whether it is meant as a note, and not as a fact that may be mistyped."""
    text = text.strip()
    if "-->" in text or not text or _MISTYPED.search(text[:10_000]):
        return False
    is_short = len(text.split()) <= _SHORT_WORDS_MAX and not text.endswith((".", "!"))
    return not (_TYPESET_ARROW.search(text) or (is_short and _ANY_ARROW.search(text)))


def parse_facts(text: str) -> list[Statement]:
    """One fact, or several: a list at either end, a chain, or a fact on each line."""
    given = (line for line in text.splitlines() if line.strip() and not line.startswith("```"))
    lines = list(map(_with_plain_arrows, given))
    if sum("-->" in line for line in lines) < 2:
        lines = [" ".join(lines)]
    return [statement for line in lines for statement in _statements(line)]


def _with_plain_arrows(line: str) -> str:
    """Beside a plain arrow, a typeset one is part of a name."""
    plain = "--" in line.rpartition("-->")[0]
    return (_LONG_ARROW if plain else _TYPESET_ARROW).sub(r"--\1-->", line)


def _statements(line: str) -> list[Statement]:
    """Names may hold spaces, colons and dashes: the last `--` before `-->` opens the relation."""
    text = _BULLETS.sub("", line, count=1).strip()
    if unquoted(sentence := text.rstrip(".,;")) != sentence:
        text = unquoted(sentence)
    *lefts, last = text.split("-->")
    steps = [left.rpartition("--") for left in lefts]
    if not steps or not all(dashes for _, dashes, _ in steps):
        fix = f"write it in quotes as {SHAPE}, or store it as a note with --text"
        raise _refusal(line, "has no --relation--> arrow", fix)
    if any(re.search(r"(?:\s|:\w+)<$", source) for source, _, _ in steps):
        raise _refusal(line, "points both ways", "give each direction as a fact of its own")
    relations = [unquoted(relation.strip()) for _, _, relation in steps]
    ends = [parse_endpoints(end) for end in (*(source for source, _, _ in steps), last)]
    if not all(ends) or not all(relations):
        raise _refusal(line, "lacks a source, a relation or a target", f"write it as {SHAPE}")
    if not all(map(_is_link, ends[1:-1])):
        fix = "give each fact as an argument of its own"
        raise _refusal(line, "has more than one arrow, and is not a plain chain", fix)
    if len(ends[0]) * len(ends[-1]) > ITEMS_MAX:
        raise _refusal(line, f"states over {ITEMS_MAX:,} facts", "split it")
    return [
        Statement(source, relation, target)
        for relation, (sources, targets) in zip(relations, pairwise(ends), strict=True)
        for source, target in product(sources, targets)
    ]


def _is_link(middle: list[Endpoint]) -> bool:
    """In `a --uses--> b, c --uses--> d`, the middle ends one fact and starts another."""
    return len(middle) == 1 and not re.search(r"[,;]|\.\s|\sand\s", middle[0].name)


def _refusal(text: str, cause: str, fix: str) -> InvalidInput:
    return InvalidInput(f"the fact {quoted(text)} {cause}; {fix}")
