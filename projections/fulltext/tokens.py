"""The tokenizer splits text into words, the same way for documents and queries.

Tantivy's tokenizers miss camelCase and CJK, and its query parser chokes on everyday punctuation,
so it gets finished words and only stems them.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

WORD_CHARS_MAX = 128
HASH_PREFIX_CHARS = 7

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul for its suffixes.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # its vowel signs are marks, which \w leaves out
_SYMBOLS = "\u2600-\u27bf\U0001f300-\U0001faff"
_ENDING = r"(?:(?:\+\+|#)(?!\w))?"  # C++, C#
_ASCII_RUN = re.compile(rf"()(\w+{_ENDING})", re.ASCII)
_HUMP = re.compile(r"_+|(?<=[a-z])(?=[A-Z0-9])|(?<=[0-9])(?=[A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_COLOUR = re.compile(r"(?:(?:\x1b|\\u001[bB])(?:\[[0-9;:?]{0,64}[A-Za-z]|\(B))+")
_HASH = re.compile(rf"(?=.*\d)[0-9a-fA-F]{{{HASH_PREFIX_CHARS},}}")

STOPWORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between
    both but by can could d did do does doing done during each for from had has have having he her
    here hers herself him himself his how i if in into is it its itself just ll m may me might
    more most much must my myself nor not of on once only or other our ours ourselves re s
    same shall she should so some such t than that the their theirs them themselves then there
    these they this those through to too until us ve very was we were what when where which while
    who whom whose why will with would you your yours yourself""".split()  # noqa: SIM905
)


@cache
def _unicode_run() -> re.Pattern[str]:
    return re.compile(rf"([{_UNSPACED}]+)|((?:[^\W{_UNSPACED}]|[{_INDIC}])+{_ENDING}|[{_SYMBOLS}])")


def plain(text: str) -> str:
    """Without accents or compatibility forms, however they were encoded."""
    if text.isascii():
        return text
    bare = re.sub("[\u0300-\u036f\ufe0f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare)


def uncoloured(text: str, gap: str = "") -> str:
    """With `gap` in place of a terminal's codes, which would run into the next word."""
    has_codes = "\x1b" in text or ("\\" in text and "\\u001" in text)
    return _COLOUR.sub(gap, text) if has_codes else text


def parted_at_colours(text: str) -> str:
    """A code may lie between two words or inside one, so what it joins follows the text, whole."""
    if (parted := uncoloured(text, "\0")) is text:
        return text
    joined = re.findall(r"(?<!\w)\w++(?:\0\w++)+", parted)
    return " ".join([parted.replace("\0", " "), *(each.replace("\0", "") for each in joined)])


def stands_in(phrase: str, text: str) -> bool:
    """As it is written, but for case, accents and spacing, and not as part of a longer word."""
    phrase, text = uncoloured(phrase), uncoloured(text)
    phrase, text = (" ".join(plain(t).casefold().replace("_", " ").split()) for t in (phrase, text))
    start, end = (
        "[a-z0-9]" if c.isascii() and c.isalnum() else "$^" for c in (phrase[:1], phrase[-1:])
    )
    return re.search(f"(?<!{start}){re.escape(phrase)}(?!{end})", text) is not None


def words(text: str) -> list[str]:
    """What the index holds for a text: each word whole, and in its parts."""
    found: list[str] = []
    for unspaced, run in _runs(text):
        if unspaced:
            found.extend(unspaced)
            found.extend(_pairs(unspaced))
        else:
            found.extend(_forms(run))
    return found


def query_words(text: str) -> Iterator[tuple[str, ...]]:
    """Each word of a query: whole first, then its parts if it has any."""
    for unspaced, run in _runs(text):
        if unspaced:
            yield from ((pair,) for pair in _pairs(unspaced) or [unspaced])
        elif forms := _forms(run):
            yield forms


def _runs(text: str) -> list[tuple[str, str]]:
    text = parted_at_colours(text)
    return _ASCII_RUN.findall(text) if text.isascii() else _unicode_run().findall(plain(text))


def _pairs(characters: str) -> list[str]:
    return [characters[index : index + 2] for index in range(len(characters) - 1)]


@lru_cache(maxsize=50_000)
def _forms(run: str) -> tuple[str, ...]:
    run = run[:WORD_CHARS_MAX]
    whole = run.replace("_", "").casefold()  # so that retry_count and retryCount meet
    if _HASH.fullmatch(run):  # a short hash and a long one meet at their prefix
        parts = [whole[:HASH_PREFIX_CHARS]]
    else:
        parts = [part.casefold() for part in _HUMP.split(run)]
    return tuple(form for form in dict.fromkeys((whole, *parts)) if form)


def quoted_phrase(query: str) -> str | None:
    """What is inside, if the whole query is in double quotes."""
    match = re.fullmatch(r'\s*["“]([^"“”]+)["”]\s*', query)
    return match[1] if match and match[1].strip() else None


def is_first_person(query: str) -> bool:
    return bool(re.search(r"\b(?:I|[Mm]y|me)\b", query))
