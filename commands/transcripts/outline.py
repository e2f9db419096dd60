"""These reads give the dashboard a long conversation's times, and where it matches a query."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from ...projections.fulltext.tokens import uncoloured
from ..runtime.call import Call
from ..runtime.limits import QUERY_CHARS_MAX, RESULTS_MAX
from ..runtime.operation import Name, Read
from ..runtime.results import Result, excerpt
from .reads import PAGE_MESSAGES_MAX, GetSession, Where, WholeConversation
from .rows import machine_in

if TYPE_CHECKING:
    from ...projections.fulltext.search import Word
    from .snippets import Matcher

OUTLINE_PAGES_MAX = 100
MARKS_PER_TEXT_MAX = 1_000

Query = Annotated[str, Meta(max_length=QUERY_CHARS_MAX)]

_WORD = r"\w+(?:\+\+|#)?"
_MARK = re.compile(rf"\[\[({_WORD})\]\]")


class Outline(Result, kw_only=True):
    title: str
    """The start of the first prompt."""
    places: list[int]
    """Of the messages that get_session shows. A place is the last part of a pointer."""
    times: list[int | None]
    """Of the same messages, in seconds since 1970."""
    matches: list[int]
    """The places of those that have the most words of the query."""


class OutlineSession(Read[Outline], frozen=True, kw_only=True):
    """When each message of a past conversation was written, and which of them match a query."""

    tool = "outline_session"
    over_mcp = False

    path: Where
    host: Name | None = None
    query: Query = ""
    all_projects: bool = False

    def asks_remotes(self, call: Call) -> bool:
        return GetSession(path=self.path, host=self.host).asks_remotes(call)

    def run(self, call: Call) -> Outline:
        return self.outline(lambda page: page.run(call))

    def outline(self, read: Callable[[GetSession], WholeConversation]) -> Outline:
        from ...projections.fulltext.search import stems

        words = stems(self.query)
        outline = Outline(seq=0, title="", places=[], times=[], matches=[])
        found = dict[int, int]()
        for page in self._pages(read, outline.warnings):
            outline.seq = page.seq
            for row in (each for each in page.messages if not each.envelope):
                place = int(machine_in(row.pointer)[0].rpartition("/")[2])
                outline.places.append(place)
                outline.times.append(_seconds(row.ts))
                text = uncoloured(row.text)
                found[place] = len(_matcher(words, text).words_in(text)) if words else 0
                if not outline.title and (row.role, row.kind) == ("user", "text"):
                    outline.title = excerpt(row.text)
        most = max(found.values(), default=0)
        outline.matches = [place for place, count in found.items() if count == most > 0]
        return outline

    def _pages(
        self, read: Callable[[GetSession], WholeConversation], warnings: list[str]
    ) -> Iterator[WholeConversation]:
        """Raw, since a match may lie beyond where a message is clipped."""
        path, cursor = re.sub(r"^(transcript://\w+)/\d+", r"\1", self.path), None
        for _ in range(OUTLINE_PAGES_MAX):
            asked = GetSession(
                path=path,
                host=self.host,
                limit=PAGE_MESSAGES_MAX,
                cursor=cursor,
                raw=True,
                all_projects=self.all_projects,
            )
            yield (page := read(asked))
            if not (cursor := page.page and page.page.next_cursor):
                return
        count = OUTLINE_PAGES_MAX * PAGE_MESSAGES_MAX
        warnings.append(f"only the first {count:,} messages are outlined")


def _seconds(time: str | None) -> int | None:
    return int(datetime.fromisoformat(time).timestamp()) if time else None


class Marks(Result, kw_only=True):
    parts: list[list[str]]
    """Each text in parts, of which the second, the fourth and so on are matches."""


class MarkMatches(Read[Marks], frozen=True, kw_only=True):
    """Split texts at the words by which search_sessions would find them. Colour codes are
    left out. It reads no dataset."""

    tool = "mark_matches"
    over_mcp = False

    query: Query
    texts: Annotated[Sequence[str], Meta(max_length=RESULTS_MAX)]
    snippets: Annotated[bool, Meta(description="The texts are hits' snippets")] = False

    def run(self, call: Call) -> Marks:
        from ...projections.fulltext.search import stems

        words, split = stems(self.query), _split_snippet if self.snippets else _split
        return Marks(seq=0, parts=[split(uncoloured(text), words) for text in self.texts])


def _matcher(words: "Sequence[Word]", text: str) -> "Matcher":
    from ...projections.fulltext.schema import stemmed
    from .snippets import Matcher

    return Matcher(words, stemmed(text))


def _split(text: str, words: "Sequence[Word]") -> list[str]:
    """A word holds no brackets, so any that it has once it is marked are marks."""
    matcher, parts, done = _matcher(words, text), [""], 0
    marked = {word: matcher.marked(word) for word in set(re.findall(_WORD, text))}
    for word in re.finditer(_WORD, text):
        if marked[word[0]] != word[0] and len(parts) // 2 < MARKS_PER_TEXT_MAX:
            first, *rest = re.split(r"\[\[|\]\]", marked[word[0]])
            parts[-1] += text[done : word.start()] + first
            parts += rest
            done = word.end()
    parts[-1] += text[done:]
    return parts


def _split_snippet(snippet: str, words: "Sequence[Word]") -> list[str]:
    """A search marks every match, so brackets around any other word were in the message."""
    matcher, parts, done = _matcher(words, ""), list[str](), 0
    for mark in _MARK.finditer(snippet):
        if matcher.words_in(mark[1]):
            parts += (snippet[done : mark.start()], mark[1])
            done = mark.end()
    return [*parts, snippet[done:]]
