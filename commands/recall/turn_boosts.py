"""What a question says about who spoke and when. A facet lifts a turn; it never filters."""

import re
from collections.abc import Iterator
from itertools import islice
from math import exp
from typing import get_args

from ...ledger.clock import DAY
from ...ledger.events import Role
from ...projections.fulltext.tokens import STOPWORDS
from ...projections.graph.name_keys import fold
from ...projections.sessions import Sessions, Turn, speaker_words
from .query import Question

# On the scale of the other turn weights, and fitted with them.
SPEAKER_WEIGHT = 0.14
FIRST_OF_SPEAKERS_WEIGHT = 0.07
SELF_WEIGHT = 0.035
"""Asked about a person, a turn in which they speak of themselves."""
ASKER_WEIGHT = 0.1
"""A question in the first person is about what the user said."""
DATE_WEIGHT = 0.29
WHEN_WEIGHT = 0.1

DAYS_AFTER = 7
DAYS_BEFORE = 2
"""How fast a date's pull fades. Things are told after they happen more often than before."""

_DATES_MAX = 20
_DATED_DAYS_MAX = 45
_DATED_TURNS_MAX = 200
_WORDS_MAX = 60
_TEXT_CHARS_MAX = 2_000

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_OF_SELF = re.compile(r"\b(?:I|i|[Mm]y|[Ww]e|[Oo]ur|me)\b")
_ASKS_WHEN = re.compile(r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date|time)\b")
_TELLS_WHEN = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|days|weeks|months|years|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:\w+ )?(?:night|week|month|year|spring|summer|autumn|fall|winter"
    r"|mon|tue|wed|thu|fri|sat|sun)\w*|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)


class Facets:
    def __init__(self, sessions: Sessions, question: Question) -> None:
        self._sessions = sessions
        times = question.dates.times if question.dates else []
        self._periods = list(dict.fromkeys(time.period for time in times))
        self._start = min((period.start for period in self._periods), default=0)
        self._end = max((period.end for period in self._periods), default=0)
        self.spans = list(question.dates.spans) if question.dates else []
        """The parts of the query that are facets, and so no part of its topic."""
        self.speakers: list[str] = []
        self._find_speakers(question.text)
        self._asker = not self.speakers and bool(_FIRST_PERSON.search(question.text))
        self._when = bool(_ASKS_WHEN.search(question.text.lower()))

    def _find_speakers(self, query: str) -> None:
        words = list(islice(re.finditer(r"\w+", query), _WORDS_MAX))
        present = {fold(word[0]) for word in words}
        for match in words:
            word, capital = fold(match[0]), match[0][0].isupper() and match.start() > 0
            if word in get_args(Role) or (word in STOPWORDS and not capital):
                continue
            speaker = self._sessions.speaker_called(word)
            # "deploy" alone does not name Deploy Bot, but "Kate" does name Kate Smith.
            if speaker and (capital or present.issuperset(speaker_words(speaker))):
                self.spans.append(match.span())
                if speaker not in self.speakers:
                    self.speakers.append(speaker)

    def covers(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self.spans)

    def dated_turns(self) -> Iterator[Turn]:
        """Those from the days asked about and just after, whatever they say."""
        for period in self._periods[:_DATES_MAX]:
            days = range(period.start // DAY, period.end // DAY + DAYS_AFTER + 1)
            if len(days) <= _DATED_DAYS_MAX:
                turns = (turn for day in days for turn in self._sessions.turns_on(day))
                yield from islice(turns, _DATED_TURNS_MAX)

    def legs(self, turn: Turn) -> dict[str, float]:
        found: dict[str, float] = {}
        if self.speakers:
            first = SPEAKER_WEIGHT if len(self.speakers) == 1 else FIRST_OF_SPEAKERS_WEIGHT
            of_self = _OF_SELF.search(turn.text, 0, _TEXT_CHARS_MAX) is not None
            found["speaker"] = first * (turn.speaker == self.speakers[0]) + SELF_WEIGHT * of_self
        elif self._asker and turn.role == "user":
            found["speaker"] = ASKER_WEIGHT
        if self._periods:
            found["date"] = DATE_WEIGHT * self.nearness(turn)
        if self._when and _TELLS_WHEN.search(turn.text[:_TEXT_CHARS_MAX].lower()):
            found["date"] = found.get("date", 0.0) + WHEN_WEIGHT
        return found

    def nearness(self, turn: Turn) -> float:
        """1 within the dates of the query, and less with each day outside."""
        if not self._periods:
            return 0.0
        before, after = (self._start - turn.created_at) / DAY, (turn.created_at - self._end) / DAY
        return exp(-max(0.0, before / DAYS_BEFORE, after / DAYS_AFTER))
