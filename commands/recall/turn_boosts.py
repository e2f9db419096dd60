"""This module lifts the turns whose speaker or date a query names. It filters none out."""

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
from ..search import weights
from .query import Question

_DATES_MAX = 20
_DATED_DAYS_MAX = 45
_DATED_TURNS_MAX = 200
_WORDS_MAX = 60

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")


class TurnBoosts:
    def __init__(self, sessions: Sessions, question: Question) -> None:
        self._sessions = sessions
        times = question.dates.times if question.dates else []
        self._periods = list(dict.fromkeys(time.period for time in times))
        self._start = min((period.start for period in self._periods), default=0)
        self._end = max((period.end for period in self._periods), default=0)
        self.spans = list(question.dates.spans) if question.dates else []
        """These parts of the query name a speaker or a date, and so are no part of its topic."""
        self.speaker: str | None = None
        """This is the first speaker that the query names, who is mostly its subject."""
        self._find_speakers(question.text)
        self._first_person = bool(_FIRST_PERSON.search(question.text))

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
                self.speaker = self.speaker or speaker

    def covers(self, offset: int) -> bool:
        return any(start <= offset < end for start, end in self.spans)

    def dated_turns(self) -> Iterator[Turn]:
        """Yield the turns of the days asked about and just after, whatever they say."""
        for period in self._periods[:_DATES_MAX]:
            days = range(period.start // DAY, period.end // DAY + weights.DAYS_AFTER + 1)
            if len(days) <= _DATED_DAYS_MAX:
                turns = (turn for day in days for turn in self._sessions.turns_on(day))
                yield from islice(turns, _DATED_TURNS_MAX)

    def legs(self, turn: Turn) -> dict[str, float]:
        found: dict[str, float] = {}
        if self.speaker:
            found["speaker"] = weights.SPEAKER_BOOST * (turn.speaker == self.speaker)
        elif self._first_person and turn.role == "user":
            found["speaker"] = weights.USER_BOOST
        if self._periods:
            before = (self._start - turn.created_at) / (weights.DAYS_BEFORE * DAY)
            after = (turn.created_at - self._end) / (weights.DAYS_AFTER * DAY)
            found["date"] = weights.TURN_DATE_BOOST * exp(-max(0.0, before, after))
        return found
