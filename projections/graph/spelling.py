"""The forms of a name by which it is indexed."""

import re
import unicodedata

_AFFIX_CHARS = 5
_WORD = re.compile(r"[^\W\d_]+[+#]*|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal. `C++` and `C#` stay apart."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def name_words(name: str) -> list[str]:
    """Runs of letters and runs of digits, without accents, split at camelCase too."""
    if not name.isascii():
        name = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return _WORD.findall(_HUMP.sub(" ", name).casefold())


def initials(words: list[str]) -> str:
    return "".join(word[0] for word in words if word not in ("of", "and", "the", "for"))


def sketches(name: str) -> set[str]:
    """Keys of which two names that are nearly alike share one, so that no search is all-pairs.

    Each holds the name's numbers: names that differ in those are never the same thing.
    """
    words = name_words(name)
    letters = [word for word in words if not word.isdigit()]
    numbers, joined = " ".join(word for word in words if word.isdigit()), "".join(letters)
    keys = {"=" + "".join(sorted(letters)), "=" + joined}
    if len(joined) >= _AFFIX_CHARS:
        keys |= {"<" + joined[:_AFFIX_CHARS], ">" + joined[-_AFFIX_CHARS:]}
    if len(letters) > 1:
        keys.add("=" + initials(letters))
    return {f"{key} {numbers}" for key in keys} if words else set()
