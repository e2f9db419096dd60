"""Facts, times and queries, as anyone might type them. Only a `MnemologError` may come of it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from typing import get_args

from hypothesis import strategies as st

from mnemolog.cli.syntax import parse_facts
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.graph.typed_names import Endpoint
from mnemolog.commands.recall.modes import Mode
from mnemolog.commands.runtime.as_of import Seq, parse_mark
from mnemolog.commands.runtime.call import Call
from mnemolog.commands.times import parse_time, parse_validity, spelled_as_end
from mnemolog.commands.times.mentions import dates_in
from mnemolog.commands.times.zones import Zone, in_zone
from mnemolog.commands.transcripts.snippets import snippet
from mnemolog.ledger.clock import iso_of, localised, micros_of
from mnemolog.ledger.errors import InvalidInput
from mnemolog.projections.fulltext.search import stems
from support.agent_logs import claude_session
from support.facts import parse_fact, tell
from support.fuzzing import fuzz, phrases
from support.hints import hints

NOW = micros_of(datetime(2026, 3, 31, 12, tzinfo=UTC))
YEARS = st.sampled_from(["0000", "0001", "0999", "1969", "2024", "9999"])
PARTS = st.sampled_from(["0", "00", "01", "2", "12", "13", "29", "31", "53", "60", "99"])
ZONES = st.sampled_from(
    [
        "",
        "",
        "Z",
        " UTC",
        "+23:59",
        "-23:59",
        "+24",
        "-0030",
        "+99:99",
        " CST",
        " Asia/Tokyo",
        " PT",
    ]
)
MONTHS = st.sampled_from(["jan", "February", "sept", "Dec"])
UNITS = st.sampled_from(["second", "hours", "day", "weeks", "month", "years"])
COUNTS = st.sampled_from(["a", "0", "1", "2025", "7974", "9" * 12, "9" * 400, "٣"])
DAYS = st.sampled_from(
    ["", "today", "last night", "fri", "Feb 29", "2026-03-08", "2025-11-02", "9999-12-31", "0001"]
) | st.builds("{} of {}".format, st.sampled_from(["start", "end"]), YEARS)
HOURS = st.sampled_from(["", " 3pm", " 12 am", " 0:30", " 24:00", " at noon", "T23:59:59.5"])
WORDS = (
    *("end of ", "this ", "next ", "past ", "in ", " ago", "half an ", "twenty-", "one ", "7"),
    *("d", "hour", "weekend", "quarter", "tonight", "morning", "monday ", "dec ", "pm", "P", " "),
)
TIMES = st.one_of(
    st.builds("{}-{}-{}T{}:{}{}".format, YEARS, PARTS, PARTS, PARTS, PARTS, ZONES),
    st.builds("{}-W{}".format, YEARS, PARTS),
    st.builds("{}/{}/{}".format, PARTS, PARTS, YEARS),
    st.builds("{} {} {} {}:{}{}".format, PARTS, MONTHS, YEARS, PARTS, PARTS, ZONES),
    st.builds("{} {}".format, MONTHS, YEARS),
    st.builds("{} {} ago".format, COUNTS, UNITS),
    st.builds("in {} {}".format, COUNTS, UNITS),
    phrases("2025", "9999", "-", "12", "31", "T", ":", ".", "@", " ", "may ", "last ", "week"),
    st.builds("{}{}{}".format, DAYS, HOURS, ZONES),
    st.builds("{} {} {}".format, st.sampled_from(["last", "past", "next", "-"]), COUNTS, UNITS),
    st.builds("{}{}".format, COUNTS, st.sampled_from(["d", "h", "mo", "y", ".5w", "h30m"])),
    st.builds("{}{} {}".format, st.sampled_from(["Q", "H", "week "]), PARTS, YEARS),
    st.integers(0, 10**20).map(str),
    phrases(*WORDS),
)
PLACES = st.sampled_from(
    [Zone(), Zone("", 50_400), Zone("", -43_200), Zone("America/Havana"), Zone("Pacific/Apia")]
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


def test_any_typed_facts_are_refused_or_have_all_their_parts(request):
    ends = phrases(
        *("a", "b c", ":Topic", ", ", " and ", ";", '"', "`", "**", "“", "”", "[", "]", "."),
        *("- ", "1. ", "\n", "<", "```"),
        max_size=6,
    )
    arrows = st.sampled_from([" --uses--> ", "--uses-->", " —uses→ ", " ---uses---> ", "-->"])

    @fuzz(request, 200, st.lists(st.tuples(ends, arrows).map("".join), max_size=3), ends)
    def _(steps, last):
        text = "".join(steps) + last
        with suppress(InvalidInput):
            for fact in parse_facts(text):
                assert fact.relation.strip()
                for end in (fact.source, fact.target):
                    assert end.name == end.name.strip()
                    assert all(word in text for word in re.findall(r"\w+", end.name))


def test_lists_in_quotes_give_one_fact_for_each_pair(request):
    pieces = st.sampled_from([" b", ", c", " and d", ":Topic", ".", "'", "[e]"])
    names = st.lists(pieces, max_size=3).map(lambda rest: "a" + "".join(rest))
    ends = st.lists(names, min_size=1, max_size=3)
    layouts = st.tuples(*map(st.sampled_from, (["", "- ", "2. "], '"`', [", ", " and ", "; "])))

    @fuzz(request, 60, ends, ends, layouts)
    def _(sources, targets, layout):
        bullet, mark, comma = layout
        left, right = (
            comma.join(f"{mark}{name}{mark}:System" for name in end) for end in (sources, targets)
        )
        facts = parse_facts(f"{bullet}{left} --uses--> {right}")
        assert [(fact.source, fact.target) for fact in facts] == [
            (Endpoint(source, "System"), Endpoint(target, "System"))
            for source in sources
            for target in targets
        ]


def test_a_time_is_refused_or_is_a_period_that_its_own_spelling_gives_again(request):
    def check(text):
        with suppress(InvalidInput):
            mark = parse_mark(text, "as_of", NOW)
            assert isinstance(mark, Seq) or mark.start < mark.end
        try:
            time = parse_time(text, "when", NOW)
        except InvalidInput:
            return
        assert iso_of(time.period.start)
        again = parse_time(time.iso, "when")
        assert again.iso == time.iso
        if not (time.is_date and time.start.tzinfo):  # a date's spelling leaves its zone out
            assert again.period.start == time.period.start
            assert time.until or again.period == time.period
        with suppress(InvalidInput):
            start, end = parse_validity(text, text, NOW)
            assert localised(start).at < localised(end).at
            assert spelled_as_end(start) and spelled_as_end(end)

    @fuzz(request, 400, TIMES, PLACES)
    def _(text, zone):
        with in_zone(zone):
            check(text)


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
        assert len(hints(Call(open_workspace(clock=clock)), query)) <= 2
        with suppress(InvalidInput):
            assert len(memory.search_sessions(query=query, sync=False).hits) <= 1
