"""A snippet is a few words around a message's best match, with the matches marked [[so]]."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ...projections.fulltext.messages import PREFIX_CHARS_MIN, overrun
from ...projections.fulltext.schema import stemmed
from ...projections.fulltext.search import Word
from ...projections.fulltext.tokens import stands_in, uncoloured
from ..runtime.results import excerpt

SNIPPET_RUNS = 18
RUN_CHARS_MAX = 80
MATCHES_PER_WORD_MAX = 20
_CONTEXT_CHARS = 30


def snippet(text: str, words: Sequence[Word], phrase: str | None = None) -> str:
    runs = uncoloured(text).split()
    matcher = Matcher(words, stemmed(text))
    likely = filter(matcher.may_match, set(runs))
    matched = {run: found for run in likely if (found := matcher.words_in(run))}
    places = [place for place, run in enumerate(runs) if run in matched]
    if phrase:  # its words may also stand apart
        span = len(phrase.split())
        whole = (p for p in places if stands_in(phrase, " ".join(runs[p : p + span])))
        places = [*islice(whole, 1)] or places
    found = [matched[runs[place]] for place in places]
    start = max(0, _best_start(places, found, SNIPPET_RUNS - 3) - 3)
    shown = runs[start : start + SNIPPET_RUNS]
    body = " ".join(_shortened(matcher.marked(run) if run in matched else run) for run in shown)
    return "…" * (start > 0) + body + "…" * (start + len(shown) < len(runs))


def passage(text: str, words: Sequence[Word], phrase: str | None, chars_max: int) -> str:
    """Return a longer stretch with no marks, from the start of the best match's sentence."""
    line = " ".join(uncoloured(text).split())
    if len(line) <= chars_max:
        return line
    # Nothing is marked, so the start of a stem is near enough, and far quicker than stemming.
    openings = {word[0][: max(4, len(word[0]) - 1)]: {n} for n, word in enumerate(words)}
    lowered, lead = line.lower(), chars_max // 3
    matches = sorted(
        (at, numbers) for opening, numbers in openings.items() for at in _places(opening, lowered)
    )
    best = lowered.find(phrase.lower()) if phrase else -1
    if best < 0:
        best = _best_start([at for at, _ in matches], [n for _, n in matches], chars_max - lead)
    before = line[max(0, best - lead) : best]
    cut = re.match(r".*[.?!] |.*[。？！]", before) or re.match(r"\S* ", before)
    start = 0 if best <= lead else best - lead + (cut.end() if cut else 0)
    return excerpt("…" * (start > 0) + line[start : start + chars_max + 1], chars_max)


def _places(part: str, text: str) -> Iterator[int]:
    at = -1
    for _ in range(MATCHES_PER_WORD_MAX):
        if (at := text.find(part, at + 1)) < 0:
            return
        yield at


def _best_start(places: list[int], found: list[set[int]], width: int) -> int:
    """Of the stretch that has the most different words."""
    best, start, first, inside = 0, 0, 0, dict[int, int]()
    for place, words in zip(places, found, strict=True):
        for word in words:
            inside[word] = place
        while place - places[first] >= width:
            for word in found[first]:
                if inside.get(word) == places[first]:  # which was its latest
                    del inside[word]
            first += 1
        if len(inside) > best:
            best, start = len(inside), places[first]
    return start


def _shortened(run: str) -> str:
    """A run can be a line of minified code, or a paragraph of Chinese."""
    if len(run) <= RUN_CHARS_MAX:
        return run
    start = max(0, run.find("[[") - _CONTEXT_CHARS)
    end = max(start + RUN_CHARS_MAX, run.find("]]", start, start + 4 * RUN_CHARS_MAX) + 2)
    kept = run[start:end]
    if kept.count("[[") > kept.count("]]"):
        kept = kept.rpartition("[[")[0]
    return "…" * (start > 0) + kept + "…" * (end < len(run))


class Matcher:
    def __init__(self, words: Sequence[Word], stems: str) -> None:
        self._numbers = {stem: number for number, word in enumerate(words) for stem in word}
        for number, (whole, *_) in enumerate(words):
            if whole not in stems:
                self._numbers = dict.fromkeys(overrun(whole), number) | self._numbers
        self._prefixes = tuple(word[0] for word in words if len(word[0]) >= PREFIX_CHARS_MIN)
        self._openings = re.compile("|".join(re.escape(s[:-2] or s[0]) for s in self._numbers))
        unspaced = [stem for stem in self._numbers if not stem.isascii()]
        self._unspaced = "|".join(f"(?=({re.escape(stem)}))" for stem in unspaced)

    def may_match(self, run: str) -> bool:
        """Far quicker than stemming. A stem leaves its word in its last two letters at most."""
        return not run.isascii() or bool(self._openings.search(run.lower().replace("_", "")))

    def words_in(self, run: str) -> set[int]:
        found: set[int] = set()
        for stem in stemmed(run).split():
            if stem in self._numbers:
                found.add(self._numbers[stem])
            elif stem.startswith(self._prefixes):
                found.add(self._numbers[next(p for p in self._prefixes if stem.startswith(p))])
        return found

    def marked(self, run: str) -> str:
        return re.sub(r"\w+(?:\+\+|#)?", lambda piece: self._mark(piece[0]), run)

    def _mark(self, piece: str) -> str:
        if not self.words_in(piece):
            return piece
        if piece.isascii():
            return f"[[{piece}]]"
        # Chinese has no spaces, so its matches are pairs of characters, which overlap.
        spans = [m.span(m.lastindex or 0) for m in re.finditer(self._unspaced or "$^", piece)]
        inside = {index for start, end in spans for index in range(start, end)} or range(len(piece))
        marks = (
            "[[" * (n in inside and n - 1 not in inside)
            + c
            + "]]" * (n in inside and n + 1 not in inside)
            for n, c in enumerate(piece)
        )
        return "".join(marks)
