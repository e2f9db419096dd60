"""This module picks a mode from the wording of a query. The mode whose cues weigh most wins."""

import re
from typing import Literal

from ...projections.fulltext.tokens import quoted_phrase
from ..runtime.results import Item

Mode = Literal[
    "hybrid", "facts", "neighbourhood", "lexical", "summaries", "temporal", "rules", "session",
    "conversations",
]  # fmt: skip

_YEAR = r"(?:19|20)\d\d"
_CUES: tuple[tuple[Mode, float, str], ...] = (
    ("lexical", 2, r"exact|verbatim|literal|word for word"),
    (
        "rules",
        2,
        r"(?:rule|convention|guideline|preference|lesson)s?|always|never|must|should|prefer",
    ),
    (
        "summaries",
        2,
        r"summary|summari[sz]e|overview|big picture|report"
        r"|what(?: is|'s) (?:the|this) (?:project|repo|repository|codebase) about",
    ),
    ("facts", 1, r"why|explain|reasoning|step by step|chain of thought"),
    ("facts", 0.5, r"because|therefore|consequently"),
    (
        "neighbourhood",
        2,
        r"how (?:does|do|is|are)\b.{0,200}\b(?:relate|connect|interact|depend)(?:s|e?d)?",
    ),
    (
        "neighbourhood",
        1.5,
        r"(?:connection|relationship|neighbou?r)s?|(?:related|linked) to|depends? on",
    ),
    ("temporal", 1, r"when|before|after|during|since|until"),
    ("temporal", 2, r"timeline|history|era|decade|century|last (?:week|month|year)"),
    ("temporal", 1, _YEAR),
    ("temporal", 2, rf"between {_YEAR} and {_YEAR}"),
)
_OTHER_TENSE = (
    r"\b(?:was|were|did|had|will|timeline|history|era|decade|century|(?:since|until) when)\b"
    r"|^\W*when (?:does|do|is|are)\b|\b(?:who|what) \w+[^e\W]ed\b"
)
_PRESENT = r"\b(?:is|are|does|do|(?:who|what|which)'s|(?:who|what|which \w+) \w+[^s\W]s)\b"
_EARLIER = r"\b(?:previous(?:ly)?|former(?:ly)?|used to|ago)\b"


class Route(Item, kw_only=True):
    suggested: Mode
    confidence: float
    runner_up: Mode


def asks_about_other_times(query: str, mode: Mode) -> bool:
    """The tense decides, since "what runs after a merge" has a cue and asks about today."""
    lowered = query.lower()
    cued = mode == "temporal" or (mode != "lexical" and re.search(_EARLIER, lowered))
    return bool(cued and (re.search(_OTHER_TENSE, lowered) or not re.search(_PRESENT, lowered)))


def route(query: str) -> Route:
    if quoted_phrase(query):  # the words inside are what to find, not how
        return Route(suggested="lexical", confidence=1.0, runner_up="hybrid")
    totals: dict[Mode, float] = {}
    lowered = query.lower()
    for mode, weight, cue in _CUES:
        if re.search(rf"\b(?:{cue})\b", lowered):
            totals[mode] = totals.get(mode, 0) + weight
    if not totals:
        return Route(suggested="hybrid", confidence=0.5, runner_up="facts")
    best, *others = sorted(totals, key=lambda mode: -totals[mode])
    confidence = round(totals[best] / sum(totals.values()), 3)
    return Route(suggested=best, confidence=confidence, runner_up=others[0] if others else "hybrid")
