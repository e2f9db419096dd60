"""Facts, times and queries, as anyone might type them. Only a `MnemologError` may come of it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from typing import get_args

from hypothesis import strategies as st

from mnemolog.cli.syntax import parse_fact
from mnemolog.commands.call import Call
from mnemolog.commands.clocks import Seq, parse_mark
from mnemolog.commands.hints import hints
from mnemolog.commands.recall.dates import dates_in
from mnemolog.commands.recall.routing import Mode
from mnemolog.commands.times import parse_time, parse_validity
from mnemolog.commands.transcripts.snippets import snippet
from mnemolog.commands.workspace import Workspace
from mnemolog.ledger.clock import iso_of, micros_of
from mnemolog.ledger.errors import InvalidInput
from mnemolog.projections.fulltext.search import stems
from support.agent_logs import claude_session
from support.facts import tell
from support.fuzzing import fuzz, phrases

NOW = micros_of(datetime(2026, 3, 31, 12, tzinfo=UTC))
YEARS = st.sampled_from(["0000", "0001", "0999", "1969", "2024", "9999"])
PARTS = st.sampled_from(["0", "00", "01", "2", "12", "13", "29", "31", "53", "60", "99"])
ZONES = st.sampled_from(["", "Z", " UTC", "+23:59", "-23:59", "+24", "-0030", "+99:99"])
MONTHS = st.sampled_from(["jan", "February", "sept", "Dec"])
UNITS = st.sampled_from(["second", "hours", "day", "weeks", "month", "years"])
COUNTS = st.sampled_from(["a", "0", "1", "2025", "7974", "9" * 12, "9" * 400, "٣"])
TIMES = st.one_of(
    st.builds("{}-{}-{}T{}:{}{}".format, YEARS, PARTS, PARTS, PARTS, PARTS, ZONES),
    st.builds("{}-W{}".format, YEARS, PARTS),
    st.builds("{}/{}/{}".format, PARTS, PARTS, YEARS),
    st.builds("{} {} {} {}:{}{}".format, PARTS, MONTHS, YEARS, PARTS, PARTS, ZONES),
    st.builds("{} {}".format, MONTHS, YEARS),
    st.builds("{} {} ago".format, COUNTS, UNITS),
    st.builds("in {} {}".format, COUNTS, UNITS),
    phrases("2025", "9999", "-", "12", "31", "T", ":", ".", "@", " ", "may ", "last ", "week"),
)
QUERIES = phrases(
    *("billing", "Redis ", "数据库", "retryCount", "a.py", "C++", " ", " AND ", "why ", "since "),
    *('"', "“", "*", ":", "(", "[[", "]]", "^", "~", "-", "/", "2025", "-02-30", "yesterday"),
)


def test_a_fact_that_is_read_can_be_written_and_read_again(request):
    ends = phrases("a", " ", ":", "::", ":Topic", "-", "--", ">", "-->", max_size=4)

    @fuzz(request, 200, st.builds("{}--{}-->{}".format, ends, ends, ends) | ends)
    def _(text):
        try:
            fact = parse_fact(text)
        except InvalidInput:
            return
        source, target = (
            f"{end.name} :{end.type}" if end.type else end.name
            for end in (fact.source, fact.target)
        )
        assert parse_fact(f"{source} -- {fact.relation} --> {target}") == fact


def test_a_time_is_refused_or_is_a_period_that_its_own_spelling_gives_again(request):
    @fuzz(request, 250, TIMES)
    def _(text):
        with suppress(InvalidInput):
            mark = parse_mark(text, "as_of", NOW)
            assert isinstance(mark, Seq) or mark.start < mark.end
        try:
            time = parse_time(text, "when", NOW)
        except InvalidInput:
            return
        assert parse_time(time.iso, "when").period == time.period
        assert iso_of(time.period.start)
        with suppress(InvalidInput):
            start, end = parse_validity(text, text, NOW)
            assert start.at < end.at


def test_any_instant_in_any_zone_is_read_exactly(request):
    zones = st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))

    @fuzz(request, 100, st.dates(date(2, 1, 1), date(9998, 1, 1)), st.times(timezones=zones))
    def _(day, time):
        moment = datetime.combine(day, time)
        assert parse_time(moment.isoformat(), "when").period.start == micros_of(moment)


def test_a_date_in_a_query_is_found_where_it_stands(request):
    days = st.dates(date(1900, 1, 1), date(2099, 12, 31))
    spellings = st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y"])

    @fuzz(request, 100, QUERIES | TIMES, days, spellings)
    def _(before, day, spelling):
        query = f"{before} ; {day:{spelling}}"
        dates = dates_in(query, NOW)
        assert dates.times[-1].iso == day.isoformat()
        assert query[slice(*dates.spans[-1])] == f"{day:{spelling}}"
        edges = [edge for span in dates.spans for edge in span]
        assert edges == sorted(edges)


def test_a_snippet_is_the_text_with_marks_and_nothing_else(request):
    @fuzz(request, 150, QUERIES, QUERIES)
    def _(query, text):
        def bare(marked):
            return re.sub(r"[\[\]…\s]", "", marked)

        shown = snippet(f"{text} {query}", stems(query))
        assert all(bare(piece) in bare(text + query) for piece in shown.split("…"))


def test_every_way_of_searching_answers_any_query_with_what_is_stored(
    request, memory, clock, scratch_home
):
    said = "billing uses Redis 数据库 since 2025; see retryCount in a.py"
    tell(memory, "billing:System --uses--> Redis:Technology")
    memory.remember(source_text=said)
    memory.session_add_turn(session_id="s", role="user", text=said)
    claude_session(scratch_home, "s1", [("user", said)])
    assert memory.search_sessions(query="billing").hits

    @fuzz(request, 60, QUERIES.filter(str.strip), st.sampled_from([None, *get_args(Mode)]))
    def _(query, mode):
        found = memory.recall(query, mode=mode)
        assert {row.text for row in (*found.chunks, *found.session_turns)} <= {said}
        assert {fact.target for fact in found.facts} <= {"Redis"}
        assert len(hints(Call(Workspace(clock=clock)), query)) <= 2
        with suppress(InvalidInput):
            assert len(memory.search_sessions(query=query, sync=False).hits) <= 1
