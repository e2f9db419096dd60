"""How common a word is in talk with a coding agent, which a small store's counts cannot tell."""

import re
from functools import cache
from pathlib import Path
from typing import Literal

from ...projections.fulltext.schema import analyzer
from ...projections.fulltext.tokens import STOPWORDS

Commonness = Literal["filler", "everyday", "familiar", "special"]

_EVERYDAY_DIGITS_MAX = 3


@cache
def _known() -> dict[str, Commonness]:
    text = re.sub("#.*", "", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    listed = dict[Commonness, str](re.findall(r"\[(\w+)]([^[]*)", text))
    listed["filler"] += " ".join(STOPWORDS)
    return {stem: tier for tier, words in listed.items() for stem in analyzer().analyze(words)}


def commonness(stem: str) -> Commonness:
    if stem.isdigit() and len(stem) <= _EVERYDAY_DIGITS_MAX:
        return "everyday"
    return "filler" if len(stem) == 1 and stem.isascii() else _known().get(stem, "special")
