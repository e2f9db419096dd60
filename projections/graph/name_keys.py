"""A name is indexed under the keys that this module derives from it."""

import re
import unicodedata

_AFFIX_CHARS = 5
_STEMMED_CHARS_MIN = 4
_PUNCTUATION = r"!-/:-@\[-`{-~\u00a1-\u00bf\u2010-\u205e\u3001-\u303f\u30fb"
# Not \w, which would drop the vowel signs of Hindi and Thai, and so make two names one.
_WORD = re.compile(rf"[^\s\d{_PUNCTUATION}]+[+#*]*|\d+")
_KINDS = "component module library lib package service server system app application tool class"
_KIND = frozenset(_KINDS.split())
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal. `C++` and `C#` stay apart."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def name_words(name: str) -> list[str]:
    """Runs of letters and runs of digits, without accents, split at camelCase too."""
    if not name.isascii():
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
        name = unicodedata.normalize("NFC", bare)
    return _WORD.findall(_HUMP.sub(" ", name).casefold())


def initials(words: list[str]) -> str:
    return "".join(word[0] for word in words if word not in ("of", "and", "the", "for"))


def bare_words(words: list[str]) -> list[str]:
    """Without an article, or a last word that only says what kind of thing it is."""
    words = words[1:] if words[1:] and words[0] == "the" else words
    return words[:-1] if words[1:] and words[-1] in _KIND else words


def stem(word: str) -> str:
    """What an English singular and its plural have in common."""
    if len(word) >= _STEMMED_CHARS_MIN and not word.endswith("ss"):
        word = word.removesuffix("s")
    if len(word) < _STEMMED_CHARS_MIN:
        return word
    return f"{word[:-1]}i" if word.endswith("y") else word.removesuffix("e")


def sketches(name: str) -> set[str]:
    """Keys of which two names that are nearly alike share one, so that no search is all-pairs.

    Each holds the name's numbers: names that differ in those are never the same thing. The first
    character tells the kind: the whole name, its start, its end, or its initials.
    """
    return sketches_of(name_words(name))


def sketches_of(words: list[str]) -> set[str]:
    letters = [word for word in words if not word.isdigit()]
    numbers, joined = " ".join(word for word in words if word.isdigit()), "".join(letters)
    keys = {"=" + "".join(sorted(map(stem, letters))), "=" + joined}
    keys.add("=" + "".join(bare_words(letters)))
    if letters[2:]:  # the first word may be a namespace
        keys.add("=" + "".join(letters[1:]))
    if len(joined) >= _AFFIX_CHARS:
        keys |= {"<" + joined[:_AFFIX_CHARS], ">" + joined[-_AFFIX_CHARS:]}
    keys.add("." + (initials(letters) if len(letters) > 1 else joined))
    return {f"{key} {numbers}" for key in keys} if words else set()
