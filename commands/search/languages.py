"""This module guesses a text's language, by its script or else by its function words."""

import re
import unicodedata
from collections import Counter
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from ...projections.fulltext.tokens import STOPWORDS

ENGLISH = "english"

_LATIN_LANGUAGES = (
    *("german", "spanish", "french", "portuguese", "italian", "dutch"),
    *("swedish", "danish", "norwegian", "finnish", "hungarian"),
)
_WORD_OUTSIDE_CODE = r"(?<![\w./])[^\W\d_]++(?![\w/(\[]|\.\w)"
_CHARS_READ_MAX = 500
_SCRIPT_SHARE_MIN = 0.25
"""Of the letters. Talk about code is full of Latin names, in any language."""
_SIGNS_MIN = 2
"""One foreign function word is chance: `var`, `del` and `die` are all found in English."""


def language_of(text: str) -> str:
    """A language, or a script that stands for its languages. Without signs of one, English."""
    text = unicodedata.normalize("NFC", text[:_CHARS_READ_MAX])
    letters, words = [*filter(str.isalpha, text)], re.findall(_WORD_OUTSIDE_CODE, text)
    scripts = Counter(unicodedata.name(c, "").partition(" ")[0] for c in letters if c > "\x7f")
    del scripts["LATIN"]
    if scripts and scripts.total() >= _SCRIPT_SHARE_MIN * len(letters):
        return "japanese" if "HIRAGANA" in scripts else scripts.most_common(1)[0][0].lower()
    distinct = {word.lower() for word in words if len(word) > 1}
    others = distinct - STOPWORDS
    # A capital may mark a name, such as Zürich.
    accented = {word for word in words if word.islower() and not word.isascii()}
    stops = {name: others - {*each.analyze(" ".join(others))} for name, each in _analyzers()}
    best = max(stops, key=lambda name: len(stops[name]))
    signs = len(stops[best] | accented)
    if signs < _SIGNS_MIN or signs <= len(distinct & STOPWORDS):
        return ENGLISH
    return best if stops[best] else "latin"


@cache
def _analyzers() -> list[tuple[str, TextAnalyzer]]:
    return [
        (name, TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(name)).build())
        for name in _LATIN_LANGUAGES
    ]
